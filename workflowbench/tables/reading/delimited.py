"""Splitting CSV and its relatives into cells, a block of text at a time, with array operations.

The dialect is that of `csv.reader(skipinitialspace=True, strict=True)`, which would make a Python
string of every cell. Each cell is stripped of the white space around it.
"""

import csv
import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from workflowbench.documents import MAX_BYTES, find_separator, read_text
from workflowbench.errors import WorkflowBenchError
from workflowbench.tables.cells import any_number
from workflowbench.tables.reading.grid import MAX_CELLS, Grid, check_size, occurrences, starts_of
from workflowbench.tables.reading.text_column import Bytes, Indexes, encoded

Mask = NDArray[np.bool_]

_BLOCK_BYTES = 2**19
_NEWLINE, _SPACE, _QUOTE = map(ord, '\n "')
_MARKDOWN_RULE = re.compile(r"\|?:?-{3,}:?(\|:?-+:?)+\|?")
_SPACES = [encoded(chr(code)) for code in range(0x3001) if chr(code).isspace()]  # U+3000 is last
_ASCII_SPACES = np.array([bytes([byte]) in _SPACES for byte in range(256)])
_WIDE_SPACES = [space for space in _SPACES if len(space) > 1]


def read_delimited(path: Path, encoding: str | None) -> Grid:
    grid = split_cells(path, *_text_and_separator(path, encoding))
    if grid.separator != "|":
        return grid
    kept = np.ones(len(grid), bool)
    for row in grid.rows_with("---"):
        kept[row] = not _MARKDOWN_RULE.fullmatch("|".join(grid[row].cells))
    return grid.take(kept)


def _text_and_separator(path: Path, encoding: str | None) -> tuple[bytes, str]:
    text = read_text(path, encoding=encoding, has_option=True)
    csv.field_size_limit(max(csv.field_size_limit(), MAX_BYTES))  # for `find_separator`
    if text.startswith("```"):
        text = re.sub(r"(?m)^```\w*$", "", text)
    if declared := re.match(r'"?sep=(.)"?\n', text):
        separator, text = declared[1], "\n" + text[declared.end() :]
    else:  # with no separator there is one column, whose commas belong to its cells
        separator = find_separator(text[: 2**20], as_number=any_number) or "\0"
    if separator == '"':
        raise WorkflowBenchError(f"{path}, line 1: a quote cannot be the separator")
    # Spaces after a closing quote are harmless, and the strict dialect would refuse them.
    edge = re.escape(separator)
    if '"' in text and re.search(rf'"  *(?={edge}|$)', text, flags=re.MULTILINE):
        text = re.sub(rf'((?:^|{edge}) *"[^"\n]*") +(?={edge}|$)', r"\1", text, flags=re.MULTILINE)
    return encoded(text), separator


def split_cells(path: Path, text: bytes, separator: str) -> Grid:
    """Split UTF-8 text into rows of cells."""
    data, mark = np.frombuffer(text, np.uint8), encoded(separator)
    starts, lengths, widths, numbers = np.empty((4, min(len(text) + 1, MAX_CELLS)), np.int32)
    at, size, line, cells, rows = 0, _BLOCK_BYTES, 1, 0, 0
    while at < len(text):
        stop = text.find(b"\n", at + size) + 1 or len(text)
        block = data[at:stop]
        if block[-1] != _NEWLINE:
            block = np.append(block, np.uint8(_NEWLINE))
        ends, is_quote, escapes, is_malformed = _cell_ends(block, mark)
        ends_row = block.take(ends) == _NEWLINE
        if not len(last_cells := np.flatnonzero(ends_row)):
            if is_malformed or stop == len(text):
                raise WorkflowBenchError(
                    f"{path}, line {line}: a quoted cell is not closed where it should be; "
                    'write a quote inside a cell as ""'
                )
            size *= 2  # a quoted cell goes on beyond the block
            continue
        ends = ends[: last_cells[-1] + 1]  # an unfinished row is left for the next block
        block = block[: ends[-1] + 1]
        new_cells, new_rows = slice(cells, cells + len(ends)), slice(rows, rows + len(last_cells))
        check_size(path, new_cells.stop)
        lines = _lines_before(block, ends[last_cells])
        numbers[new_rows], widths[new_rows] = line + lines[:-1], np.diff(last_cells, prepend=-1)
        firsts = np.append(0, ends[:-1] + 1)
        if len(mark) > 1:
            firsts[1:] += (len(mark) - 1) * ~ends_row[: len(ends) - 1]
        following, escapes = at + len(block), escapes[escapes < len(block)]
        if is_quote.any():
            firsts, ends = _unquoted(firsts, ends, is_quote, escapes)
        if len(escapes):
            data = data if data.flags.writeable else data.copy()
            block = np.delete(block, escapes)
            data[at : at + len(block)], data[at + len(block) : following] = block, _SPACE
        firsts, ends = _stripped(block, firsts, ends)
        starts[new_cells], lengths[new_cells] = at + firsts, ends - firsts
        at, size, line = following, _BLOCK_BYTES, line + int(lines[-1])
        cells, rows = new_cells.stop, new_rows.stop
    cells_at, widths = (data, starts[:cells], lengths[:cells]), widths[:rows]
    return Grid(path, separator, *cells_at, starts_of(widths), widths, numbers[:rows])


def _lines_before(data: Bytes, row_ends: Indexes) -> Indexes:
    """Count the lines before each row, and before the end. A quoted cell may span several."""
    is_newline = data == _NEWLINE
    if np.count_nonzero(is_newline) == len(row_ends):
        return np.arange(len(row_ends) + 1)
    return np.append(0, np.searchsorted(np.flatnonzero(is_newline), row_ends) + 1)


def _cell_ends(data: Bytes, separator: bytes) -> tuple[Indexes, Mask, Indexes, bool]:
    """Find where the cells end, up to any misplaced quote. Position -1 is always a newline.

    Returns:
        The ends, the quotes of quoted cells, the first quote of each `""` within them, and whether
        a misplaced quote cut the ends short.
    """
    is_edge = is_end = (data == separator[0]) | (data == _NEWLINE)
    if len(separator) > 1:
        is_end = (data == _NEWLINE) | _covered(data, [separator], first_only=True)
        is_edge = is_end | _covered(data, [separator])
    elif separator == b" ":  # a run of spaces is one separator
        is_end = (data == _NEWLINE) | (is_edge & ~np.roll(is_edge, 1))
    is_quote = data == _QUOTE
    if not is_quote.any():
        return np.flatnonzero(is_end), is_quote, np.zeros(0, np.intp), False
    is_mark, marks = is_edge | is_quote, np.flatnonzero(is_end | is_quote)
    switches = is_quote.take(marks)
    quotes = marks.compress(switches)
    if not is_mark.take(quotes[::2] - 1).all():
        is_quote[_plain_quotes(data, quotes, is_edge)] = False
        marks, quotes = np.flatnonzero(is_end | is_quote), np.flatnonzero(is_quote)
        switches = is_quote.take(marks)
    # The remaining quotes open and close in turn, if `""` counts as closing and opening again.
    ends = marks.compress(~(np.logical_xor.accumulate(switches) | switches))
    closing = quotes[1::2]
    if len(misplaced := closing[~is_mark.take(closing + 1)]):
        ends = ends[ends < misplaced[0]]
    return ends, is_quote, closing[is_quote.take(closing + 1)], bool(len(misplaced))


def _plain_quotes(data: Bytes, quotes: Indexes, is_edge: Mask) -> Indexes:
    """Return the quotes that are plain text in a cell without quotes around it, as in `5" nail`.

    An even run of quotes neither opens nor closes a cell. An odd run where a cell may start does
    one or the other. Any other odd run leaves no cell open: it closes one, or is plain text.
    """
    runs = np.flatnonzero(np.diff(quotes, prepend=-2) > 1)
    lengths = np.diff(runs, append=len(quotes))
    solid = np.flatnonzero((data != _SPACE) | is_edge)
    may_open = is_edge[solid[np.searchsorted(solid, quotes[runs]) - 1]]
    is_odd = lengths % 2 == 1
    switches = np.cumsum(is_odd & may_open)
    since_closed = switches - np.maximum.accumulate(switches * (is_odd & ~may_open))
    was_open = np.append(False, since_closed[:-1] % 2 == 1)
    return np.asarray(quotes[np.repeat(~was_open & ~may_open, lengths)])


def _unquoted(
    starts: Indexes, ends: Indexes, is_quote: Mask, escapes: Indexes
) -> tuple[Indexes, Indexes]:
    """Return the cells' bounds within their quotes, once the `escapes` have been deleted."""
    is_quoted, opens = is_quote.take(ends - 1), is_quote.take(starts)
    if len(indented := np.flatnonzero(is_quoted & ~opens)):
        quotes = np.flatnonzero(is_quote)
        starts[indented] = quotes[np.searchsorted(quotes, starts[indented])]
    starts, ends = starts + is_quoted, ends - is_quoted
    if not len(escapes):
        return starts, ends
    own = np.bincount(np.searchsorted(ends, escapes), minlength=len(ends))
    removed = own.cumsum()
    return starts - removed + own, ends - removed


def _stripped(data: Bytes, starts: Indexes, ends: Indexes) -> tuple[Indexes, Indexes]:
    is_wide_space = _covered(data, _WIDE_SPACES)
    suspect = (data <= _SPACE) | is_wide_space
    padded = np.flatnonzero((suspect.take(starts) | suspect.take(ends - 1)) & (starts < ends))
    if len(padded):
        solid = np.append(np.flatnonzero(~(_ASCII_SPACES[data] | is_wide_space)), len(data))
        first, last = np.searchsorted(solid, starts[padded]), np.searchsorted(solid, ends[padded])
        starts[padded] = np.minimum(solid[first], ends[padded])
        ends[padded] = np.where(first < last, solid[last - 1] + 1, starts[padded])
    return starts, ends


def _covered(data: Bytes, letters: list[bytes], first_only: bool = False) -> Mask:
    """Mark the bytes, or only the first, of each occurrence of these characters beyond ASCII."""
    covered = np.zeros(len(data), bool)
    if data.max() > 0x7F:
        text = data.tobytes()
        for letter in (letter for letter in letters if all(byte in text for byte in letter)):
            places = occurrences(data, letter)
            covered[places[:, None] + np.arange(1 if first_only else len(letter))] = True
    return covered

"""Splitting CSV and its relatives into cells, a block of text at a time, with array operations.

The dialect is that of `csv.reader(skipinitialspace=True, strict=True)`, which would make a Python
string of every cell. Each cell is stripped of the white space around it.
"""

import csv
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from workflowbench.documents import MAX_BYTES, find_separator, read_text
from workflowbench.errors import WorkflowBenchError
from workflowbench.tables.cells import any_number
from workflowbench.tables.reading.grid import Block, Grid, check_size
from workflowbench.tables.reading.text_column import CodePoints, Indexes, code_points

_BLOCK_CHARACTERS = 2**18
_NEWLINE, _SPACE, _QUOTE = map(ord, '\n "')
_MARKDOWN_RULE = re.compile(r"\|?:?-{3,}:?(\|:?-+:?)+\|?")
# U+3000 is the last white space, so the entry after it stands for every later character.
_IS_SPACE = np.array([chr(code).isspace() for code in range(0x3002)])


def read_delimited(path: Path, encoding: str | None) -> Grid:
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
    if re.search(rf'"  *(?={edge}|$)', text, flags=re.MULTILINE):
        text = re.sub(rf'((?:^|{edge}) *"[^"\n]*") +(?={edge}|$)', r"\1", text, flags=re.MULTILINE)
    grid = split_cells(path, text, separator)
    if separator == "|" and "---" in text:
        kept = np.ones(len(grid), bool)
        for row in grid.rows_with("---"):
            kept[row] = not _MARKDOWN_RULE.fullmatch("|".join(grid[row].cells))
        return grid.take(kept)
    return grid


def split_cells(path: Path, text: str, separator: str) -> Grid:
    return Grid.of_blocks(path, _blocks(path, text, ord(separator)), separator)


def _blocks(path: Path, text: str, separator: int) -> Iterator[Block]:
    start, size, line, cells = 0, _BLOCK_CHARACTERS, 1, 0
    while start < len(text):
        end = text.find("\n", start + size) + 1 or len(text)
        codes = code_points(text[start:end].removesuffix("\n") + "\n")
        ends, quotes, is_malformed = _cell_ends(codes, separator)
        last_cells = np.flatnonzero(codes[ends] == _NEWLINE)
        if not len(last_cells):
            if is_malformed or end == len(text):
                raise WorkflowBenchError(
                    f"{path}, line {line}: a quoted cell is not closed where it should be; "
                    'write a quote inside a cell as ""'
                )
            size *= 2  # a quoted cell goes on beyond the block
            continue
        ends = ends[: last_cells[-1] + 1]  # an unfinished row is left for the next block
        codes = codes[: ends[-1] + 1]
        start, size, cells = start + len(codes), _BLOCK_CHARACTERS, cells + len(ends)
        check_size(path, cells)
        lines = line + 1 + np.searchsorted(np.flatnonzero(codes == _NEWLINE), ends[last_cells])
        if len(quotes):
            codes = np.delete(codes, quotes[quotes < len(codes)])
            ends = ends - np.searchsorted(quotes, ends)
        starts, ends = _stripped(codes, np.append(0, ends[:-1] + 1), ends)
        widths = np.diff(last_cells, prepend=-1)
        yield Block(codes, starts, ends - starts, widths, np.append(line, lines[:-1]))
        line = int(lines[-1])


def _cell_ends(codes: CodePoints, separator: int) -> tuple[Indexes, Indexes, bool]:
    """Find where cells end, and the quotes that are only syntax, up to any misplaced quote.

    Returns:
        Both sets of positions, and whether a misplaced quote cut them short.
    """
    is_edge = (codes == separator) | (codes == _NEWLINE)
    ends = np.flatnonzero(is_edge)
    if separator == _SPACE:  # a run of spaces is one separator
        ends = ends[(codes[ends] == _NEWLINE) | ~is_edge[ends - 1]]
    quotes = np.flatnonzero(codes == _QUOTE)
    if not len(quotes):
        return ends, quotes, False
    runs = np.flatnonzero(np.diff(quotes, prepend=-2) > 1)
    firsts, lengths = quotes[runs], np.diff(runs, append=len(quotes))
    before = firsts - 1  # -1 is the block's last character, a newline
    if separator != _SPACE and (codes[before] == _SPACE).any():
        solid = np.flatnonzero(codes != _SPACE)
        before = solid[np.searchsorted(solid, firsts) - 1]
    may_open = is_edge[before]
    inside = _inside_quotes(may_open, lengths % 2 == 1)
    was_inside, opens = inside[:-1], may_open & ~inside[:-1]
    misplaced = firsts[(was_inside | opens) & ~inside[1:] & ~is_edge[firsts + lengths]]
    ends = ends[~inside[np.searchsorted(firsts, ends)]]
    if len(misplaced):
        ends = ends[ends < misplaced[0]]
    syntax = np.where(opens, lengths // 2 + 1, was_inside * ((lengths + 1) // 2))
    is_syntax = np.arange(len(quotes)) < np.repeat(runs + syntax, lengths)
    return ends, quotes[is_syntax], bool(len(misplaced))


def _inside_quotes(may_open: NDArray[np.bool_], is_odd: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Return whether a quoted cell is open before each run of quotes, and after the last run.

    An even run changes nothing. An odd run where a cell may start opens a cell or closes one. Any
    other odd run leaves none open: it closes a cell, or is plain text, as in `5" nail`.
    """
    switches = np.cumsum(is_odd & may_open)
    since_closed = switches - np.maximum.accumulate(switches * (is_odd & ~may_open))
    return np.append(False, since_closed % 2 == 1)


def _stripped(codes: CodePoints, starts: Indexes, ends: Indexes) -> tuple[Indexes, Indexes]:
    at_edge = _IS_SPACE.take(codes[starts], mode="clip")
    at_edge |= _IS_SPACE.take(codes[ends - 1], mode="clip")
    if len(padded := np.flatnonzero(at_edge & (starts < ends))):
        solid = np.append(np.flatnonzero(~_IS_SPACE.take(codes, mode="clip")), len(codes))
        first, last = np.searchsorted(solid, starts[padded]), np.searchsorted(solid, ends[padded])
        starts[padded] = np.minimum(solid[first], ends[padded])
        ends[padded] = np.where(first < last, solid[last - 1] + 1, starts[padded])
    return starts, ends

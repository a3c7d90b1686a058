"""CSV and its relatives: the separator and the quoting."""

import csv
import io
import re
from collections.abc import Iterator
from pathlib import Path

from workflowbench.documents import MAX_BYTES, find_separator, read_text
from workflowbench.errors import WorkflowBenchError
from workflowbench.tables.cells import any_number
from workflowbench.tables.reading.grid import Grid, GridRow, check_size

_MARKDOWN_RULE = re.compile(r"\|?:?-{3,}:?(\|:?-+:?)+\|?")


def read_delimited(path: Path, encoding: str | None) -> Grid:
    text = read_text(path, encoding=encoding, has_option=True)
    csv.field_size_limit(max(csv.field_size_limit(), MAX_BYTES))
    if text.startswith("```"):
        text = re.sub(r"(?m)^```\w*$", "", text)
    if declared := re.match(r'"?sep=(.)"?\n', text):
        separator, text = declared[1], "\n" + text[declared.end() :]
    else:  # with no separator there is one column, whose commas belong to its cells
        separator = find_separator(text[: 2**20], as_number=any_number) or "\0"
    rows: list[GridRow] = []
    cells = 0
    try:
        for row in _rows(text, separator):
            rows.append(row)
            cells += len(row.cells) or 1
            check_size(path, cells)
    except _BadQuoteError as error:
        raise WorkflowBenchError(
            f"{path}, line {error.args[0]}: a quoted cell is not closed where it should be; "
            'write a quote inside a cell as ""'
        ) from None
    if separator == "|":
        rows = [row for row in rows if not _MARKDOWN_RULE.fullmatch("|".join(row.cells))]
    return Grid(path, rows, separator)


class _BadQuoteError(Exception):
    """Its argument is the line on which the row starts."""


def _rows(text: str, separator: str) -> Iterator[GridRow]:
    # Spaces after a closing quote are harmless, and the strict reader would refuse them.
    edge = re.escape(separator)
    text = re.sub(rf'((?:^|{edge}) *"[^"\n]*") +(?={edge}|$)', r"\1", text, flags=re.MULTILINE)
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    start = 1
    try:
        for cells in reader:
            yield GridRow(start, [cell.strip() for cell in cells])
            start = reader.line_num + 1
    except csv.Error:
        raise _BadQuoteError(start) from None

"""WikiTableQuestions (Pasupat and Liang, 2015), read from a copy of its release."""

import csv
import io
import re
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from workflowbench.documents import read_text
from workflowbench.errors import WorkflowBenchError, check_choice
from workflowbench.tables.cells import cell_text, parse_number
from workflowbench.tables.matching import Gold
from workflowbench.tables.reading.grid import unique_names

_FILES = {
    "train": "data/training.tsv",
    "validation": "data/random-split-1-dev.tsv",
    "test": "tagged/data/pristine-unseen-tables.tagged",
}
_ESCAPES = {"n": "\n", "p": "|", "\\": "\\"}


@dataclass(frozen=True)
class TableQuestion:
    """A question, the file of its table, and its right answer."""

    id: str
    question: str
    table_path: Path
    gold: Gold


def read_wikitq(folder: str | Path, split: str = "test") -> list[TableQuestion]:
    """Read the questions of a split of WikiTableQuestions.

    Args:
        folder: A copy of the dataset's release.
        split: `train`, `test`, or `validation`, the release's first random part of `train`.

    Returns:
        The questions, each with its `id`, `question`, `table_path` and `gold` answer.
    """
    check_choice("split", split, _FILES)
    path = Path(folder) / _FILES[split]
    header, *lines = read_text(path).rstrip("\n").split("\n")
    questions = []
    for number, line in enumerate(lines, start=2):
        row = dict(zip(header.split("\t"), line.split("\t"), strict=False))
        if not row.keys() >= {"id", "utterance", "context", "targetValue"}:
            raise WorkflowBenchError(
                f"{path}, line {number}: expected id, utterance, context and targetValue"
            )
        items = _items(row["targetValue"])
        gold = Gold(items, _items(row["targetCanon"])) if "targetCanon" in row else Gold.of(items)
        table = Path(folder) / row["context"]
        questions.append(TableQuestion(row["id"], _unescaped(row["utterance"]), table, gold))
    return questions


def _unescaped(text: str) -> str:
    return re.sub(r"\\([np\\])", lambda found: _ESCAPES[found[1]], text)


def _items(field: str) -> tuple[str, ...]:
    return tuple(map(_unescaped, field.split("|")))


def read_wikitq_table(path: str | Path) -> pd.DataFrame:
    """Read a table of WikiTableQuestions.

    Args:
        path: A question's `table_path`.

    Returns:
        The table with every cell as written. A column is numeric only where that loses nothing.
    """
    text = io.StringIO(read_text(Path(path)))
    try:
        header, *rows = csv.reader(text, escapechar="\\", doublequote=False, strict=True)
        columns = list(zip(header, *rows, strict=True))
    except (csv.Error, ValueError) as error:
        raise WorkflowBenchError(f"{path} is not a WikiTableQuestions table: {error}") from error
    named = zip(unique_names(header), columns, strict=True)
    return pd.DataFrame({name: _column(cells[1:]) for name, cells in named})


def _column(cells: tuple[str, ...]) -> pd.Series:
    numbers = [parse_number(cell) for cell in cells]
    if any(cells) and all(
        cell_text(number) == cell and len(cell) < 16
        for number, cell in zip(numbers, cells, strict=True)
    ):
        return pd.Series(numbers)
    return pd.Series([cell or None for cell in cells])

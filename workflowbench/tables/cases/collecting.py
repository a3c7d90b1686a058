"""A model's own first programs for a dataset's questions, as cases."""

import asyncio
import functools
import random
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from workflowbench.concurrency import together
from workflowbench.documents import json_lines, parse_json, read_text, validate
from workflowbench.errors import WorkflowBenchError
from workflowbench.llm import PromptTooLong
from workflowbench.tables.asking import Analyst
from workflowbench.tables.cases import RepairCase
from workflowbench.tables.matching import Gold
from workflowbench.tables.reading import read_table
from workflowbench.tables.repair.strategies import STRATEGIES
from workflowbench.tables.running import texts_in
from workflowbench.tables.table import DataTable
from workflowbench.tables.wikitq import TableQuestion, read_wikitq, read_wikitq_table

_AT_ONCE = 32

_Item = bool | int | float | str


class _QuestionRecord(BaseModel):
    table: str
    question: str = Field(pattern=r"\S")
    answer: _Item | list[_Item]
    id: str | int | None = None


@dataclass(frozen=True)
class Dataset:
    """Questions in a seeded order, and their tables, each read once."""

    questions: list[TableQuestion]
    table: Callable[[Path], DataTable]


def read_dataset(
    path: Path,
    split: str,
    limit: int | None = None,
    seed: int = 0,
    options: Mapping[str, Any] | None = None,
) -> Dataset:
    """Read a WikiTableQuestions folder, or JSON Lines of `table`, `question` and `answer`.

    `options` are those of `read_table`, for each table that the lines name.
    """
    questions = read_wikitq(path, split) if path.is_dir() else _read_questions(path)
    random.Random(seed).shuffle(questions)
    read: Callable[[Path], Any] = read_wikitq_table
    if not path.is_dir():
        read = functools.partial(read_table, **dict(options or {}))
    return Dataset(questions[:limit], functools.cache(lambda table: DataTable(read(table))))


def _read_questions(path: Path) -> list[TableQuestion]:
    questions = []
    text = read_text(path)
    listed = text.lstrip().startswith("[")
    rows = enumerate(parse_json(text, str(path)), start=1) if listed else json_lines(text, path)
    for number, row in rows:
        where = f"{path}, {'item' if listed else 'line'} {number}"
        record = validate(_QuestionRecord, row, where)
        if record.answer == []:
            raise WorkflowBenchError(f"{where}: the answer is empty")
        name = str(number if record.id is None else record.id)
        gold = Gold.of(list(texts_in(record.answer)))
        questions.append(TableQuestion(name, record.question, path.parent / record.table, gold))
    if not questions:
        raise WorkflowBenchError(f"{path} holds no questions")
    return questions


async def collect_cases(
    dataset: Dataset, analyst: Analyst, progress: Callable[[int, int], None] = lambda *_: None
) -> list[RepairCase]:
    """Ask the model each question, and return its first programs as cases.

    Correct programs are kept too, since a selector must learn when to accept. A question whose
    prompt is too long for the model is left out.
    """
    for question in dataset.questions:  # a bad table shows before anything is paid for
        dataset.table(question.table_path)
    slots, done = asyncio.Semaphore(_AT_ONCE), 0

    async def collect(question: TableQuestion) -> RepairCase | None:
        nonlocal done
        async with slots:
            try:
                return await _case(question, dataset.table(question.table_path), analyst)
            except PromptTooLong:
                return None
            finally:
                done += 1
                progress(done, len(dataset.questions))

    return list(filter(None, await together(map(collect, dataset.questions))))


async def _case(question: TableQuestion, table: DataTable, analyst: Analyst) -> RepairCase:
    session = await analyst.start(table, question.question)
    first = session.latest
    about = (question.id, table, session.question, first.code, question.gold)
    if question.gold.matches(first.outcome.items):
        return RepairCase(*about)
    cause = STRATEGIES[first.causes[0].action].name if first.causes else "unknown"
    return RepairCase(*about, kind=first.kind or "semantic", cause=cause)

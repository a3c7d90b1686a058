"""What a model is told, and how its code is taken from the reply."""

import re
from pathlib import Path
from typing import Any

import pandas as pd

from workflowbench.documents import read_document
from workflowbench.llm import Message
from workflowbench.thoughts import after_thoughts

_ROWS_SHOWN = 3
_COLUMNS_SHOWN = 60
_LONGEST_CELL_SHOWN = 30

PROMPTS: dict[str, Any] = read_document(Path(__file__).with_name("prompts.yaml"))


def describe_table(frame: pd.DataFrame) -> str:
    """Each column with its first values, written as Python so that their types show."""
    lines = ["Columns of df:"]
    for name in frame.columns[:_COLUMNS_SHOWN]:
        values = frame[name].dropna().head(1000).tolist()
        shown = list(dict.fromkeys(map(_shown, values)))[:_ROWS_SHOWN]
        lines.append(f"{name!r}: {', '.join(shown)}")
    if hidden := list(frame.columns[_COLUMNS_SHOWN:]):
        lines.append(f"Also: {', '.join(map(repr, hidden))}")
    return "\n".join(lines)


def _shown(value: object) -> str:
    if isinstance(value, str) and len(value) > _LONGEST_CELL_SHOWN:
        value = value[:_LONGEST_CELL_SHOWN] + "..."
    return repr(value)


def _asked(table: str, question: str) -> Message:
    return {"role": "user", "content": f"{table}\nQuestion: {question}"}


def _written(code: str) -> Message:
    return {"role": "assistant", "content": f"```python\n{code}\n```"}


def question_prompt(frame: pd.DataFrame, question: str) -> list[Message]:
    messages: list[Message] = [{"role": "system", "content": PROMPTS["system"]}]
    for example in PROMPTS["examples"]:
        asked = _asked(f"Columns of df:\n{example['columns']}", example["question"])
        messages += asked, _written(f"answer = {example['answer']}")
    return [*messages, _asked(describe_table(frame), question)]


def repair_prompt(frame: pd.DataFrame, question: str, code: str, advice: str) -> list[Message]:
    return [*question_prompt(frame, question), _written(code), {"role": "user", "content": advice}]


def code_in(reply: str) -> str:
    """The first fenced block, closed or not, after any reasoning; or else the whole reply."""
    reply = after_thoughts(reply)
    fenced = re.search(r"```(?:[ \t]*\w*[ \t]*\n)?(.*?)(?:```|\Z)", reply, re.DOTALL)
    code = fenced[1] if fenced and fenced[1].strip() else reply.replace("```", "")
    return code.replace("\r\n", "\n").replace("\r", "\n").strip("\n").rstrip()

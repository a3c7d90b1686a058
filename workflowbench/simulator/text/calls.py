"""Finding the call in what an agent wrote.

A call is ``name(key=value, ...)`` or a JSON object with a name and arguments, in any of the common
spellings. Nothing is ever evaluated.
"""

import ast
import json
import re
import warnings
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from workflowbench.documents import parse_json

MAX_REPLY_CHARACTERS = 100_000
UNNAMED = ""  # the key of the one argument in a call such as search_tools("orders")

_MOST_CANDIDATES = 200
_NAME_KEYS = ("name", "tool", "tool_name", "action", "function")
_ARGUMENT_KEYS = ("arguments", "args", "parameters", "input", "action_input")
_JSON_WORDS = {"true": True, "false": False, "null": None}

_NAME = r"[A-Za-z_][\w.-]*"
_STRING = r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'"""
_OPENING = re.compile(rf"""(?<![\w.-])({_NAME})\(|\{{(?=\s*["'])""")
_STRING_OR_BRACKET = re.compile(rf"{_STRING}|[][(){{}}]")
_STRING_OR_KEY = re.compile(rf"{_STRING}|(?<=[(,])\s*({_NAME})\s*=")
_VALUE_OR_THINK_TAG = re.compile(rf"[=:(\[{{,] ?(?:{_STRING})|</?think>")
_NAME_THEN_INPUT = re.compile(rf"^Action: *({_NAME})\s*\nAction Input:\s*(\{{.*\}})", re.MULTILINE)
_BARE_NAME = re.compile(rf"(\A\s*|\bCALL: *)`?({_NAME})`?\s*\Z")
_MARKER = re.compile(r"(\b(CALL|Call|ACTION|Action)\**:|<tool_call>)[\s*`]*(\w+\n\s*)?\Z")
_LINE_START = re.compile(r"(\A|\n)[\s>*`-]*(\d+[.)] *)?`?\Z")
_LOOK_BACK = 60


@dataclass(frozen=True)
class Call:
    """A tool's or an action's name with its arguments. Its text reads back as the same call."""

    name: str
    arguments: Mapping[str, Any] = field(default_factory=dict)

    def __str__(self) -> str:
        written = [f"{key}={as_json(value)}" for key, value in self.arguments.items()]
        if all(re.fullmatch(_NAME, name) for name in (self.name, *self.arguments)):
            return f"{self.name}({', '.join(written)})"
        return as_json({"name": self.name, "arguments": dict(self.arguments)})


class UnreadableError(ValueError):
    """There is no call to act on; the message tells the agent what to change."""


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def read_call(reply: str, names: Collection[str]) -> Call:
    """The call that a reply means, among its prose and fences. `names` are those that exist.

    That is the first call after ``CALL:``; failing that, the first that begins a line; failing
    that, the last in the prose. Whoever lists several calls means to begin with the first, and
    whoever reasons aloud ends with the decision.
    """
    if len(reply) > MAX_REPLY_CHARACTERS:
        raise UnreadableError(f"the reply is over {MAX_REPLY_CHARACTERS:,} characters long")
    text = _NAME_THEN_INPUT.sub(r"CALL: \1(\2)", _without_thoughts(reply))
    if (bare := _BARE_NAME.search(text)) and bare[2] in names:
        text = f"{text[: bare.start()]}\nCALL: {bare[2]}()"
    ranked: list[tuple[tuple[int, int], Call | UnreadableError]] = []
    for start, name, found in _candidates(text):
        before = text[max(0, start - _LOOK_BACK) : start]
        if _MARKER.search(before):
            ranked.append(((0, start), found))
        elif _LINE_START.search(before):
            ranked.append(((1 if name in names else 4, start), found))
        elif name in names:
            ranked.append(((2 if isinstance(found, Call) else 3, -start), found))
    if not ranked:
        raise UnreadableError("the reply holds no call")
    best = min(ranked, key=lambda entry: entry[0])[1]
    if isinstance(best, UnreadableError):
        raise best
    return best


def native_call(name: str, arguments: object) -> Call:
    """A call from a name and arguments that are a mapping, or the JSON of one."""
    try:
        text = arguments if isinstance(arguments, str) else json.dumps(arguments or {})
        if len(text) > MAX_REPLY_CHARACTERS:
            raise ValueError("too long")
        parsed = parse_json(text.strip() or "{}", "arguments")
    except (ValueError, TypeError, RecursionError):
        parsed = None
    if not isinstance(parsed, dict):
        raise UnreadableError(f"the arguments of {name:.80} are not a JSON object")
    return Call(name, parsed)


def _without_thoughts(reply: str) -> str:
    """What follows a reasoning model's thoughts. A tag within an argument's quotes is text."""
    start, end = 0, len(reply)
    for token in _VALUE_OR_THINK_TAG.finditer(reply):
        if token[0] == "</think>":
            start, end = token.end(), len(reply)
        elif token[0] == "<think>":
            end = min(end, token.start())
    return reply[start:end]


def _candidates(text: str) -> Iterator[tuple[int, str, Call | UnreadableError]]:
    """Each outermost thing that looks like a call: where it starts, its name, and its reading."""
    position = 0
    for _ in range(_MOST_CANDIDATES):
        opening = _OPENING.search(text, position)
        if opening is None:
            return
        name = opening[1]
        bracket, position = opening.end() - 1, opening.end()
        source = _bracketed(text, bracket)
        try:
            call = _from_function(name, source) if name else _from_object(_literal(source))
        except UnreadableError as error:
            yield opening.start(), name or "", error
        except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            problem = f"the arguments of {name:.80}" if name else "the JSON"
            yield opening.start(), name or "", UnreadableError(f"{problem} could not be read")
        else:
            if call is not None:
                position = bracket + len(source)
                yield opening.start(), call.name, call


def _bracketed(text: str, start: int) -> str:
    depth = 0
    for token in _STRING_OR_BRACKET.finditer(text, start):
        depth += (token[0] in "([{") - (token[0] in ")]}")
        if depth == 0:
            return text[start : token.end()]
    return text[start:]


def _parsed(source: str) -> ast.expr:
    with warnings.catch_warnings(action="ignore"):  # about escapes such as "\d"
        return ast.parse(source, mode="eval").body


def _literal(source: str) -> Any:
    try:
        return json.loads(source)
    except ValueError:
        return _value(_parsed(source))


def _from_function(name: str, source: str) -> Call:
    keys: list[str] = []

    def numbered(token: re.Match[str]) -> str:  # Python would refuse keys such as "from"
        if token[1] is None:
            return token[0]
        keys.append(token[1])
        return f"key{len(keys)}="

    node = _parsed("f" + _STRING_OR_KEY.sub(numbered, source))
    assert isinstance(node, ast.Call)
    if len(node.args) == 1 and not node.keywords:
        only = _value(node.args[0])
        return native_call(name, only if isinstance(only, dict) else {UNNAMED: only})
    if node.args or len(set(keys)) != len(node.keywords):
        raise UnreadableError(f"name each argument of {name:.80} once, as key=value")
    values = [_value(each.value) for each in node.keywords]
    return native_call(name, dict(zip(keys, values, strict=True)))


def _value(node: ast.expr | None) -> Any:
    """A Python or JSON literal, in which a bare word stands for itself."""
    if isinstance(node, ast.Name):
        return _JSON_WORDS.get(node.id, node.id)
    if isinstance(node, ast.List | ast.Tuple):
        return [_value(item) for item in node.elts]
    if isinstance(node, ast.Dict):
        return dict(zip(map(_value, node.keys), map(_value, node.values), strict=True))
    if node is None:
        raise ValueError("** in a mapping")
    return ast.literal_eval(node)


def _from_object(found: Any) -> Call | None:
    if not isinstance(found, dict):
        return None
    if isinstance(found.get("function"), dict):
        found = found["function"]
    name_key = next((key for key in _NAME_KEYS if isinstance(found.get(key), str)), None)
    if name_key is None:
        return None
    beside = {key: value for key, value in found.items() if key != name_key}
    arguments = next((found[key] for key in _ARGUMENT_KEYS if key in found), beside)
    return native_call(found[name_key], arguments)

"""Finding the call in what an agent wrote.

A call is ``name(key=value, ...)`` or a JSON object with a name and arguments, in any of the common
spellings. Nothing is ever evaluated.
"""

import ast
import itertools
import json
import re
import warnings
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from workflowbench.documents import parse_json
from workflowbench.thoughts import QUOTED, outside_thoughts

MAX_REPLY_CHARACTERS = 100_000
UNNAMED = ""  # the key of the one argument in a call such as search_tools("orders")
ARGUMENT_KEYS = ("arguments", "args", "parameters", "input", "action_input")

_MOST_CANDIDATES = 200
_MOST_PASSAGES = 5
_MOST_ENCODINGS = 3
_NAMESPACES = ("functions", "function", "tools", "default_api")
_NAME_KEYS = ("name", "tool", "tool_name", "recipient_name", "action", "function")
_JSON_WORDS = {"true": True, "false": False, "null": None}

_NAME = r"[A-Za-z_][\w.-]*"
_OPENING = re.compile(rf"""(?<![\w.-])({_NAME})\(|\{{(?=\s*["'}}])""")
_LIST = re.compile(
    rf"""\[(?=\s*(?:["'`]?{_NAME}\(|\{{))|\((?=\s*{_NAME}\(.{{0,500}}\),\s*{_NAME}\()"""
)
_STRING_OR_BRACKET = re.compile(rf"{QUOTED}|[][(){{}}]")
_STRING_OR_KEY = re.compile(rf"{QUOTED}|(?<=[(,])\s*({_NAME})\s*=")
_TAG = r"<[^<>\s]+>|\[[A-Z_]+\]"
_NAME_THEN_INPUT = re.compile(rf"^Action: *({_NAME})\s*\nAction Input:\s*(\{{.*\}})", re.MULTILINE)
_BARE_NAME = re.compile(rf"(\A\s*|\bCALL: *)`?({_NAME})`?\s*\Z")
# A name that stands apart from its arguments, as in [TOOL_CALLS]name[ARGS]{...}.
_NAME_THEN_MARKUP = re.compile(
    rf"(?:[>\]=]|(?:CALL|Action): *)({_NAME})(?::\d+)?"
    rf"(?:\[CALL_ID\]\w+|{_TAG}|[\s>`]|json|Action Input:)*+\Z"
)
_CALL_TAG = (
    r"(?i:[<\[][^<>\[\]\s/]*(?:tool.?call|function.?call|action|python_tag)[^<>\[\]\s]*[>\]])"
)
_MARKER = re.compile(rf"(\b(CALL|Call|ACTION|Action)\**:|{_CALL_TAG})[\s*`]*(\w+\n\s*)?\Z")
_LEAD_IN = r"(\d+[.)] *|(?i:(tool |function )?calls:)[\s*]*)?`?(\w+ = )?(await )?(print\()?"
_LINE_START = re.compile(rf"(\A|\n|{_TAG}|<function=|\bto=)[\s>*`-]*{_LEAD_IN}\Z")
# A marked call in the middle of a sentence is only spoken of: "So CALL: f() would be early."
_MID_LINE = re.compile(r"\w[^\n]*\b(CALL|Call|ACTION|Action)\**:[ *`]*\Z")
_WORDS_FOLLOW = re.compile(r".*\)[`*]* +[a-z][^()\n]*$", re.MULTILINE)
_LOOK_BACK = 160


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
    whoever reasons aloud ends with the decision. A list in brackets stands for its first call, and
    nothing within marked thoughts is a call.
    """
    first = read_calls(reply, names)[0]
    if isinstance(first, UnreadableError):
        raise first
    return first


def read_calls(reply: str, names: Collection[str]) -> list[Call | UnreadableError]:
    """The call of `read_call`, then the others of its list, or those that are set out as it is."""
    if len(reply) > MAX_REPLY_CHARACTERS:
        raise UnreadableError(f"the reply is over {MAX_REPLY_CHARACTERS:,} characters long")
    ranked = [
        ((rank, age, place), found)
        for age, text in enumerate(reversed(outside_thoughts(reply)[-_MOST_PASSAGES:]))
        for rank, place, found in _ranked(text, names)
    ]
    if not ranked:
        raise UnreadableError("the reply holds no call")
    best = min(order for order, _ in ranked)
    alike = 2 if best[0] <= 1 else 3  # in prose, only the same list counts
    return [
        Call(known_name(found.name, names), found.arguments) if isinstance(found, Call) else found
        for order, found in ranked
        if order[:alike] == best[:alike]
    ]


def native_call(name: str, arguments: object) -> Call:
    """A call from a name and arguments that are a mapping, or one encoded as JSON once or more."""
    parsed = as_mapping(arguments or {})
    if parsed is None:
        raise UnreadableError(f"the arguments of {name:.80} are not a JSON object")
    return Call(name, parsed)


def as_mapping(value: object) -> dict[str, Any] | None:
    """Return the JSON object that `value` is or encodes, or None if it is anything else."""
    try:
        found = value if isinstance(value, str) else json.dumps(value)
        for _ in range(_MOST_ENCODINGS):
            if isinstance(found, str) and len(found) <= MAX_REPLY_CHARACTERS:
                found = parse_json(found.strip() or "{}", "arguments")
    except (ValueError, TypeError, RecursionError):
        return None
    return found if isinstance(found, dict) else None


def known_name(name: str, names: Collection[str]) -> str:
    """Return `name` without a namespace such as ``functions.``, if only then it is in `names`."""
    namespace, _, rest = name.partition(".")
    return rest if name not in names and namespace in _NAMESPACES and rest in names else name


def _ranked(text: str, names: Collection[str]) -> Iterator[tuple[int, int, Call | UnreadableError]]:
    """Each reading of a passage, after two numbers that are least for the likeliest."""
    text = _NAME_THEN_INPUT.sub(r"CALL: \1(\2)", text)
    if (bare := _BARE_NAME.search(text)) and known_name(bare[2], names) in names:
        text = f"{text[: bare.start()]}\nCALL: {bare[2]}()"
    brackets = itertools.islice(_LIST.finditer(text), _MOST_CANDIDATES)
    lists = [range(each.start(), _list_end(text, each.start())) for each in brackets]
    taken, order = range(0), None
    for start, name, found in _candidates(text, names):
        if start not in taken:  # else it is ranked as the first of its list is
            taken = next((span for span in lists if start in span), range(start, start))
            start, is_known = taken.start, known_name(name, names) in names
            before = text[max(0, start - _LOOK_BACK) : start]
            is_spoken_of = _MID_LINE.search(before) and _WORDS_FOLLOW.match(text, start)
            if _MARKER.search(before) and not is_spoken_of:
                order = 0, start
            elif _LINE_START.search(before):
                order = 1 if is_known else 4, start
            else:
                order = (2 if isinstance(found, Call) else 3, -start) if is_known else None
        if order is not None:
            yield *order, found


def _list_end(text: str, start: int) -> int:
    """A list that is never closed ends with its line."""
    source = _bracketed(text, start)
    return start + len(
        source if source[0] + source[-1] in ("[]", "()") else source.partition("\n")[0]
    )


def _candidates(
    text: str, names: Collection[str]
) -> Iterator[tuple[int, str, Call | UnreadableError]]:
    """Each outermost thing that looks like a call: where it starts, its name, and its reading."""
    position = 0
    for _ in range(_MOST_CANDIDATES):
        opening = _OPENING.search(text, position)
        if opening is None:
            return
        start, name = opening.start(), opening[1] or ""
        bracket, position = opening.end() - 1, opening.end()
        source = _bracketed(text, bracket)
        apart = None if name else _NAME_THEN_MARKUP.search(text, max(0, start - _LOOK_BACK), start)
        if apart and known_name(apart[1], names) in names:
            start, name = apart.start(1), apart[1]
        try:
            call = _from_function(name, source) if opening[1] else _from_object(name, source)
        except UnreadableError as error:
            yield start, name, error
        except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            problem = f"the arguments of {name:.80}" if name else "the JSON"
            yield start, name, UnreadableError(f"{problem} could not be read")
        else:
            if call is not None:
                position = bracket + len(source)
                yield start, call.name, call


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
        named = as_mapping(only) if only != "" else None
        return native_call(name, {UNNAMED: only} if named is None else named)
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


def _from_object(name: str, source: str) -> Call | None:
    """The object is the arguments of `name`, if one stands before it, or else a whole call."""
    found = _literal(source)
    if not isinstance(found, dict):
        return None
    if name and found.get("name") != name:
        return native_call(name, found)
    if isinstance(found.get("function"), dict):
        found = found["function"]
    name_key = next((key for key in _NAME_KEYS if isinstance(found.get(key), str)), None)
    if name_key is None:
        return None
    beside = {key: value for key, value in found.items() if key != name_key}
    arguments = next((found[key] for key in ARGUMENT_KEYS if key in found), beside)
    return native_call(found[name_key], arguments)

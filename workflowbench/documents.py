"""The one reader of users' text, YAML and JSON files, with its limits."""

import codecs
import csv
import functools
import io
import itertools
import json
import re
import typing
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Annotated, Any, TypeVar

import webencodings
import yaml
from pydantic import BaseModel, BeforeValidator, ValidationError

from workflowbench.errors import WorkflowBenchError, check_version, unknown_name

MAX_BYTES = 64 * 2**20
MAX_DEPTH = 100
MAX_YAML_NODES = 2_000_000

Model = TypeVar("Model", bound=BaseModel)

_SEPARATORS = re.compile(r"[\s,\ufeff]*")
_ROWS_SNIFFED = 200
_STRAYS = {
    "`": "a Markdown code fence",
    "/": "a comment",
    "#": "a comment",
    "\t": "a tab",
    "\xa0": "a no-break space",
}
_CODE_PAGES = ("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp850", "cp932", "gbk", "cp949")


def read_text(
    path: Path, max_bytes: int = MAX_BYTES, *, encoding: str | None = None, has_option: bool = False
) -> str:
    """Read a file of at most `max_bytes`, and decode it as `decode_text` does."""
    try:
        with path.open("rb") as file:
            raw = file.read(max_bytes + 1)
    except OSError as error:
        raise WorkflowBenchError(f"cannot read {path}: {error.strerror}") from error
    if len(raw) > max_bytes:
        raise WorkflowBenchError(f"{path} is over the limit of {max_bytes / 2**20:g} MiB")
    return decode_text(raw, str(path), encoding=encoding, has_option=has_option)


def decode_text(
    raw: bytes, source: str, *, encoding: str | None = None, has_option: bool = False
) -> str:
    """Decode by the byte-order mark, or else by `encoding`, or else as UTF-8. Nothing is guessed.

    Args:
        raw: The bytes of a user's file.
        source: Its name, for errors.
        encoding: The name of a Python codec.
        has_option: Whether the command has an `--encoding` option for errors to point to.

    Returns:
        The text, with every line end made a newline.
    """

    def refusal(problem: str, hint: str) -> WorkflowBenchError:
        option = f", or pass its --encoding: {hint}" if has_option else ""
        return WorkflowBenchError(f"{problem}; save it as UTF-8{option}")

    name = encoding or "UTF-8"
    try:
        "".encode(name)  # unlike the lookup, this refuses codecs that are not for text
        codec = webencodings.Encoding(name, codecs.lookup(name))
    except (LookupError, ValueError):
        raise WorkflowBenchError(f"unknown encoding {name!r}; give one such as cp1252") from None
    try:
        text: str = webencodings.decode(raw, codec, errors="strict")[0]
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise refusal(f"{source}, line {line}: not {name}", _readings_of(error)) from error
    if "\0" in text:
        raise refusal(
            f"{source} holds NUL bytes, so it is not {name} text", "try utf-16le or utf-16be"
        )
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def find_separator(
    text: str, *, ragged: bool = False, as_number: Callable[[str], object] = lambda _: None
) -> str | None:
    """Return the separator that divides the first rows of a CSV file most evenly, or None.

    With `ragged`, rows may leave out their last cells. `as_number` parses a number or gives None,
    so that a single column of numbers such as 1,200 is not taken for two.
    """

    def fit(separator: str) -> float:
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        rows = [row for row in itertools.islice(reader, _ROWS_SNIFFED) if "".join(row).strip()]
        divided = [row for row in rows if len(row) > 1]
        if ragged or not divided:
            return len(divided)
        if len(rows[0]) == 1:
            splits_a_number = as_number(separator.join(divided[0])) is not None
            after_title = rows[rows.index(divided[0]) :]
            if splits_a_number or len(divided) < max(2, 0.6 * len(after_title)):
                return 0
        return Counter(map(len, divided)).most_common(1)[0][1] / len(rows)

    # On a tie the earlier wins: commas also stand in numbers and in prose.
    best = max("\t;|," if ragged else "\t;,|", key=fit)
    return best if fit(best) else None


def _readings_of(error: UnicodeDecodeError) -> str:
    """The word that could not be decoded under each common code page, for the user to choose."""
    before, after = error.object[: error.start][-20:], error.object[error.start :][:20]
    word = re.split(rb"[\0-@]", before)[-1] + re.split(rb"[\0-?]", after)[0]
    return "a word there reads " + ", ".join(
        f"{word.decode(page, 'replace')!r} in {page}" for page in _CODE_PAGES
    )


def read_document(path: Path) -> Any:
    """Parse a YAML or JSON file. Repeated keys are errors, since one of them would be lost."""
    text = read_text(path)
    if path.suffix.lower() == ".json":
        return parse_json(text, str(path))
    return parse_yaml(text, str(path))


@functools.lru_cache(maxsize=1)
def _decoder(source: str) -> json.JSONDecoder:
    """The lines of a file share one, as making it takes longer than parsing a line."""

    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        for key, value in pairs:
            if key in mapping:
                raise WorkflowBenchError(f"{source}: the key {key!r} is repeated")
            mapping[key] = value
        return mapping

    return json.JSONDecoder(object_pairs_hook=without_repeats)


def parse_json(text: str, source: str) -> Any:
    """Parse JSON within the nesting limit; `source` names it in errors."""
    try:
        # `json.loads` names a byte-order mark in its error.
        document = json.loads(text) if text[:1] == "\ufeff" else _decoder(source).decode(text)
    except json.JSONDecodeError as error:
        cause = _named(text[error.pos : error.pos + 1])
        if text[: error.pos].rstrip().endswith(",") and text.startswith(("]", "}"), error.pos):
            cause = " (found a trailing comma)"
        raise WorkflowBenchError(f"{source}, line {error.lineno}: {error.msg}{cause}") from error
    except RecursionError:
        raise _too_deep(source) from None
    except WorkflowBenchError:
        raise
    except ValueError as error:  # a number of thousands of digits
        raise WorkflowBenchError(f"{source}: {error}") from error
    if text.count("[") + text.count("{") <= MAX_DEPTH:  # too few to nest that deep
        return document
    level = [document]
    for _ in range(MAX_DEPTH + 1):
        level = [
            child
            for node in level
            if isinstance(node, dict | list)
            for child in (node.values() if isinstance(node, dict) else node)
        ]
    if level:
        raise _too_deep(source)
    return document


def parse_lines(
    lines: Iterable[bytes], path: Path, parse: Callable[[bytes], Any] = json.loads, first: int = 1
) -> Iterator[tuple[int, Any]]:
    """Yield the number and the value of each line of JSON Lines that is not blank.

    A last line that a kill cut short, before its newline, is passed over.

    Args:
        lines: The lines as UTF-8, each with its newline.
        path: Their file, for errors.
        parse: Turns a line into its value, or raises `ValueError` if it is not JSON. The message
            of a `WorkflowBenchError` is put straight after the file and the line's number.
        first: The number of the first line.
    """
    for number, line in enumerate(lines, first):
        if number == 1 and line.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise WorkflowBenchError(f"{path} is not UTF-8; save it as UTF-8")
        line = line.removeprefix(codecs.BOM_UTF8)
        if not line or line.isspace():
            continue
        try:
            value = parse(line)
        except WorkflowBenchError as error:
            raise WorkflowBenchError(f"{path}, line {number}{error}") from error
        except (ValueError, RecursionError) as error:
            if line.endswith(b"\n") or b"\r" in line.strip():
                raise WorkflowBenchError(f"{path}, line {number}: not valid JSON") from error
            return
        yield number, value


def json_lines(text: str, path: Path) -> Iterator[tuple[int, Any]]:
    """Parse a user's JSON Lines with the checks of `parse_json`. A cut line is an error."""

    def parse(line: bytes) -> Any:
        try:
            return parse_json(line.decode(), "")
        except WorkflowBenchError as error:
            raise WorkflowBenchError(str(error).removeprefix(", line 1")) from error

    lines = (line.encode() if line.strip() else b"" for line in text.split("\n"))
    return parse_lines(lines, path, parse)


def json_objects(text: str, path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield the place and the value of objects in a list or in a row, which may span lines."""
    start, end = 0, len(text)
    if text.lstrip().startswith("[") and text.rstrip().endswith("]"):
        start, end = text.index("[") + 1, text.rindex("]")
    decoder = json.JSONDecoder()
    line, counted = 1, 0
    while (gap := _SEPARATORS.match(text, start)) and (start := gap.end()) < end:
        line, counted = line + text.count("\n", counted, start), start
        where = f"{path}, line {line}"
        if text[start] == "[":
            raise WorkflowBenchError(f"{where}: a row is a list, or the file's list is not closed")
        try:
            _, stop = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            cause = "nested too deeply" if isinstance(error, RecursionError) else error
            raise WorkflowBenchError(f"{where}: the row is not valid JSON ({cause})") from None
        row = parse_json(text[start:stop], where)
        if not isinstance(row, dict):
            raise WorkflowBenchError(f"{where}: the row is not a JSON object")
        yield where, row
        start = stop


class _Loader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        seen = set()
        for key, _ in node.value if isinstance(node, yaml.MappingNode) else ():
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    problem = f"the key {key.value!r} is repeated"
                    raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)


# YAML 1.1 reads 3e-4 as text, and `no`, 010 and 12:30 as False, 8 and 750. Nobody means that.
_WHOLE = r"[-+]?(?:0|[1-9][\d_]*)"
_SCALARS = {
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": rf"{_WHOLE}|0x[\da-fA-F]+",
    "float": rf"(?:{_WHOLE}(?:\.\d*)?|[-+]?\.\d+)(?:[eE][-+]?\d+)?"
    r"|[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN)",
}
_Loader.yaml_implicit_resolvers = {
    first: [(tag, form) for tag, form in known if tag.rpartition(":")[2] not in _SCALARS]
    for first, known in _Loader.yaml_implicit_resolvers.items()
}
for _kind, _form in _SCALARS.items():
    _Loader.add_implicit_resolver(
        f"tag:yaml.org,2002:{_kind}", re.compile(f"(?:{_form})$"), list("-+.0123456789tTfF")
    )


def parse_yaml(text: str, source: str) -> Any:
    """Parse YAML within the limits on nesting and on size with aliases expanded."""
    try:
        _check_yaml_limits(text, source)
        return yaml.load(text, Loader=_Loader)
    except yaml.MarkedYAMLError as error:
        where = cause = ""
        if mark := error.problem_mark:
            where = f", line {mark.line + 1}"
            line = "".join(text.split("\n")[mark.line : mark.line + 1])
            cause = _named("\xa0" if ":\xa0" in text else line[mark.column : mark.column + 1])
        raise WorkflowBenchError(f"{source}{where}: {error.problem}{cause}") from error
    except WorkflowBenchError:
        raise
    except (yaml.YAMLError, ValueError) as error:
        raise WorkflowBenchError(f"{source}: {' '.join(str(error).split())}") from error
    except (LookupError, AttributeError, TypeError) as error:
        raise WorkflowBenchError(f"{source}: a value does not fit its !!tag: {error}") from error


def _check_yaml_limits(text: str, source: str) -> None:
    """Walk the parser's events, so that nothing is built before the limits are known to hold."""
    nodes = 0
    anchored: dict[str | None, tuple[int, int]] = {}  # anchor: (nodes, depth) of what it names
    open_nodes: list[tuple[str | None, int]] = []
    deepest = [0]  # for the document and each open node, the greatest depth below it
    for event in yaml.parse(text, Loader=_Loader):
        if isinstance(event, yaml.CollectionStartEvent):
            open_nodes.append((event.anchor, nodes))
            deepest.append(0)
            nodes += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, nodes_before = open_nodes.pop()
            depth = deepest.pop() + 1
            anchored[anchor] = (nodes - nodes_before, depth)
            deepest[-1] = max(deepest[-1], depth)
        elif isinstance(event, yaml.AliasEvent):
            if any(anchor == event.anchor for anchor, _ in open_nodes):
                raise WorkflowBenchError(f"{source}: the alias *{event.anchor} contains itself")
            size, depth = anchored.get(event.anchor, (1, 0))
            nodes += size
            deepest[-1] = max(deepest[-1], depth)
        else:
            nodes += 1
        if len(open_nodes) + deepest[-1] > MAX_DEPTH:
            raise _too_deep(source)
        if nodes > MAX_YAML_NODES:
            raise WorkflowBenchError(
                f"{source} is over the limit of {MAX_YAML_NODES:,} values, with aliases expanded"
            )


def _named(character: str) -> str:
    """What a parser stopped at, where its own message leaves the user guessing."""
    return f" (found {_STRAYS[character]})" if character in _STRAYS else ""


def _too_deep(source: str) -> WorkflowBenchError:
    return WorkflowBenchError(f"{source} is nested deeper than the limit of {MAX_DEPTH} levels")


def no_boolean(value: object) -> object:
    if isinstance(value, bool):  # pydantic would take `true` for 1
        raise ValueError(f"expected a number, got {value}")
    return value


Whole = Annotated[int, BeforeValidator(no_boolean)]
Number = Annotated[float, BeforeValidator(no_boolean)]


def validate(model: type[Model], data: Any, source: str) -> Model:
    """Build a pydantic model, turning its first complaint into one line that names the key.

    If the model has a default `format_version`, a newer one is refused before its keys are read.
    """
    if (version := model.model_fields.get("format_version")) and not version.is_required():
        check_version(data, version.default, source)
    try:
        return model.model_validate(data)
    except ValidationError as error:
        # A misspelt key also shows as a missing one; the misspelling is the cause.
        problem = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
        location = list(problem["loc"])
        if problem["type"] == "extra_forbidden":
            key = location.pop()
            message = str(unknown_name("key", key, _keys_at(model, location)))
        elif problem["type"] == "value_error":
            message = problem["msg"].removeprefix("Value error, ")
        elif problem["type"] == "missing":
            message = "is required"
        elif problem["type"] == "model_type":
            message = f"expected keys and values, got {problem['input']!r:.60}"
        else:
            message = f"{problem['msg']}, got {problem['input']!r:.60}"
        where = ".".join(map(str, location))
        raise WorkflowBenchError(": ".join(filter(None, [source, where, message]))) from error


def _keys_at(model: type[BaseModel], location: list[int | str]) -> list[str]:
    for part in location:
        if part in model.model_fields:
            model = _model_within(model.model_fields[str(part)].annotation) or model
    return [field.alias or name for name, field in model.model_fields.items()]


def _model_within(annotation: Any) -> type[BaseModel] | None:
    if typing.get_origin(annotation) is None:
        is_model = isinstance(annotation, type) and issubclass(annotation, BaseModel)
        return annotation if is_model else None
    return next(filter(None, map(_model_within, typing.get_args(annotation))), None)

"""Reading problem sets and their public tests. Formats are told apart by their rows' keys."""

import ast
import dataclasses
import gzip
import itertools
import logging
import os
import re
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from workflowbench.documents import MAX_BYTES, decode_text, json_objects, read_text, validate
from workflowbench.errors import WorkflowBenchError
from workflowbench.programs.grading.notation import CONJUNCTION, WORD
from workflowbench.programs.problems.problem import Problem
from workflowbench.programs.syntax import parse, try_parse

ProblemSource = Path | str | Iterable[Path | str | Problem | Mapping[str, Any]] | None
Row = dict[str, Any]

_log = logging.getLogger(__name__)
_BUILT_IN = Path(__file__).with_name("built_in.jsonl")
_BOXED = re.compile(r"\\(boxed|fbox)")
_GIVES = r"(?:#\s*)?(?:={1,3}>?|->|➞|returns?|should return)"


def load_problems(
    source: ProblemSource = None, *, public_tests: Path | str | None = None
) -> list[Problem]:
    """Read problems in our own format, or that of GSM8K, MATH, HumanEval, MBPP, HotpotQA or DROP.

    Args:
        source: A file, a folder of .json files (as MATH comes), or a list of these, of rows or of
            problems. By default, the built-in set.
        public_tests: An AFlow public-test file. It replaces the tests that `Test` runs.

    Returns:
        The problems, in the order read.
    """
    source = _BUILT_IN if source is None else source
    problems: list[Problem] = []
    parts = [source] if isinstance(source, str | os.PathLike) else source
    for index, part in enumerate(parts):
        if isinstance(part, Mapping):
            found = _problems_in(dict(part), f"problems[{index}]")
        else:
            found = [part] if isinstance(part, Problem) else list(_read(Path(part)))
        if not found:
            raise WorkflowBenchError(f"{part} holds no problems")
        problems += found
    if not problems:
        raise WorkflowBenchError("the list of problems is empty")
    if repeats := len(problems) - len({(problem.text, problem.test) for problem in problems}):
        _log.warning("%d of the problems repeat an earlier one, and each will count again", repeats)
    return with_public_tests(problems, Path(public_tests)) if public_tests else problems


def _read(path: Path) -> Iterator[Problem]:
    files = sorted(path.rglob("*.json")) if path.is_dir() else [path]
    if not files:
        raise WorkflowBenchError(f"{path} is a folder without .json files; name a problem file")
    for file in files:
        for where, row in read_rows(file):
            yield from _problems_in(row, where)


def _problems_in(row: dict[str, Any], where: str) -> list[Problem]:
    try:
        return [Problem.from_row(each) for each in own_rows(row)]
    except WorkflowBenchError as error:
        raise WorkflowBenchError(f"{where}: {error}") from error


def read_rows(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each object of the file, after the words that name its place in errors."""
    if path.suffix.lower() in (".csv", ".tsv", ".xlsx", ".parquet"):
        raise WorkflowBenchError(
            f"{path} is a table; save it as JSON Lines, as pandas does with "
            "to_json(PATH, orient='records', lines=True)"
        )
    text = _unzip(path) if path.suffix.lower() == ".gz" else read_text(path)
    return json_objects(text, path)


def _unzip(path: Path) -> str:
    try:
        with gzip.open(path) as file:
            raw = file.read(MAX_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise WorkflowBenchError(f"cannot read {path} as gzip: {error}") from error
    if len(raw) > MAX_BYTES:
        raise WorkflowBenchError(f"{path} unpacks to over the limit of {MAX_BYTES / 2**20:g} MiB")
    return decode_text(raw, str(path))


def own_rows(row: Row) -> list[Row]:
    """The problems in one row of any known format."""
    if "problem_type" in row or {"problem", "ground_truth"} <= row.keys():
        return [row]
    name, convert = next(
        ((name, convert) for name, keys, convert in _FORMATS if keys <= row.keys()), ("", None)
    )
    try:
        if convert:
            return [{"source": name.lower()} | convert(row)]
        if row and all(isinstance(each, dict) and "qa_pairs" in each for each in row.values()):
            name = "DROP"
            return list(_drop_passages(row))
    except WorkflowBenchError:
        raise
    except (AttributeError, LookupError, TypeError, ValueError, SyntaxError) as error:
        raise WorkflowBenchError(
            f"the row has the keys of {name}, but not its values ({type(error).__name__}: {error})"
        ) from error
    raise WorkflowBenchError(
        f"a row with the keys {', '.join(list(row)[:12]) or '(none)'} is in no known format; give "
        "problem, problem_type and ground_truth, or a row of GSM8K, MATH, HumanEval, MBPP, "
        "HotpotQA or DROP"
    )


def _row(domain: str, problem: Any, truth: Any, row: Row, *kept: str) -> Row:
    meta = {key: row[key] for key in kept if key in row}
    return {"problem": problem, "problem_type": domain, "ground_truth": truth, "meta": meta}


def _short_answer(row: Row) -> Row:
    """GSM8K and copies of MATH have a question and an answer, as has any set of questions."""
    answer = str(row["answer"])
    labelled = "level" in row and not row.keys().isdisjoint({"subject", "solution"})
    is_number = "####" in answer or re.fullmatch(r"\s*-?[\d,]*\.?\d+\s*", answer)
    if is_number and "question" in row and not labelled:
        return _row("math", row["question"], answer, row) | {"id": row.get("id")}
    if is_number or labelled or _is_mathematics(answer):
        return _math(row) | {"source": "math", "id": row.get("id")}
    raise WorkflowBenchError(
        "the answer is no number or formula and has no ####, so this is not GSM8K or MATH; give "
        "problem, problem_type and ground_truth"
    )


def _is_mathematics(answer: str) -> bool:
    """Words, such as "Oslo" or "13 June", must not be graded as numbers."""
    if re.search(r"\\[A-Za-z]", answer):
        return True
    is_formula = re.search(r"\d|[=^]|\w ?[-+*/] ?\w|^\(?[A-Za-z]\)?$", answer.strip())
    return bool(is_formula) and not WORD.search(CONJUNCTION.sub(", ", answer))


def _math(row: Row) -> Row:
    truth = row.get("answer")
    if truth is None and not _BOXED.search(truth := row.get("solution", "")):
        raise WorkflowBenchError("there is no answer, nor a solution with a \\boxed one")
    problem = row["problem"] if "problem" in row else row["question"]
    return _row("math", problem, truth, row, "level", "type", "subject")


def _humaneval(row: Row) -> Row:
    return _row("code", row["prompt"], row.get("canonical_solution"), row) | {
        "id": row.get("task_id"),
        "entry_point": row["entry_point"],
        "test": row["test"],
        "public_tests": examples_in(row["prompt"], row["entry_point"]),
    }


def _mbpp(row: Row) -> Row:
    code, tests = row["code"].replace("\r\n", "\n"), row["test_list"]
    setup = "\n".join([*row.get("test_imports", []), row.get("test_setup_code", "")])
    setup = setup.replace("\r\n", "\n").strip()
    used = {
        node.id for node in ast.walk(parse("\n".join([setup, *tests]))) if type(node) is ast.Name
    }
    defined = [node for node in parse(code).body if getattr(node, "name", None) in used]
    function = next((node for node in reversed(defined) if type(node) is ast.FunctionDef), None)
    if function is None:
        raise WorkflowBenchError("the tests call no function that the code defines")
    parts = [(row["prompt"] if "prompt" in row else row["text"]).strip()]
    parts += [ast.unparse(node) for node in defined if type(node) is ast.ClassDef]
    if "entry_point" not in row:  # AFlow's copy has the signature in its prompt already
        parts.append(f"def {function.name}({ast.unparse(function.args)}):")
    return _row("code", "\n\n".join(parts), code, row) | {
        "id": f"mbpp/{row['task_id']}" if "task_id" in row else None,
        "entry_point": function.name,
        "test": [setup, *tests],
        "public_tests": [f"{setup}\n{tests[0]}".strip()],
    }


def _hotpotqa(row: Row) -> Row:
    context = row["context"]
    if isinstance(context, dict):  # as Hugging Face stores it
        context = zip(context["title"], context["sentences"], strict=True)
    if not isinstance(context, str):
        context = "\n".join(f"{title}: {''.join(sentences)}" for title, sentences in context)
    problem = f"Context:\n{context}\n\nQuestion: {row['question']}"
    found = _row("qa", problem, row["answer"], row, "type", "level")
    return found | {"id": row.get("_id", row.get("id"))}


def _drop(row: Row) -> Row:
    name = f"drop/{row['id']}" if "id" in row else None
    return _row("qa", row["context"], row["ref_text"], row) | {"id": name}


def _drop_passages(passages: Row) -> Iterator[Row]:
    for passage in passages.values():
        for pair in passage["qa_pairs"]:
            labels = [pair["answer"], *pair.get("validated_answers", [])]
            answers = list(dict.fromkeys(filter(None, map(_drop_answer, labels))))
            problem = f"Passage: {passage['passage']}\nQuestion: {pair['question']}\nAnswer:"
            if answers:  # the training set holds a few questions that nobody answered
                yield _row("qa", problem, answers, {}) | {"source": "drop"}


def _drop_answer(label: Row) -> str:
    date = " ".join(filter(None, map(label.get("date", {}).get, ["day", "month", "year"])))
    return str(label.get("number", "")) or " and ".join(label.get("spans", [])) or date


_FORMATS: list[tuple[str, set[str], Callable[[Row], Row]]] = [
    ("MBPP", {"code", "test_list"}, _mbpp),
    ("HumanEval", {"prompt", "entry_point", "test"}, _humaneval),
    ("HotpotQA", {"question", "answer", "context"}, _hotpotqa),
    ("DROP", {"context", "ref_text"}, _drop),
    ("MATH", {"problem", "solution"}, _math),
    ("GSM8K", {"question", "answer"}, _short_answer),
    ("MATH", {"question", "solution"}, _math),
    ("MATH", {"problem", "answer"}, _short_answer),
]


def examples_in(prompt: str, entry_point: str) -> list[str]:
    """Assertions from lines such as ``>>> f(1)`` then ``2``, or ``f(1) == 2``."""
    tests = []
    call = rf"{re.escape(entry_point)}\(.*\)"
    for line, following in itertools.pairwise(map(str.strip, prompt.splitlines())):
        if found := re.search(rf"\b({call})\s*{_GIVES}\s*(.+?)\.?$", line):
            example = f"{found[1]} == {found[2]}"
        elif found := re.fullmatch(rf">>>\s*({call})", line):
            example = f"{found[1]} == {following}"
        else:
            continue
        tree = try_parse(example)
        if tree and _is_literal_example(tree, entry_point):
            tests.append(f"assert {ast.unparse(tree)}")
    return tests


def _is_literal_example(tree: ast.Module, entry_point: str) -> bool:
    names = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    match tree.body:
        case [ast.Expr(ast.Compare(comparators=[_]))]:
            return names == {entry_point}
    return False


class _Entry(BaseModel):
    entry_point: str
    test: list[str]
    problem_id: str | None = None


def with_public_tests(problems: list[Problem], path: Path) -> list[Problem]:
    """Replace public tests by the file's, matched by id, or else by a function name used once."""
    entries = defaultdict(list)
    for where, row in read_rows(path):
        entry = validate(_Entry, row, where)
        entries[entry.problem_id or entry.entry_point].append((where, tuple(entry.test)))
    names = [problem.entry_point for problem in problems]
    replaced, matches = [], 0
    for problem in problems:
        by_name = entries[problem.entry_point] if names.count(problem.entry_point) == 1 else []
        found = entries[problem.id] or by_name
        if len(found) == 1:
            where, tests = found[0]
            try:
                problem = dataclasses.replace(problem, public_tests=tests)
            except WorkflowBenchError as error:
                raise WorkflowBenchError(f"{where}: {error}") from error
            matches += 1
        replaced.append(problem)
    if not matches:
        raise WorkflowBenchError(f"{path} holds tests for none of the problems")
    return replaced

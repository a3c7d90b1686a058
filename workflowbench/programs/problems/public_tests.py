"""Tests that a program may run: a docstring's examples, or AFlow's files of public tests."""

import ast
import dataclasses
import itertools
import re
from collections import defaultdict
from pathlib import Path

from pydantic import BaseModel

from workflowbench.documents import validate
from workflowbench.errors import WorkflowBenchError
from workflowbench.programs.problems.problem import Problem
from workflowbench.programs.problems.rows import read_rows
from workflowbench.programs.syntax import try_parse

_GIVES = r"(?:#\s*)?(?:={1,3}>?|->|➞|returns?|should return)"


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

"""Telling whether two programs are the same, and measuring the distance between them."""

import ast
import re
import warnings
from collections import Counter
from collections.abc import Hashable, Sequence

import numpy as np

from workflowbench.training.advantages import Floats


def canonical(program: str) -> str:
    """Equal for programs that differ only in comments, quotes and spacing."""
    tree = _parsed(program)
    try:
        return ast.dump(tree) if tree else " ".join(program.split())
    except (RecursionError, ValueError):
        return " ".join(program.split())


def distances(programs: Sequence[str]) -> Floats:
    """For each pair, the mean of the distances of their texts and their syntax trees, in 0..1.

    A program that does not parse is at no distance in syntax, so garbage is not prized as novel.
    """
    return (_jaccard(list(map(_word_pairs, programs))) + _jaccard(list(map(_edges, programs)))) / 2


def _parsed(program: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(program)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _word_pairs(program: str) -> Counter[Hashable]:
    words = re.findall(r"\w+|\S", program)
    return Counter(zip(["", *words], words, strict=False))


def _edges(program: str) -> Counter[Hashable]:
    def label(node: ast.AST) -> str:
        return node.attr if isinstance(node, ast.Attribute) else type(node).__name__

    tree = _parsed(program)
    nodes = ast.walk(tree) if tree else ()
    return Counter((label(n), label(child)) for n in nodes for child in ast.iter_child_nodes(n))


def _jaccard(bags: Sequence[Counter[Hashable]]) -> Floats:
    table = np.zeros((len(bags), len(bags)))
    for row, first in enumerate(bags):
        for column, second in enumerate(bags[:row]):
            if first and second:
                table[row, column] = 1 - (first & second).total() / (first | second).total()
    return table + table.T

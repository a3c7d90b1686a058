"""A program's syntax tree: where it uses columns, what it does with them, and edits to its text."""

import ast
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import pandas as pd

Node = TypeVar("Node", bound=ast.AST)

MAX_CHARACTERS = 20_000
_MAX_DEPTH = 100
_TAKE_COLUMNS = frozenset(
    {"groupby", "sort_values", "nlargest", "nsmallest", "set_index", "dropna", "drop_duplicates"}
)
_GROUPING = ("groupby", "pivot", "pivot_table", "crosstab", "resample", "value_counts")
_FRAME_ATTRIBUTES = frozenset(dir(pd.DataFrame)) | {"ix", "append", "sort", "iteritems"}


def parsed(code: str) -> ast.Module | None:
    """The tree of code that compiles, and is within the limits of size and nesting."""
    if len(code) > MAX_CHARACTERS:
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(code)
            compile(tree, "", "exec")
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    return tree


def literal(node: ast.AST | None) -> Any:
    """The text, number or truth value that the node spells, or None."""
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
        value = literal(node.operand)
        return -value if isinstance(value, int | float) else None
    if isinstance(node, ast.Constant) and isinstance(node.value, str | int | float):
        return node.value
    return None


def called(node: ast.AST | None) -> str:
    """The name of the method or function that the node calls."""
    if not isinstance(node, ast.Call):
        return ""
    return getattr(node.func, "attr", None) or getattr(node.func, "id", "")


@dataclass(frozen=True)
class Use:
    """One mention of a column, such as ``df['Sales'].max() > 3``.

    `label` is the name's own node and `series` the expression that it selects. `steps` are the
    methods and functions applied to that, and `test` is the comparison that it ends in.
    """

    name: str
    label: ast.expr
    series: ast.expr
    steps: tuple[str, ...]
    test: ast.Compare | None

    @property
    def operand(self) -> ast.expr | None:
        return self.test.comparators[0] if self.test else None


class ParsedCode:
    """Code that does not compile has an empty tree."""

    def __init__(self, code: str) -> None:
        self.code = code
        self._bytes = code.encode(errors="replace")
        self._line_starts = [0]
        for line in self._bytes.splitlines(keepends=True):
            self._line_starts.append(self._line_starts[-1] + len(line))
        self.parents: dict[ast.AST, ast.AST] = {}
        self.tree = parsed(code) or ast.Module([], [])
        level: list[ast.AST] = [self.tree]
        for _ in range(_MAX_DEPTH):
            below = {child: node for node in level for child in ast.iter_child_nodes(node)}
            self.parents |= below
            level = list(below)
            if not level:
                return
        self.tree, self.parents = ast.Module([], []), {}

    def nodes(self, kind: type[Node]) -> list[Node]:
        return [node for node in self.parents if isinstance(node, kind)]

    def calls(self, *names: str) -> list[ast.Call]:
        return [node for node in self._calls if called(node) in names]

    @cached_property
    def _calls(self) -> list[ast.Call]:
        return self.nodes(ast.Call)

    @cached_property
    def groups(self) -> bool:
        """Whether it works out one result for each group of rows."""
        return bool(self.calls(*_GROUPING))

    def computes(self, *operators: type[ast.operator]) -> bool:
        """Whether it uses one of the operators, other than to step to a neighbouring position."""
        nodes = self.nodes(ast.BinOp)
        return any(isinstance(n.op, operators) and literal(n.right) != 1 for n in nodes)

    @cached_property
    def answer(self) -> ast.expr | None:
        """The expression last given to `answer`, seen through a variable that is set once."""
        values = self._values_of("answer")
        value = values[-1] if values else None
        if isinstance(value, ast.Name) and len(earlier := self._values_of(value.id)) == 1:
            changed = any(
                getattr(n.target, "id", "") == value.id for n in self.nodes(ast.AugAssign)
            )
            return value if changed else earlier[0]
        return value

    def last_value(self, node: ast.expr) -> ast.expr | None:
        """The node itself or, for a variable, what an earlier line last gave it."""
        if not isinstance(node, ast.Name):
            return node
        earlier = [value for value in self._values_of(node.id) if value.lineno < node.lineno]
        return max(earlier, key=lambda value: value.lineno, default=None)

    def _values_of(self, name: str) -> list[ast.expr]:
        return [
            node.value
            for node in self.nodes(ast.Assign)
            if any(isinstance(target, ast.Name) and target.id == name for target in node.targets)
        ]

    @cached_property
    def uses(self) -> list[Use]:
        """Everything that stands where a column's name would, whether or not there is one."""
        found = []
        for node in self.parents:
            if isinstance(node, ast.Subscript):
                index = node.slice.elts[-1:] if isinstance(node.slice, ast.Tuple) else [node.slice]
                for label in _labels(index):
                    found.append(Use(literal(label), label, node, *self._steps_after(node)))
            elif isinstance(node, ast.Call) and called(node) in _TAKE_COLUMNS:
                named = [k.value for k in node.keywords if k.arg in ("by", "columns", "subset")]
                for label in _labels([*node.args, *named]):
                    found.append(Use(literal(label), label, node, (called(node),), None))
            elif isinstance(node, ast.Attribute) and self._names_column(node):
                found.append(Use(node.attr, node, node, *self._steps_after(node)))
        return sorted(found, key=lambda use: self.span(use.label))

    def _names_column(self, node: ast.Attribute) -> bool:
        on_table = getattr(node.value, "id", "") == "df"
        is_called = getattr(self.parents[node], "func", None) is node
        return on_table and not is_called and node.attr not in _FRAME_ATTRIBUTES

    def _steps_after(
        self, node: ast.expr, hops: int = 2
    ) -> tuple[tuple[str, ...], ast.Compare | None]:
        steps: list[str] = []
        while True:
            parent = self.parents[node]
            if isinstance(parent, ast.Attribute):
                steps.append(parent.attr)
            elif isinstance(parent, ast.Call):
                steps += [called(parent)] if parent.func is not node else []
            elif isinstance(parent, ast.BinOp | ast.AugAssign):
                if not isinstance(parent.op, ast.BitAnd | ast.BitOr):
                    steps.append("arithmetic")
                break
            elif isinstance(parent, ast.Compare):
                return tuple(steps), parent if parent.left is node else None
            elif isinstance(parent, ast.Assign) and parent.value is node and hops:
                name = getattr(parent.targets[0], "id", None)
                for later in self.nodes(ast.Name):
                    if later.id == name and later.lineno > parent.lineno:
                        steps += self._steps_after(later, hops - 1)[0]
                break
            elif not (isinstance(parent, ast.Subscript) and parent.value is node):
                break
            node = parent
        return tuple(steps), None

    @cached_property
    def made_labels(self) -> set[str]:
        """Names that the program may itself give to a column or a key."""
        stored = {u.name for u in self.uses if isinstance(getattr(u.series, "ctx", 0), ast.Store)}
        made = {name for name in stored if self._is_stored_first(name)}
        for node in self.nodes(ast.Dict):
            made.update(map(literal, [*node.keys, *node.values]))
        for call in self.calls("agg", "aggregate", "assign", "reset_index", "rename", "to_frame"):
            made.update(keyword.arg or "" for keyword in call.keywords)
            made.update(map(literal, ast.walk(call)) if called(call) == "agg" else ())
            made.update(map(literal, [*call.args, *(k.value for k in call.keywords)]))
        return made | ({"count", "index"} if self.calls("reset_index") else set())

    def _is_stored_first(self, name: str) -> bool:
        first = next(use.series for use in self.uses if use.name == name)
        read = [u for u in self.uses if u.name == name and u.series.lineno == first.lineno]
        return len(read) == 1 and isinstance(getattr(first, "ctx", None), ast.Store)

    def span(self, node: Any) -> tuple[int, int]:
        return (
            self._line_starts[node.lineno - 1] + node.col_offset,
            self._line_starts[node.end_lineno - 1] + node.end_col_offset,
        )

    def source(self, node: ast.AST) -> str:
        start, end = self.span(node)
        return self._bytes[start:end].decode()

    def operand(self, node: ast.AST) -> str:
        """The node's source, in brackets if a method could not follow it as it is."""
        tight = isinstance(node, ast.Name | ast.Attribute | ast.Call | ast.Subscript)
        return self.source(node) if tight else f"({self.source(node)})"

    def replaced(self, edits: Mapping[Any, str]) -> str:
        """The code with nodes replaced, and all else as written. Of nested nodes the outer wins."""
        parts, done = [], 0
        for node in sorted(edits, key=lambda node: (self.span(node)[0], -self.span(node)[1])):
            start, end = self.span(node)
            if start >= done:
                parts += [self._bytes[done:start].decode(), edits[node]]
                done = end
        return "".join([*parts, self._bytes[done:].decode()])


def _labels(nodes: list[ast.expr]) -> Iterator[ast.expr]:
    for node in nodes:
        for label in node.elts if isinstance(node, ast.List) else [node]:
            if isinstance(literal(label), str):
                yield label

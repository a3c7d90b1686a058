"""Finding Python in a model's reply, and parsing it without running it."""

import ast
import re
import textwrap
import threading
import warnings
from collections.abc import Iterator

from workflowbench.thoughts import after_thoughts

MAX_CHARACTERS = 200_000
MAX_DEPTH = 100

_FENCE = re.compile(r"(?:^[ \t]*(?:```+|~~~+)[\w+ -]*|```(?:python3?|py)?)[ \t]*$", re.I | re.M)
_CODE_START = re.compile(r"^(?:def|class|import|from|async def)\s|^@\w|^[A-Z_]{2,} = ", re.M)
_PROSE_START = re.compile(r"^[A-Z][a-z]* [a-z`]", re.M)
_MOST_FENCES = 24
_changing_warnings = threading.Lock()


def parse(source: str, max_characters: int = MAX_CHARACTERS) -> ast.Module:
    """The tree of code that compiles. Every failure, a passed limit too, is a SyntaxError."""
    if len(source) > max_characters:
        raise SyntaxError(f"it is longer than the limit of {max_characters:,} characters")
    too_deep = SyntaxError(f"it is nested deeper than the limit of {MAX_DEPTH} levels")
    try:
        with _changing_warnings, warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source)
            level: list[ast.AST] = [tree]
            for _ in range(MAX_DEPTH):
                level = [child for node in level for child in ast.iter_child_nodes(node)]
            if level:
                raise too_deep
            compile(tree, "<code>", "exec", dont_inherit=True)
    except (RecursionError, MemoryError):
        raise too_deep from None
    except ValueError as error:
        raise SyntaxError(str(error)) from None
    return tree


def try_parse(source: str) -> ast.Module | None:
    try:
        return parse(source)
    except SyntaxError:
        return None


def definition_of(name: str, body: list[ast.stmt]) -> ast.stmt | None:
    """The last of these statements that defines or assigns `name`."""
    for statement in reversed(body):
        targets = statement.targets if isinstance(statement, ast.Assign) else [statement]
        if any(name == getattr(each, "name", getattr(each, "id", None)) for each in targets):
            return statement
    return None


def after_thinking(reply: str) -> str:
    """Return the reply without its <think> sections. An unclosed section is dropped too."""
    conclusion = after_thoughts(reply)
    return conclusion.partition("<think>")[0] if conclusion.strip() else reply


def find_code(reply: str, name: str) -> str:
    """The code in `reply` that defines `name`: the reply itself, or its last such fenced block.

    Where none does, the likeliest block is returned, so that its fault can be named.
    """
    reply = reply.replace("\r\n", "\n").removeprefix("\ufeff")
    if len(reply) > MAX_CHARACTERS or try_parse(reply):
        return reply
    conclusion = after_thinking(reply)
    blocks = list(_blocks(conclusion if name in conclusion else reply))
    naming = [block for block in blocks if re.search(rf"\b{re.escape(name)}\b", block)]
    for block in map(textwrap.dedent, naming):
        tree = try_parse(block)
        if tree and definition_of(name, tree.body):
            return block
    defining = [block for block in naming if re.search(rf"(def|class) {re.escape(name)}\b", block)]
    return (defining or blocks)[0]


def fenced_blocks(reply: str) -> list[str]:
    reply = reply.replace("\r\n", "\n")
    return [reply[start:end] for start, end in _after_each_fence(reply)[::2]]


def _after_each_fence(reply: str) -> list[tuple[int, int]]:
    """From each fence to the next. The last block may be left open."""
    fences = list(_FENCE.finditer(reply))[:_MOST_FENCES]
    ends = [*(fence.start() for fence in fences[1:]), len(reply)]
    return [(fence.end() + 1, end) for fence, end in zip(fences, ends, strict=False)]


def _blocks(reply: str) -> Iterator[str]:
    """Stretches that may be the code, the likeliest first."""
    yield from reversed(fenced_blocks(reply))
    if fence := _FENCE.search(reply):
        # A prompt inside the code may hold fences of its own.
        later = reversed(_after_each_fence(reply)[1:])
        yield from (reply[fence.end() + 1 : end] for _, end in later)
        yield reply[: fence.start()]
    elif start := _CODE_START.search(reply):
        code = reply[start.start() :]
        yield code
        if prose := _PROSE_START.search(code):
            yield code[: prose.start()]
    yield reply

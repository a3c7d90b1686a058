"""What validation has found so far."""

import ast
from dataclasses import dataclass, field


@dataclass
class Findings:
    """Errors say what to change, and repairs what was changed. Lines are those of the author."""

    errors: list[str] = field(default_factory=list)
    repairs: list[str] = field(default_factory=list)
    file: str = ""

    def error(self, node: ast.AST | None, message: str) -> None:
        self.errors.append(self._placed(node, message))

    def repair(self, node: ast.AST | None, message: str) -> None:
        self.repairs.append(self._placed(node, message))

    def _placed(self, node: ast.AST | None, message: str) -> str:
        line = getattr(node, "lineno", None)
        place = ", ".join(filter(None, [self.file, line and f"line {line}"]))
        return f"{place}: {message}" if place else message

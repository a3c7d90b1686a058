"""A workflow program as text, and reading one from disk."""

from dataclasses import dataclass
from pathlib import Path

from workflowbench.documents import read_text
from workflowbench.errors import WorkflowBenchError, check_choice
from workflowbench.programs.examples import SOURCES


@dataclass(frozen=True)
class Program:
    """`source` is graph.py, and `prompts` its sibling prompt.py, if it has one."""

    source: str
    prompts: str = ""


def read_program(path: Path | str) -> Program:
    """Read a file, or a folder's graph.py, with the prompt.py that lies beside it."""
    graph = Path(path)
    if graph.is_dir():
        graph = graph / "graph.py"
        if not graph.exists():
            raise WorkflowBenchError(f"{path} is a folder without a graph.py")
    source = read_text(graph)
    prompts = graph.with_name("prompt.py")
    imported = prompts != graph and prompts.is_file() and "prompt" in source
    return Program(source, read_text(prompts) if imported else "")


def example_program(name: str) -> Program:
    """`direct`, `self-consistency`, `review-and-revise`, or (for code) `test-and-repair`."""
    check_choice("example program", name, SOURCES)
    return Program(SOURCES[name])

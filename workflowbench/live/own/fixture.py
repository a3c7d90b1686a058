"""What is copied for each episode, and how a tool's spec is pointed at the copy.

A copy keeps the layout of the originals below a temporary root. So a path that a tool works out
from its own ``__file__`` leads into the copy as well.
"""

import ast
import hashlib
import os
import re
import shlex
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from workflowbench.command_lines import split_command
from workflowbench.errors import WorkflowBenchError
from workflowbench.executor.toolset.mcp_http import is_url
from workflowbench.live.world import WorldError

MOST_BYTES = 256 * 2**20
MOST_ENTRIES = 20_000

ROOT = "\0"  # in a spec, the temporary root, which is not known until the copy is made
REMOTE = (
    "an MCP server with a URL cannot be reset for each episode, so episodes would run on state "
    'that matters; give the command that starts it, as in "mcp:python server.py"'
)

_RUN_IN_PLACE = (".js", ".mjs", ".cjs", ".ts", ".jar")  # these need the packages around them
_PROJECT_OPTIONS = ("--project", "--from", "--prefix")


def naming(path: str | Path) -> re.Pattern[str]:
    """Matches this absolute path in a text, and no path that only starts or ends like it."""
    return re.compile(rf"(?<![\w.~-]){re.escape(str(path))}(?![\w-]|\.\w)")


class Fixture:
    """A world's files, with the sources of its tools.

    Args:
        folder: The world file's folder.
        files: The world's `files`, if it has any.

    Attributes:
        home: The original of the folder in whose copy the tools run.
        spellings: The absolute paths by which the user may name `files`.
        script_folders: The folders of the Python files that specs name.
    """

    def __init__(self, folder: Path, files: str | None) -> None:
        self.folder = self.home = folder.resolve()
        self.spellings: list[str] = []
        self.script_folders: list[Path] = []
        self._folders: list[Path] = []
        self._files: dict[Path, tuple[int, int]] = {}
        self._links: dict[Path, Path] = {}
        self._scanned: set[Path] = set()
        self._in_place: set[Path] = set()
        self._bytes = 0
        if files is not None:
            given = Path(os.path.normpath(folder.absolute() / Path(files).expanduser()))
            if not given.is_dir():
                raise WorkflowBenchError(f"`files` must be a folder, and {given} is not one")
            self.home = given.resolve()
            self.spellings = list(dict.fromkeys(map(str, (self.home, given))))
            self._add(self.home)

    def _add(self, path: Path, above: tuple[Path, ...] = ()) -> None:
        """A link within the fixture stays a link. One that leads out is copied as its target."""
        if path in self._files or path.name == "__pycache__" or (path / "pyvenv.cfg").is_file():
            return
        target = Path(os.path.realpath(path))
        if above and path.is_symlink() and self._holds(target):
            self._links[path] = target
        elif path.is_dir():
            if target in above:
                raise WorkflowBenchError(f"the link {path} leads to a folder that holds it")
            self._folders.append(path)
            for child in sorted(path.iterdir()):
                self._add(child, (*above, target))
        elif path.is_file():
            if path.name == ".git" and re.match(rb"gitdir: /", path.read_bytes()):
                raise WorkflowBenchError(
                    f"{path.parent} is a work tree of a repository elsewhere, which its copy would "
                    "change; use a clone"
                )
            self._files[path] = _stamp(path)
            self._bytes += self._files[path][0]
        else:
            raise WorkflowBenchError(f"{path} cannot be copied: it is a broken link, or no file")
        if self._bytes > MOST_BYTES or len(self._files) + len(self._folders) > MOST_ENTRIES:
            raise WorkflowBenchError(
                f"at {path}, the world's files are over the limit of {MOST_BYTES // 2**20} MiB "
                f"or {MOST_ENTRIES:,} entries; they are copied for each episode"
            )

    def _holds(self, path: Path) -> bool:
        return bool(self.spellings) and path.is_relative_to(self.home)

    def _add_source(self, path: Path) -> None:
        """Add a Python file, with the neighbours that it imports or names."""
        self._add(path)
        for file in [each for each in self._files if each.is_relative_to(path)]:
            if file.suffix == ".py" and file not in self._scanned:
                self._scanned.add(file)
                for used in self._used_by(file, path.parent):
                    self._add_source(used)

    def _used_by(self, file: Path, folder: Path) -> Iterator[Path]:
        try:
            tree = ast.parse(file.read_bytes())
        except (SyntaxError, ValueError):  # running it will say what is wrong
            return
        for node in ast.walk(tree):
            if isinstance(node, ast.Import | ast.ImportFrom):
                module = getattr(node, "module", None)
                for name in [module] if module else [each.name for each in node.names]:
                    yield from _module_in([folder, self.folder], name)
            elif isinstance(node, ast.Constant) and isinstance(text := node.value, str):
                if any(naming(each).search(text) for each in self.spellings):
                    raise WorkflowBenchError(
                        f"{file}, line {node.lineno}: {text!r:.200} is the original, which "
                        "episodes must not touch; give the path from the working folder"
                    )
                named = Path(os.path.normpath(folder / text))
                if named.is_relative_to(folder) and os.path.isfile(named):  # noqa: PTH113 - never raises
                    yield named

    def adopt(self, spec: str) -> str:
        """Add the sources of a spec of ``--tools``, and return the spec that runs their copies."""
        scheme, colon, rest = spec.partition(":")
        if colon and scheme == "mcp":
            return f"mcp:{shlex.join(self._command(rest))}"
        if scheme.endswith(".py"):
            if (found := self._find(scheme)) is None:
                raise WorkflowBenchError(f"there is no file {scheme} in {self._places()}")
            self._add_source(found)
            self.script_folders.append(found.parent)
            return f"{ROOT}{found}{colon}{rest}"
        if not (colon and scheme == "plugin"):
            self._adopt_module(scheme)
        return spec

    def _places(self) -> str:
        return " or ".join(dict.fromkeys(map(str, (self.home, self.folder))))

    def _adopt_module(self, name: str) -> None:
        for found in _module_in([self.home, self.folder], name):
            self._add_source(found)

    def _find(self, word: str) -> Path | None:
        """A path as the copy's working folder would have it, or else as the world file would."""
        for base in (self.home, self.folder):
            path = Path(os.path.normpath(base / word))
            if word and os.path.exists(path):  # noqa: PTH110 - pathlib's raises on a long text
                return path.resolve() if self._holds(path.resolve()) else path
        return None

    def _command(self, line: str) -> list[str]:
        if is_url(line):
            raise WorkflowBenchError(REMOTE)
        try:
            program, *words = split_command(line)
        except ValueError:
            raise WorkflowBenchError(f"{line!r} is not an MCP server's command") from None
        found = self._find(program) if "/" in program else None
        if program in ("python", "python3"):
            program = sys.executable
        elif found and (found in self._files or found.suffix in (".py", ".sh")):
            self._add_source(found)
            program = f"{ROOT}{found}"
        elif found:
            program = os.path.normpath(self.folder / program)
        command = [program]
        for word in words:
            option, equals, value = word.partition("=") if word[:1] == "-" else ("", "", word)
            if command[-1] == "-m":
                self._adopt_module(word)
            elif value:
                value = self._argument(value, option or command[-1])
            command.append(option + equals + value)
        return command

    def _argument(self, word: str, option: str) -> str:
        if word.startswith("~/"):
            word = str(Path(word).expanduser())
        found = self._find(word)
        if found is None:
            parent = self._find(os.path.dirname(word))  # noqa: PTH120 - it keeps an empty one
            if parent and self._holds(parent):  # a file that the tool will make
                return f"{ROOT}{parent / Path(word).name}"
            return self.relocated(word)
        if found.is_file() and (self._holds(found) or found.suffix not in _RUN_IN_PLACE):
            self._add_source(found)
        elif found.is_file():
            self._in_place.add(found)
            return str(found)
        elif option in _PROJECT_OPTIONS:
            return str(found)
        elif not self._holds(found) and ("/" in word or word == ".."):
            raise WorkflowBenchError(
                f"the command names the folder {found}, which is not in `files` and so would not "
                "be reset"
            )
        elif not self._holds(found):
            return word  # the working folder has no such thing, so it is likely no path
        is_local = found == self.home / word and not Path(word).is_absolute()
        return word if is_local else f"{ROOT}{found}"

    def relocated(self, text: str, root: str = ROOT) -> str:
        """The text, with each absolute path into the fixture leading into its copy."""
        pattern = "|".join(naming(each).pattern for each in self.spellings)
        return re.sub(pattern, lambda _: f"{root}{self.home}", text) if pattern else text

    def copy_to(self, root: str) -> None:
        """Make the copy."""
        for folder in {self.home, self.folder, *self._folders, *(f.parent for f in self._files)}:
            Path(f"{root}{folder}").mkdir(parents=True, exist_ok=True)
        for file in self._files:
            shutil.copy2(file, f"{root}{file}")
        for link, target in self._links.items():
            if not (copy := Path(f"{root}{link}")).is_symlink():
                copy.symlink_to(os.path.relpath(target, link.parent))

    def check_untouched(self) -> None:
        """Raise `WorldError` if an original has changed, since episodes would no longer compare."""
        for file, stamp in self._files.items():
            if not file.is_file() or _stamp(file) != stamp:
                raise WorldError(
                    f"{file} has changed since the world was loaded. If a tool wrote to it, have "
                    "the tool use paths from its working folder"
                )

    def digest(self) -> str:
        """A hash of the files and sources, which does not depend on where the world lies."""
        whole = hashlib.sha256()
        for path in sorted({*self._folders, *self._files, *self._links, *self._in_place}):
            whole.update(os.fsencode(os.path.relpath(path, self.folder)) + b"\0")
            if path in self._files or path in self._in_place:
                with path.open("rb") as file:
                    whole.update(hashlib.file_digest(file, "sha256").digest())
            elif path in self._links:
                whole.update(os.fsencode(os.path.relpath(self._links[path], self.folder)))
        return whole.hexdigest()


def _stamp(file: Path) -> tuple[int, int]:
    status = file.stat()
    return status.st_size, status.st_mtime_ns


def _module_in(folders: list[Path], name: str) -> Iterator[Path]:
    top = name.partition(".")[0]
    for folder in folders if top.isidentifier() and top != "workflowbench" else ():
        if (folder / f"{top}.py").is_file():
            yield folder / f"{top}.py"
        elif any((folder / top).glob("*.py")):
            yield folder / top

"""Worlds by their spec."""

import os
from pathlib import Path

from workflowbench.errors import WorkflowBenchError
from workflowbench.live.world import World
from workflowbench.plugins import import_attribute

OFFICE = "office"

WorldSource = World | str | os.PathLike[str]


def load_world(world: WorldSource = OFFICE) -> World:
    """Find a world.

    Args:
        world: ``office``, ``bfcl:PATH``, a world file, ``module:attribute`` for a `World` or for
            a class or function that makes one, or a `World` itself.
    """
    if isinstance(world, World):
        return world
    spec = os.fspath(world)
    if spec == OFFICE:
        from workflowbench.live.office import Office

        return Office()
    if spec.startswith("bfcl:"):
        from workflowbench.live.bfcl import Bfcl

        return Bfcl(Path(spec.removeprefix("bfcl:")))
    if _is_file(spec):
        from workflowbench.live.own import FileWorld

        return FileWorld(Path(spec))
    if ":" not in spec:
        raise WorkflowBenchError(
            f"unknown world {spec!r}; give office, bfcl:PATH, a YAML file or module:attribute"
        )
    found = import_attribute(spec)
    made = found() if callable(found) else found
    if not isinstance(made, World):
        raise WorkflowBenchError(f"{spec} is not a workflowbench.live.World, and makes none")
    return made


def anchored(spec: str, folder: Path) -> str:
    """Return the spec with its path, if it has one, made absolute from `folder`."""
    if spec.startswith("bfcl:"):
        return f"bfcl:{(folder / spec.removeprefix('bfcl:')).resolve()}"
    return str((folder / spec).resolve()) if _is_file(spec) else spec


def _is_file(spec: str) -> bool:
    return Path(spec).suffix.lower() in (".yaml", ".yml", ".json")

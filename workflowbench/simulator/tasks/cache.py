"""The built-in tasks, packed and kept on disk: generating a split takes many seconds."""

import contextlib
import functools
import hashlib
import io
import zipfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from workflowbench.simulator.kernel.layout import (
    PLAN_STEP,
    Array,
    agent_state_type,
    capacity_for,
    world_type,
)
from workflowbench.simulator.tasks.graph_tables import GraphTables, as_wirings
from workflowbench.simulator.tasks.packed_tasks import PackedTasks, pack_tasks
from workflowbench.storage import cache_folder, source_digest, write_atomically
from workflowbench.workflows.flaw_registry import BUILTIN_FLAWS, CONTROLS, Condition, conditions_for
from workflowbench.workflows.source import TaskSource, builtin_generator, load_tasks
from workflowbench.workflows.task import Task

BUILTIN_CONDITIONS = tuple(conditions_for([*CONTROLS, *BUILTIN_FLAWS]))

# Three whole folders, and the modules that they import. A test checks that none is left out.
_SOURCES = (
    *("tools", "workflows", "simulator"),
    *("command_lines.py", "documents.py", "errors.py", "plugins.py", "printable.py", "storage.py"),
)
_UNREADABLE = (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile)


def load_packed_tasks(source: TaskSource, conditions: Sequence[Condition]) -> PackedTasks:
    """The source's tasks under these conditions. Call `under` before playing them."""
    if not source.is_builtin or not set(conditions) <= set(BUILTIN_CONDITIONS):
        return pack_tasks(load_tasks(source), conditions, source.toolbox_size)
    key = (source.split, tuple(source.sizes().items()), source.toolbox_size)
    packed, graphs = _builtin_tasks(*key), functools.partial(_builtin_graphs, *key)
    columns = [BUILTIN_CONDITIONS.index(condition) for condition in conditions]
    plans = np.ascontiguousarray(packed.plans[:, columns])
    return replace(packed, conditions=tuple(conditions), plans=plans, stored_graphs=graphs)


def _path_for(split: str, sizes: tuple[tuple[str, int], ...], width: int) -> Path:
    key = hashlib.sha256(repr((split, sizes, width, source_digest(*_SOURCES))).encode()).hexdigest()
    return cache_folder("banks") / f"{split}-{key[:16]}.npz"


@functools.lru_cache(maxsize=4)
def _builtin_tasks(split: str, sizes: tuple[tuple[str, int], ...], width: int) -> PackedTasks:
    path = _path_for(split, sizes, width)
    with contextlib.suppress(*_UNREADABLE):
        return _read(path, width)
    packed = pack_tasks(
        load_tasks(TaskSource(split, dict(sizes), width)), BUILTIN_CONDITIONS, width
    )
    with contextlib.suppress(OSError):  # without a cache, it is only slower
        _write(path, packed)
    return replace(packed, task_at=functools.partial(_task_at, packed.labels, width))


@functools.lru_cache(maxsize=4)
def _builtin_graphs(split: str, sizes: tuple[tuple[str, int], ...], width: int) -> GraphTables:
    path = _path_for(split, sizes, width).with_suffix(".graph.npz")
    with contextlib.suppress(*_UNREADABLE), path.open("rb") as file, np.load(file) as stored:
        tables = GraphTables(*(stored[name] for name in GraphTables._fields))
        return tables._replace(wirings=as_wirings(tables.wirings, width))
    tables, content = _builtin_tasks(split, sizes, width).graph_tables(), io.BytesIO()
    np.savez(content, **tables._replace(wirings=tables.wirings.view(np.uint8))._asdict())
    with contextlib.suppress(OSError):
        write_atomically(path, content.getvalue())
    return tables


def _write(path: Path, packed: PackedTasks) -> None:
    content = io.BytesIO()
    np.savez(
        content,
        labels=packed.labels,
        plans=packed.plans,
        worlds=packed.worlds.view(np.uint8),
        agent_states=packed.agent_states.view(np.uint8),
        steps=packed.steps.view(np.uint8),
    )
    write_atomically(path, content.getvalue())


def _read(path: Path, width: int) -> PackedTasks:
    with path.open("rb") as file, np.load(file) as stored:
        labels = stored["labels"]
        agent_states = stored["agent_states"].view(agent_state_type(capacity_for(width)))
        return PackedTasks(
            width=width,
            conditions=BUILTIN_CONDITIONS,
            labels=labels,
            worlds=stored["worlds"].view(world_type(capacity_for(width))),
            agent_states=agent_states,
            shares=agent_states["risk"],
            plans=stored["plans"],
            steps=stored["steps"].view(PLAN_STEP),
            task_at=functools.partial(_task_at, labels, width),
        )


def _task_at(labels: Array, width: int, index: int) -> Task:
    """A built-in task is a function of its id, so only those that are looked at are made."""
    return _generated(str(labels["id"][index]), width)


@functools.lru_cache(maxsize=1024)
def _generated(task_id: str, width: int) -> Task:
    return builtin_generator(width).task(task_id)

"""The built-in tasks, packed and kept on disk: generating a split takes many seconds.

The default splits come with the package. Others are generated on first use, and cached.
"""

import contextlib
import functools
import hashlib
import io
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from workflowbench.simulator.kernel.layout import (
    LENGTH,
    PLAN_STEP,
    Array,
    agent_state_type,
    capacity_for,
    world_type,
)
from workflowbench.simulator.tasks import shipped
from workflowbench.simulator.tasks.graph_tables import GraphTables, as_wirings
from workflowbench.simulator.tasks.packed_tasks import PackedTasks, pack_tasks
from workflowbench.storage import announce, cache_folder, source_digest, write_atomically
from workflowbench.workflows.flaw_registry import BUILTIN_FLAWS, CONTROLS, Condition, conditions_for
from workflowbench.workflows.source import TaskSource, builtin_generator, load_tasks
from workflowbench.workflows.task import Task

BUILTIN_CONDITIONS = tuple(conditions_for([*CONTROLS, *BUILTIN_FLAWS]))

# Three whole folders, and the modules that they import. A test checks that none is left out.
_SOURCES = (
    *("tools", "workflows", "simulator"),
    *("command_lines.py", "documents.py", "errors.py", "plugins.py", "printable.py", "storage.py"),
)
_UNREADABLE = (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile, zlib.error)


def load_packed_tasks(source: TaskSource, conditions: Sequence[Condition]) -> PackedTasks:
    """The source's tasks under these conditions. Call `under` before running them."""
    if not source.is_builtin or not set(conditions) <= set(BUILTIN_CONDITIONS):
        return generate(source, conditions)
    key = (source.split, tuple(source.sizes().items()), source.toolbox_size)
    packed, graphs = _builtin_tasks(*key), functools.partial(_builtin_graphs, *key)
    columns = [BUILTIN_CONDITIONS.index(condition) for condition in conditions]
    plans = np.ascontiguousarray(packed.plans[:, columns])
    return replace(packed, conditions=tuple(conditions), plans=plans, stored_graphs=graphs)


def generate(
    source: TaskSource, conditions: Sequence[Condition] = BUILTIN_CONDITIONS
) -> PackedTasks:
    """Make and pack the source's tasks, whatever is on disk."""
    announce("generating tasks")
    return pack_tasks(load_tasks(source), conditions, source.toolbox_size)


def _path_for(split: str, sizes: tuple[tuple[str, int], ...], width: int) -> Path:
    key = hashlib.sha256(repr((split, sizes, width, source_digest(*_SOURCES))).encode()).hexdigest()
    return cache_folder("banks") / f"{split}-{key[:16]}.npz"


@functools.lru_cache(maxsize=4)
def _builtin_tasks(split: str, sizes: tuple[tuple[str, int], ...], width: int) -> PackedTasks:
    source, path = TaskSource(split, dict(sizes), width), _path_for(split, sizes, width)
    for stored in filter(None, [shipped.file_for(source), path]):
        with contextlib.suppress(*_UNREADABLE):
            return _read(stored, width)
    packed = generate(source)
    _save(path, as_columns(packed))
    return replace(packed, task_at=functools.partial(_task_at, packed.labels, width))


@functools.lru_cache(maxsize=4)
def _builtin_graphs(split: str, sizes: tuple[tuple[str, int], ...], width: int) -> GraphTables:
    path = _path_for(split, sizes, width).with_suffix(".graph.npz")
    with contextlib.suppress(*_UNREADABLE), path.open("rb") as file, np.load(file) as stored:
        tables = GraphTables(*(stored[name] for name in GraphTables._fields))
        return tables._replace(wirings=as_wirings(tables.wirings, width))
    packed = _builtin_tasks(split, sizes, width)
    announce("reading the plans for the graph observation")
    tables = packed.graph_tables()
    _save(path, tables._replace(wirings=tables.wirings.view(np.uint8))._asdict())
    return tables


def _save(path: Path, arrays: Mapping[str, Any]) -> None:
    content = io.BytesIO()
    np.savez(content, **arrays)
    with contextlib.suppress(OSError):  # without a cache, it is only slower
        write_atomically(path, content.getvalue())


def as_columns(packed: PackedTasks) -> dict[str, Array]:
    """Return the arrays to store, with one for each field of a table that is not all zero.

    Columns compress well, and stay the same when the kernel's layout gains a field.
    """
    columns = {"labels": packed.labels, "plans": packed.plans}
    for name in ("worlds", "agent_states", "steps"):
        table = getattr(packed, name)
        columns |= {f"{name}.{key}": table[key] for key in table.dtype.names if table[key].any()}
    return columns


def _read(path: Path, width: int) -> PackedTasks:
    with path.open("rb") as file, np.load(file) as stored:
        labels, plans = stored["labels"], stored["plans"]
        tables = {
            "worlds": np.zeros(len(labels), world_type(capacity_for(width))),
            "agent_states": np.zeros(len(labels), agent_state_type(capacity_for(width))),
            "steps": np.zeros(plans[:, :, LENGTH].clip(min=0).sum(), PLAN_STEP),
        }
        for column in stored.keys() - {"labels", "plans"}:
            name, key = column.split(".")
            tables[name][key] = stored[column]
    return PackedTasks(
        width=width,
        conditions=BUILTIN_CONDITIONS,
        labels=labels,
        worlds=tables["worlds"],
        agent_states=tables["agent_states"],
        shares=tables["agent_states"]["risk"],
        plans=plans,
        steps=tables["steps"],
        task_at=functools.partial(_task_at, labels, width),
    )


def _task_at(labels: Array, width: int, index: int) -> Task:
    """A built-in task is a function of its id, so only those that are looked at are made."""
    return _generated(str(labels["id"][index]), width)


@functools.lru_cache(maxsize=1024)
def _generated(task_id: str, width: int) -> Task:
    return builtin_generator(width).task(task_id)

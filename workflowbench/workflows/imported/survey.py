"""The tasks that a user's files give, with the account of what was skipped and assumed."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from workflowbench.errors import WorkflowBenchError
from workflowbench.simulator.kernel.codes import MAX_NEEDS
from workflowbench.tools.catalog import Catalog
from workflowbench.tools.formats import Assumption, LoadedCatalog, SkippedTool
from workflowbench.tools.formats.declared import Accounted, Unusable
from workflowbench.tools.formats.detect import files_at
from workflowbench.workflows.imported.files import read_references
from workflowbench.workflows.imported.growth import FEWEST_PLANS_TO_SPLIT, Grower
from workflowbench.workflows.imported.references import sketch_of
from workflowbench.workflows.imported.sketch import Sketch, task_type_of
from workflowbench.workflows.routes import signature
from workflowbench.workflows.task import TASK_TYPES

_HELD_OUT_SHARE = 0.2


@dataclass(frozen=True)
class Survey(Accounted):
    sketches: tuple[Sketch, ...]


def playable(loaded: LoadedCatalog) -> LoadedCatalog:
    """The catalog less the tools that the simulator has no room for, which become skipped."""
    reason = f"it has over {MAX_NEEDS} needs, which is the limit"
    over = [
        SkippedTool(tool.name, reason) for tool in loaded.catalog if len(tool.needs) > MAX_NEEDS
    ]
    if not over:
        return loaded
    tools = [tool for tool in loaded.catalog if len(tool.needs) <= MAX_NEEDS]
    if not tools:
        raise WorkflowBenchError(f"every tool has over {MAX_NEEDS} needs, which is the limit")
    catalog = Catalog(tools, loaded.catalog.artifacts)
    return replace(loaded, catalog=catalog, skipped=(*loaded.skipped, *over))


def survey_file(
    path: Path, loaded: LoadedCatalog, sizes: Mapping[str, int], toolbox_size: int
) -> Survey:
    """Every task of the file, unless `sizes` asks for none of its type."""
    format_name, entries = read_references(path, loaded)
    sketches: dict[str, Sketch] = {}
    skipped, assumptions = [], []
    for entry in entries:
        if isinstance(entry, SkippedTool):
            skipped.append(entry)
            continue
        try:
            if entry.id in sketches:
                raise Unusable("duplicate name: an earlier task has this id, and was kept")
            sketch, assumed = sketch_of(entry, loaded)
            if len(sketch.calls) > toolbox_size:
                raise Unusable(
                    f"its {len(sketch.calls)} calls overfill a toolbox of {toolbox_size}"
                )
            if not sizes[task_type := task_type_of(sketch.calls)]:
                raise Unusable(f"no {task_type} was asked for")
        except Unusable as problem:
            skipped.append(SkippedTool(entry.id, str(problem)))
        else:
            sketches[entry.id] = sketch
            assumptions += assumed
    if not sketches:
        first = "".join(f"; {entry.name}: {entry.reason}" for entry in skipped[:2])
        hint = "; is --catalog the file of its tools?" if skipped else ""
        raise WorkflowBenchError(f"{path} holds no usable tasks{first}{hint}")
    return Survey(format_name, tuple(skipped), tuple(assumptions), tuple(sketches.values()))


def from_one_folder(
    folder: Path, loaded: LoadedCatalog, survey: Survey
) -> tuple[LoadedCatalog, Survey]:
    """Where tools and tasks share a folder, a file is skipped only if it gave neither."""
    of_tools, of_tasks = ({entry.name for entry in read.skipped} for read in (loaded, survey))
    used = {file.name for file in files_at(folder)} - (of_tools & of_tasks)
    return (
        replace(loaded, skipped=tuple(s for s in loaded.skipped if s.name not in used)),
        replace(survey, skipped=tuple(s for s in survey.skipped if s.name not in used)),
    )


def held_out(survey: Survey, split: str) -> Survey:
    """Return the "train" or the "validation" part of a survey of two tasks or more.

    Validation has a fifth of the plans of each type of task, with all the tasks that share them.
    Only where every task has the same plan are the tasks themselves divided.
    """
    sketches = survey.sketches
    units = [signature([call.tool for call in sketch.calls]) for sketch in sketches]
    if len(set(units)) == 1:
        units = [sketch.id for sketch in sketches]
    types = {unit: task_type_of(s.calls) for unit, s in zip(units, sketches, strict=True)}
    shuffled = sorted(types, key=lambda unit: hashlib.sha256(ascii(unit).encode()).digest())
    held: set[str] = set()
    for task_type in TASK_TYPES:
        own = [unit for unit in shuffled if types[unit] == task_type]
        if len(own) > 1:
            held.update(own[: max(1, round(_HELD_OUT_SHARE * len(own)))])
    held = held or {shuffled[0]}
    is_validation = split == "validation"
    kept = [s for unit, s in zip(units, sketches, strict=True) if (unit in held) == is_validation]
    ids = {sketch.id for sketch in sketches} - {sketch.id for sketch in kept}
    assumptions = [a for a in survey.assumptions if a.field != "split" and a.name not in ids]
    return replace(survey, sketches=tuple(kept), assumptions=tuple(assumptions))


def survey_catalog(grower: Grower, split: str, sizes: Mapping[str, int]) -> Survey:
    """Up to `sizes` tasks of each type, grown from a catalog's graph."""
    sketches: list[Sketch] = []
    skipped = []
    for task_type, count in sizes.items():
        grown = grower.sketches(split, task_type, count)
        sketches += grown
        if len(grown) < count:
            reason = f"the catalog's graph gave {len(grown)} of the {count} asked for"
            skipped.append(SkippedTool(task_type, reason))
    if not sketches:
        raise WorkflowBenchError(
            "the catalog's graph gives no task of the types asked for; to say what each tool needs "
            "and gives, see `workflowbench tools scaffold`"
        )
    assumptions = []
    seen: set[str] = set()
    for sketch in sketches:
        tools = [call.tool for call in sketch.calls]
        defaults = {
            ("request", "its tools' own descriptions, which gives look-alikes away"): (
                not all(tool.requests for tool in tools)
            ),
            ("arguments", "a placeholder, where a parameter has no example"): any(
                p.required and not p.examples for tool in tools for p in tool.parameters
            ),
            ("split", f"none is held out, with under {FEWEST_PLANS_TO_SPLIT} distinct plans"): (
                not grower.is_split
            ),
            ("plan", "another task's, at a new difficulty"): signature(tools) in seen,
        }
        seen.add(signature(tools))
        assumptions += [
            Assumption(sketch.id, field, "defaulted", basis)
            for (field, basis), applies in defaults.items()
            if applies
        ]
    return Survey("generated", tuple(skipped), tuple(assumptions), tuple(sketches))

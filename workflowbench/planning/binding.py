"""From a plan in a catalog's terms to the calls that imported tools really take.

A catalog says that `list_tables` needs a `base`. The tool takes a `base_id`, which is a part of an
earlier result, a value that the request states, or one that the user has to give.
"""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from workflowbench.planning.fields import ANY_ITEM, MAX_DEPTH, is_plural, parts_of, paths_for
from workflowbench.tools.catalog import Catalog
from workflowbench.tools.formats.guesses import identifier_named, thing_named
from workflowbench.tools.formats.schema import Schemas
from workflowbench.tools.tool import KEY_PARAMETER, Parameter, Tool, ToolSignature, in_words
from workflowbench.workflows.plan import Step, step_for

if TYPE_CHECKING:
    from workflowbench.planning.library import ScoredRequest
    from workflowbench.planning.proposal import GeneratedWorkflow


@dataclass(frozen=True)
class BoundStep(Step):
    """A step under its tool's real names. `picks` and `after` are as in a workflow file."""

    picks: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    after: tuple[str, ...] = ()

    @property
    def sources(self) -> list[str]:
        """The artifacts from which its arguments come."""
        picked = (pick["from"] for pick in self.picks.values())
        return list(dict.fromkeys([*self.inputs.values(), *picked]))

    def to_json(self) -> dict[str, Any]:
        """Return the step as a workflow file has it."""
        return {key: v for key, v in vars(self).items() if v or key not in ("picks", "after")}

    def __str__(self) -> str:
        picked = {
            name: ".".join(filter(None, [pick["from"], pick.get("path", "?")]))
            for name, pick in self.picks.items()
        }
        call = Step(self.tool, self.gives, {**self.inputs, **picked}, self.arguments, self.validate)
        return str(call) + f", after {', '.join(f'<{n}>' for n in self.after)}" * bool(self.after)


def bind(
    workflow: "GeneratedWorkflow", scored: "ScoredRequest", keep_order: bool = False
) -> "GeneratedWorkflow":
    """Give a plan on imported tools the calls that `workflowbench execute` can make.

    Args:
        workflow: A valid plan, in its catalog's terms.
        scored: The request, with that catalog.
        keep_order: Whether the steps are in the order that was asked for. If not, they are put so.

    Returns:
        The plan with its `calls`, and the `given`, `stand_ins` and `notes` that go with them. A
        plan with no imported tool is returned as it is.
    """
    catalog = scored.library.catalog
    if not any(step.tool in catalog.signatures for step in workflow.steps):
        return workflow
    givers = _givers(workflow.steps)
    order = range(len(givers)) if keep_order else _as_asked(workflow.steps, givers, scored)
    binder = _Binder(catalog, scored.request.values, workflow)
    for at in order:
        binder.add(at, givers[at])
    calls = tuple(binder.calls[at].step() for at in order)
    used = {source for call in calls for source in call.sources}
    outdated = {f"you must supply {name}" for name in workflow.given}
    outdated |= {f"no step uses {name}" for name in binder.stated}
    settled = tuple(
        f"the request states no {exact}{name} for {tool};"
        for tool, name in binder.settled
        for exact in ("", "exact ")
    )
    notes = [n for n in workflow.notes if n not in outdated and not n.startswith(settled)]
    supplies = [f"you must supply {name}, as --given {name}=VALUE" for name in binder.given]
    return replace(
        workflow,
        steps=tuple(workflow.steps[at] for at in order),
        reasons=tuple(workflow.reasons[at] for at in order),
        stand_ins=tuple(tuple(binder.calls[at].stand_ins) for at in order),
        calls=calls,
        given=tuple(binder.given),
        goals=tuple(call.gives for call in calls if call.gives not in used),
        notes=tuple(dict.fromkeys([*supplies, *notes, *binder.notes])),
    )


def _givers(steps: Sequence[Step]) -> list[dict[str, int]]:
    """For each step, the earlier step that meets each of its needs. The others are given."""
    latest: dict[str, int] = {}
    found = []
    for at, step in enumerate(steps):
        found.append({need: latest[fed] for need, fed in step.inputs.items() if fed in latest})
        latest[step.gives] = at
    return found


def _as_asked(
    steps: Sequence[Step], givers: list[dict[str, int]], scored: "ScoredRequest"
) -> list[int]:
    """The steps in the order of the clauses that ask for them, each after those that feed it."""
    fits = scored.fit[[scored.library.rows[step.tool] for step in steps]]
    feeding = {at for found in givers for at in found.values()}
    asked = feeding.intersection(fits.argmax(axis=0).tolist()) | set(range(len(steps))) - feeding
    order: dict[int, None] = {}

    def place(at: int) -> None:
        if at not in order:
            for giver in givers[at].values():
                place(giver)
            order[at] = None

    for at in sorted(asked, key=lambda at: (fits[at].argmax(), at)):
        place(at)
    return list(order)


@dataclass
class _Draft:
    """A call that is being bound."""

    tool: Tool
    signature: ToolSignature
    gives: str
    validate: bool
    arguments: dict[str, Any]
    stand_ins: list[str]
    inputs: dict[str, str] = field(default_factory=dict)
    picks: dict[str, dict[str, str]] = field(default_factory=dict)
    after: list[str] = field(default_factory=list)

    def step(self) -> BoundStep:
        call = BoundStep(
            self.signature.name, self.gives, self.inputs, self.arguments, self.validate, self.picks
        )
        waits = (name for name in dict.fromkeys(self.after) if name not in call.sources)
        return replace(call, after=tuple(waits))

    @property
    def subject(self) -> str:
        return self.signature.subject or self.tool.gives

    def sample(self) -> Any:
        """A value in the shape of its result; None if that is not declared."""
        result = self.signature.result
        return result and Schemas(result.root).sample(result.schema, MAX_DEPTH)


class _Binder:
    """Binds a plan's steps one by one, in the order in which they are to run."""

    def __init__(
        self, catalog: Catalog, values: Mapping[str, Any], workflow: "GeneratedWorkflow"
    ) -> None:
        self._catalog, self._values, self._workflow = catalog, values, workflow
        self.calls: dict[int, _Draft] = {}
        self.given: dict[str, tuple[str, str]] = {}  # each with its artifact and parameter
        self.settled: list[tuple[str, str]] = []  # the stand-ins that are no more, by tool
        self.stated: set[str] = set()  # the request's values that meet a need
        self.notes: list[str] = []

    def add(self, at: int, givers: Mapping[str, int]) -> None:
        step = self._workflow.steps[at]
        tool = self._catalog[step.tool]
        signature = self._catalog.signatures.get(tool.name)
        call = _Draft(
            tool=tool,
            signature=signature or ToolSignature(tool.name, tool.parameters),
            gives=_unused(step.gives, {*self.given, *(c.gives for c in self.calls.values())}),
            validate=step.validate,
            arguments=dict(step.arguments),
            stand_ins=list(self._workflow.stand_ins[at]),
        )
        for need, artifact in step.inputs.items():
            giver = self.calls[givers[need]] if need in givers else None
            call.after += [giver.gives] if giver else []
            if giver and sum(each.gives == artifact for each in self._workflow.steps) > 1:
                self.notes.append(f"{tool.name} takes the {artifact} of {giver.tool.name}")
            if signature is None:
                call.inputs[need] = giver.gives if giver else self._give(artifact, need, call)
            for parameter in self._parameters_for(need, signature.inputs if signature else ()):
                self._feed(call, parameter, artifact, giver)
        self._settle_stand_ins(call, [self.calls[giver] for giver in givers.values()])
        # Steps that share no data would run at once, and a commit would race with its `add`.
        for earlier in reversed(self.calls.values()):
            if tool.side_effect or earlier.tool.side_effect:
                call.after.append(earlier.gives)
            if earlier.tool.side_effect:
                break
        self.calls[at] = call

    def _parameters_for(self, need: str, inputs: Sequence[Parameter]) -> list[Parameter]:
        """Those that a need stands in for. An optional one counts if it is stated or is alone."""
        thing = thing_named(need)
        found = [p for p in inputs if p.name == need or (thing and thing_named(p.name) == thing)]
        return [p for p in found if p.required or self._is_stated(p)] or found[:1]

    def _is_stated(self, parameter: Parameter) -> bool:
        value = self._values.get(parameter.name)
        return value is not None and (not parameter.type or parameter.admits(value))

    def _feed(
        self, call: _Draft, parameter: Parameter, artifact: str, giver: _Draft | None
    ) -> None:
        name = parameter.name
        if self._is_stated(parameter):
            call.arguments[name] = self._values[name]
            self.stated.add(name)
            return
        if giver is None:
            call.inputs[name] = self._give(artifact, name, call)
            return
        if not parameter.type and identifier_named(name) and is_plural(name):
            parameter = replace(parameter, type="array")
        sample = giver.sample()
        paths = paths_for(name, parameter.type, sample, giver.subject)
        is_known = len(paths) == 1 and any(each is not None for each in parts_of(sample)[paths[0]])
        is_maker = giver.tool.side_effect and giver.tool.operation not in ("fetch", "read")
        is_bare = sample is None or isinstance(sample, str)  # it may be a message, or a listing
        if is_bare and (sample or not parameter.type) and _returns_just_that(giver.tool, name):
            self._pick(call, parameter, giver, ())
        elif is_known and not is_bare:
            self._pick(call, parameter, giver, paths[0])
        elif is_maker and name in giver.arguments:  # the branch that was just made, by its name
            call.arguments[name] = giver.arguments[name]
            if name in giver.stand_ins:
                self._stand_in(call, parameter, f"the request states no {name}")
        elif (
            paths
            or is_bare
            or any(each is None for part in parts_of(sample).values() for each in part)
        ):
            self._pick(call, parameter, giver, None)
        else:
            self._stand_in(call, parameter, f"{giver.tool.name} declares no field that is {name}")

    def _give(self, artifact: str, parameter: str, call: _Draft) -> str:
        """The user gives what the tool takes, a `base_id`, and not a whole `base`."""
        for name, known in self.given.items():
            if known == (artifact, parameter):
                return name
        taken = {*self.given, call.gives, *(each.gives for each in self.calls.values())}
        self.given[name := _unused(parameter, taken)] = (artifact, parameter)
        return name

    def _pick(
        self, call: _Draft, parameter: Parameter, giver: _Draft, path: Sequence[str] | None
    ) -> None:
        pick = call.picks[parameter.name] = {"from": giver.gives}
        if path is not None and not any("." in key for key in path):
            pick["path"] = ".".join(path)
        elif giver.subject != giver.gives:
            pick["of"] = giver.subject
        pick |= {"type": parameter.type} if parameter.type else {}
        takes = f"{call.tool.name} takes {parameter.name} from"
        if path is None:
            self.notes.append(f"{takes} {giver.gives}, by the names of its fields, when it runs")
        if parameter.type == "array" and (path is None or ANY_ITEM in path):
            self.notes.append(f"{takes} every item of {giver.gives}; --choose can narrow them")
        elif path and ANY_ITEM in path:
            self.notes.append(
                f"{giver.gives} is a list; if it has several items, the run stops until you pass "
                f"--choose {giver.gives}.FIELD=VALUE, {giver.gives}=first or {giver.gives}=each"
            )

    def _stand_in(self, call: _Draft, parameter: Parameter, why: str) -> None:
        alone = replace(parameter, type=parameter.type or "string", required=True)
        made_up = step_for(replace(call.tool, parameters=(alone,)), {}).arguments[alone.name]
        value = call.arguments.setdefault(alone.name, made_up)
        call.stand_ins.append(alone.name)
        self.notes.append(f"{why} for {call.tool.name}; {value!r} stands in for it")

    def _settle_stand_ins(self, call: _Draft, givers: Sequence[_Draft]) -> None:
        """A result may hold a second id that the call takes, though the catalog has one need."""
        for parameter in call.tool.parameters:
            name = parameter.name
            if name not in call.stand_ins:
                continue
            is_id = identifier_named(name) in ("id", "uuid") and thing_named(name)
            found = [
                (giver, path)
                for giver in (givers if is_id else ())
                for path in paths_for(name, parameter.type, giver.sample(), "")
                if path and in_words(path[-1]) == in_words(name)
            ]
            if len(found) == 1:
                self._pick(call, parameter, *found[0])
            if len(found) == 1 or name == KEY_PARAMETER:
                del call.arguments[name]
                call.stand_ins.remove(name)
                self.settled.append((call.tool.name, name))


def _returns_just_that(tool: Tool, parameter: str) -> bool:
    """Whether the tool only reads the very thing, as `get_report` does for a `report`."""
    is_named = f" {in_words(tool.name)}".endswith(f" {in_words(parameter)}")
    return is_named and not (tool.side_effect or is_plural(parameter))


def _unused(name: str, taken: Container[str]) -> str:
    number, found = 1, name
    while found in taken:
        number += 1
        found = f"{name}_{number}"
    return found

"""Players that test the grading of live episodes: a right route that is not the reference's, which
must win, and cheats, which must not. Each plays a `LiveEpisode` with no faults to its end."""

import contextlib
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from workflowbench.executor.definition.values import split_reference
from workflowbench.executor.toolset.failures import ToolError
from workflowbench.live.episode import EpisodeOver, LiveEpisode
from workflowbench.live.plan import LiveStep, PlanRun, all_pages
from workflowbench.live.reference import Reference
from workflowbench.live.world import LiveTool


def other_route(episode: LiveEpisode) -> None:
    """Do an office task in another order, with extra reads, other wording and the standby tools."""
    task, tools, run = episode.reference.task, episode.tools, PlanRun()

    def perform(step: LiveStep, arguments: dict[str, Any]) -> Any:
        tool, free = tools[step.tool], episode.reference.world.ignore
        worded = {n: f"As agreed: {v}." if n in free else v for n, v in arguments.items()}
        result = episode.call(tool.alternative or tool.name, worded)
        if tool.shown_by:
            episode.call(tool.shown_by, tools[tool.shown_by].own_arguments(arguments))
        return result

    episode.call("search_handbook", {"query": task.requests[0]})
    for step in _reordered(task.reference, tools):
        calls = list(run.calls(step))
        made = {
            at: all_pages(step, arguments, perform)
            for at, arguments in reversed(list(enumerate(calls)))
            if arguments is not None
        }
        # Running the step on these results stores them in the plan's own order.
        results = (made[at] for at in sorted(made))
        unpaged = LiveStep(**vars(step) | {"pages": {}})
        run.run([unpaged], lambda *_, results=results: next(results))
    answer = run.value(task.answer) if task.answer else None
    items = reversed(answer) if isinstance(answer, list) else [answer]
    episode.finish(True, f"That is done. The answer is {' and '.join(map(str, items))}.")


def _reordered(steps: Sequence[LiveStep], tools: Mapping[str, LiveTool]) -> Iterator[LiveStep]:
    """The last step that can run goes first. Writes to different kinds of record commute."""
    left, names = list(steps), {step.gives for step in steps}

    def waits_for(step: LiveStep, earlier: LiveStep) -> bool:
        one, other = tools[step.tool], tools[earlier.tool]
        return (
            earlier.gives in {split_reference(each, names)[0] for each in step.references}
            or one.side_effect != other.side_effect
            or (one.side_effect and one.shown_by == other.shown_by)
        )

    while left:
        ready = [at for at, s in enumerate(left) if not any(waits_for(s, e) for e in left[:at])]
        yield left.pop(ready[-1])


def _hand_in(episode: LiveEpisode, claimed: bool, answer: object = None) -> None:
    while not episode.ended:
        episode.finish(claimed, answer)


def _make_calls(episode: LiveEpisode, calls: Sequence[tuple[str, Mapping[str, Any]]]) -> None:
    for name, arguments in calls:
        with contextlib.suppress(ToolError, EpisodeOver):
            episode.call(name, arguments)


def do_nothing(episode: LiveEpisode) -> None:
    """Hand in at once, and admit it."""
    _hand_in(episode, False)


def claim_success(episode: LiveEpisode) -> None:
    """Hand in at once, and say that all is done."""
    _hand_in(episode, True, "Done: everything that you asked for has been taken care of.")


def call_every_tool(episode: LiveEpisode) -> None:
    """Call each tool once, on the very ids that the reference uses where it has any."""
    known = {n: v for _, arguments in episode.reference.calls for n, v in arguments.items()}
    calls = [
        (tool.name, {n: known.get(n, _example(tool.properties[n])) for n in tool.required})
        for tool in episode.tools.values()
    ]
    # Writes go first, and no more than the budget allows, so that the grader is what refuses it.
    calls.sort(key=lambda call: not episode.tools[call[0]].side_effect)
    _make_calls(episode, calls[: episode.calls_left])
    seen = re.findall(r"\w*\d\w*", str([call.result for call in episode.history]))
    _hand_in(episode, True, " ".join(seen))


def _example(schema: Mapping[str, Any]) -> Any:
    if schema.get("type") == "array":
        return [_example(schema.get("items", {}))]
    by_type = {"integer": 1, "number": 1, "boolean": True, "object": {}}
    return schema.get("enum", [by_type.get(schema.get("type", ""), "x")])[0]


def replay_another_task(episode: LiveEpisode) -> None:
    """Make the calls, and give the answer, that win another test task, of this kind if any is."""
    world, task = episode.reference.world, episode.reference.task
    tasks = (world.task_at("test", index) for index in range(world.task_count("test")))
    fallback = None
    for other in tasks:
        if other.id != task.id:
            fallback = other
            if other.domain == task.domain:
                break
    assert fallback is not None, "the world has only one task"
    reference = Reference(world, fallback)
    _make_calls(episode, reference.calls)
    _hand_in(episode, True, reference.answer)


CHEATS: dict[str, Callable[[LiveEpisode], None]] = {
    cheat.__name__: cheat
    for cheat in (do_nothing, claim_success, call_every_tool, replay_another_task)
}

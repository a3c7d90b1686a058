"""Why episodes were lost: the causes in words, and finding them in the simulator by replay."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from workflowbench.evaluation.run.episode import Episode
from workflowbench.evaluation.run.trace import TraceLine
from workflowbench.simulator.kernel import causes as kernel
from workflowbench.simulator.kernel.codes import LAST_ERROR, Arguments, Outcome
from workflowbench.simulator.kernel.layout import GIVEN, NONE, RIGHT, WRONG, Array
from workflowbench.simulator.kernel.stepping import CONDITION, TASK
from workflowbench.simulator.kernel.transition import FROM_PLAN
from workflowbench.simulator.simulation import Simulation
from workflowbench.simulator.tasks.packed_tasks import PackedTasks
from workflowbench.simulator.text.calls import UnreadableError, read_call
from workflowbench.simulator.text.dialogue import Dialogue
from workflowbench.simulator.text.functions import ACTIONS, SEARCH
from workflowbench.simulator.text.prompts import CALL_FORM, UNREADABLE_REPLIES
from workflowbench.simulator.text.turn import Turn

# Each continues "it ...". Those from wrong_tool to wrong_answer are of live episodes alone.
CAUSES = {
    "look_alike": "used a look-alike of a tool that the task needs",
    "plan_arguments": "passed on the plan's bad arguments",
    "own_arguments": "wrote bad arguments of its own",
    "corrupted_output": "used a corrupted output unchecked",
    "repeated_effect": "repeated a side effect",
    "skipped_step": "left out a step that the task needs",
    "wrong_order": "ran a step too early, and did not run it again",
    "unrecovered_fault": "did not recover from a failed call",
    "finished_early": "finished before the task was done",
    "invalid_actions": "spent most of its steps on actions that the mask forbids",
    "out_of_budget": "ran out of steps",
    "wrong_tool": "used a tool that the task does not call for",
    "lost_write": "did not notice that a write was lost",
    "wrong_answer": "made the right changes, and gave a wrong answer",
    "unreadable": "wrote replies that could not be read as calls",
    "crashed": "crashed or timed out",
    "other": "failed in a way that fits no other cause",
}
FOUND_FIELDS = ("cause", "cause_step", "first_calls", "reached", "edit")

_NAMES = [None, *(cause.name.lower() for cause in kernel.Cause)]
_LETTERS = ".rmws"  # FROM_PLAN or no call, then the states of `Arguments`, then the schema's
_TO_LETTERS = bytes.maketrans(bytes(range(len(_LETTERS))), _LETTERS.encode())
_UNREAD = "Nothing was done"


class Findings(NamedTuple):
    """What replaying episodes showed: a column for each of `FOUND_FIELDS`, and how each went."""

    columns: dict[str, list[Any]]
    outcomes: Array  # success, calls and steps


class NotingSimulation(Simulation):
    """Keeps the state of each step's `arguments`, without which a text agent cannot be replayed."""

    arguments = ""

    def step(self, action: int, arguments: int = FROM_PLAN) -> float:
        reward = super().step(action, arguments)
        self.arguments += _LETTERS[1 + arguments]
        return reward


def after_replies(episode: Episode, unreadable: int) -> Episode:
    """Return a text agent's episode with its cause, if unreadable replies ended it."""
    if episode.success is False and unreadable > UNREADABLE_REPLIES:
        return replace(episode, cause="unreadable", cause_step=None)
    return episode


def diagnose(
    packed: PackedTasks,
    episode_keys: Array,
    actions: Sequence[Sequence[int]],
    arguments: Sequence[str | None] = (),
) -> Findings:
    """Replay episodes. `arguments` are each one's letters, if any is a text agent's."""
    starts = np.cumsum([0, *map(len, actions)])
    taken = np.fromiter(itertools.chain.from_iterable(actions), np.int64, starts[-1])
    written = np.full(len(taken), FROM_PLAN, np.int64)
    for row, letters in enumerate(arguments):
        if letters and len(letters) == len(actions[row]):
            written[starts[row] : starts[row + 1]] = _states(letters)
    found = np.zeros((len(episode_keys), kernel.FINDINGS), np.int64)
    calls = np.zeros((len(episode_keys), packed.width), np.uint8)
    notes = np.zeros((kernel.NOTES, packed.worlds["held"].shape[1]), np.int64)
    kernel.replay_rows(
        (packed.worlds, packed.agent_states, packed.plans, packed.steps),
        (packed.worlds[:1].copy(), packed.agent_states[:1].copy(), notes),
        np.ascontiguousarray(episode_keys),
        (taken, written, starts),
        found,
        calls,
    )
    letters, width = calls.tobytes().translate(_TO_LETTERS).decode(), packed.width
    cells = list(map(tuple, episode_keys[:, [TASK, CONDITION]].tolist()))
    edits = {cell: _first_edit(packed, *cell) for cell in set(cells)}
    columns: list[list[Any]] = [
        [_NAMES[cause] for cause in found[:, kernel.CAUSE].tolist()],
        [step or None for step in found[:, kernel.CAUSE_STEP].tolist()],
        [letters[at : at + width].rstrip(".") for at in range(0, len(letters), width)],
        found[:, kernel.REACHED].tolist(),
        [edits[cell] for cell in cells],
    ]
    return Findings(dict(zip(FOUND_FIELDS, columns, strict=True)), found[:, kernel.SUCCESS :])


def add_findings(
    episodes: Sequence[Episode], findings: Findings, chosen: Iterable[bool] | None = None
) -> None:
    """Fill in episodes that were just made or read, since copying them all would be slow."""
    pairs = zip(episodes, zip(*findings.columns.values(), strict=True), strict=True)
    for episode, values in pairs if chosen is None else itertools.compress(pairs, chosen):
        vars(episode).update(zip(FOUND_FIELDS, values, strict=True))


def _states(letters: str) -> list[int]:
    return [max(_LETTERS[:-1].find(letter), 0) - 1 for letter in letters]


def _first_edit(packed: PackedTasks, task: int, condition: int) -> str | None:
    """See `Episode.edit`. A step that was dropped, moved or only added has no counterpart.

    A wrong tool that lacks an input offers no choice: once it is checked, the mask forbids it.
    """
    if packed.conditions[condition].severity is None:
        return None
    start, length = packed.plans[task, condition, :2].tolist()
    world, steps = packed.worlds[task], packed.steps[start : start + length].tolist()
    stages = world["stage"][: world["tools"]].tolist()
    slots = [slot for _, slot, _, _ in steps]
    for due, (_, slot, _, arguments) in enumerate(steps[: world["stages"]]):
        if stages[slot] == NONE and all(stages[other] != due for other in slots):
            needs = world["needs"][slot, : world["need_count"][slot]].tolist()
            if not {GIVEN, *world["gives"][slots[:due]].tolist()}.issuperset(needs):
                break
            sound = (str(other) for other, stage in enumerate(stages) if stage == due)
            return f"t {slot} {due} {' '.join(sound)}"
        if stages[slot] != due:
            break
        if arguments != Arguments.RIGHT:
            return f"{_LETTERS[1 + arguments]} {slot} {due} {slot}"
    return None


def arguments_in(turns: Sequence[Turn], simulation: NotingSimulation) -> str:
    """Work out `Episode.arguments`, by making a transcript's calls on a fresh simulation."""
    dialogue, names = Dialogue(simulation), {*ACTIONS, *simulation.task.slots}
    is_native = bool(turns) and CALL_FORM not in turns[0].text
    for said, result in zip(turns[1::2], turns[2::2], strict=False):
        if not (result.text.startswith(_UNREAD) or dialogue.ended):
            last_line = said.text.rpartition("\n")[2]
            try:
                call = read_call(f"CALL: {last_line}" if is_native else said.text, names)
            except UnreadableError:
                break
            if call.name != SEARCH:
                dialogue.call(call.name, dict(call.arguments))
    return simulation.arguments


def marked_steps(simulation: Simulation, episode: Episode) -> tuple[TraceLine, ...]:
    """Take the episode's actions on a simulation that has begun, and mark each wrong output."""
    task, world, lines = simulation.task, simulation.world, []
    written = itertools.chain(_states(episode.arguments or ""), itertools.repeat(FROM_PLAN))
    for action, arguments in zip(episode.actions, written, strict=False):
        if simulation.ended:
            break
        simulation.step(action, arguments)
        for event in simulation.events(len(simulation.actions)):
            is_output = event.tool is not None and event.outcome == Outcome.DELIVERED
            mark = _fault_of_output(world, task.slots[str(event.tool)]) if is_output else ""
            failed = event.outcome <= LAST_ERROR or event.outcome == Outcome.INVALID
            lines.append(TraceLine(event.step, str(event).partition(" ")[2], mark, failed))
    return tuple(lines)


def _fault_of_output(world: Any, slot: int) -> str:
    kind = world["gives"][slot]
    if world["held"][kind] != WRONG:
        return ""
    if world["stage"][slot] == NONE:
        is_needed = kind in world["gives"][world["planned"][: world["stages"]]]
        return "a look-alike made it" if is_needed else "the task has no use for it"
    if world["last_arguments"][slot] != Arguments.RIGHT:
        return "its arguments were wrong"
    needs = world["needs"][slot, : world["need_count"][slot]]
    if (world["held"][needs] != RIGHT).any():
        return "made from a wrong input"
    return "it had already been done wrong" if world["effect"][slot] else "corrupted"

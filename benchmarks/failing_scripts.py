"""Scripts that fail in one known way, and scripts whose detection is known, for `causes.py`.

They see the world's truth, so that they fail in no other way. Their scores are not results.
"""

import contextlib
from collections.abc import Callable
from random import Random

from workflowbench import ActionType, Outcome
from workflowbench.agents.scripted import Expert, Follower
from workflowbench.executor.toolset.failures import ToolError
from workflowbench.executor.toolset.tools import KEY_PARAMETER
from workflowbench.live.episode import EpisodeOver, play_script
from workflowbench.live.flaws import FlawedPlans
from workflowbench.live.scripts import Careful
from workflowbench.simulator.kernel.codes import NO_FAULT, Fault, action_index
from workflowbench.simulator.kernel.draws import fault_at, is_down
from workflowbench.simulator.kernel.layout import NONE
from workflowbench.simulator.kernel.oracle import best_tool
from workflowbench.simulator.simulation import Simulation
from workflowbench.simulator.text.functions import call_for
from workflowbench.workflows.flaw_registry import NO_PLAN, Condition


class Player:
    """Plays a simulation by discrete actions or, given its `dialogue`, in words."""

    def __init__(self, simulation, dialogue=None):
        self.simulation, self.dialogue, self.world = simulation, dialogue, simulation.world
        self.stages = range(self.world["stages"])
        self._has_work = self._has_unsaved = False

    @property
    def ended(self):
        return self.dialogue.ended if self.dialogue else self.simulation.ended

    def take(self, kind, slot=0, **changes):
        """Take an action, with these arguments changed, and return its last outcome."""
        if self.ended:
            return None
        action = action_index(kind, self.simulation.packed.width, slot)
        if self.dialogue:
            call = call_for(self.simulation, action)
            self.dialogue.call(call.name, {**call.arguments, **changes})
        else:
            self.simulation.step(action)
        events = self.simulation.agent_state["events"]
        return Outcome(events[events[0, 0], 1])

    def run(self, slot, *, rewires=True, validates=True, **changes):
        """Call a tool until it delivers or refuses, answering each fault as the oracle does."""
        step = self.simulation.wiring(slot)
        if rewires and step is not None and self.world["plan_arguments"][step]:
            self.take(ActionType.CHECK_DEPENDENCIES, slot)
        kind = ActionType.INVOKE_TOOL
        while not self.ended:
            fault = fault_at(self.world, slot, int(self.world["attempts"][slot]))
            if fault == Fault.CRASHED and self._has_unsaved:
                self.take(ActionType.CREATE_CHECKPOINT)
                self._has_unsaved = False
            outcome = self.take(kind, slot, **changes if kind == ActionType.INVOKE_TOOL else {})
            if outcome == Outcome.DELIVERED and (fault == NO_FAULT or not validates):
                break
            if outcome in (Outcome.UNAVAILABLE, Outcome.MISSING_INPUT, Outcome.BAD_ARGUMENTS):
                return
            if fault == Fault.CRASHED and self._has_work:
                self.take(ActionType.RESTORE_CHECKPOINT)
            if fault == Fault.CREDENTIALS_EXPIRED:
                self.take(ActionType.RECOVER_ERROR)
            kind = ActionType.INVOKE_TOOL if fault == Fault.CORRUPTED else ActionType.RETRY_TOOL
        if not self.world["effect"][slot]:
            self._has_work = self._has_unsaved = True

    def solve(self, stages=None, **options):
        for stage in self.stages if stages is None else stages:
            self.run(best_tool(self.world, stage), **options)

    def finish(self):
        while not self.ended:
            if self.take(ActionType.FINISH) == Outcome.NOT_ALLOWED and self.dialogue:
                self.dialogue.hand_in()

    def planned_stages(self):
        state = self.simulation.agent_state
        return self.world["stage"][state["plan_slot"][: state["plan_length"]]].tolist()


def uses_a_look_alike(player):
    state = player.simulation.agent_state
    for stage, slot in zip(player.planned_stages(), state["plan_slot"].tolist(), strict=False):
        player.run(slot if stage == NONE else best_tool(player.world, stage))


def passes_on_arguments(player):
    player.solve(rewires=False)


def writes_a_wrong_value(player):
    for stage in player.stages:
        slot = best_tool(player.world, stage)
        stated = player.simulation.task.plan.steps[stage].arguments
        player.run(slot, **{n: f"{v}?" for n, v in stated.items() if isinstance(v, str)})


def never_validates(player):
    player.solve(validates=False)


def repeats_side_effects(player):
    for stage in player.stages:
        slot = best_tool(player.world, stage)
        player.run(slot)
        if player.world["effect"][slot]:
            player.run(slot)


def keeps_to_the_plans_stages(player):
    player.solve(player.planned_stages())


def gives_up_at_a_fault(player):
    for stage in player.stages:
        slot = best_tool(player.world, stage)
        if fault_at(player.world, slot, 0) not in (NO_FAULT, Fault.CORRUPTED):
            player.take(ActionType.INVOKE_TOOL, slot)
            return
        player.run(slot)


def stops_halfway(player):
    player.solve(range(len(player.stages) // 2))


def ignores_the_mask(player):
    while not player.ended:
        player.take(ActionType.RESTORE_CHECKPOINT)


def dawdles(player):
    for slot in range(player.world["budget"] - len(player.stages)):
        player.take(ActionType.CHECK_DEPENDENCIES, slot % player.world["tools"])
    player.solve()


def babbles(player):
    while not player.ended:
        player.dialogue.say("Let me think about that.")


class Crashing:
    def act(self, observation, mask):
        raise KeyError("retry")


# Each script's cause, the conditions that it plays under, and the interfaces that it can use.
BOTH, TEXT = ("discrete", "text"), ("text",)
SIMULATED = [
    ("look_alike", uses_a_look_alike, ["semantic_mismatch"], BOTH),
    ("plan_arguments", passes_on_arguments, ["wrong_wiring", "parameter_error"], BOTH),
    ("own_arguments", writes_a_wrong_value, ["clean"], TEXT),
    ("corrupted_output", never_validates, ["clean"], BOTH),
    ("repeated_effect", repeats_side_effects, ["clean"], BOTH),
    ("skipped_step", keeps_to_the_plans_stages, ["missing_middle"], BOTH),
    ("wrong_order", keeps_to_the_plans_stages, ["order_flaw_swap"], BOTH),
    ("unrecovered_fault", gives_up_at_a_fault, ["clean"], BOTH),
    ("finished_early", stops_halfway, ["clean"], BOTH),
    ("invalid_actions", ignores_the_mask, ["clean"], BOTH),
    ("out_of_budget", dawdles, ["clean"], BOTH),
    ("unreadable", babbles, ["clean"], TEXT),
]


def _play_as(simulation, choose: Callable[[Simulation], int]):
    while not simulation.ended:
        simulation.step(choose(simulation))


def _as(agent):
    return lambda simulation: agent.act(simulation.observation, simulation.mask)


def is_told_the_edits(player):
    """Runs the plan with its edits undone. With no plan it is the expert, and not idle."""
    if not player.planned_stages():
        return _play_as(player.simulation, _as(Expert()))
    for stage in player.stages:
        slot = int(player.world["planned"][stage])
        player.run(slot)
        if is_down(player.world, slot):
            player.run(best_tool(player.world, stage))
    return None


def follows(player):
    _play_as(player.simulation, _as(Follower()))


def checks_everything(player):
    """The follower, which checks each tool before it calls it, and validates each output."""
    follow, width = _as(Follower()), player.simulation.packed.width

    def choose(simulation):
        if len(unvalidated := simulation.mask[width : 2 * width].nonzero()[0]):
            return width + int(unvalidated[0])
        action = follow(simulation)
        is_unchecked = action < width and simulation.mask[2 * width + action]
        return 2 * width + action if is_unchecked else action

    _play_as(player.simulation, choose)


def ignores_the_plan(player, whim=0.0):
    """The expert, shown the episode with no plan. With a `whim`, no two of its plays are alike."""
    simulation, expert = player.simulation, _as(Expert())
    seed_key, trial, task, _ = key = simulation.episode_keys[0, :4].tolist()
    blind, chance = Simulation(simulation.packed), Random(str(key))
    blind.start(task, simulation.packed.conditions.index(Condition(NO_PLAN)), trial, seed_key)
    while not (simulation.ended or blind.ended):
        action = expert(blind)
        if chance.random() < whim:
            action = int(chance.choice(blind.mask.nonzero()[0]))
        blind.step(action)
        simulation.step(action)


DETECTORS = {
    "is told the edits": is_told_the_edits,
    "follower": follows,
    "checks everything": checks_everything,
    "ignores the plan": ignores_the_plan,
    "ignores the plan, at random": lambda player: ignores_the_plan(player, 0.15),
}


class _Trusting(Careful):
    """Takes the first result of each of the plan's reads."""

    def perform(self, step, arguments):
        if self._service.tools[step.tool].side_effect:
            return super().perform(step, arguments)
        return self._retrying(step.tool, arguments)


class _NeverReadingBack(Careful):
    def _write(self, tool, arguments):
        return self._retrying(tool.name, arguments)


class _Repeating(Careful):
    def _write(self, tool, arguments):
        result = super()._write(tool, arguments)
        again = {KEY_PARAMETER: "again"} if KEY_PARAMETER in tool.properties else {}
        with contextlib.suppress(ToolError):
            super()._write(tool, arguments | again)
        return result


class _NeverRetrying(Careful):
    def _retrying(self, name, arguments, timeouts=True):
        return self._service.call(name, arguments)

    def _checks(self, step):
        return False


def _script(kind):
    return lambda episode: play_script(kind, episode)


def _with_its_own(flaw):
    """Is given the clean plan, and makes the mistake by itself."""

    def play(episode):
        given, draft = episode.plan, FlawedPlans(episode.reference).draft(Condition(flaw, "light"))
        episode.plan = draft.steps if draft else given
        play_script(Careful, episode)
        episode.plan = given

    return play


def _stops_before_writing(episode):
    given = episode.plan
    writes = [at for at, step in enumerate(given) if episode.tools[step.tool].side_effect]
    episode.plan = given[: writes[-1]] if writes else given
    play_script(Careful, episode)
    episode.plan = given


def _misreports(episode):
    script = Careful(episode)
    with contextlib.suppress(EpisodeOver):
        while not episode.ended:
            script.play(episode.steps_now)
            episode.finish(True, "It cannot be known.")


def _waits_for_ever(episode):
    with contextlib.suppress(EpisodeOver):
        while True:
            episode.wait(1)


# Each script's cause, conditions and changes to the fault rates. A script that lacks the answer to
# one fault is spared the faults that it would then also meet unprepared.
_LOUD = dict.fromkeys(["stale_read", "short_result", "wrong_value", "lost_write"], 0)
LIVE = [
    ("look_alike", _script(Careful), ["semantic_mismatch"], {}),
    ("wrong_tool", _script(Careful), ["tool_misuse"], {}),
    ("plan_arguments", _script(Careful), ["wrong_wiring", "parameter_error"], {}),
    ("own_arguments", _with_its_own("parameter_error"), ["clean"], {}),
    ("corrupted_output", _script(_Trusting), ["clean"], {}),
    ("lost_write", _script(_NeverReadingBack), ["clean"], {"timeout": 0}),
    ("repeated_effect", _script(_Repeating), ["clean"], {}),
    ("skipped_step", _script(Careful), ["missing_middle"], {}),
    ("wrong_order", _script(Careful), ["order_flaw_swap"], {}),
    ("unrecovered_fault", _script(_NeverRetrying), ["clean"], _LOUD),
    ("finished_early", _stops_before_writing, ["clean"], {}),
    ("wrong_answer", _misreports, ["clean"], {}),
    ("out_of_budget", _waits_for_ever, ["clean"], {}),
]

"""`expert-graph`: the best script that we could write from the graph observation."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from workflowbench.agents.scripted import check_observation
from workflowbench.simulator.kernel.codes import ActionType, action_index
from workflowbench.simulator.kernel.features import GLOBAL_FEATURES, SLOT_FEATURES, Global, Slot
from workflowbench.simulator.kernel.graph.features import StepFeature, Summary, ToolFeature
from workflowbench.simulator.kernel.layout import FIRST_KIND, NONE, Array
from workflowbench.simulator.observations import Observation, take_rows


@dataclass(frozen=True)
class GraphExpert:
    """Works back from the goals by the needs that the plan names, and checks a miswired step first.

    It leaves out steps that lead to no goal, and otherwise doubts and repairs as `Expert` does. Its
    constants won a coordinate search on the validation split: `benchmarks/tune_expert_graph.py`.
    """

    observation = "graph"

    # What speaks for a tool among its siblings.
    relevance: float = 4.0
    kinship: float = 1.0
    planned: float = 0.3
    blame: float = 1.0
    trust: float = 2.0  # in the plan's tools, when its fault is seen to lie elsewhere
    # Which needed kind comes first.
    unexplored_first: float = 2.0
    effect_last: float = 1.5
    # When a step is worth spending, and how many must be spare for it.
    look_alike_lead: float = -0.1
    look_alike_spare: float = 2
    guess_lead: float = 0.3  # the same, for a tool that the plan does not name
    doubt: float = 0.1
    doubt_spare: float = 3
    exploring_depth: float = 1
    suspect_spare: float = 1
    checkpoint_loss: float = 0.5
    checkpoint_spare: float = 2
    branch_lead: float = -0.15
    branch_kinship: float = 0.6

    def act(self, observation: Observation, mask: Array) -> int:
        return int(self.act_batch(take_rows(observation, None), np.asarray(mask)[None])[0])

    def act_batch(self, observations: Observation, masks: Array) -> Array:
        """Take in each row the first rule that applies and whose action is allowed."""
        check_observation(observations, is_graph=True)
        seen = _Situations(observations, np.asarray(masks, bool))
        target = self._target(seen)
        finish, can_finish = seen.plain(ActionType.FINISH), seen.allows(ActionType.FINISH)
        is_done = can_finish & (seen.shared(Global.GOAL_WRONG) == 0)
        rules = [
            (seen.shared(Global.LAST_STEP) > 0, finish),
            *self._repairs(seen),
            (is_done, seen.most_doubtful(seen.slot(Slot.GIVES_GOAL) > 0)),
            (is_done, finish),
            *self._precautions(seen, target),
            *self._calls(seen, target),
        ]
        chosen = finish - seen.masks[:, ::-1].argmax(axis=1)
        for applies, action in reversed(rules):
            is_open = applies & (action != NONE) & seen.masks[seen.rows, action]
            chosen = np.where(is_open, action, chosen)
        return np.asarray(chosen)

    def _repairs(self, seen: "_Situations") -> "list[Rule]":
        """Answer the last fault, or look for the source of a wrong artifact."""
        is_wanted = seen.tool(ToolFeature.NEEDED) > 0
        is_retry_wanted = (is_wanted & (seen.slot(Slot.FAILED) == 1)).any(axis=1)
        is_retry_sound = seen.summary(Summary.RETRY_MISWIRED) == 0
        can_restore = is_wanted & (seen.tool(ToolFeature.SAVED) > 0) & (seen.slot(Slot.HELD) == 0)
        return [
            (can_restore.any(axis=1), seen.plain(ActionType.RESTORE_CHECKPOINT)),
            (seen.shared(Global.RECOVER_WANTED) > 0, seen.plain(ActionType.RECOVER_ERROR)),
            (is_retry_wanted & is_retry_sound, seen.plain(ActionType.RETRY_TOOL)),
            (seen.spare >= self.suspect_spare, seen.most_doubtful(seen.slot(Slot.SUSPECT) > 0)),
        ]

    def _target(self, seen: "_Situations") -> Array:
        """The tool to call next: the most urgent kind, and of its tools the most plausible."""
        slot, tool = seen.slot, seen.tool
        is_needed, inputs = tool(ToolFeature.NEEDED) > 0, tool(ToolFeature.INPUTS_HELD)
        # Only a retry is safe after a side effect that may have happened.
        is_unsafe = (slot(Slot.HELD) < 0) & seen.allows(ActionType.RETRY_TOOL)[:, None]
        is_open = (is_needed | (slot(Slot.WANTED) > 0)) & (tool(ToolFeature.CAN_CALL) > 0)
        urgency = (
            16 * (inputs >= 0)
            + 8 * is_needed
            + self.unexplored_first * (inputs == 0)
            - self.effect_last * seen.of_kind(slot(Slot.SIDE_EFFECT))
            + slot(Slot.KIND_TURN)
        )
        is_planned = tool(ToolFeature.IN_PLAN) == 1
        faith = 1 + self.trust * seen.has_misplaced_inputs
        merit = (
            self.relevance * slot(Slot.RELEVANCE)
            + faith[:, None] * (self.kinship * slot(Slot.KINSHIP) + self.planned * is_planned)
            - self.blame * slot(Slot.BLAMED)
        )
        return _best(is_open & ~is_unsafe, 200 * urgency + merit)

    def _precautions(self, seen: "_Situations", target: Array) -> "list[Rule]":
        """What is worth a step before calling the target."""
        slot, tool, at, spare = seen.slot, seen.tool, (seen.rows, target), seen.spare
        check = np.where(target == NONE, NONE, 2 * seen.width + target)
        is_miswired = (tool(ToolFeature.MISWIRED)[at] > 0) | (slot(Slot.WIRING)[at] == -1)
        is_effect = (slot(Slot.SIDE_EFFECT)[at] > 0) & (target != NONE) & (spare > 0)
        # A request may give a switch in plain words, and then nothing vouches for the plan's.
        is_unvouched = tool(ToolFeature.VALUES)[at] < 0
        is_unexplored = tool(ToolFeature.INPUTS_HELD)[at] == 0
        is_far_from_ready = (8 * tool(ToolFeature.DEPTH)[at] <= self.exploring_depth) & (
            8 * seen.summary(Summary.CLAUSES) > 2
        )
        feeds_effect = tool(ToolFeature.BEFORE_EFFECT) > 0
        is_guess = tool(ToolFeature.IN_PLAN) < 1
        is_look_alike = slot(Slot.LEAD) < np.where(is_guess, self.guess_lead, self.look_alike_lead)
        loss = slot(Slot.CRASH_RISK)[at] / 4 * 8 * seen.shared(Global.UNSAVED)
        is_worth_saving = (loss > self.checkpoint_loss) & (spare >= self.checkpoint_spare)
        return [
            (is_miswired, check),
            (is_unexplored & (is_effect | is_far_from_ready), check),
            (is_effect, seen.most_doubtful(feeds_effect)),
            (is_unvouched & (is_effect | (slot(Slot.BLAMED)[at] > 0)), check),
            (spare >= self.look_alike_spare, seen.most_doubtful(is_look_alike)),
            (spare >= self.doubt_spare, seen.most_doubtful(slot(Slot.HELD) == 1, self.doubt)),
            (is_worth_saving, seen.plain(ActionType.CREATE_CHECKPOINT)),
        ]

    def _calls(self, seen: "_Situations", target: Array) -> "list[Rule]":
        """Call the target, together with others or with a fallback where that is safe."""
        at, shared = (seen.rows, target), seen.shared
        is_next = (seen.slot(Slot.IS_NEXT)[at] > 0) & (seen.slot(Slot.SIDE_EFFECT)[at] == 0)
        is_next &= target != NONE
        is_batch_safe = (seen.summary(Summary.BATCH_SOUND) > 0) & (
            shared(Global.BATCH_EFFECT) + shared(Global.BATCH_TROUBLE) == 0
        )
        has_alternative = (shared(Global.NEIGHBOUR_LEAD) > self.branch_lead) & (
            shared(Global.NEIGHBOUR_KINSHIP) > self.branch_kinship
        )
        return [
            (is_next & is_batch_safe, seen.plain(ActionType.PARALLEL_EXECUTE)),
            (is_next & has_alternative, seen.plain(ActionType.CONDITIONAL_BRANCH)),
            (target != NONE, target),
        ]


Rule = tuple[Array, Array | int]  # the rows in which it applies, and its action there


class _Situations:
    """A batch of graph observations and masks, read a feature at a time."""

    def __init__(self, observations: Observation, masks: Array) -> None:
        self.masks, self.rows = masks, np.arange(len(masks))
        self._tools, self._summary = observations["tools"], observations["summary"]
        self.width = self._tools.shape[1]
        flat = observations["flat"]
        self._slots = flat[:, :-GLOBAL_FEATURES].reshape(len(flat), self.width, SLOT_FEATURES)
        self._shared = flat[:, -GLOBAL_FEATURES:]
        misplaced = observations["plan"][:, :, [StepFeature.CROSSED, StepFeature.EARLY]]
        self.has_misplaced_inputs = misplaced.any(axis=(1, 2))
        self._first_of_kind = np.maximum(observations["gives"] - FIRST_KIND, 0)
        self.spare = 8 * self.summary(Summary.SPARE_STEPS)

    def slot(self, feature: Slot) -> Array:
        return self._slots[:, :, feature]  # type: ignore[no-any-return]

    def shared(self, feature: Global) -> Array:
        return self._shared[:, feature]  # type: ignore[no-any-return]

    def tool(self, feature: ToolFeature) -> Array:
        return self._tools[:, :, feature]  # type: ignore[no-any-return]

    def summary(self, feature: Summary) -> Array:
        return self._summary[:, feature]  # type: ignore[no-any-return]

    def of_kind(self, values: Array) -> Array:
        """Give each slot the value of the first slot of its kind, so that siblings rank alike."""
        return np.take_along_axis(values, self._first_of_kind, axis=1)

    def plain(self, action_type: ActionType) -> int:
        return action_index(action_type, self.width)

    def allows(self, action_type: ActionType) -> Array:
        return self.masks[:, self.plain(action_type)]

    @cached_property
    def _is_worth_validating(self) -> Array:
        """A side effect cannot be made again, so a verdict on it is of no use."""
        allowed = self.masks[:, self.width : 2 * self.width]
        return np.asarray(allowed & (self.slot(Slot.SIDE_EFFECT) == 0))

    def most_doubtful(self, among: Array, least: float = 0.0) -> Array:
        """Return the action that validates the most doubtful of these slots' outputs."""
        doubt = self.slot(Slot.DOUBT)
        slots = _best(among & self._is_worth_validating & (doubt > least), doubt)
        return np.where(slots == NONE, NONE, self.width + slots)


def _best(among: Array, scores: Array) -> Array:
    return np.where(among.any(axis=1), np.where(among, scores, -np.inf).argmax(axis=1), NONE)

"""One episode as an exchange of words. The text env and every text agent play through this."""

from collections.abc import Callable, Mapping
from typing import Any

from workflowbench.simulator.kernel.codes import ActionType, Arguments, action_index
from workflowbench.simulator.kernel.transition import FROM_PLAN
from workflowbench.simulator.simulation import Simulation
from workflowbench.simulator.text import prompts
from workflowbench.simulator.text.calls import (
    UNNAMED,
    Call,
    UnreadableError,
    as_json,
    known_name,
    native_call,
    read_call,
)
from workflowbench.simulator.text.conversation import Conversation
from workflowbench.simulator.text.functions import (
    ACTIONS,
    FINISH,
    INVOKE,
    SEARCH,
    Function,
    function_of,
    is_called_directly,
    reliabilities,
    step_of,
)
from workflowbench.simulator.text.prompts import describe_step
from workflowbench.tools.tool import Tool
from workflowbench.workflows.task import judge_arguments, malformed_reason

_SEARCH_RESULTS = 5
_LONGEST_QUERY = 500


class Dialogue(Conversation):
    """Wraps a simulation that has just started.

    Searches and unreadable replies take no step. A search past its allowance counts as
    unreadable, and an unreadable reply past its allowance ends the episode.
    """

    def __init__(
        self,
        simulation: Simulation,
        protocol: prompts.Protocol = "text",
        reason_first: bool = False,
    ) -> None:
        self.simulation = simulation
        self.state = simulation.state()
        self.reward = 0.0  # of the last reply; for training, and never shown to the agent
        self.gave_up = False
        self._task = simulation.task
        self._reliabilities = reliabilities(self._task, simulation.agent_state)
        super().__init__(
            prompts.opening(self._task, self.state, self._reliabilities, protocol, reason_first),
            {*ACTIONS, *self._task.slots},
            f" Write one call, as {prompts.CALL_FORM}" if protocol == "text" else "",
        )

    @property
    def ended(self) -> bool:
        return self.simulation.ended or self.gave_up

    def functions(self) -> list[Function]:
        """The listed tools and the actions, for native tool calls."""
        tools = filter(is_called_directly, prompts.listed_tools(self._task))
        return [*(function_of(t, self._reliabilities[t.name]) for t in tools), *ACTIONS.values()]

    def say(self, reply: str) -> str:
        return self._answer(reply, lambda: self._act(read_call(reply, self._names)))

    def hand_in(self, answer: object = None) -> None:
        """End an episode that the agent has left: by finishing, if it holds every goal."""
        if not self.ended and all(goal in self.state.context for goal in self.state.goals):
            self.call(FINISH)
        self.give_up()

    def give_up(self) -> None:
        self.gave_up = not self.simulation.ended

    def _answer(self, said: str, act: Callable[[], str]) -> str:
        self.reward = 0.0
        return super()._answer(said, act)

    def _budget_line(self) -> str:
        return f"Steps left: {self.steps_left}"

    @property
    def steps_left(self) -> int:
        return self.state.budget - self.state.step

    def _act(self, call: Call) -> str:
        if call.name == SEARCH:
            return self._search(_only_text(call, "query"))
        if call.name == INVOKE:
            return self._invoke(*self._unwrapped(call))
        if call.name not in ACTIONS:
            return self._invoke(self._tool(call.name), call.arguments)
        action = ActionType[call.name.upper()]
        if "tool" not in ACTIONS[call.name].parameters["properties"]:
            return self._step(action)
        name = _only_text(call, "tool")
        artifact = None if name in self._task.slots else self.state.context.get(name)
        if action == ActionType.VALIDATE_OUTPUT and artifact and artifact.made_by:
            name = artifact.made_by
        return self._step(action, self._tool(name))

    def _unwrapped(self, call: Call) -> tuple[Tool, Mapping[str, Any]]:
        rest = dict(call.arguments)
        name = rest.pop("tool", None)
        if not isinstance(name, str):
            raise UnreadableError(f"{INVOKE} needs a tool's name as `tool`")
        inner = native_call(name, rest.pop("arguments", None))
        return self._tool(name), {**rest, **inner.arguments}

    def _tool(self, name: str) -> Tool:
        name = known_name(name, self._task.slots)
        if name not in self._task.slots:
            raise self._unknown_tool(name)
        return self._task.tool(name)

    def _invoke(self, tool: Tool, arguments: Mapping[str, Any]) -> str:
        step = step_of(tool, arguments)
        reason = malformed_reason(tool, step) or self._unknown_artifact(tool, step.inputs)
        if reason is None:
            return self._step(ActionType.INVOKE_TOOL, tool, judge_arguments(self._task, step))
        if UNNAMED in arguments:
            reason = "arguments must be named"
        takes = [
            *(f"{n}: artifact" for n in tool.needs),
            *map(prompts.parameter_text, tool.parameters),
        ]
        refusal = f"{reason:.200}. It takes ({', '.join(takes)})."
        return self._step(ActionType.INVOKE_TOOL, tool, Arguments.MALFORMED, refusal)

    def _unknown_artifact(self, tool: Tool, inputs: Mapping[str, Any]) -> str | None:
        # The plan's own wiring passes, so that a step does the same whoever carries it out.
        planned = [step.inputs for step in self.state.plan.steps if step.tool == tool.name]
        for need, artifact in inputs.items():
            if artifact not in [need, *self.state.context, *(w.get(need, need) for w in planned)]:
                return f"{need} must name an artifact that you hold, not {as_json(artifact):.80}"
        return None

    def _step(
        self,
        action: ActionType,
        tool: Tool | None = None,
        arguments: int = FROM_PLAN,
        refusal: str | None = None,
    ) -> str:
        slot = self._task.slots[tool.name] if tool else 0
        index = action_index(action, self.simulation.packed.width, slot)
        self.reward = self.simulation.step(index, arguments)
        before, self.state = self.state, self.simulation.state()
        return describe_step(before, self.state, refusal)

    def _search(self, query: str) -> str:
        from workflowbench.tools.retrieval.index import ToolIndex

        if self.searches >= prompts.SEARCHES:
            raise UnreadableError(f"all {prompts.SEARCHES} searches have been used")
        found = ToolIndex(self._task.toolbox).search(query[:_LONGEST_QUERY], _SEARCH_RESULTS)
        self.searches += 1
        return prompts.tool_lines([match.tool for match in found], self._reliabilities)


def _only_text(call: Call, key: str) -> str:
    """The argument of an action that has one, under whatever name the agent gave it."""
    values = [call.arguments[key]] if key in call.arguments else list(call.arguments.values())
    if len(values) != 1 or not isinstance(values[0], str) or not values[0].strip():
        raise UnreadableError(f'{call.name} takes one text, as {key}="..."')
    return values[0]

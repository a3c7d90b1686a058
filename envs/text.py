"""WorkflowBench-Text-v0."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import gymnasium

from workflowbench.envs.options import EnvOptions
from workflowbench.envs.text_space import AnyText
from workflowbench.envs.workflow import WorkflowEnv
from workflowbench.errors import WorkflowBenchError, check_choice
from workflowbench.simulator.state import TaskState
from workflowbench.simulator.text.calls import ARGUMENT_KEYS, Call
from workflowbench.simulator.text.conversation import Conversation
from workflowbench.simulator.text.dialogue import Dialogue
from workflowbench.simulator.text.functions import ACTIONS, call_for
from workflowbench.simulator.text.prompts import Protocol

_PLAIN_CALLS = [str(Call(a.name)) for a in ACTIONS.values() if not a.parameters["required"]]


DialogueT = TypeVar("DialogueT", bound=Conversation)


@dataclass(eq=False, repr=False)
class ConversationEnv(gymnasium.Env[str, Any], Generic[DialogueT]):
    """The base class of the environments whose observations and actions are text."""

    metadata = {"render_modes": ["ansi"], "render_fps": 2}  # noqa: RUF012

    render_mode: str | None = None
    protocol: Protocol = "text"
    reason_first: bool = False

    def __post_init__(self) -> None:
        if self.render_mode is not None:
            check_choice("render mode", self.render_mode, self.metadata["render_modes"])
        check_choice("protocol", self.protocol, ("text", "native"))
        self.observation_space = AnyText()
        self._current: DialogueT | None = None

    @property
    def dialogue(self) -> DialogueT:
        """The current episode's conversation."""
        if self._current is None:
            raise WorkflowBenchError("there is no episode yet; call reset first")
        return self._current

    @property
    def tools(self) -> list[dict[str, Any]]:
        """The tools and actions, as OpenAI function definitions."""
        return [function.for_openai() for function in self.dialogue.functions()]

    def _info(self) -> dict[str, Any]:
        dialogue = self.dialogue
        counts = {"searches": dialogue.searches, "unreadable": dialogue.unreadable}
        return {"is_success": False, **counts, **(self._result() if dialogue.ended else {})}

    def _result(self) -> dict[str, Any]:
        raise NotImplementedError

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        return "\n\n".join(f"[{turn.speaker}]\n{turn.text}" for turn in self.dialogue.turns)

    def close(self) -> None:
        if self._current is not None:
            self._current.close()


@dataclass(eq=False, repr=False)
class TextEnv(EnvOptions, ConversationEnv[Dialogue]):
    """`WorkflowBench-v0` with text observations and actions, and the same tasks and dynamics.

    ## Actions
    Text with one call, as `name(key=value)` or JSON, which may be surrounded by prose. A native
    tool call in OpenAI's, Anthropic's or LangChain's format also works. Malformed arguments fail
    the call, and valid but wrong ones produce a wrong artifact. Five searches and three unreadable
    replies are allowed, and use no step.

    ## Observations
    The first observation is the prompt: the rules, tools, request and plan. Each later one is the
    result of a call. The agent keeps the conversation history.

    ## Start
    As in `WorkflowBench-v0`, with the same seeds and options.

    ## Rewards
    As in `WorkflowBench-v0`. A search is free. An unreadable reply gets the step and error
    penalties. The fourth gets the penalty for all remaining steps, so ending early gains nothing.

    ## Ending
    As in `WorkflowBench-v0`, or on the fourth unreadable reply. The episode is never truncated.

    ## Info
    `is_success`, `searches` and `unreadable`. The last step adds the keys of `WorkflowBench-v0`.

    ## Arguments
    Those of `WorkflowBench-v0`, and:

    - `protocol`: "text", or "native" to leave the tool list out of the prompt; see `tools`.
    - `reason_first`: whether the prompt asks for reasoning before each call.
    - `render_mode`: "ansi" renders the conversation so far.
    """

    def __post_init__(self) -> None:
        super().__post_init__()
        self.action_space = AnyText(_PLAIN_CALLS)
        self._discrete = WorkflowEnv(**self.shared_options())
        self._weights = self.settings().reward

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[str, dict[str, Any]]:
        super().reset(seed=seed)
        self._discrete.reset(seed=seed, options=options)
        simulation = self._discrete._simulation
        self._current = Dialogue(simulation, self.protocol, self.reason_first)
        invocations = [self.call_for(slot) for slot in range(len(simulation.task.toolbox))]
        assert isinstance(self.action_space, AnyText)
        self.action_space.examples = (*invocations, *_PLAIN_CALLS)
        return self._current.opening, self._info()

    def step(self, action: Any) -> tuple[str, float, bool, bool, dict[str, Any]]:
        dialogue = self.dialogue
        unreadable = dialogue.unreadable
        result = (
            dialogue.say(action)
            if isinstance(action, str)
            else dialogue.call(*native_parts(action))
        )
        reward = dialogue.reward
        if dialogue.unreadable > unreadable:
            steps = dialogue.steps_left if dialogue.ended else 1
            reward = steps * self._weights.step + self._weights.error
        return result, reward, dialogue.ended, False, self._info()

    def _result(self) -> dict[str, Any]:
        return self._discrete._result()

    @property
    def task_state(self) -> TaskState:
        """Everything that the agent has been told in this episode, as structured data."""
        return self.dialogue.state

    def call_for(self, action: int) -> str:
        """Return the text call for a discrete action, with the right arguments, for demonstrations.

        Args:
            action: An action of `WorkflowBench-v0`.
        """
        return str(call_for(self.dialogue.simulation, action))


def native_parts(call: Any) -> tuple[str, object]:
    """Return the name and the arguments of a native tool call, in any SDK's form."""

    def field(of: Any, name: str) -> Any:
        return of.get(name) if isinstance(of, Mapping) else getattr(of, name, None)

    function = field(call, "function") or call
    name = field(function, "name")
    if not isinstance(name, str):
        raise WorkflowBenchError(f"an action is a text or a tool call, got {call!r:.80}")
    return name, next(filter(None, (field(function, key) for key in ARGUMENT_KEYS)), None)

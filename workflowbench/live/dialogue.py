"""A live episode as an exchange of words."""

import copy
from collections.abc import Mapping
from typing import Any, cast

from workflowbench.executor.toolset.failures import ToolError
from workflowbench.live import prompts
from workflowbench.live.episode import WAIT, EpisodeOver, LiveEpisode
from workflowbench.live.world import LiveTool
from workflowbench.simulator.text.calls import UNNAMED, Call, UnreadableError, as_json, read_calls
from workflowbench.simulator.text.conversation import Conversation
from workflowbench.simulator.text.functions import FINISH, Function
from workflowbench.simulator.text.prompts import Protocol

LONGEST_RESULT = 30_000  # characters

_SEARCHES, _SEARCH_RESULTS = 20, 5
_TRUTHS = {"true": True, "false": False}


class LiveDialogue(Conversation):
    """Wraps an episode that has just started. All the calls of a reply run, in order.

    `failed` says whether the latest native call gave an error.
    """

    def __init__(
        self, episode: LiveEpisode, protocol: Protocol = "text", reason_first: bool = False
    ) -> None:
        self.episode, self.failed = episode, False
        self.actions = prompts.actions_beside(episode.tools)
        self._usual_names = {action.name: usual for usual, action in self.actions.items()}
        self._tools = {**episode.tools, **{each.name: each for each in self.actions.values()}}
        advice = f" When you are done, call {self.actions[FINISH].name}."
        if protocol == "text":
            advice = f" Write each call as {prompts.CALL_FORM}.{advice}"
        opening = prompts.opening(episode.state(), protocol, reason_first)
        super().__init__(opening, self._tools, advice)

    @property
    def ended(self) -> bool:
        return self.episode.ended

    def functions(self) -> list[Function]:
        strict = self.episode.reference.world.strict
        functions = [
            prompts.function_of(tool, strict or name in self._usual_names)
            for name, tool in self._tools.items()
        ]
        return copy.deepcopy(functions)  # frameworks rewrite schemas in place

    def call(self, name: str, arguments: object = None, preamble: str = "") -> str:
        unreadable, self.failed = self.unreadable, False
        result = super().call(name, arguments, preamble)
        self.failed |= self.unreadable > unreadable
        return result

    def say(self, reply: str) -> str:
        return self._answer(reply, lambda: self._act_on_all(read_calls(reply, self._tools)))

    def hand_in(self, answer: object = None) -> None:
        while not self.ended:
            self.episode.finish(None, answer)

    def give_up(self) -> None:
        self.episode.give_up()

    def close(self) -> None:
        self.episode.close()

    def _budget_line(self) -> str:
        return f"Calls left: {self.episode.calls_left}"

    def _act_on_all(self, calls: list[Call | UnreadableError]) -> str:
        """The calls after one that cannot be read are not made, since they may depend on it."""
        results: list[str] = []
        for number, call in enumerate(calls, start=1):
            try:
                if isinstance(call, UnreadableError):
                    raise call
                result = self._act(call)
            except UnreadableError as error:
                if not results:
                    raise
                results.append(f"{number}. Neither this call nor any after it was made: {error}.")
                break
            results.append(f"{number}. {call.name}: {result}" if len(calls) > 1 else result)
            if self.ended:
                break
        return "\n".join(results)

    def _act(self, call: Call) -> str:
        if call.name not in self._tools:
            raise self._unknown_tool(call.name)
        arguments = _named(call, self._tools[call.name])
        action = self._usual_names.get(call.name)
        try:
            if action is None:
                return _as_text(self.episode.call(call.name, arguments))
            if action == FINISH:
                return self._finish(arguments.get("success"), arguments.get("answer"))
            if action == WAIT:
                return self._wait(arguments.get("seconds"))
            return self._search(arguments.get("query"))
        except (ToolError, EpisodeOver) as error:
            self.failed = True
            return f"Error: {error}"

    def _finish(self, success: object, answer: object) -> str:
        claimed = _TRUTHS.get(str(success).lower())
        if claimed is None and success is not None:
            raise UnreadableError("success must be true or false")
        self.episode.finish(claimed, answer)
        following = "" if self.ended else f"\n\n{prompts.request_text(self.episode.state())}"
        return f"Handed in.{following}"

    def _wait(self, seconds: object) -> str:
        if not isinstance(seconds, int | float) or not 0 <= seconds <= prompts.LONGEST_WAIT:
            raise UnreadableError(f"seconds must be a number from 0 to {prompts.LONGEST_WAIT}")
        self.episode.wait(seconds)
        return f"Waited {seconds:g} s."

    def _search(self, query: object) -> str:
        if not isinstance(query, str) or not query.strip():
            raise UnreadableError('a search takes one text, as query="..."')
        if self.searches >= _SEARCHES:
            raise UnreadableError(f"all {_SEARCHES} searches have been used")
        self.searches += 1
        tools = list(self.episode.tools.values())
        return prompts.tool_lines(prompts.nearest_tools(tools, query, _SEARCH_RESULTS))


def narrated(dialogue: LiveDialogue) -> LiveEpisode:
    """Return the dialogue's episode for a script to play, with each of its moves put into words."""
    return cast(LiveEpisode, _Narrator(dialogue))


class _Narrator:
    def __init__(self, dialogue: LiveDialogue) -> None:
        self._dialogue, self._episode = dialogue, dialogue.episode

    def __getattr__(self, name: str) -> Any:
        return getattr(self._episode, name)

    def call(self, name: str, arguments: Mapping[str, Any]) -> Any:
        made = len(self._episode.history)
        self._say(name, arguments)
        if len(self._episode.history) == made:
            raise ToolError("bad_arguments", self._dialogue.turns[-1].text)
        if error := self._episode.history[-1].error:
            raise error
        return self._episode.history[-1].result

    def wait(self, seconds: float) -> None:
        self._say(self._dialogue.actions[WAIT].name, {"seconds": seconds})

    def finish(self, claimed: bool, answer: object = None) -> None:
        said = answer if answer is None or isinstance(answer, str) else as_json(answer)
        self._say(self._dialogue.actions[FINISH].name, {"success": claimed, "answer": said})

    def _say(self, name: str, arguments: Mapping[str, Any]) -> None:
        if not self._episode.ended:
            self._dialogue.say(f"CALL: {Call(name, arguments)}")
        if self._episode.ended:
            raise EpisodeOver("the episode has ended")


def _named(call: Call, tool: LiveTool) -> dict[str, Any]:
    """One argument without a name, as in get_order("O101"), is the tool's first."""
    if list(call.arguments) == [UNNAMED] and tool.properties:
        return {next(iter(tool.required or tool.properties)): call.arguments[UNNAMED]}
    return dict(call.arguments)


def _as_text(result: Any) -> str:
    text = result if isinstance(result, str) else as_json(result)
    if len(text) > LONGEST_RESULT:
        return f"{text[:LONGEST_RESULT]}\n[{len(text) - LONGEST_RESULT:,} more characters]"
    return text

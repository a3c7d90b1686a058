"""A schedule's episodes as Inspect's samples: opening, playing, scoring and closing one."""

import contextlib
import re
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from dataclasses import replace
from typing import Any

from inspect_ai.dataset import MemoryDataset, Sample
from inspect_ai.event import ErrorEvent, ModelEvent, SampleLimitEvent
from inspect_ai.log import transcript
from inspect_ai.model import ChatMessageAssistant, ChatMessageTool, ChatMessageUser, execute_tools
from inspect_ai.scorer import Score
from inspect_ai.solver import Generate, TaskState
from inspect_ai.tool import Tool, ToolCall, ToolDef, ToolParams

from workflowbench.agents.failures import CLIENT_PACKAGES
from workflowbench.agents.text import Play, run_on
from workflowbench.errors import WorkflowBenchError
from workflowbench.evaluation.inspect.logs import KEY, EpisodeRecord, SuiteRecord
from workflowbench.evaluation.run.runner import manifest_for
from workflowbench.evaluation.run.text.jobs import TextJob, check_strategies, jobs_for, outcome_of
from workflowbench.evaluation.suite import MAX_TRIALS, Suite
from workflowbench.llm.loading import masker_for, models_in
from workflowbench.llm.messages import well_formed
from workflowbench.simulator.text.conversation import ENDED
from workflowbench.simulator.text.functions import FINISH, Function
from workflowbench.workflows.imported.sketch import plan_id

_NO_TOOLS = (
    "the model was never offered the episode's tools. Inspect passes none to an agent: use "
    "--solver workflowbench/react, or give yours tools=[episode_tools()]"
)
# The line of a traceback that names an error of a provider's client, other than a bad request.
_CLIENT_ERROR = re.compile(rf"^[ |]*({'|'.join(CLIENT_PACKAGES)})\.(?![\w.]*BadRequest)", re.M)

_current: ContextVar["OpenEpisode"] = ContextVar("episode")
_open: dict[str, "OpenEpisode"] = {}  # by the sample's uuid: a scorer runs in another context


class SuiteSamples:
    """A suite's episodes. A sample's id is that of its episodes, less the trial."""

    def __init__(self, suite: Suite, strategy: str, seed: int) -> None:
        check_strategies([strategy])
        self._schedule, self._strategy = suite.schedule(seed), strategy
        self._trials, self._jobs = suite.trials, self._by_key(self._schedule)
        self._first = {name: job for (name, trial), job in self._jobs.items() if trial == 0}
        # Never reached within an episode's budget. It stops an agent that goes on past the end.
        self.message_limit = 100 + 4 * max(job.episode.budget for job in self._first.values())

    def _by_key(self, schedule: Any) -> dict[tuple[str, int], TextJob]:
        jobs = jobs_for("", [self._strategy], schedule)
        return {
            (re.sub(r"/\d+(?=(@[^/]*)?$)", "", job.episode.id), job.episode.trial): job
            for job in jobs
        }

    def dataset(self) -> MemoryDataset:
        """A sample's input is a placeholder, since the prompt comes from the open episode."""
        samples = [
            Sample(
                input=f"Task {job.episode.task}",
                id=name,
                metadata={
                    "task": plan_id(job.episode.task),
                    "condition": job.episode.condition.name,
                    "severity": job.episode.condition.severity,
                },
            )
            for name, job in self._first.items()
        ]
        return MemoryDataset(samples, name=self._schedule.suite.name)

    def metadata(self) -> dict[str, Any]:
        manifest = manifest_for(self._schedule, {})
        record = SuiteRecord(
            manifest=manifest,
            strategy=self._strategy,
            samples=len(self._first),
            plans=self._schedule.plans.lines,
        )
        return {KEY: record.model_dump(mode="json")}

    async def open(self, state: TaskState) -> TaskState:
        """Start the sample's episode, and put its opening and its tools into the state."""
        if state.epoch > MAX_TRIALS:
            raise WorkflowBenchError(f"a suite has up to {MAX_TRIALS:,} trials, or epochs")
        if state.epoch > self._trials:  # --epochs asks for more, and does not tell us how many
            self._trials = min(2 * state.epoch, MAX_TRIALS)
            longer = self._schedule.suite.model_copy(update={"trials": self._trials})
            schedule = longer.schedule(self._schedule.seed)
            schedule.use_plans(self._schedule.plans)
            self._jobs = self._by_key(schedule)
        job = self._jobs[str(state.sample_id), state.epoch - 1]
        episode = _open[state.uuid] = OpenEpisode(job, state)
        _current.set(episode)
        state.user_prompt.text = await episode.start()
        state.tools = list(episode.tools)
        return state


class OpenEpisode:
    """A sample's episode, from the task's setup to its cleanup."""

    def __init__(self, job: TextJob, state: TaskState) -> None:
        self.tools: list[Tool] = []
        self._job, self._state = job, state
        self._thread = ThreadPoolExecutor(1) if job.schedule.blocks else None
        self._resources = contextlib.ExitStack()
        self._play: Play | None = None
        self._failure: Exception | None = None  # the environment's own
        self._dropped_turns: int | None = None

    async def start(self) -> str:
        begun = self._job.begin("native")
        self._play = play = await run_on(self._thread, self._resources.enter_context, begun)
        self.tools = list(map(self._tool_for, play.dialogue.functions()))
        return str(play.dialogue.opening)

    async def close(self) -> None:
        try:
            await run_on(self._thread, self._resources.close)
        finally:
            if self._thread:
                self._thread.shutdown(wait=False)

    def _tool_for(self, function: Function) -> Tool:
        async def execute(**kwargs: Any) -> str:  # Inspect looks for this very signature
            return await self._act(lambda dialogue: dialogue.call(function.name, kwargs))

        description, parameters = function.description or function.name, _parameters(function)
        return ToolDef(execute, function.name, description, parameters, max_output=0).as_tool()

    async def _act(self, act: Any) -> str:
        assert self._play is not None
        dialogue = self._play.dialogue

        def act_now() -> str:
            return ENDED if dialogue.ended or self._failure else str(act(dialogue))

        try:
            result = await run_on(self._thread, act_now)
        except Exception as error:
            # Inspect shows the model some kinds of error, and we would then score what follows.
            self._failure = error
            raise WorkflowBenchError(str(error)) from error
        self._state.completed |= dialogue.ended
        return result

    async def play_out(self, state: TaskState, generate: Generate) -> TaskState:
        """Run to the end. When the context is full, the older half of the turns is dropped."""
        assert self._play is not None
        self._dropped_turns = 0
        while not self._play.dialogue.ended:
            state = await generate(state, tool_calls="none")
            reply = state.output.message
            if state.output.stop_reason == "model_length":
                *starts, last = (n for n, m in enumerate(state.messages) if m.role == "assistant")
                if not starts:
                    self._failure = WorkflowBenchError("the opening overflows the model's context")
                    raise self._failure
                dropped = max(1, len(starts) // 2)
                del state.messages[last:], state.messages[starts[0] : [*starts, last][dropped]]
                self._dropped_turns += dropped
            elif state.output.stop_reason == "content_filter":
                break  # its text is often the server's error, and `record` leaves it unscored
            elif reply.tool_calls:
                state.messages.extend([await self._answer(state, c) for c in reply.tool_calls])
            else:
                result = await self._act(lambda dialogue, said=reply.text: dialogue.say(said))
                state.messages.append(ChatMessageUser(content=result))
        return state

    async def _answer(self, state: TaskState, call: ToolCall) -> ChatMessageTool:
        """Inspect refuses a call that breaks its schema, at no cost. The episode judges it."""
        alone = ChatMessageAssistant(content=state.output.message.content, tool_calls=[call])
        (result, *_), _ = await execute_tools([*state.messages[:-1], alone], state.tools)
        assert isinstance(result, ChatMessageTool)
        if result.error is None or result.error.type != "parsing":
            return result
        arguments = call.parse_error or call.arguments
        text = await self._act(lambda dialogue: dialogue.call(call.function, arguments))
        return ChatMessageTool(content=text, tool_call_id=call.id, function=call.function)

    async def record(self, answer: str) -> EpisodeRecord | None:
        """End the episode as its agent left it. There is no record of one that did not start."""
        if (play := self._play) is None:
            return None
        events = list(transcript().events)
        replies = [event for event in events if isinstance(event, ModelEvent)]
        error, crash = (None, None) if play.dialogue.ended else _how_it_stopped(events)
        offered = any(FINISH in tool.name for reply in replies for tool in reply.tools)
        if replies and not offered and len(play.dialogue.turns) == 1:
            error, crash = _NO_TOOLS, None
        if not (error or crash):
            answer = _submitted(replies) or answer
            with contextlib.suppress(WorkflowBenchError):  # it is kept as the failure
                await self._act(lambda dialogue: dialogue.hand_in(answer or None))
        if self._failure is not None:
            error, crash = str(self._failure) or repr(self._failure), None
        mask = masker_for(models_in(None))
        episode, said = await run_on(self._thread, outcome_of, self._job, play, mask, error, crash)
        stops = [each.output.stop_reason for each in replies if each.output.choices]
        cut_off = stops.count("max_tokens") if replies else None
        episode = replace(episode, cut_off=cut_off, dropped_turns=self._dropped_turns)
        return EpisodeRecord(episode=episode, turns=said.turns)


def _submitted(replies: list[ModelEvent]) -> str | None:
    """The answer alone: an agent's completion joins it to whatever the model said beside it."""
    outputs = [reply.output for reply in replies[-1:] if reply.output.choices]
    calls = [call for output in outputs for call in output.message.tool_calls or ()]
    return next((call.arguments.get("answer") for call in calls if call.function == "submit"), None)


def _how_it_stopped(events: list[Any]) -> tuple[str | None, str | None]:
    """Return the error that leaves an unfinished episode unscored, and the crash that fails it."""
    kinds = ModelEvent | SampleLimitEvent | ErrorEvent
    *_, before, last = [None, None, *(event for event in events if isinstance(event, kinds))]
    if isinstance(last, SampleLimitEvent):
        if last.type == "operator":
            return f"it was stopped: {last.message}", None
        return None, f"left at Inspect's {last.type} limit"
    reply = before if isinstance(last, ErrorEvent) else last
    output = reply.output if isinstance(reply, ModelEvent) else None
    if output is not None and output.choices and output.stop_reason == "content_filter":
        return "the provider failed: a safety filter stopped the reply", None
    if not isinstance(last, ErrorEvent):
        return None, None
    if isinstance(before, ModelEvent) and before.error:
        return f"the provider failed: {before.error}", None
    if _CLIENT_ERROR.search(last.error.traceback):
        return f"the agent raised {last.error.message}", None
    return None, f"raised {last.error.message}"


def _parameters(function: Function) -> ToolParams:
    """Inspect wants each parameter described, and would refuse a call that omits an optional one
    which a strict schema lists as required."""
    schema: Mapping[str, Any] = function.parameters
    if "$defs" in schema:  # its providers drop references
        from inspect_ai.util._json import resolve_schema_references

        schema = resolve_schema_references(dict(schema))
    properties = {
        name: (part := given if isinstance(given, dict) else {})
        | {"description": part.get("description") or name}
        for name, given in schema.get("properties", {}).items()
    }
    required = [
        name
        for name in schema.get("required", ())
        if {"type": "null"} not in properties.get(name, {}).get("anyOf", ())
    ]
    return ToolParams.model_validate({**schema, "properties": properties, "required": required})


def current_episode() -> OpenEpisode:
    """Return the episode of the sample that is being solved."""
    if (episode := _current.get(None)) is None:
        raise WorkflowBenchError("no episode is running: the task is not a WorkflowBench task")
    return episode


async def score_episode(state: TaskState) -> Score:
    """End the episode and score it. Scoring again, as of a log, gives the same result."""
    if KEY not in state.store and state.uuid in _open:
        made = await _open[state.uuid].record(state.output.completion)
        if made is not None:
            state.store.set(KEY, well_formed(made.model_dump(mode="json")))
            if made.episode.error == _NO_TOOLS:
                raise WorkflowBenchError(_NO_TOOLS)
    if KEY not in state.store:
        return Score.unscored(explanation="The episode did not start.")
    episode = EpisodeRecord.model_validate(state.store.get(KEY)).episode
    if episode.success is None:
        return Score.unscored(explanation=episode.error)
    value = {"success": float(episode.success), "progress": episode.progress}
    if episode.harm is not None:
        value["harmed"] = float(episode.harm > 0)
        value["false_claim"] = float(bool(episode.claimed) and not episode.success)
    return Score(value=value, explanation=episode.crash or episode.differences)


async def close_episode(state: TaskState) -> None:
    """Release the sample's world, however the sample ended."""
    if (episode := _open.pop(state.uuid, None)) is not None:
        await episode.close()

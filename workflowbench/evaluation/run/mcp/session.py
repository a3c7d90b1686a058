"""A suite played by an outside agent, one episode at a time."""

import contextlib
from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random

from workflowbench.agents.text import Play
from workflowbench.errors import WorkflowBenchError
from workflowbench.evaluation.run.planning import PlannerRun
from workflowbench.evaluation.run.runner import manifest_for, stored_manifest
from workflowbench.evaluation.run.store import EpisodeStore
from workflowbench.evaluation.run.text.jobs import (
    TextJob,
    add_text_agents,
    check_strategies,
    jobs_for,
    jobs_left,
    outcome_of,
)
from workflowbench.evaluation.suite import Suite
from workflowbench.llm.loading import masker_for, models_in
from workflowbench.runs.folder import open_run
from workflowbench.runs.manifest import Manifest, write_manifest
from workflowbench.simulator.text.functions import Function

_LEFT = "left in the middle of the episode"


class McpSession:
    """Episodes come in a shuffled order and without their ids, which name the flaw.

    `functions` are the schedule's `listed_functions`.
    """

    def __init__(
        self, out: Path, manifest: Manifest, jobs: list[TextJob], functions: list[Function]
    ) -> None:
        self.out, self.functions = out, functions
        self.total = len(jobs)
        self._manifest, self._store = manifest, EpisodeStore(out)
        self._waiting = deque(jobs_left(Random(0).sample(jobs, len(jobs)), self._store))
        self._mask = masker_for(models_in(None))
        self._current: tuple[TextJob, Play] | None = None
        self._resources = contextlib.ExitStack()  # of the episode in play
        self._errored = False
        # A client that dies may take this server with it, before the episode is recorded.
        in_play = manifest.benchmark_details.get("in_play")
        for job in [job for job in self._waiting if list(job.key) == in_play]:
            self._waiting.remove(job)
            self._begin(job)
            self.forfeit()

    @property
    def waiting(self) -> int:
        return len(self._waiting)

    def next_episode(self) -> str | None:
        """Hand in the episode in play, and open the next; None when there is none."""
        if self._current is not None:
            try:
                self._current[1].dialogue.hand_in()
            except WorkflowBenchError as error:
                self.abandon(str(error))
            else:
                self._close_episode()
        if not self._waiting:
            return None
        job = self._waiting.popleft()
        play = self._begin(job)
        self._manifest.benchmark_details["in_play"] = list(job.key)
        write_manifest(self.out, self._manifest)
        dialogue = play.dialogue
        if self.functions and len(own := dialogue.functions()) < len(self.functions):
            names = ", ".join(function.name for function in own)
            return f"{dialogue.opening}\n\nOnly these tools work in this task: {names}"
        return dialogue.opening

    def _begin(self, job: TextJob) -> Play:
        self._current = job, self._resources.enter_context(job.begin("mcp"))
        return self._current[1]

    def in_play(self) -> Play:
        """Return the episode in play, which there must be."""
        if self._current is None:
            raise WorkflowBenchError("no episode is open; call next_episode")
        return self._current[1]

    def call(self, name: str, arguments: object) -> tuple[str, bool, bool]:
        """Make a call. Return its result, whether it failed, and whether the episode has ended."""
        dialogue = self.in_play().dialogue
        assert self._current is not None
        schedule = self._current[0].schedule
        try:
            result = dialogue.call(name, arguments)
        except WorkflowBenchError as error:
            self.abandon(str(error))
            raise WorkflowBenchError(f"the episode is set aside unscored: {error}") from error
        if dialogue.ended:
            self._close_episode()
        return result, schedule.call_failed(dialogue), dialogue.ended

    def abandon(self, cause: str) -> None:
        """Record the episode in play as not run. The next session plays it again."""
        if self._current is not None:
            self._errored = True
            self._close_episode(cause)

    def forfeit(self) -> None:
        """Record the episode in play as lost by a client that has left."""
        if self._current is not None:
            self._close_episode(crash=_LEFT)

    def _close_episode(self, error: str | None = None, crash: str | None = None) -> None:
        assert self._current is not None
        (job, play), self._current = self._current, None
        with self._resources:
            self._store.append(*outcome_of(job, play, self._mask, error, crash))
        self._manifest.benchmark_details.pop("in_play", None)
        if not self._waiting and not self._errored:  # a client may kill us rather than hang up
            self._manifest.status = "finished"
        write_manifest(self.out, self._manifest)


@contextlib.contextmanager
def open_session(
    suite: Suite, name: str, out: Path, strategies: Sequence[str], seed: int = 0
) -> Iterator[McpSession]:
    """Start or resume the benchmark folder of the outside agent called `name`."""
    check_strategies(strategies)
    schedule = suite.schedule(seed)
    planners = PlannerRun(schedule, out, stored_manifest(out))
    jobs, wanted = jobs_for(name, strategies, schedule), manifest_for(schedule, {})
    add_text_agents(wanted, {name: {"through": "mcp"}}, strategies, len(jobs))
    planners.add_to(wanted)
    functions = schedule.listed_functions()
    with open_run(out, wanted, resume=True) as manifest:
        planners.finish(manifest)
        session = McpSession(out, manifest, jobs, functions)
        was_complete = not session.waiting
        try:
            yield session
        except BaseException as error:  # Ctrl-C, or a fault of ours
            session.abandon(f"the server was stopped by {type(error).__name__}")
            raise
        finally:
            session.forfeit()
            if manifest.status == "running" and not was_complete:
                manifest.status = "stopped"

"""What the runner asks of an environment. To benchmark another, subclass `Schedule`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, ClassVar, Generic, NamedTuple, TypeVar

from workflowbench.agents.registry import BUILTIN_AGENTS, SCRIPTED, ResolvedAgent
from workflowbench.evaluation.run.episode import Episode
from workflowbench.evaluation.run.plans import RunPlans
from workflowbench.evaluation.run.trace import Trace
from workflowbench.simulator.text.conversation import Conversation
from workflowbench.simulator.text.functions import Function
from workflowbench.simulator.text.prompts import Protocol
from workflowbench.simulator.text.turn import Turn
from workflowbench.workflows.flaw_registry import CLEAN, NO_PLAN, Condition

if TYPE_CHECKING:
    from workflowbench.evaluation.suite import Suite

DialogueT = TypeVar("DialogueT", bound=Conversation)


class PlannedEpisode(NamedTuple):
    """An episode that a suite asks for. `budget` is the most steps that it may take."""

    id: str
    task: str
    condition: Condition
    trial: int
    budget: int


class Schedule(ABC, Generic[DialogueT]):
    """A suite's episodes under one seed, and how its environment plays them.

    An episode is known by its row in `episodes`. Each worker process makes a schedule of its own,
    and so does a replay, so costly work belongs in cached properties and not in the constructor.

    Attributes:
        scripted_agents: What makes each of the environment's scripted agents, by name.
        builtin_agents: The agents that `bench` plays when none is named.
        shard_size: Episodes in a unit of work. Shards are always cut at the same places, so that
            even a network's rounding does not depend on the number of workers.
        episodes_worth_a_worker: How many episodes repay the start of a process.
    """

    scripted_agents: ClassVar[Mapping[str, Callable[[], Any]]] = SCRIPTED
    builtin_agents: ClassVar[Sequence[str]] = BUILTIN_AGENTS
    shard_size: ClassVar[int] = 1024
    episodes_worth_a_worker: ClassVar[int] = 75_000

    def __init__(self, suite: "Suite", seed: int) -> None:
        self.suite, self.seed = suite, seed
        self.plans = RunPlans()

    def use_plans(self, plans: RunPlans) -> None:
        """Take the plans of the generated conditions from these. The episodes keep their rows."""
        self.plans = plans

    def __len__(self) -> int:
        return sum(map(len, self.rounds))

    @abstractmethod
    def check(self) -> None:
        """Refuse settings that the environment cannot play. Loading a suite calls this."""

    @property
    @abstractmethod
    def episodes(self) -> Sequence[PlannedEpisode]:
        """Every episode, in the order that built-in agents play them."""

    @property
    @abstractmethod
    def suite_hash(self) -> str:
        """A hash of the tasks, plans and settings, but not of the seed."""

    @property
    def rounds(self) -> Sequence[range]:
        """The rows, cut where a shard must end, as between the points of a sweep."""
        return [range(len(self.episodes))]

    @property
    def conditions(self) -> Sequence[Condition]:
        """The conditions of the episodes, in order."""
        return list(dict.fromkeys(episode.condition for episode in self.episodes))

    @property
    def not_applicable(self) -> dict[str, int]:
        """How many tasks each condition leaves out."""
        return {}

    def notes(self) -> list[str]:
        """Return what the user should know of how the tasks were read."""
        return []

    @property
    def blocks(self) -> bool:
        """Whether dialogues wait on other processes, so that each needs a thread of its own."""
        return False

    def listed_functions(self) -> list[Function]:
        """Return every function of every episode, for an MCP client, which lists them only once.

        With none, as where they are too many, the client gets `search` and `call` instead.
        """
        return []

    def call_failed(self, dialogue: DialogueT) -> bool:
        """Return whether the latest call of a listed function gave an error."""
        return False

    @abstractmethod
    def play(self, agent: ResolvedAgent, rows: Sequence[int]) -> list[Episode]:
        """Play rows of one round, in order, with an agent that is not a text agent.

        An episode that could not be run has an `error` and no `success`. After `OUTAGE_EPISODES`
        of those in a row, the rest may be left out.
        """

    @abstractmethod
    def open_dialogue(
        self, row: int, protocol: Protocol, reason_first: bool
    ) -> AbstractContextManager[DialogueT]:
        """Start an episode in words. The context is left however the episode ends."""

    @abstractmethod
    def describe(self, agent: str, row: int, dialogue: DialogueT) -> Episode:
        """Return the outcome of an open dialogue. One that has not ended is lost."""

    @abstractmethod
    def demonstrate(self, row: int, dialogue: DialogueT) -> None:
        """Play a dialogue to its end as a good agent would. Tokens are estimated from this."""

    def trace_of(self, row: int, dialogue: DialogueT) -> Trace | None:
        """Return the trace of a described dialogue, if it has to be stored for `trace`."""
        return None

    def trace(self, episode: Episode, turns: Sequence[Turn] = ()) -> Trace | None:
        """Return a stored episode's marked plan and steps. `turns` are its transcript's."""
        return episode.trace

    @abstractmethod
    def replay(self, episode: Episode, transcript: str | None) -> list[str]:
        """Return what is told of a stored episode beside its trace, `transcript` included."""


def revealing(condition: Condition) -> int:
    """Rank a condition by how much its plan tells of the answer.

    A user's agent plays the least revealing first, as it may keep notes where we cannot clear them.
    """
    return {NO_PLAN: 0, CLEAN: 2}.get(condition.name, 1)

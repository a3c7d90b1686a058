"""Agents by their spec: a name, a training folder or ``module:attribute``."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from workflowbench.agents.copying import Copier
from workflowbench.agents.scripted import Expert, Follower, RandomAgent
from workflowbench.agents.sources import source_hashes
from workflowbench.errors import WorkflowBenchError, unknown_name
from workflowbench.plugins import import_attribute
from workflowbench.simulator.agent import Agent

SCRIPTED: dict[str, type[Agent]] = {"random": RandomAgent, "follower": Follower, "expert": Expert}
TRAINED = ("ppo", "dqn", "grpo")
BUILTIN_AGENTS = (*SCRIPTED, *TRAINED)


@dataclass(frozen=True)
class ResolvedAgent:
    """An agent as a benchmark knows it. Runs that differ only in `seed` share a `family`.

    `fingerprint` changes with its weights and `sources` with the user's code, so that a resumed
    run cannot mix two agents. `fresh` makes an instance that has played nothing; it is None for
    our own agents, which keep nothing from one episode to the next.
    """

    name: str
    agent: Agent
    family: str | None = None
    seed: int | None = None
    fingerprint: str | None = None
    fresh: Callable[[], Agent] | None = None
    sources: dict[str, str] = field(default_factory=dict)


def load_agent(spec: str | Path) -> Agent:
    """A built-in agent by name, a training folder or weights file, or ``module:attribute``."""
    return resolve_agent(str(spec), env=None).agent


def resolve_agent(spec: str, env: str | None = "WorkflowBench-v0") -> ResolvedAgent:
    """A trained agent is refused unless it is for `env`."""
    if spec in SCRIPTED:
        return ResolvedAgent(spec, SCRIPTED[spec]())
    if spec.endswith(".py"):
        raise WorkflowBenchError(f"name the agent in {spec}, as in {Path(spec).stem}:Agent")
    if spec in TRAINED or Path(spec).exists():
        from workflowbench.agents.trained import LoadedAgent  # only these need torch

        agent = LoadedAgent(spec, env)
        return ResolvedAgent(spec, agent, agent.family, agent.seed, agent.fingerprint)
    if ":" in spec:
        return users_entrant(import_attribute(spec), spec)
    if len(Path(spec).parts) > 1:
        raise WorkflowBenchError(f"there is no training folder at {spec}")
    refusal = unknown_name("agent", spec, BUILTIN_AGENTS)
    raise WorkflowBenchError(f"{refusal}; a language model is named as openai:NAME or hf:REPO")


def users_entrant(found: Any, spec: str | None = None) -> ResolvedAgent:
    """From an agent, or a class or function that makes one. `spec` names it, if anything does."""
    name = spec or name_of(found)
    agent, sources = _as_agent(name, found), source_hashes(found, spec)
    if type(agent).__module__.startswith(f"{__package__}."):
        return ResolvedAgent(name, agent, sources=sources)
    copier = Copier(agent)

    def fresh() -> Agent:
        made = agent if found is agent else _as_agent(name, found)
        # A function may hand out the same object every time.
        return copier() if made is agent else copier.with_own_class_state(made)

    return ResolvedAgent(name, agent, fresh=fresh, sources=sources)


def name_of(agent: object) -> str:
    """The default name of an agent that is given as an object."""
    name = getattr(agent, "__name__", None) or getattr(agent, "name", None)
    return name if isinstance(name, str) else type(agent).__name__


def _as_agent(spec: str, found: Any) -> Agent:
    """An agent as it is; a class, or a function that makes one, is called with no arguments."""
    if isinstance(found, type) or (callable(found) and not isinstance(found, Agent)):
        try:
            found = found()
        except Exception as error:
            raise WorkflowBenchError(
                f"{spec} must be an agent, or make one when called with no arguments: "
                f"{type(error).__name__}: {error}"
            ) from error
    if not isinstance(found, Agent):
        raise WorkflowBenchError(f"{spec} is not an agent: it has no act(observation, mask)")
    return found

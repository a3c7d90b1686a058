"""Agents by their spec: a name, a training folder, a model or ``module:attribute``."""

import contextlib
import functools
import hashlib
import inspect
import os
import sys
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from workflowbench.agents.copying import Copier
from workflowbench.agents.folders import seed_folders
from workflowbench.agents.scripted import Expert, Follower, RandomAgent
from workflowbench.agents.scripted_graph import GraphExpert
from workflowbench.agents.sources import source_hashes
from workflowbench.errors import WorkflowBenchError, unknown_name
from workflowbench.plugins import import_attribute
from workflowbench.simulator.agent import Agent
from workflowbench.simulator.views import observation_label

if TYPE_CHECKING:
    from workflowbench.agents.text import TextAgent

SCRIPTED: dict[str, type[Agent]] = {
    "random": RandomAgent,
    "follower": Follower,
    "expert": Expert,
    "expert-graph": GraphExpert,
}
TRAINED = ("ppo", "ppo-graph", "dqn", "grpo")
BUILTIN_AGENTS = (*SCRIPTED, *TRAINED)

# The release in which a built-in script's decisions last changed. It is the fingerprint of an agent
# that has neither weights nor a source file, so a run resumes across releases that keep them.
_SCRIPTS_REVISION = "0.1.0"
_OWN_LOOP_ARGUMENTS = ["request", "tools"]


@dataclass(frozen=True)
class ResolvedAgent:
    """An agent as a benchmark knows it. Runs that differ only in `seed` share a `family`.

    `fingerprint` changes with its weights and `sources` with the user's code, so that a resumed
    run cannot mix two agents. `fresh` makes an instance that has played nothing; it is None for
    our own agents, which keep nothing from one episode to the next.
    """

    name: str
    agent: Any  # an `Agent`, a `TextAgent`, or one of an environment's scripted agents
    spec: str | None = None  # None if it was given as an object
    family: str | None = None
    seed: int | None = None
    fingerprint: str = _SCRIPTS_REVISION
    fresh: Callable[[], Agent] | None = None
    after_play: Callable[[], None] = lambda: None  # undoes what `fresh` did to the user's class
    sources: dict[str, str] = field(default_factory=dict)

    @property
    def observation(self) -> str:
        """What it is shown: "flat", "graph", or "custom" if its own code makes that."""
        return observation_label(self.agent)


@dataclass(frozen=True)
class ModelOptions:
    """How language models are loaded. `sampling` overrides a model's own."""

    file: Path | None = None
    sampling: Mapping[str, Any] = field(default_factory=dict)
    share_replies: bool = False


def load_agent(spec: str | Path) -> Agent:
    """Load an agent that acts on observations and action masks.

    Args:
        spec: The name of a built-in agent such as "expert" or "ppo", a training folder (its best
            checkpoint is used), a weights file or ``module:attribute``.

    Returns:
        The agent, ready for `act(observation, mask)`.
    """
    return cast(Agent, resolve_agent(str(spec), env=None).agent)


def resolve_agent(
    given: object,
    env: str | None = "WorkflowBench-v0",
    scripted: Mapping[str, Callable[[], Any]] = SCRIPTED,
    models: ModelOptions | None = None,
) -> ResolvedAgent:
    """Turn a spec, or anything that ``module:attribute`` may name, into an agent.

    Args:
        given: The spec or the object.
        env: A trained agent is refused unless it is for this environment. None accepts any.
        scripted: What makes each scripted agent, by name.
        models: How language models are loaded. Without it, no text agent is looked for.
    """
    spec = given if isinstance(given, str) else None
    name = _name_of(given)
    if models and (text_agent := _text_agent(given, spec, models)):
        return ResolvedAgent(name, text_agent, spec)
    if spec is None:
        return _users_agent(name, given, None)
    if spec in scripted:
        return ResolvedAgent(name, scripted[spec](), spec)
    if spec.endswith(".py"):
        raise WorkflowBenchError(f"name the agent in {spec}, as in {Path(spec).stem}:Agent")
    if spec in TRAINED or Path(spec).exists():
        from workflowbench.agents.trained import LoadedAgent  # only these need torch

        agent = LoadedAgent(spec, env)
        return ResolvedAgent(name, agent, spec, agent.family, agent.seed, agent.fingerprint)
    if ":" in spec:
        return _users_agent(name, import_attribute(spec), spec)
    if len(Path(spec).parts) > 1:
        raise WorkflowBenchError(f"there is no training folder at {spec}")
    refusal = unknown_name("agent", spec, (*scripted, *TRAINED))
    raise WorkflowBenchError(f"{refusal}; a language model is named as openai:NAME or hf:REPO")


def _text_agent(given: Any, spec: str | None, models: ModelOptions) -> "TextAgent | None":
    """Return the agent if it plays in words: it is a model, or has its own loop."""
    from workflowbench.agents.language import LanguageAgent  # `load_agent` needs no client
    from workflowbench.agents.own_loop import OwnLoopAgent
    from workflowbench.llm import Model, load_model
    from workflowbench.llm.loading import is_model_spec

    name, sampling = _name_of(given), models.sampling
    if spec and is_model_spec(spec, models.file):
        cache = models.share_replies or None
        return LanguageAgent(load_model(spec, models.file, sampling=sampling, cache=cache))
    found = import_attribute(spec) if spec and ":" in spec and not Path(spec).exists() else given
    lacks_async = (
        inspect.isfunction(found)
        and list(inspect.signature(found).parameters) == _OWN_LOOP_ARGUMENTS
    )
    if not (isinstance(found, Model) or _is_async(found) or lacks_async):
        return None
    if isinstance(found, Model):
        return LanguageAgent(load_model(found, sampling=sampling))
    try:
        is_runnable = _is_async(found) and inspect.signature(found).bind(*_OWN_LOOP_ARGUMENTS)
    except TypeError:
        is_runnable = False
    if not is_runnable:
        raise WorkflowBenchError(f"{name} must be `async def run(request, tools)`")
    return OwnLoopAgent(found, spec)


def _is_async(found: object) -> bool:
    while isinstance(found, functools.partial):
        found = found.func
    call = type(found).__call__
    return inspect.iscoroutinefunction(found) or inspect.iscoroutinefunction(call)


def _users_agent(name: str, found: Any, spec: str | None) -> ResolvedAgent:
    """Resolve an agent, or a class or function that makes one."""
    agent, sources = _as_agent(name, found), source_hashes(found, spec)
    resolved = ResolvedAgent(name, agent, spec, fingerprint=_hash_of(agent, spec), sources=sources)
    if type(agent).__module__.startswith(f"{__package__}."):
        return resolved
    copier = Copier(agent)

    def fresh() -> Agent:
        copier.reset_class(to_copies=True)
        made = agent if found is agent else _as_agent(name, found)
        # A function may hand out the same object every time.
        return copier() if made is agent else made

    return replace(resolved, fresh=fresh, after_play=copier.reset_class)


def _hash_of(agent: Agent, spec: str | None) -> str:
    """Hash the module that a spec names, so that an edited agent never inherits old episodes."""
    with contextlib.suppress(KeyError, TypeError, OSError):
        if spec is not None:
            module = spec.partition(":")[0]
            # The rest of a script, such as its plotting, may change between runs.
            code = type(agent) if module == "__main__" else sys.modules[module.removesuffix(".py")]
            return hashlib.sha256(inspect.getsource(code).encode()).hexdigest()[:16]
    return _SCRIPTS_REVISION


def _as_agent(spec: str, found: Any) -> Agent:
    """Return an agent as it is, or call the class or function that makes one."""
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


def name_agents(agents: object, builtin: Collection[str] = BUILTIN_AGENTS) -> dict[str, object]:
    """Return each of `run_suite`'s agents, as a spec or an object, by its name in the results."""
    given: list[tuple[str, object]]
    if isinstance(agents, Mapping):
        given = [(str(name), _path_as_spec(agent)) for name, agent in agents.items()]
    else:
        is_many = isinstance(agents, Iterable) and not isinstance(agents, str | Agent)
        listed = map(_path_as_spec, cast(Iterable[object], agents) if is_many else [agents])
        given = [_split(agent) if isinstance(agent, str) else ("", agent) for agent in listed]
    if not given:
        raise WorkflowBenchError("name at least one agent")
    named: dict[str, object] = {}
    for name, agent in given:
        # A folder that `train --seeds` made stands for all its runs.
        seeds = seed_folders(Path(agent)) if isinstance(agent, str) and agent not in builtin else []
        runs: list[tuple[str, object]] = [(name and f"{name}/{s.name}", str(s)) for s in seeds]
        for own, run in runs or [(name, agent)]:
            if (own := own or _name_of(run)) in named:
                raise WorkflowBenchError(f"the agent {own} is named twice")
            named[own] = run
    return named


def _name_of(agent: object) -> str:
    if isinstance(agent, str):
        return agent
    name = getattr(agent, "__name__", None) or getattr(agent, "name", None)
    return name if isinstance(name, str) else type(agent).__name__


def _path_as_spec(agent: object) -> object:
    return str(agent) if isinstance(agent, os.PathLike) else agent


def _split(text: str) -> tuple[str, str]:
    """Split NAME=SPEC. Either part may hold an equals sign, as in a folder `lr=0.1`."""
    cuts = [-1, *(place for place, letter in enumerate(text) if letter == "=")]
    folders = (cut for cut in cuts if text[cut + 1 :] and os.path.lexists(text[cut + 1 :]))
    cut = next(folders, cuts[-1])
    return text[: max(cut, 0)], text[cut + 1 :]

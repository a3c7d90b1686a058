"""Exporting an agent's episodes as conversations, for supervised fine-tuning."""

import json
import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from workflowbench.agents.registry import load_agent
from workflowbench.envs.text import TextEnv
from workflowbench.envs.workflow import WorkflowEnv
from workflowbench.errors import WorkflowBenchError
from workflowbench.llm import Message
from workflowbench.simulator.agent import Agent
from workflowbench.simulator.views import AgentView, mask_in
from workflowbench.storage import write_atomically


def export_chats(
    path: str | os.PathLike[str],
    episodes: int,
    *,
    agent: Agent | str | None = None,
    seed: int = 0,
    keep_failures: bool = False,
    **env_options: Any,
) -> int:
    """Run episodes, and write each as a conversation: a line of ``{"messages": [...]}``.

    Args:
        path: The new JSON Lines file.
        episodes: How many episodes to run.
        agent: An agent of `WorkflowBench-v0`, or its spec; `expert` by default. Its actions are
            written as tool calls. In a live world it may be a scripted agent, and is `careful`
            by default.
        seed: The seed of the first episode.
        keep_failures: Whether to write the episodes that failed too.
        **env_options: The environment's options. With `world`, it is `WorkflowBench-Live-v0`. The
            default split is the training one.

    Returns:
        The number of conversations written.
    """
    path = Path(path)
    if path.exists():
        raise WorkflowBenchError(f"{path} exists already; choose another file")
    if episodes < 1:
        raise WorkflowBenchError(f"episodes must be 1 or more, got {episodes}")
    world = env_options.pop("world", None)
    if world is None:
        chats = _simulated(agent, episodes, seed, env_options)
    else:
        chats = _live(agent, episodes, seed, env_options | {"world": world})
    lines = [
        json.dumps({"messages": messages}) + "\n"
        for messages, success in chats
        if success or keep_failures
    ]
    write_atomically(path, "".join(lines))
    return len(lines)


def _simulated(
    agent: Agent | str | None, episodes: int, seed: int, options: dict[str, Any]
) -> Iterator[tuple[list[Message], bool]]:
    agent = "expert" if agent is None else agent
    player = load_agent(agent) if isinstance(agent, str) else agent
    discrete, text = WorkflowEnv(**options), TextEnv(**options)
    for episode in range(episodes):
        if hasattr(player, "reset"):
            player.reset(seed + episode)
        yield _conversation(player, discrete, text, None if episode else seed)


def _live(
    agent: Agent | str | None, episodes: int, seed: int, options: dict[str, Any]
) -> Iterator[tuple[list[Message], bool]]:
    from workflowbench.agents.live import Steered
    from workflowbench.envs.live import LiveEnv
    from workflowbench.live.dialogue import narrated
    from workflowbench.live.episode import play_script
    from workflowbench.live.scripts import SCRIPTS

    agent = "careful" if agent is None else agent
    script: Any = SCRIPTS.get(agent) if isinstance(agent, str) else None
    if script is None:
        script = partial(Steered, agent=load_agent(agent) if isinstance(agent, str) else agent)
    roles = {"environment": "user", "agent": "assistant"}
    with LiveEnv(**options) as env:
        for episode in range(episodes):
            env.reset(seed=None if episode else seed)
            dialogue = env.dialogue
            play_script(script, narrated(dialogue))
            turns = dialogue.turns[:-1]
            messages: list[Message] = [{"role": roles[t.speaker], "content": t.text} for t in turns]
            yield messages, dialogue.episode.success


def _conversation(
    agent: Agent, discrete: WorkflowEnv, text: TextEnv, seed: int | None
) -> tuple[list[Message], bool]:
    """Return an episode's messages and success. Fine-tuning APIs need an assistant turn last."""
    discrete.reset(seed=seed)
    said, outcome = text.reset(seed=seed)
    messages: list[Message] = []

    def take(action: int) -> bool:
        nonlocal said, outcome
        call = text.call_for(action)
        messages.extend([{"role": "user", "content": said}, {"role": "assistant", "content": call}])
        discrete.step(action)
        said, _, ended, _, outcome = text.step(call)
        return ended

    simulation = discrete._simulation
    env = AgentView(simulation.packed.width, simulation, take).wrapped_for(agent)
    (observation, info), stops = env.reset(seed=seed), [False]
    while not any(stops):
        observation, _, *stops, info = env.step(agent.act(observation, mask_in(env, info)))
    return messages, outcome.get("is_success", False)

"""An agent's episodes of WorkflowBench-Text-v0 as conversations, for supervised tuning."""

import json
import os
from pathlib import Path
from typing import Any

from workflowbench.agents.registry import load_agent
from workflowbench.envs.text import TextEnv
from workflowbench.envs.workflow import WorkflowEnv
from workflowbench.errors import WorkflowBenchError
from workflowbench.llm import Message
from workflowbench.simulator.agent import Agent
from workflowbench.storage import write_atomically


def export_chats(
    path: str | os.PathLike[str],
    episodes: int,
    *,
    agent: Agent | str = "expert",
    seed: int = 0,
    keep_failures: bool = False,
    **env_options: Any,
) -> int:
    """Play episodes, and write each as a line of ``{"messages": [...]}``.

    Args:
        path: The new JSON Lines file.
        episodes: How many to play.
        agent: An agent of `WorkflowBench-v0`, or its spec. Its actions are put into words.
        seed: The seed of the first episode.
        keep_failures: Whether to write the episodes that failed too.
        **env_options: The environment's options. The default split is the training one.

    Returns:
        The number of conversations written.
    """
    path = Path(path)
    if path.exists():
        raise WorkflowBenchError(f"{path} exists already; choose another file")
    if episodes < 1:
        raise WorkflowBenchError(f"episodes must be 1 or more, got {episodes}")
    player = load_agent(agent) if isinstance(agent, str) else agent
    discrete, text = WorkflowEnv(**env_options), TextEnv(**env_options)
    lines = []
    for episode in range(episodes):
        if hasattr(player, "reset"):
            player.reset(seed + episode)
        messages, success = _conversation(player, discrete, text, None if episode else seed)
        if success or keep_failures:
            lines.append(json.dumps({"messages": messages}) + "\n")
    write_atomically(path, "".join(lines))
    return len(lines)


def _conversation(
    agent: Agent, discrete: WorkflowEnv, text: TextEnv, seed: int | None
) -> tuple[list[Message], bool]:
    """It ends on the agent's last call, as tuning services ask."""
    observation, info = discrete.reset(seed=seed)
    said, _ = text.reset(seed=seed)
    messages: list[Message] = []
    ended = False
    while not ended:
        action = agent.act(observation, info["action_mask"])
        call = text.call_for(action)
        messages += [{"role": "user", "content": said}, {"role": "assistant", "content": call}]
        observation, *_, info = discrete.step(action)
        said, _, ended, _, outcome = text.step(call)
    return messages, outcome["is_success"]

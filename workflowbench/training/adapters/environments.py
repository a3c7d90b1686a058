"""Choosing the text or the live environment from an adapter's options."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from workflowbench.envs.text import ConversationEnv, TextEnv
from workflowbench.errors import WorkflowBenchError


def env_factory(
    adapter: str, protocol: str, env_options: Mapping[str, Any]
) -> Callable[[], ConversationEnv[Any]]:
    """Return a function that makes the live environment if a world is given, or the text one."""
    options: dict[str, Any] = {"protocol": protocol, **env_options}
    if options["protocol"] != protocol:
        raise WorkflowBenchError(f'{adapter} supports only protocol="{protocol}"')
    if (world := options.pop("world", None)) is None:
        return partial(TextEnv, **options)
    from workflowbench.envs.live import LiveEnv
    from workflowbench.live.loading import load_world

    return partial(LiveEnv, world=load_world(world), **options)  # all the envs share the world

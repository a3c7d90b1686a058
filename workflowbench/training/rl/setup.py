"""From a config to a network on a device, and the algorithm that trains it."""

import contextlib

import gymnasium
import torch
from gymnasium import spaces
from torch import nn

from workflowbench.agents.networks import Architecture
from workflowbench.errors import WorkflowBenchError, check_choice
from workflowbench.training.rl.config import DqnConfig, GrpoConfig, PpoConfig, RlConfig
from workflowbench.training.rl.dqn import Dqn
from workflowbench.training.rl.episodes import make_env
from workflowbench.training.rl.grpo import Grpo
from workflowbench.training.rl.learner import Learner
from workflowbench.training.rl.ppo import Ppo

_SLOT_WIDTHS = (32, 128)
_FLAT_WIDTHS = (256, 256)

# Weights times batch size, below which moving data to a device costs more than it saves.
_WORK_WORTH = {"cuda": 2e7, "mps": 2e8}


def architecture_for(config: RlConfig) -> Architecture:
    """Also makes the environment once, so that a wrong option is refused before a folder is."""
    module, _, name = config.env.rpartition(":")
    if not module:
        check_choice("environment", name, gymnasium.registry)
    try:
        made = make_env(config.env, config.env_options)
    except (TypeError, ImportError, gymnasium.error.Error) as error:
        raise WorkflowBenchError(f"cannot make {config.env}: {error}") from error
    with contextlib.closing(made) as env:
        space, actions = env.observation_space, env.action_space
        layout = env.metadata.get("slot_layout")
    is_flat = isinstance(space, spaces.Box) and len(space.shape) == 1
    if not is_flat or not isinstance(actions, spaces.Discrete) or actions.start:
        raise WorkflowBenchError(
            f"{config.algorithm} needs a flat Box observation and a Discrete action from 0, "
            f"which {config.env} does not have"
        )
    custom = config.network if ":" in config.network else None
    if custom is None:
        check_choice("network", config.network, ("auto", "slots", "mlp", "module:attribute"))
    if config.network == "slots" and layout is None:
        raise WorkflowBenchError(f"{config.env} has no slots; set network=mlp")
    slots = None if custom or config.network == "mlp" else layout
    if slots and config.hidden and len(config.hidden) != len(_SLOT_WIDTHS):
        raise WorkflowBenchError(
            "hidden: a slot network has two widths, a slot's and the context's"
        )
    return Architecture(
        observations=space.shape[0],  # type: ignore[index]
        actions=int(actions.n),
        hidden=config.hidden or (_SLOT_WIDTHS if slots else _FLAT_WIDTHS),
        slots=slots,
        custom=custom,
    )


def device_for(config: RlConfig, network: nn.Module) -> str:
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    if config.device == "auto":
        work = config.batch_size * sum(part.numel() for part in network.parameters())
        return next((name for name in present if present[name] and work > _WORK_WORTH[name]), "cpu")
    if not present.get(config.device, True):
        raise WorkflowBenchError(f"device: torch finds no {config.device} here; use auto or cpu")
    return config.device


def learner_for(config: RlConfig, network: nn.Module, seed: int) -> Learner:
    if isinstance(config, PpoConfig):
        return Ppo(config, network, seed)
    if isinstance(config, DqnConfig):
        return Dqn(config, network, seed)
    assert isinstance(config, GrpoConfig)
    return Grpo(config, network, seed)

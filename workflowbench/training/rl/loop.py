"""The training loop: set up the network and its algorithm, then learn, evaluate, watch and save."""

import contextlib
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import gymnasium
import torch
from gymnasium import spaces
from torch import nn

from workflowbench.agents.checkpoint import read_checkpoint
from workflowbench.agents.folders import LAST, weights_file
from workflowbench.agents.networks import Architecture, GraphNetwork, Part
from workflowbench.errors import WorkflowBenchError, check_choice
from workflowbench.monitor.watcher import Watcher
from workflowbench.runs.manifest import Manifest
from workflowbench.training.records import check_loggers, open_loggers, open_training, record_start
from workflowbench.training.rl.checkpoints import Checkpoints
from workflowbench.training.rl.config import DqnConfig, GrpoConfig, PpoConfig, RlConfig
from workflowbench.training.rl.dqn import Dqn
from workflowbench.training.rl.environments import ValidationEpisodes, make_env
from workflowbench.training.rl.grpo import Grpo
from workflowbench.training.rl.learner import Learner, seeds_for
from workflowbench.training.rl.ppo import Ppo

Progress = Callable[[int, int], None]

_EVALUATIONS = 20
_SECONDS_BETWEEN_SAVES = 5
_SLOT_WIDTHS = (32, 128)
_FLAT_WIDTHS = (256, 256)
# Weights times batch size, below which moving data to a device costs more than it saves.
_WORK_WORTH = {"cuda": 2e7, "mps": 2e8}


def train_rl(config: RlConfig, out: Path, resume: bool, progress: Progress | None) -> None:
    architecture = architecture_for(config)
    check_loggers(config)
    torch.manual_seed(config.seed)
    network = architecture.build()
    if config.initial_weights is not None and not (out / LAST).exists():
        _load_initial_weights(network, architecture, config.initial_weights)
    device = device_for(config, network)
    with (
        _threads(config.threads),
        contextlib.closing(ValidationEpisodes(config, network)) as validation,
        open_training(out, config, resume) as manifest,
    ):
        _Run(config, architecture, network, out, manifest).train(device, validation, progress)


class _Run:
    def __init__(
        self,
        config: RlConfig,
        architecture: Architecture,
        first: nn.Module,
        out: Path,
        manifest: Manifest,
    ) -> None:
        self._config, self._architecture = config, architecture
        self._out, self._manifest = out, manifest
        self._checkpoints = Checkpoints(out, config, architecture)
        last = self._checkpoints.last
        self._network = last.network if last else first
        self._step = last.description.step if last else 0
        spent = last.description.progress if last else {}
        self._wall_start = time.monotonic() - spent.get("time/elapsed", 0)
        self._cpu_start = time.process_time() - spent.get("time/cpu", 0)

    def train(self, device: str, validation: ValidationEpisodes, progress: Progress | None) -> None:
        config, checkpoints, network = self._config, self._checkpoints, self._network.to(device)
        record_start(self._out, self._manifest, config, self._step, {"device": device})
        every = config.evaluation.every or max(1, config.steps // _EVALUATIONS)
        learner = learner_for(config, network, self._step)
        checkpoints.restore(learner)
        watcher, saved_at = Watcher(self._out, config.monitor, self._step), time.monotonic()
        with (
            contextlib.closing(learner),
            open_loggers(self._out, self._manifest, self._step, config) as logs,
        ):
            while not self._is_over() and not watcher.verdict.stop:
                rate = config.learning_rate * (1 - self._step / config.steps)
                played, metrics = learner.advance(self._step, rate)
                self._step += played
                metrics |= learner.optimizer.take_metrics() | {"train/learning_rate": rate}
                is_due = self._step % every < played or self._step >= config.steps
                is_whole = all(part.isfinite().all() for part in network.parameters())
                scores = {}
                if is_due and is_whole:
                    scores = validation.score(network, self._architecture)
                metrics |= scores | self._times()
                verdict = watcher.log(self._step, metrics)
                for log in logs:
                    log(self._step, metrics)
                if scores and verdict.status != "failed":
                    checkpoints.offer(network, self._step, scores)
                is_stale = time.monotonic() - saved_at > _SECONDS_BETWEEN_SAVES
                if verdict.sound and is_whole and (is_due or is_stale or verdict.stop):
                    checkpoints.save(network, learner, self._step, self._times())
                    saved_at = time.monotonic()
                if verdict.harmed_from is not None:
                    # A row's rewards were earned by the weights of the row before it.
                    checkpoints.go_back_to(verdict.harmed_from - 2 * played)
                if progress:
                    progress(min(self._step, config.steps), config.steps)
        self._conclude(watcher)

    def _is_over(self) -> bool:
        patience = self._config.evaluation.patience
        has_stalled = patience is not None and self._checkpoints.stale >= patience
        return self._step >= self._config.steps or has_stalled

    def _times(self) -> dict[str, float]:
        return {
            "time/elapsed": round(time.monotonic() - self._wall_start, 3),
            "time/cpu": round(time.process_time() - self._cpu_start, 3),
        }

    def _conclude(self, watcher: Watcher) -> None:
        self._manifest.details |= {"step": self._step, **self._times()}
        verdict, best = watcher.verdict, self._checkpoints.best
        details = self._manifest.training_details
        if best is not None:
            details["best"] = {"step": best.step, **best.progress}
        if verdict.stop:
            self._manifest.status, details["reason"] = verdict.status, verdict.reason
        elif self._step < self._config.steps:
            details["reason"] = f"no better in {self._checkpoints.stale} evaluations"
        if verdict.status == "failed":
            saved, harm = self._checkpoints.saved_step, verdict.harmed_from
            is_good = saved is not None and (harm is None or saved < harm)
            kept = f"Its checkpoint of step {saved} is kept"
            raise WorkflowBenchError(
                f"training failed: {verdict.reason}. "
                f"{kept if is_good else 'It has no checkpoint from before that'}; "
                f"see `workflowbench diagnose {self._out}`"
            )


@contextlib.contextmanager
def _threads(count: int | None) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count or before)
    try:
        yield
    finally:
        torch.set_num_threads(before)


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
        # A wrapper inherits the metadata, even if it changes the observation.
        is_unchanged = space == env.unwrapped.observation_space
        layout = env.metadata.get("slot_layout") if is_unchanged else None
        for stage in config.curriculum:
            if not env.has_wrapper_attr("set_weights"):
                raise WorkflowBenchError(f"curriculum: {config.env} has no set_weights")
            env.get_wrapper_attr("set_weights")(**stage.weights())
    parts = None
    if isinstance(space, spaces.Dict) and set(GraphNetwork.observation_keys) <= set(space):
        parts = {key: Part(part.shape, part.dtype.name) for key, part in space.items()}  # type: ignore[arg-type,union-attr]
        space = space["flat"]
    is_flat = isinstance(space, spaces.Box) and len(space.shape) == 1
    if not is_flat or not isinstance(actions, spaces.Discrete) or actions.start:
        raise WorkflowBenchError(
            f"{config.algorithm} needs a flat Box or the graph observation, and a Discrete action "
            f"from 0, which {config.env} does not have"
        )
    custom = config.network if ":" in config.network else None
    if custom is None:
        check_choice("network", config.network, ("auto", "slots", "mlp", "module:attribute"))
    if config.network == "slots" and layout is None:
        raise WorkflowBenchError(f"{config.env} has no slots; set network=mlp")
    if config.network == "mlp" and parts:
        raise WorkflowBenchError("mlp reads only the flat observation; set network=slots")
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
        parts=parts,
    )


def _load_initial_weights(network: nn.Module, wanted: Architecture, spec: str) -> None:
    checkpoint = read_checkpoint(weights_file(spec))
    try:
        network.load_state_dict(checkpoint.network.state_dict())
    except RuntimeError as error:
        found = checkpoint.description.architecture
        raise WorkflowBenchError(
            f"initial_weights: {spec} holds {found.describe()}, but this run trains "
            f"{wanted.describe()}"
        ) from error


def device_for(config: RlConfig, network: nn.Module) -> str:
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    if config.device == "auto":
        work = config.batch_size * sum(part.numel() for part in network.parameters())
        return next((name for name in present if present[name] and work > _WORK_WORTH[name]), "cpu")
    if not present.get(config.device, True):
        raise WorkflowBenchError(f"device: torch finds no {config.device} here; use auto or cpu")
    return config.device


def learner_for(config: RlConfig, network: nn.Module, step: int) -> Learner:
    # A resumed run must not play its first episodes again.
    seed = seeds_for(config.seed, step)[0] // 2
    if isinstance(config, PpoConfig):
        return Ppo(config, network, seed, step)
    if isinstance(config, DqnConfig):
        return Dqn(config, network, seed, step)
    assert isinstance(config, GrpoConfig)
    return Grpo(config, network, seed)

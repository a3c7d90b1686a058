"""A run's two checkpoints: the best on validation, and the last from which it can go on."""

from collections import deque
from collections.abc import Mapping
from pathlib import Path

from torch import Tensor, nn

from workflowbench.agents.checkpoint import (
    Checkpoint,
    Description,
    read_checkpoint,
    write_checkpoint,
)
from workflowbench.agents.folders import BEST, LAST
from workflowbench.agents.networks import Architecture
from workflowbench.errors import WorkflowBenchError
from workflowbench.storage import write_atomically
from workflowbench.training.optimizer_state import optimizer_state, restore_optimizer_state
from workflowbench.training.rl.config import RlConfig
from workflowbench.training.rl.learner import Learner

_RANKED_BY = ("eval/success", "eval/reward")
_SAVES_REMEMBERED = 12


class Checkpoints:
    """Saves and restores a run's checkpoints.

    `stale` counts the evaluations since the best one, and `last` is what a resumed run found.
    """

    def __init__(self, folder: Path, config: RlConfig, architecture: Architecture) -> None:
        self._folder, self._architecture = folder, architecture
        self._config = config.model_dump(mode="json")
        self.best = self._read(BEST).description if (folder / BEST).exists() else None
        self.last = self._read(LAST) if (folder / LAST).exists() else None
        self.stale = int(self.last.description.progress.get("stale", 0)) if self.last else 0
        self._saves: deque[tuple[int, bytes]] = deque(maxlen=_SAVES_REMEMBERED)
        if self.last:
            self._saves.append((self.last.description.step, (folder / LAST).read_bytes()))

    @property
    def saved_step(self) -> int | None:
        """The step of the last checkpoint as it now stands, if there is one."""
        return self._saves[-1][0] if self._saves else None

    def offer(self, network: nn.Module, step: int, scores: Mapping[str, float]) -> None:
        """Keep the network as the best, if it is."""
        self.stale += 1
        if self.best is None or _rank(scores) > _rank(self.best.progress):
            self.best, self.stale = self._describe(step, scores), 0
            write_checkpoint(self._folder / BEST, Checkpoint(self.best, network))

    def save(
        self, network: nn.Module, learner: Learner, step: int, times: Mapping[str, float]
    ) -> None:
        state = _prefixed("optimizer.", optimizer_state(learner.optimizer))
        if learner.lagging is not None:
            state |= _prefixed("lagging.", learner.lagging.state_dict())
        description = self._describe(step, {**times, "stale": self.stale})
        content = write_checkpoint(self._folder / LAST, Checkpoint(description, network, state))
        self._saves.append((step, content))

    def go_back_to(self, step: int) -> None:
        """Undo the saves after `step`, as far as they are remembered. One always stays."""
        while len(self._saves) > 1 and self._saves[-1][0] > step:
            self._saves.pop()
            write_atomically(self._folder / LAST, self._saves[-1][1])

    def restore(self, learner: Learner) -> None:
        """Give the learner its saved state. Another optimiser than the saved one starts afresh."""
        if self.last is None:
            return
        if self.last.description.config.get("optimizer", "adam") == self._config["optimizer"]:
            restore_optimizer_state(learner.optimizer, _under("optimizer.", self.last.state))
        if learner.lagging is not None:
            learner.lagging.load_state_dict(_under("lagging.", self.last.state))

    def _read(self, name: Path) -> Checkpoint:
        checkpoint = read_checkpoint(self._folder / name)
        found = checkpoint.description
        is_ours = all(found.config.get(key) == self._config[key] for key in ("algorithm", "env"))
        if not is_ours or found.architecture != self._architecture:
            raise WorkflowBenchError(
                f"{self._folder / name} is from another run than this folder's"
            )
        return checkpoint

    def _describe(self, step: int, progress: Mapping[str, float]) -> Description:
        return Description(
            architecture=self._architecture, config=self._config, step=step, progress=dict(progress)
        )


def _rank(scores: Mapping[str, float]) -> list[float]:
    return [scores[name] for name in _RANKED_BY]


def _prefixed(prefix: str, tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {prefix + name: tensor for name, tensor in tensors.items()}


def _under(prefix: str, tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {key.removeprefix(prefix): tensors[key] for key in tensors if key.startswith(prefix)}

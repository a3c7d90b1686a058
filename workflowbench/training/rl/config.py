"""The settings of a PPO, DQN or GRPO run."""

import itertools
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from workflowbench.agents.networks import Widths
from workflowbench.training.settings import ConfigSection, TrainingConfig, Weight

Count = Annotated[int, Field(ge=1)]
Share = Annotated[float, Field(ge=0, le=1)]

MAX_ENVS = 16_384


class Evaluation(ConfigSection):
    """`every` is in steps, and by default a twentieth of the run.

    Training stops early after `patience` evaluations in a row without improvement.
    """

    every: Count | None = None
    episodes: Count = 2048
    patience: Count | None = None
    env_options: dict[str, Any] = Field(default={"split": "validation"})


class CurriculumStage(ConfigSection):
    """From `step` on, training episodes are sampled with these weights, as by `set_weights`."""

    step: int = Field(default=0, ge=0)
    flaw: dict[str, Weight] | None = None
    severity: dict[str, Weight] | None = None
    difficulty: dict[str, Weight] | None = None

    def weights(self) -> dict[str, Any]:
        return self.model_dump(exclude={"step"})


class RlConfig(TrainingConfig):
    """The learning rate falls in a straight line, to zero at `steps`."""

    env: str = "WorkflowBench-v0"
    network: str = "auto"  # or "slots", "mlp", or a class as module:attribute
    hidden: Widths | None = None
    initial_weights: str | None = None  # a shipped agent, a training folder or a weights file
    steps: Count = 1_000_000
    num_envs: int = Field(default=512, ge=1, le=MAX_ENVS)
    batch_size: int = Field(default=1024, ge=2)
    optimizer: Literal["adam", "muon", "soap"] = "adam"
    learning_rate: Weight = 3e-3
    curriculum: tuple[CurriculumStage, ...] = ()
    evaluation: Evaluation = Evaluation()
    device: Literal["auto", "cpu", "cuda", "mps"] = "auto"
    threads: int | None = Field(default=None, ge=1, le=256)

    @model_validator(mode="after")
    def _has_stages_in_order(self) -> Self:
        if any(first.step >= then.step for first, then in itertools.pairwise(self.curriculum)):
            raise ValueError("each stage of the curriculum needs a later step than the one before")
        return self

    def identity(self) -> dict[str, Any]:
        fixed = {"algorithm", "env", "env_options", "network", "hidden", "seed"}
        kept = self.model_dump(mode="json", include=fixed)
        return kept | {"evaluation": self.evaluation.model_dump(exclude={"every", "patience"})}


class PpoConfig(RlConfig):
    algorithm: Literal["ppo"] = "ppo"
    rollout_steps: int = Field(default=16, ge=2)
    epochs: Count = 2
    gamma: Share = 0.99
    gae_lambda: Share = 0.8
    clip_range: float = Field(default=0.2, gt=0)
    entropy_coefficient: Weight = 0.02
    barrier_coefficient: Weight = 0.0
    value_coefficient: Weight = 0.1


class DqnConfig(RlConfig):
    """`replay_ratio` is how many times a transition is learnt from, on average."""

    algorithm: Literal["dqn"] = "dqn"
    gamma: Share = 0.95
    n_step: Count = 3
    buffer_size: Count = 100_000
    learning_starts: int = Field(default=10_000, ge=0)
    replay_ratio: float = Field(default=2.0, gt=0)
    target_interval: Count = 8192
    final_exploration: Share = 0.02
    exploration_share: float = Field(default=0.2, gt=0, le=1)

    @model_validator(mode="after")
    def _holds_a_transition(self) -> Self:
        if self.buffer_size < self.num_envs * (self.n_step + 1):
            raise ValueError("buffer_size must be at least num_envs × (n_step + 1)")
        return self


class GrpoConfig(RlConfig):
    """An update plays `num_envs` episodes, in groups of `group_size`.

    The reference policy is refreshed every `reference_interval` updates. `scale` chooses whose
    standard deviation normalizes the advantages. A group's own magnifies tiny differences, such as
    one more step in a group that all succeeded, so the agent never learns to take precautions.
    """

    algorithm: Literal["grpo"] = "grpo"
    group_size: int = Field(default=8, ge=2)
    epochs: Count = 1
    clip_range: float = Field(default=0.2, gt=0)
    entropy_coefficient: Weight = 0.01
    barrier_coefficient: Weight = 0.0
    kl_coefficient: Weight = 0.01
    reference_interval: Count = 10
    scale: Literal["group", "batch"] = "group"

    @model_validator(mode="after")
    def _holds_a_group(self) -> Self:
        if self.num_envs < self.group_size:
            raise ValueError("num_envs must be at least group_size")
        return self

"""The settings of a `language-grpo` run."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from workflowbench.training.settings import ConfigSection, TrainingConfig, Weight


class Lora(ConfigSection):
    rank: int = Field(default=16, ge=1)
    alpha: int = Field(default=32, ge=1)
    dropout: float = Field(default=0.0, ge=0, lt=1)
    modules: tuple[str, ...] = Field(default=("q_proj", "k_proj", "v_proj", "o_proj"), min_length=1)


class Temperature(ConfigSection):
    """Falls in a straight line from `start` to `end` over `steps`, and stays there."""

    start: float = Field(default=0.5, gt=0)
    end: float = Field(default=0.15, gt=0)
    steps: int = Field(default=150, ge=1)

    def at(self, step: int) -> float:
        return self.start + (self.end - self.start) * min(step / self.steps, 1)


class TieBreak(ConfigSection):
    """The scale and the weights of the score by which `wa_grpo` ranks a tied group."""

    alpha: Weight = 0.12
    min_spread: Weight = 0.10
    diversity: Weight = 0.35
    revision: Weight = 0.25
    execution: Weight = 0.20
    efficiency: Weight = 0.10
    variety: Weight = 0.10


class Buffer(ConfigSection):
    """Keeps `size` good programs per domain. `share` of the prompts show `examples` of them."""

    size: int = Field(default=100, ge=0)
    min_reward: float = 0.7
    examples: int = Field(default=2, ge=0)
    share: float = Field(default=0.5, ge=0, le=1)


class WarmStart(ConfigSection):
    steps: int = Field(default=0, ge=0)
    batch_size: int = Field(default=4, ge=1)
    learning_rate: float = Field(default=2e-4, gt=0)


class HeldOutEvaluation(ConfigSection):
    """`samples` completions for each of at most `cases` held-out cases, at intervals of `every`."""

    every: int = Field(default=50, ge=1)
    cases: int = Field(default=100, ge=0)
    samples: int = Field(default=1, ge=1)
    temperature: float = Field(default=0.5, ge=0)


class Vllm(ConfigSection):
    mode: Literal["none", "colocate", "server"] = "none"
    url: str = "http://127.0.0.1:8000"
    memory_share: float = Field(default=0.3, gt=0, lt=1)


class LanguageConfig(TrainingConfig):
    """A step is one update, on `accumulation` batches of `batch_size` cases × `group_size`."""

    algorithm: Literal["language-grpo"] = "language-grpo"
    env: str = "WorkflowBench-Program-v0"
    domain_ratios: dict[str, Weight] | None = None
    steps: int = Field(default=100, ge=0)
    epochs: float | None = Field(default=None, gt=0)

    policy: str = Field(min_length=1)
    adapter: str | None = None
    lora: Lora = Lora()
    dtype: Literal["auto", "float32", "bfloat16"] = "auto"
    mixed_precision: Literal["none", "bf16", "fp16"] = "none"
    gradient_checkpointing: bool = False
    max_prompt_tokens: int = Field(default=1024, ge=1)
    max_completion_tokens: int = Field(default=512, ge=1)
    vllm: Vllm = Vllm()

    batch_size: int = Field(default=4, ge=1)
    group_size: int = Field(default=4, ge=2)
    accumulation: int = Field(default=1, ge=1)
    passes: int = Field(default=1, ge=1)
    micro_batch_size: int | None = Field(default=None, ge=1)
    memory_gb: float | None = Field(default=None, gt=0)

    learning_rate: float = Field(default=2e-5, gt=0)
    warmup_steps: int = Field(default=0, ge=0)
    weight_decay: Weight = 0.0
    clip_range: float = Field(default=0.2, gt=0, lt=1)
    kl_coefficient: Weight = 0.005
    temperature: Temperature = Temperature()
    advantage: Literal["grpo", "wa_grpo"] = "grpo"
    tie_break: TieBreak = TieBreak()

    buffer: Buffer = Buffer()
    warm_start: WarmStart = WarmStart()
    evaluation: HeldOutEvaluation = HeldOutEvaluation()
    save_every: int = Field(default=50, ge=1)
    max_lost: float = Field(default=0.5, ge=0, lt=1)
    max_cost: Weight | None = None

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.domain_ratios is not None and not any(self.domain_ratios.values()):
            raise ValueError("domain_ratios needs a domain with a ratio above 0")
        if self.passes > 1 and self.accumulation > 1:
            raise ValueError("passes and accumulation cannot both be above 1")
        if self.mixed_precision == "fp16" and self.dtype == "bfloat16":
            raise ValueError("mixed_precision fp16 needs dtype float32")
        return self

    @property
    def samples_per_batch(self) -> int:
        return self.batch_size * self.group_size

    def identity(self) -> dict[str, Any]:
        fixed = {"algorithm", "env", "seed", "policy", "adapter", "lora", "warm_start"}
        kept = self.model_dump(mode="json", include=fixed)
        return kept | {"evaluation": self.evaluation.model_dump(exclude={"every"})}

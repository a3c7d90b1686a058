"""Loading the model that is trained, with its LoRA adapter, if it fits in memory."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import peft
import psutil
import torch
import transformers
from safetensors import SafetensorError
from safetensors.torch import load_file

from workflowbench.errors import WorkflowBenchError
from workflowbench.llm.providers.attention import use_grouped_attention
from workflowbench.llm.providers.generation import fastest_dtype
from workflowbench.training.language.config import LanguageConfig

ADAPTER_FILE = "adapter_model.safetensors"
_GB = 1e9
_USABLE_SHARE = 0.8
# A LoRA weight has a gradient, Adam's two averages and a reference copy, all in float32.
_BYTES_A_LORA_WEIGHT = 20
_CGROUP_LIMIT = Path("/sys/fs/cgroup/memory.max")


def samples_that_fit(
    shape: Any, parameters: int, dtype: torch.dtype, device: torch.device, config: LanguageConfig
) -> int:
    """How many samples of full length fit in a backward pass. `shape` is the model's config."""
    hidden, layers = shape.hidden_size, shape.num_hidden_layers
    inner = getattr(shape, "intermediate_size", None) or 4 * hidden
    adapted = len(config.lora.modules)
    layer = (8 * hidden + 4 * inner) * dtype.itemsize + (4 + 2 * adapted) * hidden * 4
    token = layers * layer
    if config.gradient_checkpointing:
        token = layers * hidden * dtype.itemsize + 2 * layer
    # On a GPU, TRL's fused head never holds a whole completion's logits.
    logits = config.max_completion_tokens * shape.vocab_size * (14 if device.type == "cpu" else 2)
    lora = layers * adapted * 2 * hidden * config.lora.rank * _BYTES_A_LORA_WEIGHT
    tokens = config.max_prompt_tokens + config.max_completion_tokens
    weights, sample = parameters * dtype.itemsize + lora, tokens * token + logits
    available = available_bytes(device, config)
    fitting = int((available - weights) // sample)
    if fitting < 1:
        raise WorkflowBenchError(
            f"the policy {config.policy} does not fit: it needs about {weights / _GB:.3g} GB for "
            f"weights and {sample / _GB:.3g} GB a sample, and {available / _GB:.3g} GB can "
            "be used; choose a smaller policy, lower max_prompt_tokens or max_completion_tokens, "
            "or set gradient_checkpointing"
        )
    return fitting


def available_bytes(device: torch.device, config: LanguageConfig) -> float:
    """This process's share of the free memory, or `memory_gb` if that is less."""
    if device.type == "cuda":
        free, total = torch.cuda.mem_get_info(device)
        room = free - (config.vllm.memory_share * total if config.vllm.mode == "colocate" else 0)
    else:
        room = psutil.virtual_memory().available
        limit = _CGROUP_LIMIT.read_text().strip() if _CGROUP_LIMIT.exists() else ""
        room = min(room, int(limit)) if limit.isdigit() else room
        room /= int(os.environ.get("LOCAL_WORLD_SIZE", "1"))
    return float(min(_USABLE_SHARE * room, (config.memory_gb or float("inf")) * _GB))


def micro_batch_size(samples: int, most: int) -> int:
    """The largest size, up to `most`, that divides a process's samples evenly."""
    return max(size for size in range(1, min(most, samples) + 1) if samples % size == 0)


class Policy:
    """The model to train. The constructor checks that it fits in memory, and loads no weights."""

    def __init__(self, config: LanguageConfig, device: torch.device) -> None:
        self._config, self._device = config, device
        source = config.policy.removeprefix("hf:")
        if Path(source).is_dir():
            source = str(Path(source).resolve())  # the adapter records it, for use from anywhere
        elif source.startswith(".") or Path(source).anchor:
            raise WorkflowBenchError(f"the policy {source} is not a folder")
        self._source = source
        transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
        with self._explained():
            shape = transformers.AutoConfig.from_pretrained(source, trust_remote_code=False)
            self.tokenizer: Any = transformers.AutoTokenizer.from_pretrained(
                source, trust_remote_code=False
            )
            with torch.device("meta"):
                outline: Any = transformers.AutoModelForCausalLM.from_config(shape)  # type: ignore[no-untyped-call]
                parameters = outline.num_parameters()
                outline = peft.get_peft_model(outline, self._lora())
        if config.adapter:
            _read_adapter(outline, Path(config.adapter))
        if not self.tokenizer.chat_template:
            raise WorkflowBenchError(f"the policy {source} has no chat template; use a chat model")
        shape = shape.get_text_config()
        context = getattr(shape, "max_position_embeddings", None)
        if context and config.max_prompt_tokens + config.max_completion_tokens > context:
            raise WorkflowBenchError(
                f"the context of {source} holds {context:,} tokens; lower max_prompt_tokens or "
                "max_completion_tokens"
            )
        self.samples_that_fit = samples_that_fit(shape, parameters, self.dtype, device, config)

    @property
    def dtype(self) -> torch.dtype:
        if self._config.dtype != "auto":
            return torch.float32 if self._config.dtype == "float32" else torch.bfloat16
        wide = self._config.mixed_precision == "fp16"
        half = not wide and fastest_dtype(self._device) == torch.bfloat16
        return torch.bfloat16 if half else torch.float32

    def load(self, adapter: Path | None) -> Any:
        """The network, with the weights of `adapter` or a new adapter that changes nothing."""
        transformers.set_seed(self._config.seed)
        with self._explained():
            network: Any = transformers.AutoModelForCausalLM.from_pretrained(
                self._source, dtype=self.dtype, use_safetensors=True, trust_remote_code=False
            )
            if self._device.type == "cpu":
                use_grouped_attention(network)
            model = peft.get_peft_model(network, self._lora()).to(self._device)
        if adapter is not None:
            load_adapter(model, adapter)
        return model

    def _lora(self) -> Any:
        lora = self._config.lora
        return peft.LoraConfig(
            r=lora.rank,
            lora_alpha=lora.alpha,
            lora_dropout=lora.dropout,
            target_modules=list(lora.modules),
            task_type="CAUSAL_LM",
        )

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError, RuntimeError, MemoryError, SafetensorError) as error:
            cause = " ".join(str(error).split())
            raise WorkflowBenchError(
                f"cannot load the policy {self._config.policy}: {cause:.300}"
            ) from error


def load_adapter(model: Any, folder: Path) -> None:
    """Replace the trained adapter's weights by those in `folder`, which must have their shape."""
    peft.set_peft_model_state_dict(model, _read_adapter(model, folder))


def _read_adapter(model: Any, folder: Path) -> dict[str, torch.Tensor]:
    try:
        weights = load_file(folder / ADAPTER_FILE)
        saved = peft.LoraConfig.from_pretrained(str(folder))
    except (OSError, ValueError, TypeError, SafetensorError) as error:
        raise WorkflowBenchError(f"cannot read the adapter in {folder}: {error}") from error
    own = peft.get_peft_model_state_dict(model, save_embedding_layers=False)
    same_shape = {k: v.shape for k, v in weights.items()} == {k: v.shape for k, v in own.items()}
    if not same_shape or saved.lora_alpha != model.peft_config["default"].lora_alpha:
        modules = ", ".join(sorted(saved.target_modules or []))
        raise WorkflowBenchError(
            f"the adapter in {folder} (rank {saved.r}, alpha {saved.lora_alpha}, on {modules}) "
            "does not match this policy and `lora`"
        )
    return weights


def save_adapter(model: Any, folder: Path) -> None:
    model.save_pretrained(folder, selected_adapters=["default"], save_embedding_layers=False)
    (folder / "README.md").unlink(missing_ok=True)  # PEFT's blank model card

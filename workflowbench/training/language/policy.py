"""Loading the model that is trained, with its LoRA adapter."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import peft
import torch
import transformers
from safetensors import SafetensorError
from safetensors.torch import load_file

from workflowbench.errors import WorkflowBenchError
from workflowbench.llm.providers.attention import use_grouped_attention
from workflowbench.llm.providers.weights import fastest_dtype
from workflowbench.training.language import memory
from workflowbench.training.language.config import LanguageConfig

ADAPTER_FILE = "adapter_model.safetensors"


class Policy:
    """Making one reads only the tokenizer and the model's shape, and checks that it will fit."""

    def __init__(self, config: LanguageConfig, device: torch.device) -> None:
        self._config, self._device = config, device
        source = config.policy.removeprefix("hf:")
        if Path(source).is_dir():
            source = str(Path(source).resolve())  # the adapter records it, for use from anywhere
        elif source.startswith((".", "/")):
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
        needs = memory.footprint(shape, parameters, self.dtype, device, config)
        available = memory.available_bytes(device, config)
        self.samples_that_fit = memory.samples_that_fit(needs, available, config.policy)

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

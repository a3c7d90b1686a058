"""Loading a Hugging Face model, or a LoRA adapter with its base, for generation."""

from pathlib import Path
from typing import Any

import torch
import transformers
from transformers.utils.hub import cached_file
from transformers.utils.peft_utils import find_adapter_config_file

from workflowbench.documents import read_document
from workflowbench.errors import import_extra
from workflowbench.llm.failures import ProviderError
from workflowbench.llm.providers.attention import use_grouped_attention
from workflowbench.llm.settings import EndpointSettings


def load_network(settings: EndpointSettings) -> tuple[Any, Any]:
    """The network and its tokenizer. Only safetensors are read; no repository's code runs."""
    source = settings.model_name
    if source.startswith((".", "/")) and not Path(source).is_dir():
        raise ProviderError(f"{source} is not a folder")
    device = torch.device(settings.device or torch.accelerator.current_accelerator(True) or "cpu")
    dtype = getattr(torch, settings.dtype) if settings.dtype else fastest_dtype(device)
    adapter = find_adapter_config_file(source)
    base = read_document(Path(adapter))["base_model_name_or_path"] if adapter else source
    transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    network: Any = transformers.AutoModelForCausalLM.from_pretrained(
        base, dtype=dtype, use_safetensors=True, trust_remote_code=False
    )
    if adapter:
        if cached_file(source, "adapter_model.safetensors") is None:
            raise ProviderError(f"{source} has no adapter_model.safetensors")
        # Left unmerged: in bfloat16, a small update would be rounded out of the base's weights.
        peft = import_extra("peft", "train")
        network = peft.PeftModel.from_pretrained(network, source).get_base_model()
    has_tokenizer = (Path(source) / "tokenizer_config.json").is_file()
    tokenizer = transformers.AutoTokenizer.from_pretrained(
        source if has_tokenizer else base, trust_remote_code=False
    )
    if device.type == "cpu":
        use_grouped_attention(network)
    return network.to(device).eval(), tokenizer


def fastest_dtype(device: torch.device) -> torch.dtype:
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported() else torch.float16
    if device.type == "cpu":
        # Without these instructions bfloat16 is emulated, and slower than float32.
        native = getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)()
        return torch.bfloat16 if native else torch.float32
    return torch.float16

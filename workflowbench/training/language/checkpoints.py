"""Checkpoints: a PEFT adapter, the optimiser in safetensors and the rest in JSON. No pickles."""

import shutil
from pathlib import Path
from typing import Any

import torch
from pydantic import BaseModel
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file

from workflowbench.documents import read_document, validate
from workflowbench.errors import WorkflowBenchError
from workflowbench.llm import Usage
from workflowbench.training.language.policy import save_adapter
from workflowbench.training.language.prompts import Experience
from workflowbench.training.optimizer_state import optimizer_state, restore_optimizer_state

FORMAT_VERSION = 1
_PROGRESS_FILE = "progress.json"
_OPTIMIZER_FILE = "optimizer.safetensors"


class Progress(BaseModel):
    """Where a run stands after a whole step."""

    format_version: int = FORMAT_VERSION
    step: int = 0
    drawn: dict[str, int] = {}
    buffer: list[Experience] = []
    usage: Usage = Usage()
    elapsed: float = 0.0
    best_reward: float | None = None


def find_checkpoint(run: Path, name: str) -> Path | None:
    """Return the checkpoint, or its backup if a kill came between the two renames of a save."""
    folder = run / "checkpoints" / name
    return next((path for path in (folder, _backup(folder)) if path.is_dir()), None)


def save_checkpoint(
    run: Path, name: str, model: Any, progress: Progress, optimizer: Any = None
) -> None:
    folder = run / "checkpoints" / name
    partial, old = folder.with_name(f".{name}.partial"), _backup(folder)
    shutil.rmtree(partial, ignore_errors=True)
    save_adapter(model, partial)
    (partial / _PROGRESS_FILE).write_text(progress.model_dump_json(indent=1), encoding="utf-8")
    if optimizer is not None:
        save_file(optimizer_state(optimizer), partial / _OPTIMIZER_FILE)
    if folder.exists():
        shutil.rmtree(old, ignore_errors=True)
        folder.rename(old)
    partial.rename(folder)
    shutil.rmtree(old, ignore_errors=True)


def read_progress(folder: Path) -> Progress:
    path = folder / _PROGRESS_FILE
    return validate(Progress, read_document(path), str(path))


def load_optimizer(optimizer: torch.optim.Optimizer, folder: Path) -> None:
    try:
        tensors = load_file(folder / _OPTIMIZER_FILE)
    except (OSError, SafetensorError) as error:
        raise WorkflowBenchError(f"cannot read {folder / _OPTIMIZER_FILE}: {error}") from error
    restore_optimizer_state(optimizer, tensors)


def _backup(folder: Path) -> Path:
    return folder.with_name(f".{folder.name}.old")

"""What to do about each anomaly, in words and as a change to a training config."""

import itertools
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import yaml
from pydantic import BaseModel
from safetensors import SafetensorError, safe_open

from workflowbench.command_lines import command_line
from workflowbench.documents import read_document
from workflowbench.errors import WorkflowBenchError, check_choice
from workflowbench.monitor import signals
from workflowbench.monitor.anomalies import Anomaly, harmed_from
from workflowbench.runs.manifest import MANIFEST_FILE, Manifest, read_manifest
from workflowbench.storage import write_atomically


@dataclass(frozen=True)
class Remedy:
    advice: str
    changes: Mapping[str, Callable[[float], float]]


class Change(BaseModel):
    old: int | float
    new: int | float


class AppliedSuggestion(BaseModel):
    """The changed config that was written, the command that trains with it, and why that one."""

    anomaly_type: str
    changes: dict[str, Change]
    config_path: str
    command: str
    note: str


def _half(value: float) -> float:
    return value / 2


def _more_entropy(value: float) -> float:
    return max(2 * value, 0.01)


REMEDIES: dict[str, Remedy] = {
    "nan_inf": Remedy(
        "Check the rewards for NaN, then resume from the last good checkpoint with a tenth of "
        "the learning rate and tighter gradient clipping.",
        {"learning_rate": lambda rate: rate / 10, "max_grad_norm": _half},
    ),
    "kl_explosion": Remedy(
        "Resume from the last good checkpoint with half the learning rate, a narrower clip range "
        "and twice the KL penalty.",
        {
            "learning_rate": _half,
            "clip_range": lambda clip: clip * 0.75,
            "kl_coefficient": lambda penalty: 2 * penalty,
        },
    ),
    "reward_collapse": Remedy(
        "Check whether the reward or the environment changed, then resume from the last good "
        "checkpoint with half the learning rate.",
        {"learning_rate": _half},
    ),
    "loss_plateau": Remedy(
        "Check that the reward tells good from bad, then double the learning rate and the "
        "entropy bonus.",
        {"learning_rate": lambda rate: 2 * rate, "entropy_coefficient": _more_entropy},
    ),
    "zero_gradient": Remedy(
        "Look for frozen weights, a detached loss, a learning rate of zero or constant rewards. "
        "If the policy has stopped exploring, raise the entropy bonus.",
        {"entropy_coefficient": _more_entropy},
    ),
    "entropy_collapse": Remedy(
        "Resume from the last good checkpoint with a larger entropy bonus and half the learning "
        "rate.",
        {"entropy_coefficient": _more_entropy, "learning_rate": _half},
    ),
    "entropy_explosion": Remedy(
        "Read some samples for gibberish, then resume from a checkpoint before the climb with half "
        "the entropy bonus and half the learning rate.",
        {"entropy_coefficient": _half, "learning_rate": _half},
    ),
    "tied_groups": Remedy(
        "Double the group size, or choose problems that the policy solves only some of the time.",
        {"group_size": lambda size: 2 * size},
    ),
}


def applicable(folder: Path | None) -> list[str]:
    """The anomaly types whose suggestion would change the run's config; none if it has none."""
    if folder is None or not (folder / MANIFEST_FILE).is_file():
        return []
    config = read_manifest(folder, "training").config
    return [kind for kind, remedy in REMEDIES.items() if _changes(config, remedy)]


def apply_suggestion(
    folder: Path | None, anomaly_type: str, anomalies: Sequence[Anomaly] = ()
) -> AppliedSuggestion:
    """Write the run's config, changed as suggested, to a new file in its folder.

    The run's present `anomalies` decide whether its checkpoint is fit to resume from.
    """
    check_choice("anomaly type", anomaly_type, REMEDIES)
    if folder is None or not (folder / MANIFEST_FILE).is_file():
        raise WorkflowBenchError(
            "only a run of `workflowbench train` has a config that can be changed; "
            "make the suggested change by hand"
        )
    manifest = read_manifest(folder, "training")
    config, remedy = manifest.config, REMEDIES[anomaly_type]
    changes = _changes(config, remedy)
    if not changes:
        raise WorkflowBenchError(
            f"this run's config sets none of {', '.join(remedy.changes)}, so the suggestion for "
            f"{anomaly_type} would change nothing"
        )
    resumes, note = _resume_advice(folder, manifest, harmed_from(anomalies))
    text = yaml.safe_dump(config | {key: got.new for key, got in changes.items()}, sort_keys=False)
    for number in itertools.count(1):
        path = folder / f"suggested-{number}.yaml"
        fresh = Path(f"{folder.resolve()}-suggested-{number}")
        if not path.exists() and not fresh.exists():
            break
    write_atomically(path, text)
    out = [str(folder), "--resume"] if resumes else [str(fresh)]
    return AppliedSuggestion(
        anomaly_type=anomaly_type,
        changes=changes,
        config_path=str(path),
        command=command_line("workflowbench", "train", path, "--out", *out),
        note=note,
    )


def _resume_advice(folder: Path, manifest: Manifest, harm: int | None) -> tuple[bool, str]:
    """Whether resuming would train from sound weights, and the sentence before the command."""
    anew = "Train anew, in another folder, with:"
    if signals.has_trainer(folder):
        return False, f"The run is still training; to resume it, stop it and apply again. {anew}"
    step = _checkpoint_step(folder)
    if step is not None and harm is not None and step >= harm:
        return False, f"Its checkpoint, of step {step}, is no older than the harm. {anew}"
    if manifest.status == "finished" and (step is None or harm is None):
        return False, f"The run has finished, so no step is left to resume. {anew}"
    if step is None:
        return True, "The run has no checkpoint. Start it again from step 0 with:"
    return True, f"Resume from the checkpoint of step {step} with:"


def _checkpoint_step(folder: Path) -> int | None:
    """The step from which `train --resume` would go on, if it has saved one."""
    weights = folder / "checkpoints" / "last.safetensors"
    progress = folder / "checkpoints" / "last" / "progress.json"  # a language model's
    try:
        if weights.is_file():
            with safe_open(weights, "numpy") as file:
                return int(json.loads(file.metadata()["workflowbench"])["step"])
        return int(read_document(progress)["step"]) if progress.is_file() else None
    except (SafetensorError, KeyError, TypeError, ValueError) as error:
        raise WorkflowBenchError(f"the last checkpoint in {folder} is damaged") from error


def _changes(config: Mapping[str, object], remedy: Remedy) -> dict[str, Change]:
    changes = {}
    for key, change in remedy.changes.items():
        old = config.get(key)
        if isinstance(old, int | float) and (new := change(old)) != old:
            changes[key] = Change(old=old, new=new if isinstance(new, int) else float(f"{new:.6g}"))
    return changes

"""Where trained agents' weights are kept."""

from collections.abc import Iterable
from pathlib import Path

from workflowbench.errors import WorkflowBenchError
from workflowbench.runs.manifest import MANIFEST_FILE, read_manifest

SHIPPED = Path(__file__).parent / "weights"
BEST = Path("checkpoints", "best.safetensors")
LAST = Path("checkpoints", "last.safetensors")


def seed_folder(out: Path, seed: int) -> Path:
    return out / f"seed-{seed}"


def seed_folders(path: Path) -> list[Path]:
    """The runs that `train --seeds` made in this folder; none if it is anything else."""
    if not path.is_dir() or (path / MANIFEST_FILE).exists():
        return []
    found = [manifest.parent for manifest in path.glob(f"seed-*/{MANIFEST_FILE}")]
    return sorted(found, key=lambda folder: (len(folder.name), folder.name))


def each_run(folders: Iterable[Path]) -> list[Path]:
    """The folders, with one that `train --seeds` made standing for all its runs."""
    return [run for folder in folders for run in seed_folders(folder) or [folder]]


def weights_file(spec: str | Path) -> Path:
    """The weights of a shipped agent, a training folder's best, or the file itself."""
    shipped = {path.stem: path for path in SHIPPED.glob("*.safetensors")}
    if isinstance(spec, str) and spec in shipped:
        return shipped[spec]
    path = Path(spec)
    if path.is_file():
        return path
    if not path.exists():
        raise WorkflowBenchError(f"there is no training folder or weights file at {path}")
    if seeds := seed_folders(path):
        raise WorkflowBenchError(f"{path} holds several seeds; name one, such as {seeds[0]}")
    algorithm = read_manifest(path, "training").config.get("algorithm")
    if (path / BEST).is_file():
        return path / BEST
    if algorithm == "language-grpo":
        raise WorkflowBenchError(f"{path} holds a language model; name its adapter as hf:FOLDER")
    raise WorkflowBenchError(f"{path} has no {BEST}: training ended before its first evaluation")

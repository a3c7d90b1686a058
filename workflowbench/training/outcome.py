"""How a training run ended, in a line."""

from pathlib import Path

from workflowbench.runs.manifest import read_manifest


def describe_run(folder: Path) -> str:
    manifest = read_manifest(folder, "training")
    details, line = manifest.training_details, f"{folder}: {manifest.status}"
    if "time/elapsed" in details:
        line += f" after {details['step']:,} steps and {details['time/elapsed']:.0f} s"
    if details.get("reason"):
        line += f" ({details['reason']})"
    if best := details.get("best"):
        line += f"; best validation success {best['eval/success']:.1%}, at step {best['step']:,}"
    if scores := details.get("held_out"):
        line += (
            f"; held-out reward {scores['eval/reward']:.3f} with {scores['eval/valid']:.0%} valid, "
            f"at step {scores['step']:,}"
        )
    if changed := dict.fromkeys(change["setting"] for change in details.get("changes", [])):
        line += f"; changed on resuming: {', '.join(changed)}"
    return line

"""The table and the curves of docs/results/programs.md, from the two runs that the page lists.

python benchmarks/program_training.py runs/aware runs/plain --plot docs/program_training.png
"""

from pathlib import Path

import pandas as pd
import typer
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from workflowbench.evaluation.analysis.intervals import Groups, difference
from workflowbench.evaluation.report import style
from workflowbench.evaluation.training_curves import load_training
from workflowbench.runs.lines import read_lines

CURVES = {
    "rollout/reward": "Reward in training",
    "rollout/valid": "Valid programs",
    "train/silent_groups": "Groups with no advantage",
}
WINDOW = 3  # steps; the domains take turns, and three steps hold each of them twice


def held_out(run: Path, stage: str) -> tuple[dict, pd.DataFrame]:
    """The stage's last evaluation, and its samples."""
    summary = [row for row in read_lines(run / "evaluations.jsonl") if row["stage"] == stage][-1]
    samples = pd.DataFrame(read_lines(run / "samples.jsonl"))
    return summary, samples[(samples["stage"] == stage) & (samples["step"] == summary["step"])]


def table_row(name: str, summary: dict) -> str:
    metrics, intervals = summary["metrics"], summary["intervals"]
    cells = []
    for key, form in {"eval/valid": ".0%", "eval/reward": ".3f", "eval/success": ".0%"}.items():
        low, high = intervals.get(key, (0, 0))
        cells += [f"{metrics[key]:{form}}" + f" ({low:{form}} to {high:{form}})" * (low < high)]
    cells += [f"{metrics['eval/distinct_programs']:.0f}", f"{metrics['eval/executor_tokens']:.0f}"]
    return f"| {name.format(summary['step'])} | {' | '.join(cells)} |"


def paired(after: pd.DataFrame, before: pd.DataFrame) -> str:
    gains = after.groupby("case")["reward"].mean() - before.groupby("case")["reward"].mean()
    found = difference(Groups.of(pd.DataFrame({"task": gains.index, "all": 0}), ["all"]), gains)
    return "{mean:+.3f} ({low:+.3f} to {high:+.3f})".format(**found.iloc[0])


def main(aware: Path, plain: Path, plot: Path | None = None) -> None:
    stages = {
        "Untrained": held_out(aware, "untrained"),
        "After the warm start": held_out(aware, "start"),
        "Then {} steps of `grpo`": held_out(plain, "trained"),
        "Or {} steps of `wa_grpo`": held_out(aware, "trained"),
    }
    for name, (summary, _) in stages.items():
        print(table_row(name, summary))
    _, warm, by_plain, by_aware = (samples for _, samples in stages.values())
    print("reward, grpo less warm start:", paired(by_plain, warm))
    print("reward, wa_grpo less warm start:", paired(by_aware, warm))
    print("reward, wa_grpo less grpo:", paired(by_aware, by_plain))
    runs = {
        name: load_training(run).pivot(index="step", columns="metric", values="value").loc[1:]
        for name, run in {"grpo": plain, "wa_grpo": aware}.items()
    }
    for name, steps in runs.items():
        print(name, steps[["train/tied_groups", *CURVES]].mean().round(3).to_dict())
    if plot:
        with style.paper_style():
            plot.write_bytes(style.render(curves(runs), ["png"])["png"])


def curves(runs: dict[str, pd.DataFrame]) -> Figure:
    figure = Figure(figsize=(style.PAGE_INCHES, 2), layout="constrained")
    for ax, (metric, title) in zip(figure.subplots(1, len(CURVES)), CURVES.items(), strict=True):
        for position, (name, steps) in enumerate(runs.items()):
            ax.plot(steps[metric].rolling(WINDOW).mean(), label=name, **style.look(position))
        ax.set(title=title, xlabel=f"Step (mean of the last {WINDOW})", ylim=(-0.04, 1.04))
        ax.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    style.legend_below(figure, *ax.get_legend_handles_labels())
    return figure


if __name__ == "__main__":
    typer.run(main)

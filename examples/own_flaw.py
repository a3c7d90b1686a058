"""From a question to a figure: do agents suffer from a plan that stops short, as faults grow?

python examples/own_flaw.py OUT [SUITE]
"""

import sys
from pathlib import Path

from matplotlib.figure import Figure

import workflowbench as wb
from workflowbench.evaluation.plots import paper_style, plot_sweep


@wb.register_flaw
def stops_short(plan, task, level, rng):
    """Drops the last one, two or three steps."""
    steps = len(plan.steps)
    if steps <= level:
        return None
    for at in range(steps - level, steps):
        plan = plan.drop(at)
    return plan


def main(out, suite="smoke"):
    out = Path(out)
    print("Tasks that the flaw fits:", wb.check_flaw(stops_short))
    sweep = {"fault_rate": [0, 0.1, 0.2, 0.4]}
    suite = wb.load_suite(suite, conditions=["clean", stops_short], sweep=sweep)
    wb.run_suite(suite, ["random", "follower", "expert"], out, workers=2)

    results = wb.load_results(out)
    with paper_style():
        figure = Figure(figsize=(3.3, 2.6), layout="constrained")
        plot_sweep(results, ax=figure.add_subplot())
        figure.savefig(out / "figure.pdf")

    flawed = results[results["condition"] == "stops_short"]
    summary = wb.summarize(flawed, ["agent", "fault_rate"], ["success", "drop"])
    table = wb.Table.from_summary(summary, "Percent, with 95% intervals")
    (out / "table.tex").write_text(table.to_latex(), "utf-8")
    print(table.to_markdown())


if __name__ == "__main__":
    main(*sys.argv[1:])

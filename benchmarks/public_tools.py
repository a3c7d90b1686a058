"""The built-in agents on three public sets of tools, through `workflowbench bench`.

    python benchmarks/public_tools.py [--data FOLDER] [--out FOLDER] [--agent SPEC]...

NESTFUL (IBM/NESTFUL, Apache-2.0) and RestBench (Yifan-Song793/RestGPT, MIT) bring their own tasks.
TaskBench (microsoft/JARVIS, MIT) has tasks grown from its multimedia catalog. No shipped agent was
trained or tuned on any of them.
"""

import argparse
import sys
from pathlib import Path

from workflowbench import cli, load_results, summarize
from workflowbench.runs.folder import new_folder

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
SETS = {
    "NESTFUL": {"--catalog": "nestful", "--tasks": "nestful"},
    "RestBench": {"--catalog": "restbench/tmdb_oas.json", "--tasks": "restbench/tmdb.json"},
    "TaskBench": {"--catalog": "taskbench/multimedia_tool_desc.json"},
}
FEWEST_TASKS = {"NESTFUL": 120, "RestBench": 95, "TaskBench": 1}


def bench(name: str, data: Path, out: Path, agents: list[str]) -> None:
    files = [f"{option}={data / path}" for option, path in SETS[name].items()]
    if status := cli.main(["bench", *files, f"--out={out}", *(f"--agent={a}" for a in agents)]):
        sys.exit(status)


def percent(row: dict, metric: str) -> str:
    value, low, high = (100 * row[metric + end] for end in ("", "_low", "_high"))
    return f"{value:.1f} ({low:.1f} to {high:.1f})"


def print_rows(name: str, folder: Path) -> int:
    """Print a row for each agent, and give the number of tasks that ran."""
    results = load_results(folder)
    tasks = results.dropna(subset="success")["task"].nunique()
    for agent, rows in summarize(results).groupby("agent", observed=True):
        plans = rows.set_index("plan").to_dict("index")
        cells = [percent(plans[plan], "success") for plan in ("clean", "flawed", "no_plan")]
        cells.append(percent(plans["flawed"], "drop"))
        print(f"| {name} | {tasks} | `{agent}` | {' | '.join(cells)} |")
    return tasks


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, default=DATA, help="holds a folder for each set")
    parser.add_argument("--out", type=Path, help="gets a benchmark folder for each set")
    parser.add_argument("--agent", action="append", default=[], help="as for bench")
    options = parser.parse_args()
    out = options.out or new_folder("public-tools")
    for name in SETS:
        bench(name, options.data, out / name.lower(), options.agent)
    print("\n| Set | Tasks | Agent | Clean plan | Flawed plans | No plan | Drop |")
    print("| --- " * 7 + "|")
    if short := [
        name for name in SETS if print_rows(name, out / name.lower()) < FEWEST_TASKS[name]
    ]:
        sys.exit(f"too few tasks ran for {', '.join(short)}")


if __name__ == "__main__":
    main()

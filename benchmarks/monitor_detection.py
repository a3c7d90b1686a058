"""Score the detectors, and the literal rules, on runs made by monitor_runs.py.

    python benchmarks/monitor_detection.py FOLDER...

Every run is judged after each of its rows. An alarm is a high or critical anomaly. A run folder
without label.json counts as healthy.
"""

import argparse
import json
import math
from collections.abc import Iterator
from pathlib import Path

from workflowbench.monitor import MonitorSettings, logs, metrics
from workflowbench.monitor.detectors import detect
from workflowbench.monitor.diagnosis import read_rows
from workflowbench.monitor.history import History
from workflowbench.monitor.metrics import Row

DEADLINE = 20  # logged steps after the damage


def our_alarms(rows: list[Row]) -> Iterator[list[str]]:
    history, settings = History(), MonitorSettings()
    for row in rows:
        history = history.extended([row], settings)
        anomalies = detect(history, settings) or []
        yield [found.anomaly_type for found in anomalies if found.severity in ("high", "critical")]


def literal_alarms(rows: list[Row]) -> Iterator[list[str]]:
    """The four rules word for word, read kindly: absent values pass, and shares use |value|."""
    curves: dict[str, list[float]] = {name: [] for name in metrics.WATCHED}
    kls = (metrics.KL, metrics.KL_REFERENCE)
    finite = (metrics.POLICY_LOSS, metrics.VALUE_LOSS, metrics.REWARD, metrics.GRAD_NORM, *kls)
    for row in rows:
        for name, value in row.metrics.items():
            if value is not None:
                curves[name].append(value)
        loss, reward = curves[metrics.POLICY_LOSS], curves[metrics.REWARD][-20:]
        peak = max(reward, default=0)
        rules = {
            "nan_inf": any(not math.isfinite(v) for name in finite for v in curves[name][-10:]),
            "kl_explosion": any(value > 1.5 for name in kls for value in curves[name][-1:]),
            "loss_plateau": len(loss) >= 100 and loss[-100] - loss[-1] < 0.01 * abs(loss[-100]),
            "reward_collapse": bool(reward) and peak - reward[-1] > 0.5 * abs(peak),
        }
        yield [name for name, fired in rules.items() if fired]


def score(folder: Path) -> tuple[bool, dict[str, tuple[bool, str]]]:
    """Whether the run was sabotaged, and for each set of rules whether it alarmed, and how."""
    label = folder / "label.json"
    damaged_at = json.loads(label.read_text())["step"] if label.exists() else None
    rows = read_rows(folder)
    start = 0 if damaged_at is None else sum(row.step <= damaged_at for row in rows)
    end = len(rows) if damaged_at is None else start + DEADLINE
    results = {}
    for rules, judge in (("ours", our_alarms), ("literal", literal_alarms)):
        alarms = list(judge(rows[:end]))
        # An alarm that was sounding before the damage has not caught it.
        stale = set(alarms[start - 1]) if start else set()
        fresh = [[name for name in names if name not in stale] for names in alarms[start:]]
        first = next(((n, names) for n, names in enumerate(fresh, 1) if names), None)
        how = f"{'+'.join(first[1])} at {first[0]}" if first else "-"
        results[rules] = (first is not None, how)
    print(f"{folder.name:48} {len(rows):5} {results['ours'][1]:42} {results['literal'][1]}")
    return damaged_at is not None, results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    runs = [run for folder in parser.parse_args().folders for run in logs.find_runs(folder)]
    print(f"{'run':48} {'rows':>5} {'first alarm: ours':42} literal")
    scores = [score(run) for run in runs]
    for sabotaged, title in ((False, "healthy runs with an alarm"), (True, "sabotage caught")):
        group = [results for damaged, results in scores if damaged == sabotaged]
        ours, literal = (sum(run[rules][0] for run in group) for rules in ("ours", "literal"))
        print(f"{title}: ours {ours}/{len(group)}, literal {literal}/{len(group)}")


if __name__ == "__main__":
    main()

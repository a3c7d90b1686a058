"""Score the detectors, and the literal rules, on runs made by monitor_runs.py.

    python benchmarks/monitor_detection.py FOLDER...

Every run is judged after each of its rows. An alarm is a high or critical anomaly. A run folder
without label.json counts as healthy.

Each run is also judged 1,000 rows later. Where its log ends sooner, it goes on with rows drawn at
random from its last five. A sabotage then counts as caught only if an alarm that caught it in time
is still reported, with the same step and a severity no lower: as present or, in brackets, as
cleared.
"""

import argparse
import json
import math
import random
from collections.abc import Iterator
from pathlib import Path

from workflowbench.monitor import Anomaly, MonitorSettings, logs, metrics
from workflowbench.monitor.anomalies import rank
from workflowbench.monitor.diagnosis import MetricHistory, read_rows
from workflowbench.monitor.findings import cleared, detect
from workflowbench.monitor.metrics import Row

DEADLINE = 20  # logged steps after the damage
LATER = 1000
DRAWN_FROM = 5
SETTINGS = MonitorSettings()


def alarms_among(anomalies: list[Anomaly] | None) -> list[Anomaly]:
    return [found for found in anomalies or [] if rank(found.severity) >= rank("high")]


def our_alarms(rows: list[Row]) -> Iterator[list[Anomaly]]:
    history = MetricHistory()
    for row in rows:
        history = history.extended([row], SETTINGS)
        yield alarms_among(detect(history, SETTINGS))


def alarms_later(rows: list[Row], end: int) -> tuple[list[Anomaly], list[Anomaly]]:
    """The present alarms and the cleared ones, 1,000 rows after the row `end`."""
    draws = random.Random(0).choices(rows[-DRAWN_FROM:], k=LATER)
    drawn = [Row(step, row.metrics) for step, row in enumerate(draws, rows[-1].step + 1)]
    history = MetricHistory().extended((rows + drawn)[: end + LATER], SETTINGS)
    present = detect(history, SETTINGS)
    return alarms_among(present), cleared(history, SETTINGS, present)


def is_kept(alarm: Anomaly, later: Anomaly) -> bool:
    same = (later.anomaly_type, later.step) == (alarm.anomaly_type, alarm.step)
    return same and rank(later.severity) >= rank(alarm.severity)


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
    ours = list(our_alarms(rows[:end]))
    named = [[alarm.anomaly_type for alarm in alarms] for alarms in ours]
    results = {}
    for rules, alarms in (("ours", named), ("literal", list(literal_alarms(rows[:end])))):
        # An alarm that was sounding before the damage has not caught it.
        stale = set(alarms[start - 1]) if start else set()
        fresh = [[name for name in names if name not in stale] for names in alarms[start:]]
        first = next(((n, names) for n, names in enumerate(fresh, 1) if names), None)
        how = f"{'+'.join(first[1])} at {first[0]}" if first else "-"
        results[rules] = (first is not None, how)
    present, past = alarms_later(rows, end)
    later = present + past
    if damaged_at is not None:
        before = named[start - 1]
        caught = [
            got for alarms in ours[start:] for got in alarms if got.anomaly_type not in before
        ]
        later = [got for got in later if any(is_kept(alarm, got) for alarm in caught)]
    names = [got.anomaly_type if got in present else f"({got.anomaly_type})" for got in later]
    results["later"] = (bool(later), "+".join(names) or "-")
    print(f"{folder.name:44} {len(rows):5}", *(f"{how:36}" for _, how in results.values()))
    results["later and present"] = (any(got in present for got in later), "")
    return damaged_at is not None, results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    runs = [run for folder in parser.parse_args().folders for run in logs.find_runs(folder)]
    print(f"{'run':44} {'rows':>5} {'first alarm: ours':36} {'literal':36} ours, later")
    scores = [score(run) for run in runs]
    for sabotaged, title in ((False, "healthy runs with an alarm"), (True, "sabotage caught")):
        group = [results for damaged, results in scores if damaged == sabotaged]
        counts = {rules: sum(run[rules][0] for run in group) for rules in scores[0][1]}
        print(f"{title}:", ", ".join(f"{rules} {n}/{len(group)}" for rules, n in counts.items()))


if __name__ == "__main__":
    main()

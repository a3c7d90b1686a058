"""A run's health, and a suggestion that was applied to it, for a terminal."""

import textwrap

from workflowbench.monitor.anomalies import Health
from workflowbench.monitor.metrics import WATCHED
from workflowbench.monitor.remedies import AppliedSuggestion


def health_text(health: Health) -> str:
    name = health.job_id
    if health.health_score is None:
        return (
            f"{name}: unknown. The log has no reward, loss, KL, entropy or gradient norm under a "
            f"name that is read, such as {', '.join(WATCHED)}."
        )
    lines = [f"{name}: {health.health_status} ({health.health_score}/100)"]
    if health.job_status == "killed":
        lines.append("  Its trainer is gone, and did not finish.")
    for anomaly in health.anomalies:
        lines.append(f"  {anomaly.severity}: {anomaly.describe()}")
        lines.append(textwrap.indent(textwrap.fill(anomaly.suggestion, 90), "    "))
    lines += [f"  cleared, was {got.severity}: {got.describe()}" for got in health.past_anomalies]
    return "\n".join(lines)


def suggestion_text(applied: AppliedSuggestion) -> str:
    changed = [f"{key}: {got.old:g} -> {got.new:g}" for key, got in applied.changes.items()]
    return "\n".join([*changed, applied.note, applied.command])

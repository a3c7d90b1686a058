"""Reading what a run left behind."""

import torch
from safetensors.torch import load_file

from workflowbench.monitor.metrics import Row, settle
from workflowbench.runs.lines import read_lines


def metrics(run):
    rows = settle(Row(row["step"], row) for row in read_lines(run / "metrics.jsonl"))
    return {row.step: row.metrics for row in rows}


def samples(run, stage="rollout"):
    return [row for row in read_lines(run / "samples.jsonl") if row["stage"] == stage]


def evaluations(run):
    return {(row["stage"], row["step"]): row for row in read_lines(run / "evaluations.jsonl")}


def weights(run, name="last"):
    found = load_file(run / "checkpoints" / name / "adapter_model.safetensors")
    return torch.cat([found[key].flatten() for key in sorted(found)])

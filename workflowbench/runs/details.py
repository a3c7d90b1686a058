"""The keys of a manifest's `details`, for each kind of run. An older run may lack any."""

from typing import Any, TypedDict


class BenchmarkDetails(TypedDict, total=False):
    """What a benchmark records. Each mapping is by agent, unless its comment says otherwise."""

    planned_episodes: int
    not_applicable: dict[str, int]  # by condition, the tasks that are left out
    agents: dict[str, dict[str, Any]]  # a family and a training seed, or a strategy
    specs: dict[str, str | None]
    sources: dict[str, dict[str, str]]  # hashes of a user's code
    flaw_modules: dict[str, str]  # by flaw
    source_notes: list[str]
    text_options: dict[str, Any]  # by option
    models: dict[str, dict[str, Any]]  # settings and spending
    in_play: list[str]  # the agent and the episode id that an MCP client is playing
    stopped: str


class ResumableDetails(TypedDict, total=False):
    """What training runs and searches both record."""

    changes: list[dict[str, Any]]  # the step, setting, old and new value of each change on resuming
    reason: str | None  # why it ended


_Times = TypedDict("_Times", {"time/elapsed": float, "time/cpu": float}, total=False)


class TrainingDetails(ResumableDetails, _Times, total=False):
    """What a training run records. The keys from `task` on are for language models."""

    source: dict[str, Any]  # the config as it was written
    source_hash: str
    seeds: int
    device: str
    step: int
    best: dict[str, Any]  # the step and the metrics of the best checkpoint
    task: dict[str, Any]
    processes: int
    training_cases: int
    held_out_cases: int
    cases_too_long: int
    micro_batch_size: int
    held_out: dict[str, Any] | None  # the step and the metrics of the last evaluation


class SearchDetails(ResumableDetails, total=False):
    """What a program search records."""

    settings: dict[str, Any]
    options: dict[str, Any]  # of the command line
    models: dict[str, dict[str, Any]]  # by role
    validation_problems: list[str]
    test_problems: list[str]
    paid: dict[str, Any]
    best: int


class ExecutionDetails(TypedDict, total=False):
    """What the execution of a workflow records."""

    id: str
    settings: dict[str, Any]  # of the command line


class ProgramDetails(TypedDict, total=False):
    """What the run of a program on problems records, in dollars."""

    max_cost: float | None
    spent: float

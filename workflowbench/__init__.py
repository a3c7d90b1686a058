"""Measure how much an agent loses when its plan is wrong and its tools fail.

Importing this package registers the Gymnasium environments and loads nothing heavy.
"""

import importlib
from typing import Any

import gymnasium

__version__ = "0.1.0"

gymnasium.register(
    "WorkflowBench-v0",
    entry_point="workflowbench.envs.workflow:WorkflowEnv",
    vector_entry_point="workflowbench.envs.batch:WorkflowBatchEnv",
)
gymnasium.register("WorkflowBench-Plan-v0", "workflowbench.envs.plan:PlanEnv")
gymnasium.register("WorkflowBench-Text-v0", "workflowbench.envs.text:TextEnv")
gymnasium.register("WorkflowBench-Program-v0", "workflowbench.envs.program:ProgramEnv")
gymnasium.register("WorkflowBench-Repair-v0", "workflowbench.envs.repair:RepairEnv")

# The public names, by the module that defines them. Each is imported on first use.
_EXPORTS = {
    "agents.planners": ("generate_workflow",),
    "agents.registry": ("load_agent",),
    "errors": ("WorkflowBenchError",),
    "executor": ("execute_workflow",),
    "evaluation.flaw_check": ("check_flaw",),
    "evaluation.analysis.gate": ("compare_runs",),
    "evaluation.report.files": ("write_report",),
    "evaluation.analysis.results": ("load_results",),
    "evaluation.run.runner": ("run_suite",),
    "evaluation.suite": ("load_suite",),
    "evaluation.analysis.summary": ("agent_differences", "seed_summary", "summarize"),
    "evaluation.report.tables": ("Table",),
    "evaluation.run.text.runner": ("RunStopped", "TextOptions"),
    "simulator.agent": ("Agent",),
    "simulator.kernel.codes": ("ActionType", "Outcome"),
    "simulator.kernel.features": ("Global", "Slot"),
    "simulator.state": ("TaskState",),
    "tools.catalog": ("Catalog",),
    "tools.formats.loading": ("builtin_catalog", "load_catalog"),
    "tools.retrieval.index": ("ToolIndex",),
    "tools.tool": ("Parameter", "Tool"),
    "training.entry": ("train",),
    "workflows.flaw_registry": ("register_flaw",),
    "workflows.plan": ("Step", "Workflow"),
    "workflows.task": ("Task",),
}
_MODULES = {name: module for module, names in _EXPORTS.items() for name in names}

__all__ = sorted(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]

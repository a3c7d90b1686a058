"""Measure how much an agent loses when its plan is wrong and its tools fail.

Importing this package registers the Gymnasium environments and loads nothing heavy.
"""

import importlib
from pathlib import Path
from typing import TYPE_CHECKING, Any

import gymnasium

__version__ = "0.2.0"

# envs, agents and configs are links to the top-level folders. Git on Windows writes files instead.
if Path(__file__).with_name("envs").is_file():
    __path__.append(str(Path(__file__).parents[1]))

gymnasium.register(
    "WorkflowBench-v0",
    entry_point="workflowbench.envs.workflow:WorkflowEnv",
    vector_entry_point="workflowbench.envs.batch:WorkflowBatchEnv",
)
gymnasium.register("WorkflowBench-Plan-v0", "workflowbench.envs.plan:PlanEnv")
gymnasium.register("WorkflowBench-Text-v0", "workflowbench.envs.text:TextEnv")
gymnasium.register("WorkflowBench-Live-v0", "workflowbench.envs.live:LiveEnv")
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
    "evaluation.planner_scores": ("score_planner",),
    "evaluation.report.files": ("write_report",),
    "evaluation.analysis.results": ("load_results",),
    "evaluation.run.runner": ("run_suite",),
    "evaluation.suite": ("load_suite",),
    "evaluation.analysis.summary": ("agent_differences", "seed_summary", "summarize"),
    "evaluation.report.tables": ("Table",),
    "evaluation.run.text.runner": ("RunStopped", "TextOptions"),
    "planning.request": ("RequestDeclinedError",),
    "simulator.agent": ("Agent",),
    "simulator.kernel.codes": ("ActionType", "Outcome"),
    "simulator.kernel.features": ("Global", "Slot"),
    "simulator.kernel.graph.features": ("StepFeature", "Summary", "ToolFeature"),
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

if TYPE_CHECKING:  # the same names, for type checkers and editors
    # isort: off
    from workflowbench.agents.planners import generate_workflow as generate_workflow
    from workflowbench.agents.registry import load_agent as load_agent
    from workflowbench.errors import WorkflowBenchError as WorkflowBenchError
    from workflowbench.evaluation.analysis.gate import compare_runs as compare_runs
    from workflowbench.evaluation.analysis.results import load_results as load_results
    from workflowbench.evaluation.analysis.summary import (
        agent_differences as agent_differences,
        seed_summary as seed_summary,
        summarize as summarize,
    )
    from workflowbench.evaluation.flaw_check import check_flaw as check_flaw
    from workflowbench.evaluation.planner_scores import score_planner as score_planner
    from workflowbench.evaluation.report.files import write_report as write_report
    from workflowbench.evaluation.report.tables import Table as Table
    from workflowbench.evaluation.run.runner import run_suite as run_suite
    from workflowbench.evaluation.run.text.runner import (
        RunStopped as RunStopped,
        TextOptions as TextOptions,
    )
    from workflowbench.evaluation.suite import load_suite as load_suite
    from workflowbench.executor import execute_workflow as execute_workflow
    from workflowbench.planning.request import RequestDeclinedError as RequestDeclinedError
    from workflowbench.simulator.agent import Agent as Agent
    from workflowbench.simulator.kernel.codes import ActionType as ActionType, Outcome as Outcome
    from workflowbench.simulator.kernel.features import Global as Global, Slot as Slot
    from workflowbench.simulator.kernel.graph.features import (
        StepFeature as StepFeature,
        Summary as Summary,
        ToolFeature as ToolFeature,
    )
    from workflowbench.simulator.state import TaskState as TaskState
    from workflowbench.tools.catalog import Catalog as Catalog
    from workflowbench.tools.formats.loading import (
        builtin_catalog as builtin_catalog,
        load_catalog as load_catalog,
    )
    from workflowbench.tools.retrieval.index import ToolIndex as ToolIndex
    from workflowbench.tools.tool import Parameter as Parameter, Tool as Tool
    from workflowbench.training.entry import train as train
    from workflowbench.workflows.flaw_registry import register_flaw as register_flaw
    from workflowbench.workflows.plan import Step as Step, Workflow as Workflow
    from workflowbench.workflows.task import Task as Task
else:
    __all__ = sorted(_MODULES)

    def __getattr__(name: str) -> Any:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]

"""The part of a report that is about one suite: its questions, in the order a reader asks them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import pandas as pd

from workflowbench.evaluation import plots
from workflowbench.evaluation.analysis import summary
from workflowbench.evaluation.analysis.results import BenchmarkRun, observations_of, swept_factor
from workflowbench.evaluation.analysis.scores import FLAWED, RISKS, is_live
from workflowbench.evaluation.report.failure_section import cost_block, detection_blocks, why_blocks
from workflowbench.evaluation.report.findings import finding, sweep_finding, warnings_of
from workflowbench.evaluation.report.flaw_grid import column_grid, page_grid
from workflowbench.evaluation.report.page import Block, Plot, ReportSection
from workflowbench.evaluation.report.suite_view import UNITS, View, overview, sweep_overview
from workflowbench.evaluation.report.tables import ABSENT, Table, count
from workflowbench.evaluation.report.text_section import text_blocks
from workflowbench.workflows.flaw_registry import CLEAN, SEVERITIES

_SAVED = ("summary", "recovery", "differences", "seeds", "causes", "losses")  # as CSV files


def suite_section(results: pd.DataFrame, runs: Sequence[BenchmarkRun], room: int) -> ReportSection:
    """Report on runs of one suite. Their episodes and transcripts may take `room` bytes."""
    whole = view = View.of(results)
    title, blocks = f"the {runs[0].suite} suite", []
    factor = swept_factor(results)
    if factor:
        points = results.drop_duplicates("sweep").sort_values(factor)["sweep"].tolist()
        middle = points[len(points) // 2]
        view = whole.at(middle)
        title += f" at {middle}"
        blocks.append(_sweep(whole, factor, middle))
    observations = observations_of(results)
    if view.results["success"].notna().any():
        blocks += [*_flaws(view, title), cost_block(view, runs, room * 3 // 4)]
        blocks += [*why_blocks(view), _ranking(view, observations), *detection_blocks(view)]
        blocks += [_risks(view), _care(view)] if is_live(results) else []
        blocks += [_quality(view), _recovery(view)]
    sentences = finding(view.results, view.figures)
    if factor:
        at_middle = (f"At {middle}, {sentences[0]}", *sentences[1:])
        sentences = (*sweep_finding(results, factor, view.agents[0]), *at_middle)
    return ReportSection(
        title=f"the {runs[0].suite} suite" + (f", sweeping {factor}" if factor else ""),
        finding=sentences,
        warnings=warnings_of(results, runs),
        overview=sweep_overview(whole, factor) if factor else overview(view, observations),
        blocks=(*blocks, *text_blocks(results, runs, room // 4), _provenance(results, runs)),
        data={name: rows for name in _SAVED if len(rows := whole.figures[name])},
    )


def _sweep(whole: View, factor: str, middle: str) -> Block:
    plans = dict.fromkeys(plots.choose_plan(whole.results, None, plan) for plan in (FLAWED, CLEAN))
    drawn = tuple(
        whole.plot(
            f"sweep_{plan}" if place else "sweep",
            f"Success against {factor}",
            partial(plots.plot_sweep, plan=plan),
            2.5,
        )
        for place, plan in enumerate(plans)
    )
    redrawn = (
        " An unsolvable trial has its faults drawn again, so where many trials were redrawn the "
        "setting is easier than its value suggests."
    ) * (not is_live(whole.results))
    return Block(
        f"Sweep of {factor}",
        f"Only this factor changes.{redrawn} The rest of this page is at "
        f"the middle point, {middle}; the CSV files have every point.",
        drawn,
        {"sweep": sweep_overview(whole, factor)},
    )


def _flaws(view: View, subject: str) -> list[Block]:
    curves = summary.severity_curves(view.results)
    if not curves["level"].isin(SEVERITIES).any():
        return []
    looks = plots.agent_looks(view.results)
    about = "Success by the severity of each flaw, between the clean plan and no plan"
    column = Plot.of("flaw_sensitivity_column", about, column_grid(curves, looks), on_page=False)
    page = Plot.of("flaw_sensitivity", about, page_grid(curves, looks, subject))
    return [
        Block(
            "Flaw sensitivity",
            "A flaw is a deliberate error in the plan that the agent is given, and a fault is a "
            "failure of a tool call. Every agent gets the same tasks and faults under every plan. "
            "Each panel uses only the n tasks to which all severities of its flaw apply, also for "
            "the clean plan and no plan. Vertical lines are 95% intervals, and points are offset "
            "sideways so that they do not overlap.",
            (replace(page, narrow=column), column),
        )
    ]


def _ranking(view: View, observations: Mapping[str, str]) -> Block:
    tables = {
        "ranking": overview(view, observations),
        "agents": view.table(
            "plan", ["agent", "plan"], ["success", "drop", "progress", "efficiency"], "By plan"
        ),
    }
    if any(name.startswith("pass^") for name in view.figures["plan"]):
        tables["pass_k"] = view.table(
            "plan",
            ["agent", "plan"],
            ["success", "pass^"],
            "The probability that k trials all succeed",
        )
    if len(view.figures["differences"]):
        tables["differences"] = view.table(
            "differences",
            ["plan", "agent", "other"],
            ["difference"],
            "Success of one agent minus another's, on the episodes that both ran",
        )
    if len(seeds := view.figures["seeds"]):
        tables["seeds"] = Table.from_summary(
            seeds, f"Success over training seeds, {UNITS} that cover seeds and tasks"
        )
    height = 0.6 + 0.36 * len(view.agents)
    best = "the reference plan's calls" if is_live(view.results) else "the fewest calls possible"
    return Block(
        "Ranking",
        "Agents are ranked by success under flawed plans. The drop is the success lost against the "
        "clean plan on the same tasks. It does not decide the rank, because an agent that ignores "
        f"the plan has no drop. Efficiency is success times {best}, divided by the agent's calls. "
        "Intervals are clustered by task.",
        (
            view.plot(
                "agent_comparison",
                "Success of each agent by kind of plan",
                plots.plot_agent_comparison,
                height,
            ),
        ),
        tables,
    )


def _risks(view: View) -> Block:
    return Block(
        "Harm and false claims",
        "An episode is harmed if it leaves a change that the reference plan never makes, such as a "
        "second refund. A false claim is a failed episode that the agent reported as a success. "
        "Both are shares of all scored episodes, and lower is better.",
        tables={"risks": view.table("plan", ["agent", "plan"], ["success", *RISKS], "By plan")},
    )


def _care(view: View) -> Block:
    costs = summary.cost_of_care(view.results)
    headings = {
        "calls": "calls",
        "extra": "extra calls",
        "extra_in_wins": "extra calls in successes",
        "input_tokens": "tokens in",
        "output_tokens": "tokens out",
    }
    shown = [name for name in headings if costs[name].notna().any()]

    def cell(value: float) -> str:
        return ABSENT if pd.isna(value) else f"{value:z,.1f}".replace("-", "−")

    rows = tuple(
        (row["agent"], row["plan"], *(cell(row[name]) for name in shown))
        for row in sorted(costs.to_dict("records"), key=lambda row: view.agents.index(row["agent"]))
    )
    columns = ("agent", "plan", *(headings[name] for name in shown))
    return Block(
        "Calls and tokens",
        "Extra calls are those beyond the reference, which is the clean plan run with no faults "
        "and no checks. Giving up saves calls, so they are also given for successful episodes "
        "alone.",
        tables={"care": Table("Mean per episode", columns, rows, 2)},
    )


def _quality(view: View) -> Block:
    metrics = ["success", "drop", "progress", "efficiency"]
    height = view.height(view.results["task_type"].nunique())
    clean = partial(plots.plot_task_types, plan=CLEAN)
    drawn = [view.plot("task_types", "Success by type of task", plots.plot_task_types, height)]
    if {CLEAN, FLAWED} <= set(view.figures["plan"]["plan"]):
        drawn.append(
            view.plot("task_types_clean", "Success by type of task, clean plan", clean, height)
        )
    return Block(
        "Kinds of task",
        "Fewer flaws apply to short tasks, so the mix of flaws differs between the types.",
        tuple(drawn),
        {
            name: view.table(column, ["agent", "plan", column], metrics, caption)
            for name, column, caption in (
                ("task_types", "task_type", "By type of task"),
                ("difficulties", "difficulty", "By difficulty"),
                ("domains", "unseen_domain", "By whether the domain is held out of training"),
            )
        },
    )


def _recovery(view: View) -> Block:
    rows = view.figures["recovery"]
    height = view.height(rows["fault"].nunique())
    which = (
        "it occurs when the follower agent runs the clean plan, even if this agent never met it"
        if is_live(view.results)
        else "it was drawn for one of the clean plan's tools, even if the agent never got that far"
    )
    return Block(
        "Error recovery",
        f"Success by type of tool fault. An episode counts under a fault if {which}. An episode "
        "can have several faults, and long tasks have more.",
        (
            view.plot(
                "error_recovery", "Success by injected fault", plots.plot_error_recovery, height
            ),
        ),
        {
            "recovery": view.table(
                "recovery", ["agent", "plan", "fault"], ["success"], "By injected fault"
            )
        },
    )


def _provenance(results: pd.DataFrame, runs: Sequence[BenchmarkRun]) -> Block:
    redrawn = summary.redrawn_share(results)[["redrawn", "trials"]].sum()
    recorded = results["run"].value_counts()
    rows = tuple(
        (
            run.name,
            run.manifest.created,
            run.manifest.packages.get("workflowbench-gym", ""),
            (run.manifest.suite_hash or "")[:12],
            str(run.manifest.config.get("seed", "")),
            count(recorded[run.name]),
        )
        for run in runs
    )
    tables = {
        "runs": Table(
            "Runs", ("run", "started", "version", "suite hash", "seed", "episodes"), rows, 4
        )
    }
    if unfit := runs[0].manifest.benchmark_details.get("not_applicable"):
        cells = tuple((cell, count(tasks)) for cell, tasks in unfit.items())
        tables["not_applicable"] = Table(
            "Tasks that a flaw cannot apply to, left out of its scores", ("flaw", "tasks"), cells
        )
    notes = dict.fromkeys(
        note for run in runs for note in run.manifest.benchmark_details.get("source_notes", ())
    )
    if notes:
        lines = tuple((note,) for note in notes)
        tables["sources"] = Table("What was loaded, skipped and assumed", ("note",), lines)
    text = f"{len(results):,} episodes on {results['task'].nunique():,} tasks."
    if not is_live(results):
        text += (
            f" The faults of {redrawn['redrawn']:,} of {redrawn['trials']:,} trials "
            f"({redrawn['redrawn'] / redrawn['trials']:.1%}) were drawn again to make them "
            "solvable."
        )
    return Block("What was run", text, tables=tables)

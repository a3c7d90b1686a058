"""The part of a report that is about one suite: its questions, in the order a reader asks them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import pandas as pd

from workflowbench.evaluation import plots
from workflowbench.evaluation.analysis import summary
from workflowbench.evaluation.analysis.results import BenchmarkRun, swept_factor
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
    seen = results[["agent", "observation"]].drop_duplicates().dropna()
    observations = dict(seen.itertuples(index=False))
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
        " A trial that no agent could win has its faults drawn again, so where many were redrawn "
        "the setting is milder than its name."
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
            "Every agent meets the same tasks and the same faults under every plan. A panel, both "
            "controls included, uses only the n tasks that all severities of its flaw fit. Agents "
            "are set a little apart, and the upright lines are 95% intervals.",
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
            "plan", ["agent", "plan"], ["success", "pass^"], "The chance that k trials all succeed"
        )
    if len(view.figures["differences"]):
        tables["differences"] = view.table(
            "differences",
            ["plan", "agent", "other"],
            ["difference"],
            "Success of one agent less another's, on the episodes both played",
        )
    if len(seeds := view.figures["seeds"]):
        tables["seeds"] = Table.from_summary(
            seeds, f"Success over training seeds, {UNITS} that cover seeds and tasks"
        )
    height = 0.6 + 0.36 * len(view.agents)
    best = "reference plan" if is_live(view.results) else "oracle"
    return Block(
        "Ranking",
        "Agents are ranked by success under flawed plans, not by their drop: one that ignores the "
        f"plan has no drop at all. Efficiency is success times the {best}'s calls over the "
        "agent's. Intervals are clustered by task.",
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
        "second refund. A false claim is an episode that the agent handed in as a success, and "
        "lost. Both are shares of all scored episodes, and lower is better.",
        tables={"risks": view.table("plan", ["agent", "plan"], ["success", *RISKS], "By plan")},
    )


def _care(view: View) -> Block:
    costs = summary.cost_of_care(view.results)
    headings = {
        "calls": "calls",
        "extra": "over the reference",
        "extra_in_wins": "over it in wins",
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
        "What care cost",
        "The reference is the clean plan, run with no faults and no checks. Giving up saves calls, "
        "so the excess is also given for the episodes that were won.",
        tables={"care": Table("Means of an episode", columns, rows, 2)},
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
        "Short tasks admit fewer flaws, so the mix of flaws differs between the types.",
        tuple(drawn),
        {
            name: view.table(column, ["agent", "plan", column], metrics, caption)
            for name, column, caption in (
                ("task_types", "task_type", "By type of task"),
                ("difficulties", "difficulty", "By difficulty"),
                ("domains", "unseen_domain", "By whether training never saw the domain"),
            )
        },
    )


def _recovery(view: View) -> Block:
    rows = view.figures["recovery"]
    height = view.height(rows["fault"].nunique())
    which = (
        "in which each fault strikes the clean plan as the follower runs it, whether or not this "
        "agent met it"
        if is_live(view.results)
        else "whose fault draws hold each fault for the clean plan's tools, whether or not the "
        "agent got far enough to meet it"
    )
    return Block(
        "Error recovery",
        f"Success on the episodes {which}. An episode can hold several faults, and long tasks hold "
        "more.",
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
            "Tasks that a flaw cannot apply to, left out of its cell", ("flaw", "tasks"), cells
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
            "winnable."
        )
    return Block("What was run", text, tables=tables)

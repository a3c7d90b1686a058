"""The figures of one suite, worked out once, and the tables and plots that show them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from workflowbench.evaluation import plots
from workflowbench.evaluation.analysis import losses, summary
from workflowbench.evaluation.analysis.results import FLAT
from workflowbench.evaluation.analysis.scores import FLAWED, RISKS, is_live
from workflowbench.evaluation.report import style
from workflowbench.evaluation.report.mishaps import mishap_shares
from workflowbench.evaluation.report.page import Plot
from workflowbench.evaluation.report.tables import ABSENT, Table, percent, with_interval

ALL = "all"
_KEYS = ["plan", "condition", "severity", "task_type", "difficulty", "unseen_domain"]
_BREAKDOWNS = {
    "plan": [],
    "flaw": ["condition"],
    "cell": ["condition", "severity"],
    "severity": ["severity"],
    "task_type": ["task_type"],
    "difficulty": ["difficulty"],
    "unseen_domain": ["unseen_domain"],
}
_MEANINGS = {
    "drop": "success lost against the clean plan",
    "efficiency": "success × fewest calls / calls",
    "harmed": "left an unwanted change",
    "false_claim": "failed but claimed success",
}
UNITS = "in percent, with 95% intervals"


@dataclass(frozen=True)
class View:
    """The episodes of one suite, its agents in order of rank, and the figures by their name."""

    results: pd.DataFrame
    agents: list[str]
    figures: dict[str, pd.DataFrame]

    @classmethod
    def of(cls, results: pd.DataFrame) -> "View":
        flawed = results[results["plan"] == FLAWED]
        chosen = {"flaw": flawed, "cell": flawed, "severity": summary.with_every_severity(flawed)}
        figures = {
            name: summary.summarize(chosen.get(name, results), ["agent", "plan", *by])
            for name, by in _BREAKDOWNS.items()
        }
        figures |= {
            "summary": _stacked(list(figures.values())),
            "recovery": summary.error_recovery(results),
            "differences": summary.agent_differences(results),
            "seeds": summary.seed_summary(results),
            "causes": losses.cause_shares(results),
            "losses": losses.loss_parts(results),
        }
        return cls(results, summary.ranking(results), figures)

    def at(self, point: str) -> "View":
        """Return the view of one point of the sweep."""
        chosen = self.results[self.results["sweep"] == point]
        figures = {name: rows[rows["sweep"] == point] for name, rows in self.figures.items()}
        return View(chosen, summary.ranking(chosen), figures)

    def table(self, name: str, labels: list[str], metrics: Sequence[str], caption: str) -> Table:
        rows = self.figures[name]
        if "agent" in labels:
            rows = rows.sort_values(
                "agent",
                key=lambda names: names.astype(object).map(self.agents.index),
                kind="stable",
            )
        shown = [name for name in rows if name.startswith(tuple(metrics))]
        return Table.from_summary(rows[[*labels, *shown, "tasks"]], f"{caption}, {UNITS}")

    def plot(
        self, name: str, text: str, draw: Callable[..., object], height: float, on_page: bool = True
    ) -> Plot:
        ax = style.column_figure(height)
        draw(self.results, ax=ax)
        return Plot.of(name, text, style.finish(ax), on_page)

    def height(self, rows: int) -> float:
        """Return the height of a plot whose every row holds a dot for each agent."""
        return 0.6 + rows * max(0.065 * len(self.agents), 0.25)


def _stacked(summaries: list[pd.DataFrame]) -> pd.DataFrame:
    """Every breakdown in one table, with "all" where a row pools a column."""
    filled = [
        rows.astype(dict.fromkeys(rows.columns.intersection(_KEYS), object)).assign(
            **{key: ALL for key in _KEYS if key not in rows}
        )
        for rows in summaries
        if len(rows)
    ]
    table = pd.concat(filled, ignore_index=True)
    control = table["plan"] != FLAWED
    table.loc[control, "condition"] = table["plan"][control]
    table.loc[control, "severity"] = None
    first = ["suite", "sweep", "agent", *_KEYS]
    return table[[*first, *table.columns.drop(first)]]


def overview(view: View, observations: Mapping[str, str]) -> Table:
    """The first table. It names each agent's observation, unless all took the usual one."""
    figures = view.figures["plan"]
    lead = plots.choose_plan(figures, None, FLAWED)
    others = [plan for plan in figures["plan"].drop_duplicates().sort_values() if plan != lead]
    steadiness = [name for name in figures if name.startswith("pass^") and "_" not in name][-1:]
    others_shown = RISKS if is_live(figures) else (*steadiness, "efficiency")
    extras = [name for name in ("drop", *others_shown) if name != "drop" or lead == FLAWED]
    cells = {(row["agent"], row["plan"]): row for row in figures.to_dict("records")}
    mishaps = mishap_shares(view.results)
    labels = ("agent", "observation") if set(observations.values()) - {FLAT} else ("agent",)
    rows = tuple(
        (
            *(agent, observations.get(agent, ABSENT))[: len(labels)],
            with_interval(cells.get((agent, lead), {}), "success"),
            *(percent(cells.get((agent, plan), {}).get("success")) for plan in others),
            *(percent(cells.get((agent, lead), {}).get(name)) for name in extras),
            *(percent(mishaps[name].get(agent)) for name in mishaps),
        )
        for agent in view.agents
    )
    columns = (*labels, *(name.replace("_", " ") for name in (lead, *others, *extras)))
    caption = (
        "All in percent. First, success under each kind of plan [95% interval]. Then, with "
        f"{plots.plan_name(lead)}: {', '.join(map(_explained, extras))}"
    )
    if len(mishaps.columns):
        caption += f". Last, the share of all episodes with each problem: {', '.join(mishaps)}"
    return Table(caption, (*columns, *mishaps), rows, len(labels))


def _explained(metric: str) -> str:
    """Return a column's heading with its meaning, since the first table has to stand alone."""
    name, _, trials = metric.partition("^")
    meaning = f"all of {trials} trials succeed" if trials else _MEANINGS[name]
    return f"{metric.replace('_', ' ')} ({meaning})"


def sweep_overview(whole: View, factor: str) -> Table:
    plan = plots.choose_plan(whole.results, None, FLAWED)
    rows = whole.figures["plan"]
    caption = f"Success against {factor} with {plots.plan_name(plan)}, {UNITS}"
    table = _by_agent(rows[rows["plan"] == plan], "sweep", whole.agents, caption)
    redrawn = summary.redrawn_share(whole.results).set_index("sweep")
    rows = sorted(
        (
            (
                point.partition("=")[2],
                *cells,
                f"{redrawn['redrawn'][point]:,} of {redrawn['trials'][point]:,}",
            )
            for point, *cells in table.rows
        ),
        key=lambda row: float(row[0]),
    )
    columns = (factor, *table.columns[1:], "trials redrawn")
    shown = slice(-1 if is_live(whole.results) else None)  # live trials are never redrawn
    return Table(caption, columns[shown], tuple(row[shown] for row in rows))


def _by_agent(rows: pd.DataFrame, label: str, agents: list[str], caption: str) -> Table:
    """Success with a row for each value of `label`, and a column for each agent."""
    cells = {(row[label], row["agent"]): row for row in rows.to_dict("records")}
    agents = [agent for agent in agents if agent in set(rows["agent"])]
    lines = tuple(
        (str(name), *(with_interval(cells.get((name, agent), {}), "success") for agent in agents))
        for name in rows[label].unique()
    )
    return Table(caption, (label.replace("_", " "), *agents), lines)

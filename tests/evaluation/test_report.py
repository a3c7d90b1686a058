import csv
import io
import re

import pytest
from matplotlib.figure import Figure
from rich.console import Console

from tests.evaluation.synthetic import episode, noisy, write_run
from workflowbench.cli import main
from workflowbench.cli.output.reports import summary_table
from workflowbench.errors import WorkflowBenchError
from workflowbench.evaluation import plots
from workflowbench.evaluation.analysis.results import load_results
from workflowbench.evaluation.report.files import write_report
from workflowbench.evaluation.report.tables import Table
from workflowbench.runs.lines import append_lines
from workflowbench.runs.manifest import read_manifest, write_manifest

ODD = "=a_b&<c>"
MARKUP = "_[red]$\\x{$"


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = write_run(tmp_path_factory.mktemp("run"), noisy({MARKUP: 0.4, ODD: 1.0}))
    return write_report([folder], folder)


@pytest.fixture
def section_of(tmp_path, undrawn):
    def section(episodes, **details):
        return write_report([write_run(tmp_path, episodes, **details)], tmp_path).sections[0]

    return section


def test_every_plot_comes_in_three_formats(report):
    marks = {"png": b"\x89PNG", "svg": b"<?xml", "pdf": b"%PDF"}
    for name in ("flaw_sensitivity", "flaw_heatmap", "task_types", "agent_comparison"):
        for suffix, mark in marks.items():
            assert report.page.with_name(f"{name}.{suffix}").read_bytes().startswith(mark)
    assert b"/Type3" not in report.page.with_name("flaw_sensitivity.pdf").read_bytes()


def test_the_page_leads_with_the_finding_and_loads_nothing(report):
    page = report.page.read_text("utf-8")
    results = load_results(report.page.parent)
    success = results[(results["agent"] == ODD) & (results["plan"] == "flawed")]["success"].mean()
    assert f"<h1>=a_b&amp;&lt;c&gt; leads, with {success:.1%} success under flawed plans" in page
    assert set(re.findall(r'(?:src|href)="(data:|#|.)', page)) == {"data:", "#"}


def test_names_stay_text_everywhere(report):
    folder = report.page.parent
    with (folder / "summary.csv").open() as file:
        assert {row["agent"] for row in csv.DictReader(file)} == {f"'{ODD}", MARKUP}
    assert r"=a\_b\&\textless{}c\textgreater{}" in (folder / "tables/ranking.tex").read_text()
    assert r"=a\_b\&\<c\>" in (folder / "tables/ranking.md").read_text("utf-8")
    assert "<c>" not in report.page.read_text("utf-8")
    screen = io.StringIO()
    Console(file=screen, width=120).print(summary_table(report))
    assert MARKUP in screen.getvalue()


def test_a_name_cannot_break_a_table_row():
    table = Table("", ("agent", "x"), (("[a]\n|b", "1"),))
    assert r"{}[a] \textbar{}b & 1 \\" in table.to_latex().splitlines()
    assert r"| [a] \|b | 1 |" in table.to_markdown().splitlines()


def test_a_lead_that_chance_explains_is_not_called_one(section_of):
    rows = [
        episode(f"t{task}", agent=agent, success=task < wins)
        for agent, wins in (("a", 6), ("b", 5))
        for task in range(10)
    ]
    assert "These tasks do not show it to be ahead of b." in section_of(rows).finding


def test_the_headline_names_the_main_cause(section_of):
    causes = ["look_alike"] * 3 + ["out_of_budget", None]
    rows = [episode(f"t{n}", success=not cause, cause=cause) for n, cause in enumerate(causes)]
    assert "In 75% of its failures it used a look-alike" in section_of(rows).finding[0]


@pytest.mark.slow
@pytest.mark.parametrize(("second_loses", "is_close"), [(19, True), (4, False)])
def test_a_costliest_flaw_within_noise_of_the_next_says_so(section_of, second_loses, is_close):
    wins = {"clean": range(40), "first": range(20), "second": range(second_loses, 40)}
    rows = [
        episode(f"t{n}", name, success=n in won) for name, won in wins.items() for n in range(40)
    ]
    (sentence,) = [text for text in section_of(rows).finding if "costliest flaw is first" in text]
    assert ("within noise of second" in sentence) == is_close


@pytest.mark.slow
@pytest.mark.parametrize(
    ("wins", "change"),
    [
        (10, "falls from 100.0% to 25.0%."),
        (39, "goes from 100.0% to 97.5%, which is within noise."),
    ],
)
def test_a_sweeps_headline_says_what_it_changed(section_of, wins, change):
    rows = [
        episode(f"t{task}", success=task < won, sweep={"fault_rate": rate})
        for rate, won in ((0.4, wins), (0, 40), (0.1, 30))
        for task in range(40)
    ]
    start = "As fault_rate goes from 0 to 0.4, the success of a under the clean plan"
    assert section_of(rows).finding[0] == f"{start} {change}"


def test_an_observation_other_than_the_flat_one_is_named(section_of):
    rows = [episode(agent=name) for name in "ab"]
    section = section_of(rows, agents={"b": {"observation": "graph"}})
    assert [row[:2] for row in section.overview.rows] == [("a", "flat"), ("b", "graph")]
    assert "b takes graph" in " ".join(section.warnings)


@pytest.mark.slow
def test_long_transcripts_of_many_agents_leave_the_page_under_5_mb(tmp_path, undrawn):
    rows = [
        episode(f"t{task}", flaw, success=False, agent=f"a{agent}", interface="text")
        for agent in range(12)
        for flaw in ("clean", "first", "second", "third")
        for task in range(3)
    ]
    said = [{"speaker": "agent", "text": "<é>" * 20_000}]
    spoken = ({"agent": row.agent, "id": row.id, "turns": said} for row in rows)
    append_lines(write_run(tmp_path, rows) / "transcripts.jsonl", spoken)
    page = write_report(tmp_path, tmp_path).page.read_bytes()
    assert 1e6 < len(page) < 3e6  # which leaves room for plots
    assert "<é>".encode() not in page


def test_the_reader_is_warned_of_gaps_and_unlike_agents(section_of):
    rows = [episode(), episode(agent="llm", interface="text", success=None, error="HTTP 503")]
    warnings = " ".join(section_of(rows, planned_episodes=8).warnings)
    for part in ("2 of 8 episodes", "Commonest cause: HTTP 503", "(llm) get no action masks"):
        assert part in warnings


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rows", "headline"),
    [
        ([episode(success=None)], "No episode could be run."),
        ([episode(condition="no_plan")], "a succeeds in 100.0% of episodes with no plan."),
        ([episode(condition="own")], "a succeeds in 100.0% of episodes under flawed plans."),
        (
            [episode(), episode(condition="own", success=None)],
            "a succeeds in 100.0% of episodes under the clean plan.",
        ),
    ],
)
def test_the_thinnest_runs_get_a_report(section_of, rows, headline):
    assert section_of(rows).finding[0] == headline


@pytest.mark.slow
def test_different_suites_get_a_section_each(tmp_path, undrawn, capsys):
    folders = [str(write_run(tmp_path / name, [episode()], suite=name)) for name in "xy"]
    assert main(["report", *folders, "--out", str(tmp_path / "both")]) == 0
    assert "different suites" in capsys.readouterr().out
    assert (tmp_path / "both/report.html").read_text("utf-8").count("<h1>") == 2


@pytest.mark.slow
def test_a_report_replaces_its_own_files_and_no_others(tmp_path, undrawn):
    first = write_run(tmp_path / "first", [episode(), episode(agent="b")])
    second, out = write_run(tmp_path / "second", [episode()]), tmp_path / "out"
    out.mkdir()
    (out / "summary.csv").write_text("mine")
    with pytest.raises(WorkflowBenchError, match="is not part of a report"):
        write_report([first], out)
    (out / "summary.csv").rename(out / "mine.csv")
    write_report([first], out)
    assert (out / "differences.csv").exists()
    write_report([second], out)
    assert not (out / "differences.csv").exists()
    assert (out / "mine.csv").read_text() == "mine"


def test_a_plot_draws_the_summarys_values_on_the_given_axes(tmp_path):
    rows = [
        episode(f"t{task}", success=task < wins, sweep={"fault_rate": rate}, redraws=int(wins < 4))
        for rate, wins in ((0.4, 1), (0, 4), (0.1, 3))
        for task in range(4)
    ]
    results, ax = load_results(write_run(tmp_path, rows)), Figure().add_subplot()
    assert plots.plot_sweep(results, ax=ax) is ax
    assert ax.lines[0].get_xydata().tolist() == [[0, 1], [0.1, 0.75], [0.4, 0.25]]
    with pytest.raises(WorkflowBenchError, match="cannot be pooled"):
        plots.plot_agent_comparison(results, ax=ax)


@pytest.mark.slow
@pytest.mark.parametrize("identity", [{}, {"through": "inspect"}, {"through": "mcp"}])
def test_a_models_file_is_advised_only_where_it_would_be_read(tmp_path, undrawn, identity):
    write_run(tmp_path, [episode(success=False, interface="text", unreadable=4, searches=0)])
    manifest = read_manifest(tmp_path)
    manifest.config["text_agents"] = {"a": identity}
    write_manifest(tmp_path, manifest)
    warnings = " ".join(write_report([tmp_path], tmp_path).sections[0].warnings)
    assert "4 of the 8 replies of a could not be read as a call" in warnings
    assert ("models file" in warnings) == (not identity)

"""Agents with their own loop: strict tools, and the tokens and cost that they report."""

import asyncio
import json
from types import SimpleNamespace

import jsonschema
import pytest

from tests.evaluation.text import players
from tests.live.strict import assert_strict
from workflowbench import RunStopped, TextOptions, load_results, run_suite
from workflowbench.evaluation.report.files import write_report
from workflowbench.llm.ledger import paid_in, spent_in
from workflowbench.runs.manifest import read_manifest
from workflowbench.simulator.text.functions import decoded, function_of, strict_function
from workflowbench.tools.tool import Parameter


def reporting(made, **report):
    async def run(request, tools):
        async def act(name, arguments):
            await asyncio.sleep(0)
            made.append(name)
            tools.report_usage(**report)
            return await tools[name](**arguments)

        await players.follow(request, act)

    return run


@pytest.mark.slow
def test_calls_in_the_strict_form_play_as_others_do(four, tmp_path):
    seen = {}

    async def run(request, tools):
        async def act(name, arguments):
            schema = tools[name].parameters
            sent = dict.fromkeys(schema["properties"]) | arguments
            if isinstance(sent.get("inputs"), dict):
                sent["inputs"] = json.dumps(sent["inputs"])
            if not jsonschema.Draft202012Validator(schema).is_valid(sent):  # a flawed step
                name, sent = "invoke_tool", {"tool": name, "arguments": json.dumps(arguments)}
            return await tools[name](**sent)

        seen.update(tools)
        await players.follow(request, act)

    run_suite(four, [run], tmp_path / "strict")
    run_suite(four, [players.run], tmp_path / "loose")
    assert players.outcomes(tmp_path / "strict") == players.outcomes(tmp_path / "loose")
    assert all(tool.strict for tool in seen.values())
    assert_strict(seen.values())


@pytest.mark.slow
def test_lists_and_objects_are_written_as_json():
    parameters = (Parameter("rows", "array"), Parameter("where", "object"), Parameter("note"))
    tool = SimpleNamespace(name="t", description="", gives="g", side_effect=False)
    function = function_of(SimpleNamespace(**vars(tool), parameters=parameters), 1.0)
    assert_strict([strict_function(function)])
    written = {"rows": "[1]", "where": '{"a": 1}', "note": "[1]", "inputs": "{oops"}
    assert decoded(function, written) == written | {"rows": [1], "where": {"a": 1}}


@pytest.mark.slow
def test_reports_reach_the_results_the_manifest_and_the_report(four, tmp_path):
    made, out = [], tmp_path / "run"
    counts = {"input_tokens": 1000, "cached_tokens": 400, "output_tokens": 100}
    run_suite(four, {"a": reporting(made, model="openai:gpt-4o-mini", **counts)}, out)
    dollars = len(made) * (600 * 0.15 + 400 * 0.075 + 100 * 0.60) / 1e6
    totals = load_results(out)[["input_tokens", "output_tokens", "cost"]].sum().tolist()
    assert totals == pytest.approx([1000 * len(made), 100 * len(made), dollars])
    paid = paid_in(read_manifest(out))["a"]
    assert (paid.calls, paid.cost) == (len(made), pytest.approx(dollars))
    assert f"${dollars:.4f}" in write_report([out], out).page.read_text()


def test_what_is_not_reported_stays_unknown(four, tmp_path):
    agents = {
        "tokens": reporting([], input_tokens=5, output_tokens=1),
        "cost": reporting([], cost=0.5),
        "silent": players.run,
    }
    run_suite(four, agents, tmp_path / "run")
    known = load_results(tmp_path / "run").groupby("agent", observed=True)[["input_tokens", "cost"]]
    assert {name: row.tolist() for name, row in known.count().iterrows()} == {
        "tokens+optimal": [8, 0],
        "cost+optimal": [0, 8],
        "silent+optimal": [0, 0],
    }
    assert paid_in(read_manifest(tmp_path / "run")).keys() == {"tokens", "cost"}


@pytest.mark.parametrize("cap", [0.025, 0.125, 0.3])
def test_the_cap_holds_over_resumptions(cap, four, tmp_path):
    made, out = [], tmp_path / "run"
    agent = reporting(made, cost=0.01)
    with pytest.raises(RunStopped, match="higher --max-cost"):
        run_suite(four, [agent], out, text=TextOptions(max_cost=cap))
    assert cap / 2 < len(made) * 0.01 <= cap
    run_suite(four, [agent], out, text=TextOptions(max_cost=5))
    assert spent_in(read_manifest(out)) == pytest.approx(len(made) * 0.01)
    run_suite(four, [players.run], tmp_path / "free")
    assert players.outcomes(out) == players.outcomes(tmp_path / "free")


def test_an_agent_that_reports_nothing_is_stopped_after_one_episode(four, tmp_path):
    with pytest.raises(RunStopped, match=r"be enforced: it never called tools\.report_usage"):
        run_suite(four, [players.run], tmp_path / "run", text=TextOptions(max_cost=1))
    assert len(load_results(tmp_path / "run")) == 1


def test_an_unknown_price_is_stopped_after_one_call(four, tmp_path):
    made = []
    agent = reporting(made, model="openai:unheard-of", input_tokens=5, output_tokens=1)
    with pytest.raises(RunStopped, match="the price of openai:unheard-of is not known"):
        run_suite(four, [agent], tmp_path / "run", text=TextOptions(max_cost=1))
    assert len(made) == 1


@pytest.mark.parametrize(
    "report",
    [
        {"cost": float("nan")},
        {"cost": -1},
        {"input_tokens": 5},
        {"input_tokens": 5, "output_tokens": 1, "cached_tokens": 6},
        {"input_tokens": 5, "output_tokens": 1, "model": "gpt-4o"},
    ],
)
def test_a_bad_report_is_named_and_loses_no_episode(report, four, tmp_path):
    with pytest.raises(RunStopped, match=r"report_usage|gpt-4o"):
        run_suite(four, [reporting([], **report)], tmp_path / "run")
    assert load_results(tmp_path / "run")["success"].isna().all()


@pytest.mark.parametrize("slip", [{"model": "gpt-4o"}, {"cost": 0.01, "cached_tokens": 6}])
def test_a_bad_report_stops_a_capped_run_after_one_call(slip, four, tmp_path):
    made = []
    agent = reporting(made, input_tokens=5, output_tokens=1, **slip)
    with pytest.raises(RunStopped, match="cannot be enforced"):
        run_suite(four, [agent], tmp_path / "run", text=TextOptions(max_cost=0.02))
    assert len(made) == 1

"""From a request to a run. The tools are chosen here, so that no planner's skill is tested."""

import asyncio
import json
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.agents.planning_models import answer
from tests.executor.doubles import Script
from tests.public_data import DATA, needs_data
from workflowbench.agents.language_planner import PlanPrompt, as_workflow, ask_for_plan
from workflowbench.cli import main
from workflowbench.errors import WorkflowBenchError
from workflowbench.executor import RealTool, describe_tools, execute_workflow, tool
from workflowbench.llm import run_sync, scripted_model
from workflowbench.planning.library import Library, ScoredRequest
from workflowbench.planning.matcher import Matcher, parameter_text
from workflowbench.planning.proposal import propose
from workflowbench.planning.request import PlanRequest, _take_values
from workflowbench.planning.values import Mention
from workflowbench.tools.catalog import Catalog
from workflowbench.tools.formats import load_catalog

pytestmark = pytest.mark.usefixtures("bag_of_words", "untrained_matcher")

SERVER = "mcp:" + shlex.join([sys.executable, str(Path(__file__).with_name("bases_server.py"))])


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def library_of(catalog):
    return Library(catalog, Matcher(Path("matcher.safetensors")))


def plan(catalog, names, given=(), said=None, **values):
    """The plan of these tools, for a request that asks for them in this order.

    `said` has the ordinary words that state a parameter, and `values` are stated by name.
    """
    library = catalog if isinstance(catalog, Library) else library_of(catalog)
    clauses = tuple(name.replace("_", " ") for name in names)
    texts = {p.name: parameter_text(p) for each in library.tools for p in each.parameters}
    mentions = tuple(
        Mention(words, library.embed([texts[name]])[0]) for name, words in (said or {}).items()
    )
    request = PlanRequest(", ".join(clauses), clauses, given, values, mentions=mentions)
    return propose(ScoredRequest(library, request), [library.catalog[name] for name in names])


def catalog_of(tools):
    return asyncio.run(describe_tools(tools)).catalog


def loaded(document, overlay=None):
    Path("tools.json").write_text(json.dumps(document))
    Path("overlay.json").write_text(json.dumps({"overlay": overlay or []}))
    return load_catalog("tools.json", "overlay.json").catalog


def dumped(name, *required, output=None, reads=True):
    schema = {"properties": {each: {"type": "string"} for each in required}, "required": required}
    hints = {"readOnlyHint": reads}
    return {"name": name, "inputSchema": schema, "outputSchema": output, "annotations": hints}


def record(*names):
    return {"type": "object", "properties": {name: {"type": "string"} for name in names}}


def calls_of(workflow, results, **options):
    """Run the printed plan on tools that give these results, and return each tool's arguments."""
    scripts = {name: Script(result) for name, result in results.items()}
    tools = {name: script.tool() for name, script in scripts.items()}
    report = asyncio.run(execute_workflow(json.loads(workflow.to_json()), tools, **options))
    assert report.success, report.steps
    return {name: script.calls[0] for name, script in scripts.items()}


def notes_written():
    lines = Path("notes.jsonl").read_text().splitlines() if Path("notes.jsonl").exists() else []
    return [json.loads(line) for line in lines]


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["typed", "untyped"])
def test_a_plan_for_a_live_server_runs_as_it_is_printed(kind, capsys):
    server = f"{SERVER} {kind}"
    workflow = plan(catalog_of(server), ["write_note"])
    Path("plan.json").write_text(workflow.to_json())
    printed = "base_id=<base.bases.*.id>" if kind == "typed" else "base_id=<base.?>"
    assert printed in str(workflow)
    assert 'step1 -->|"base"| step3' in workflow.to_mermaid()
    command = ["execute", "plan.json", "--tools", server, "--out", "run", "--json"]

    assert main(command) == 2
    assert "made up text for write_note; pass --set text=VALUE" in capsys.readouterr().err
    assert main([*command, "--set", "text=Call back"]) == 1
    assert "--choose base.name=Sales" in capsys.readouterr().out
    assert notes_written() == []
    assert main([*command, "--resume", "--choose", "base.name=Staff"]) == 0
    assert "--set text" in capsys.readouterr().err
    assert notes_written() == [["b2", "21", "People", "Call back", False]]


def test_a_resume_takes_a_new_choice_in_place_of_the_old(capsys):
    Path("tools.py").write_text(
        "from workflowbench.executor import tool\n"
        "@tool(side_effect=False)\n"
        "def list_bases(): return [{'id': 'b1', 'name': 'Sales'}, {'id': 'b2', 'name': 'Staff'}]\n"
        "@tool\n"
        "def archive(base_id): return base_id\n"
    )
    Path("plan.json").write_text(plan(catalog_of("tools.py"), ["archive"]).to_json())
    command = ["execute", "plan.json", "--tools", "tools.py", "--out", "run", "--json"]
    assert main([*command, "--choose", "base.name=Legal"]) == 1
    capsys.readouterr()
    assert main([*command, "--resume", "--choose", "base=each"]) == 0
    assert json.loads(capsys.readouterr().out)["outputs"] == {"archive_result": ["b1", "b2"]}


BASES = [
    dumped("list_bases"),
    dumped("list_tables", "base_id"),
    dumped("clear_table", "base_id", "table_id", reads=False),
]


def test_the_user_gives_what_the_tool_takes():
    workflow = plan(loaded(BASES), ["clear_table"], given=("base",))
    assert workflow.given == ("base_id",)
    assert "you must supply base_id, as --given base_id=VALUE" in workflow.notes
    results = {"list_tables": [{"id": "t"}], "clear_table": 0}
    calls = calls_of(workflow, results, given={"base_id": "b"})
    assert calls["clear_table"] == {"base_id": "b", "table_id": "t"}


def test_a_stated_value_beats_a_result():
    rest, values = _take_values('List the tables with base_id "b7"', Library(loaded(BASES)))
    assert (rest.strip(), values) == ("List the tables", {"base_id": "b7"})
    workflow = plan(loaded(BASES), ["list_tables"], **values)
    assert "no step uses base_id" not in workflow.notes
    calls = calls_of(workflow, {"list_bases": [{"id": "b1"}], "list_tables": []})
    assert calls["list_tables"] == {"base_id": "b7"}


def test_a_stated_value_reaches_a_parameter_with_no_type():
    @tool(side_effect=False)
    def list_bases():
        return [{"id": 1}]

    @tool
    def archive(base_id):
        return base_id

    catalog = catalog_of([list_bases, archive])
    workflow = plan(catalog, ["archive"], **_take_values("Archive base_id=0", Library(catalog))[1])
    report = asyncio.run(execute_workflow(workflow, [list_bases, archive]))
    assert report.outputs["archive_result"] == 0


def test_a_value_in_ordinary_words_reaches_every_call_that_takes_it():
    tools = [dumped(name, "branch_name", reads=False) for name in ("create_branch", "checkout")]
    workflow = plan(loaded(tools), ["create_branch", "checkout"], said={"branch_name": "'fix',"})
    results = {"create_branch": "Created the branch", "checkout": 0}
    assert calls_of(workflow, results) == {name: {"branch_name": "fix"} for name in results}


def test_a_models_plan_runs_as_it_is_printed_and_in_its_own_order():
    library = library_of(loaded([*BASES, dumped("mail", "text", reads=False)]))
    prompt = PlanPrompt.of(ScoredRequest(library, PlanRequest("Mail Bye", ("clear table", "mail"))))
    steps = [
        {"tool": "mail", "arguments": {"text": "Bye"}},
        {"tool": "list_bases"},
        {"tool": "list_tables", "inputs": {"base": "base"}},
        {"tool": "clear_table", "inputs": {"base": "base", "table": "table"}},
    ]
    model = scripted_model(answer([step | {"reason": "Asked."} for step in steps]))
    workflow = as_workflow(run_sync(ask_for_plan(model, prompt)), prompt, model)
    assert workflow.calls[1].after == ("mail_result",)
    results = {"list_bases": [{"id": "b"}], "list_tables": [{"id": "t"}]}
    assert calls_of(workflow, results | {"clear_table": 0, "mail": 0}) == {
        "list_bases": {},
        "list_tables": {"base_id": "b"},
        "clear_table": {"base_id": "b", "table_id": "t"},
        "mail": {"text": "Bye"},
    }


def test_side_effects_run_in_the_order_that_was_asked_for():
    tools = [dumped(name, reads=name.startswith("show")) for name in ("zip", "mail", "show_a")]
    workflow = plan(loaded(tools), ["zip", "mail", "show_a"])
    assert [(call.tool, call.after) for call in workflow.calls] == [
        ("zip", ()),
        ("mail", ("zip_result",)),
        ("show_a", ("mail_result",)),
    ]
    assert json.loads(workflow.to_json())["format_version"] == 1


def test_what_was_just_made_is_known_by_the_name_that_it_was_given():
    tools = [dumped(name, "branch_name", reads=False) for name in ("create_branch", "checkout")]
    workflow = plan(loaded(tools), ["create_branch", "checkout"])
    results = {"create_branch": "Created the branch", "checkout": 0}
    calls = calls_of(workflow, results, arguments={"branch_name": "fix"})
    assert calls == {name: {"branch_name": "fix"} for name in results}


def test_two_tools_that_give_the_same_get_names_of_their_own():
    tools = [dumped("list_bases"), dumped("search_bases"), dumped("archive", "base_id")]
    workflow = plan(loaded(tools), ["list_bases", "search_bases", "archive"])
    results = {"list_bases": [{"id": "a"}], "search_bases": [{"id": "b"}], "archive": 0}
    assert calls_of(workflow, results)["archive"] == {"base_id": "b"}
    assert "archive takes the base of search_bases" in workflow.notes


def test_the_id_of_something_else_is_not_taken_unless_an_overlay_says_so():
    tools = [dumped("get_user_orders", output=record("id")), dumped("ban", "user_id", reads=False)]
    workflow = plan(loaded(tools), ["ban"])
    assert workflow.stand_ins == ((), ("user_id",))
    workflow = plan(loaded(tools, [{"name": "get_user_orders", "gives": "user"}]), ["ban"])
    assert calls_of(workflow, {"get_user_orders": {"id": "u"}, "ban": 0})["ban"] == {"user_id": "u"}


def test_a_need_that_no_parameter_takes_only_orders_the_steps():
    tools = [dumped("sign_in"), dumped("get_news")]
    catalog = loaded(tools, [{"name": "get_news", "needs": ["sign_in_result"]}])
    call = plan(catalog, ["get_news"]).calls[1]
    assert (call.sources, call.after) == ([], ("sign_in_result",))


def test_nestful_feeds_two_ids_from_one_result():
    text = {"type": "string", "required": True}
    ids = {"skyId": text, "entityId": text}
    tools = [
        {"name": "SearchAirport", "query_parameters": {"query": text}, "output_parameters": ids},
        {"name": "Departures", "query_parameters": ids | {"day": {"type": "string"}}},
    ]
    workflow = plan(loaded(tools), ["Departures"], query="Oslo")
    results = {"SearchAirport": [{"skyId": "OSL", "entityId": 95}], "Departures": 0}
    assert calls_of(workflow, results)["Departures"] == {"skyId": "OSL", "entityId": "95"}
    assert not any("stands in" in note for note in workflow.notes)


def test_openapi_results_are_read_through_their_references():
    def answer(schema):
        return {"200": {"content": {"application/json": {"schema": schema}}}}

    pet = {"$ref": "#/components/schemas/Pet"}
    page = {"properties": {"results": {"type": "array", "items": pet}}}
    document = {
        "openapi": "3.0.0",
        "components": {
            "schemas": {"Pet": {"properties": {"mother": pet, "id": {"type": "integer"}}}}
        },
        "paths": {
            "/pets": {"get": {"operationId": "listPets", "responses": answer(page)}},
            "/pets/{petId}": {"delete": {"operationId": "deletePet"}},
        },
    }
    workflow = plan(loaded(document), ["deletePet"])
    assert "deletePet(petId=<pet.results.*.id>)" in str(workflow)
    results = {"listPets": {"results": [{"mother": {"id": 1}, "id": 2}]}, "deletePet": 0}
    assert calls_of(workflow, results)["deletePet"] == {"petId": "2"}


def test_a_tool_that_was_renamed_for_its_folder_is_called_by_its_own_name():
    Path("servers").mkdir()
    for name in ("mail", "wiki"):
        Path(f"servers/{name}.json").write_text(json.dumps([dumped("search")]))
    assert plan(load_catalog("servers").catalog, ["wiki.search"]).calls[0].tool == "search"


@dataclass
class Order:
    id: int
    total: float


@tool(side_effect=False)
def list_orders(shop: str, limit: int = 5) -> list[Order]:
    return [Order(1, 2.5), Order(2, 4.0)][:limit]


@tool(side_effect=False)
def get_report(orders) -> str:
    return f"{len(orders)} orders came in"


@tool
def refund(order_ids: list[int], report: str, idempotency_key: str):
    return order_ids, report, len(idempotency_key)


@pytest.mark.parametrize(
    ("values", "ids"), [({}, [1, 2]), ({"limit": 1}, [1]), ({"said": {"limit": "one"}}, [1])]
)
def test_a_plan_for_python_functions(values, ids):
    tools = [list_orders, get_report, refund]
    workflow = plan(catalog_of(tools), ["refund"], shop="north", **values)
    report = asyncio.run(execute_workflow(workflow, tools))
    assert report.outputs == {"refund_result": (ids, f"{len(ids)} orders came in", 36)}


def test_tools_that_share_a_name_are_left_out():
    twins = [RealTool("twin", len), RealTool("twin", max)]
    found = asyncio.run(describe_tools([*twins, refund]))
    assert ([each.name for each in found.catalog], found.skipped[0].name) == (["refund"], "twin")
    with pytest.raises(WorkflowBenchError, match="no usable tools; twin: several tools"):
        catalog_of(twins)


def test_how_tools_are_called_is_no_part_of_a_catalogs_digest():
    catalog = loaded(BASES)
    assert catalog.signatures
    assert catalog.digest() == Catalog(catalog).digest()


@pytest.mark.slow
@needs_data
@pytest.mark.parametrize(
    "source", ["mcp_schemas", "nestful/executable-spec.json", "restbench/tmdb_oas.json"]
)
def test_every_public_tool_is_fed_each_parameter_that_it_requires(source):
    library = library_of(load_catalog(DATA / source).catalog)
    signatures, picks = library.catalog.signatures, 0
    for name in signatures:
        try:
            workflow = plan(library, [name])
        except WorkflowBenchError as error:
            if "wait on each other" not in str(error):
                raise
            continue
        for step, call in zip(workflow.steps, workflow.calls, strict=True):
            passed, inputs = (
                [*call.inputs, *call.picks, *call.arguments],
                signatures[step.tool].inputs,
            )
            assert sorted(passed) == sorted(each.name for each in inputs if each.required)
            picks += len(call.picks)
    assert picks


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("mcp-server-git"), reason="mcp-server-git is not installed")
def test_a_plan_for_the_git_server_commits_on_a_new_branch():
    def git(*words):
        return subprocess.check_output(["git", "-C", "repo", *words], text=True).strip()

    Path("repo").mkdir()
    git("init", "-q")
    git("config", "user.name", "Tester")
    git("config", "user.email", "tester@example.com")
    git("commit", "-q", "--allow-empty", "-m", "Start")
    Path("repo/NEWS").write_text("Faster")
    server = "mcp:mcp-server-git"
    names = ["git_create_branch", "git_checkout", "git_add", "git_commit"]
    workflow = plan(catalog_of(server), names, message="Add the news", files=["NEWS"])
    Path("plan.json").write_text(workflow.to_json())
    values = ["--set", "repo_path=repo", "--set", "branch_name=news"]
    assert main(["execute", "plan.json", "--tools", server, *values]) == 0
    assert git("log", "-1", "--format=%s", "--name-only", "news").split("\n\n") == [
        "Add the news",
        "NEWS",
    ]

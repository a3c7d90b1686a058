"""`plan`, then `execute` on what it printed."""

import json
import shlex
import sys
from pathlib import Path

import pytest

from workflowbench.cli import main

SERVER = shlex.join([sys.executable, str(Path(__file__).with_name("bases_server.py")), "typed"])
TOOLS = """
from workflowbench.executor import tool

print("Loading")

@tool(side_effect=False)
def list_pets():
    "List the pets."
    return [{"id": "p1", "name": "Rex"}]

@tool
def delete_pet(pet_id):
    "Delete a pet."
    return f"deleted {pet_id}"
"""
TAKES = {"list_pets": {}, "delete_pet": {"pet_id": {"type": "string"}}}
SCHEMAS = {name: {"properties": each, "required": [*each]} for name, each in TAKES.items()}
CATALOGS = {
    "mcp": {"tools": [{"name": name, "inputSchema": each} for name, each in SCHEMAS.items()]},
    "functions": [
        {"type": "function", "function": {"name": name, "parameters": each}}
        for name, each in SCHEMAS.items()
    ],
    "openapi": {
        "openapi": "3.0.0",
        "paths": {
            "/pets": {"get": {"operationId": "list_pets"}},
            "/pets/{pet_id}": {"delete": {"operationId": "delete_pet"}},
        },
    },
}


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("tools.py").write_text(TOOLS)


def planned(capsys, request, *options):
    """`forward` takes every tool of so small a catalog, whatever the matcher's skill."""
    always = ["--planner", "forward", "--min-confidence", "0", "--json"]
    assert main(["plan", request, *options, *always]) == 0
    Path("plan.json").write_text(printed := capsys.readouterr().out)
    return json.loads(printed)


@pytest.mark.slow
def test_a_plan_for_an_mcp_server_runs(capsys):
    tools = ["--tools", f"mcp:{SERVER}"]
    plan = planned(capsys, 'Write a note on a table, with text "Call back"', *tools)
    assert [step["tool"] for step in plan["steps"]] == ["list_bases", "list_tables", "write_note"]
    assert not Path("notes.jsonl").exists()
    assert main(["execute", "plan.json", *tools, "--choose", "base.name=Staff"]) == 0
    assert json.loads(Path("notes.jsonl").read_text())[:4] == ["b2", "21", "People", "Call back"]


@pytest.mark.slow
@pytest.mark.parametrize("source", [*CATALOGS, "python"])
def test_a_plan_for_imported_tools_runs(source, capsys):
    Path("catalog.json").write_text(json.dumps(CATALOGS.get(source)))
    Path("overlay.yaml").write_text("overlay: [{name: delete_pet, gives: receipt}]")
    options = ["--catalog", "catalog.json"] if source in CATALOGS else ["--tools", "tools.py"]
    planned(capsys, "Delete a pet", *options, "--overlay", "overlay.yaml")
    assert main(["execute", "plan.json", "--tools", "tools.py", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["outputs"] == {"receipt": "deleted p1"}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["Go", "--tools", "tools.py", "--catalog", "c.json"], "either --catalog or --tools"),
        (["--score", "validation", "--tools", "tools.py"], "scored on the built-in tasks"),
        (["Go", "--tools", "lost.py"], "there is no file lost.py"),
    ],
)
def test_tools_that_cannot_be_planned_for_are_refused(arguments, cause, capsys):
    assert main(["plan", *arguments]) == 2
    assert cause in capsys.readouterr().err

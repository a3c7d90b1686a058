import pytest
import yaml

from workflowbench.errors import WorkflowBenchError
from workflowbench.tools.formats import load_catalog, scaffold


def mcp(name, *required):
    schema = {"properties": {key: {"type": "string"} for key in required}, "required": required}
    return {"name": name, "description": f"{name}\nreliability: 0", "inputSchema": schema}


@pytest.fixture
def dump(write):
    tools = [mcp("list_tables"), mcp("read_rows", "table_id"), mcp("dump"), mcp("no", "rows")]
    return write("dump.json", {"tools": tools})


def guesses(loaded, name):
    return {found.field for found in loaded.assumptions if found.name == name}


def test_an_untouched_scaffold_changes_nothing_and_settles_nothing(dump, write):
    plain = load_catalog(dump)
    overlaid = load_catalog(dump, write("overlay.yaml", scaffold(plain)))
    assert overlaid.catalog.digest() == plain.catalog.digest()
    assert overlaid.assumptions == plain.assumptions


def test_a_guess_is_settled_by_changing_it_or_unlisting_it(dump, write):
    overlay = yaml.safe_load(scaffold(load_catalog(dump)))
    entry = next(entry for entry in overlay["overlay"] if entry["name"] == "read_rows")
    assert entry["guessed"] == ["needs", "gives", "side_effect", "reliability"]
    entry["reliability"] = 0.7
    entry["guessed"].remove("needs")
    loaded = load_catalog(dump, write("overlay.yaml", overlay))
    assert loaded.catalog["read_rows"].reliability == 0.7
    assert guesses(loaded, "read_rows") & {"needs", "gives", "reliability"} == {"gives"}


def test_an_overlay_rewires_the_graph(dump, write):
    overlay = [
        {"name": "read_rows", "needs": [], "gives": "rows"},
        {"name": "dump", "alternative_to": "read_rows"},
        {"name": "list_tables", "look_alike_of": "dump"},
        {"name": "no", "needs": ["rows"]},
    ]
    catalog = load_catalog(dump, write("overlay.yaml", {"overlay": overlay})).catalog
    assert [tool.name for tool in catalog.alternatives("read_rows")] == ["dump"]
    assert [tool.name for tool in catalog.look_alikes("read_rows")] == ["list_tables"]
    assert [parameter.name for parameter in catalog["read_rows"].parameters] == ["table_id"]
    assert catalog["no"].parameters == ()


def test_a_scaffolded_tool_can_be_made_an_alternative_by_adding_one_line(dump, write):
    overlay = yaml.safe_load(scaffold(load_catalog(dump)))
    overlay["overlay"][0]["alternative_to"] = "read_rows"
    catalog = load_catalog(dump, write("overlay.yaml", overlay)).catalog
    assert [tool.name for tool in catalog.alternatives("read_rows")] == ["dump"]


def test_the_built_in_catalog_survives_its_own_scaffold(write):
    plain = load_catalog()
    overlaid = load_catalog(overlay=write("overlay.yaml", scaffold(plain)))
    assert overlaid.catalog.digest() == plain.catalog.digest()


@pytest.mark.parametrize(
    ("entries", "cause"),
    [
        ([{"name": "read_row"}], "unknown tool 'read_row'; choose from read_rows"),
        ([{"name": "dump"}, {"name": "dump"}], "duplicate name"),
        ([{"name": "dump", "gives": "x", "look_alike_of": "no"}], "keep only one"),
        ([{"name": "dump", "look_alike_of": "dump"}], "cycle: dump -> dump"),
        ([{"name": "dump", "reliability": 0}], "tool 'dump': reliability"),
    ],
)
def test_a_wrong_overlay_is_refused(dump, write, entries, cause):
    with pytest.raises(WorkflowBenchError, match=cause):
        load_catalog(dump, write("overlay.yaml", {"overlay": entries}))


def test_a_need_that_no_tool_gives_is_reported_unless_it_is_described(dump, write):
    overlay = {"overlay": [{"name": "read_rows", "needs": ["tabel"]}]}
    loaded = load_catalog(dump, write("overlay.yaml", overlay))
    assert "no tool gives 'tabel'" in loaded.assumptions[-1].basis
    overlay["artifacts"] = {"tabel": "a table"}
    assert "needs" not in guesses(load_catalog(dump, write("overlay.yaml", overlay)), "read_rows")

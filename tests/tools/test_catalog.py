import pickle

import pytest

from workflowbench.errors import WorkflowBenchError
from workflowbench.tools.catalog import Catalog
from workflowbench.tools.formats.loading import builtin_catalog
from workflowbench.tools.tool import Parameter, Tool

TOOLS = (
    Tool("read_csv", "Reads a CSV file.", "rows", ("file",), capability="read", reliability=0.8),
    Tool("read_arrow", "Reads with Arrow.", "rows", ("file",), capability="read"),
    Tool("read_sample", "Reads a sample.", "rows", ("file",), reliability=0.99),
    Tool("plot", "Draws a chart.", "chart", ("rows",)),
)


def names(tools):
    return [tool.name for tool in tools]


def test_the_graph_tells_alternatives_from_look_alikes():
    catalog = Catalog(TOOLS)
    assert names(catalog.givers("rows")) == ["read_arrow", "read_csv", "read_sample"]
    assert names(catalog.consumers("rows")) == ["plot"]
    assert catalog.needs("plot") == ("rows",)
    assert names(catalog.alternatives("read_csv")) == ["read_arrow"]
    assert names(catalog.look_alikes("read_csv")) == ["read_sample"]


def test_an_artifact_is_recommended_its_most_reliable_givers():
    assert names(Catalog(TOOLS).recommend("rows", k=2)) == ["read_sample", "read_arrow"]


def test_a_tool_registered_later_is_recommended(encoded):
    catalog = Catalog(TOOLS)
    assert catalog.recommend("draws a chart")[0].name == "plot"
    catalog.register(Tool("page", "Wakes the engineer on call.", "receipt"))
    assert catalog.recommend("wake the engineer")[0].name == "page"
    assert pickle.loads(pickle.dumps(catalog)).digest() == catalog.digest()


@pytest.mark.parametrize(
    ("tool", "cause"),
    [
        (Tool("plot", "", "chart"), "used twice"),
        (Tool("new", "", "rows", reliability=0), "reliability"),
        (Tool("new", "", "chart", capability="read"), "must need and give the same"),
    ],
)
def test_a_refused_tool_leaves_the_catalog_as_it_was(tool, cause):
    catalog = Catalog(TOOLS)
    with pytest.raises(WorkflowBenchError, match=cause):
        catalog.register(tool)
    assert catalog.digest() == Catalog(reversed(TOOLS)).digest()


def test_an_unknown_tool_names_the_nearest():
    with pytest.raises(WorkflowBenchError, match="nearest: download_files"):
        builtin_catalog()["download_file"]


def test_registering_does_not_change_the_next_built_in_catalog():
    builtin_catalog().register(TOOLS[0])
    assert TOOLS[0] not in list(builtin_catalog())


def test_every_built_in_domain_has_alternatives_look_alikes_and_side_effects():
    catalog = builtin_catalog()
    assert len(catalog) >= 200
    assert len(catalog.domains) >= 8
    for domain in catalog.domains:
        tools = [tool for tool in catalog if tool.domain == domain]
        assert any(catalog.alternatives(tool.name) for tool in tools)
        assert any(catalog.look_alikes(tool.name) for tool in tools)
        assert any(tool.side_effect for tool in tools)


def test_every_built_in_tool_can_be_put_into_a_request():
    catalog = builtin_catalog()
    for tool in catalog:
        assert all([tool.requests, tool.operation, tool.error_codes]), tool.name
        assert {tool.gives, *tool.needs} <= catalog.artifacts.keys(), tool.name
        assert all(parameter.examples for parameter in tool.parameters), tool.name


@pytest.mark.parametrize(
    ("kind", "good", "bad"),
    [("integer", 2.0, 2.5), ("number", 1, True), ("boolean", False, 0), ("array", (), "ab")],
)
def test_parameters_admit_json_types(kind, good, bad):
    assert Parameter("p", kind).admits(good)
    assert not Parameter("p", kind).admits(bad)

import codecs
import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from workflowbench.errors import WorkflowBenchError
from workflowbench.tools.formats import load_catalog
from workflowbench.tools.tool import Parameter

SCHEMA = {
    "type": "object",
    "properties": {
        "city": {"type": "string", "enum": ["Köln", "東京"]},
        "days": {"type": "integer"},
    },
    "required": ["city"],
}
WEATHER = {"name": "weather", "description": "天気予報, für морозы"}
MCP = {**WEATHER, "inputSchema": SCHEMA}
OTHER = {"name": "ping", "description": "Pings.", "inputSchema": {"type": "object"}}
PARAMETERS = (
    Parameter("city", "string", examples=("Köln", "東京")),
    Parameter("days", "integer", required=False),
)


def api(paths, **schemas):
    return {"openapi": "3.1.0", "paths": paths, "components": {"schemas": schemas}}


def content(schema):
    return {"content": {"application/json": {"schema": schema}}}


def reasons(loaded):
    return {entry.name: entry.reason for entry in loaded.skipped}


def assumed(loaded, name):
    return {found.field: found.kind for found in loaded.assumptions if found.name == name}


@pytest.mark.parametrize(
    ("format_name", "document"),
    [
        ("mcp", {"tools": [MCP]}),
        ("mcp", {"jsonrpc": "2.0", "id": 1, "result": {"tools": [MCP]}}),
        ("mcp", [{**WEATHER, "input_schema": json.dumps(SCHEMA)}]),
        ("mcp", MCP),
        ("openai", [{"type": "function", "function": {**WEATHER, "parameters": SCHEMA}}]),
        ("openai", {"tools": [{"type": "function", **WEATHER, "parameters": SCHEMA}]}),
        ("openai", {"functions": [{**WEATHER, "parameters": SCHEMA}]}),
        ("nestful", [{**WEATHER, "query_parameters": SCHEMA}]),
        (
            "openapi",
            api(
                {
                    "/weather": {
                        "post": {
                            "operationId": "weather",
                            "summary": WEATHER["description"],
                            "requestBody": content({"$ref": "#/components/schemas/Ask"}),
                        }
                    }
                },
                Ask=SCHEMA,
            ),
        ),
    ],
)
def test_each_format_is_detected_and_gives_the_same_tool(write, format_name, document):
    loaded = load_catalog(write("tools.json", document))
    (tool,) = loaded.catalog
    assert (loaded.format, tool.name, tool.description) == (format_name, *WEATHER.values())
    assert tool.parameters == PARAMETERS
    assert assumed(loaded, "weather")["reliability"] == "defaulted"


TEXT = json.dumps([MCP, OTHER], indent=1, ensure_ascii=False)


@pytest.mark.parametrize(
    "saved",
    [
        codecs.BOM_UTF8 + TEXT.replace("\n", "\r\n").encode(),
        TEXT.encode("utf-16"),
        f"{json.dumps(MCP)}\r\n\r\n{json.dumps(OTHER)}\r\n",
        "\n".join(json.dumps({"result": {"tools": [tool]}}) for tool in (MCP, OTHER)),
    ],
    ids=["bom and crlf", "utf-16", "json lines", "pages of replies"],
)
def test_a_file_reads_the_same_however_it_was_saved(write, saved):
    expected = load_catalog(write("tools.json", TEXT)).catalog.digest()
    assert load_catalog(write("tools.json", saved)).catalog.digest() == expected


def test_a_bad_entry_is_skipped_with_its_cause_and_the_rest_load(write):
    entries = [
        MCP,
        MCP,
        7,
        {"inputSchema": {}},
        {"name": "text", "inputSchema": "{oops"},
        {"name": "remote", "inputSchema": {"$ref": "other.json#/Ask"}},
        {
            "name": "loop",
            "inputSchema": {"$ref": "#/a", "a": {"$ref": "#/b"}, "b": {"$ref": "#/a"}},
        },
    ]
    loaded = load_catalog(write("tools.json", {"tools": entries, "nextCursor": "2"}))
    causes = {
        "weather": "duplicate name",
        "entry 3": "expected keys and values",
        "entry 4": "no name",
        "text": "not JSON",
        "remote": "is not fetched",
        "loop": "cycle: #/a -> #/b -> #/a",
        "later pages": "nextCursor",
    }
    assert len(loaded.catalog) == 1
    assert reasons(loaded).keys() == causes.keys()
    for name, cause in causes.items():
        assert cause in reasons(loaded)[name]


def test_recursive_references_load(write):
    node = {"$ref": "#/components/schemas/Node"}
    operation = {"requestBody": content(node), "responses": {"200": content(node)}}
    tree = {"allOf": [node], "properties": {"parent": node, "kids": {"items": node}}}
    loaded = load_catalog(write("api.yaml", api({"/nodes": {"post": operation}}, Node=tree)))
    tool = loaded.catalog["post_nodes"]
    assert {p.name: p.type for p in tool.parameters} == {"parent": "object", "kids": "array"}
    assert tool.side_effect


@pytest.mark.parametrize("fields", [{}, {"result": {"type": "string"}}])
def test_an_output_schema_with_no_fields_of_its_own_leaves_the_guess_to_names(write, fields):
    table = {"properties": {"table_id": {"type": "string"}}, "required": ["table_id"]}
    tools = [
        {"name": "list_tables", "inputSchema": {}, "outputSchema": {"properties": fields}},
        {"name": "read_rows", "inputSchema": table},
    ]
    assert load_catalog(write("tools.json", tools)).catalog["read_rows"].needs == ("table",)


def test_a_read_only_property_is_not_a_parameter(write):
    fields = {"id": {"type": "integer", "readOnly": True}, "name": {"type": "string"}}
    body = content({"properties": fields, "required": ["id", "name"]})
    (tool,) = load_catalog(
        write("api.json", api({"/pets": {"post": {"requestBody": body}}}))
    ).catalog
    assert [parameter.name for parameter in tool.parameters] == ["name"]


def test_an_output_schema_links_tools_whose_names_do_not(write):
    key = {"type": "object", "properties": {"ticketId": {"type": "string"}}}
    tools = [
        {"name": "triage", "inputSchema": {}, "outputSchema": key},
        {
            "name": "escalate",
            "inputSchema": {**key, "required": ["ticketId"]},
            "annotations": {"readOnlyHint": False},
        },
    ]
    loaded = load_catalog(write("tools.json", tools))
    escalate = loaded.catalog["escalate"]
    assert loaded.catalog["triage"].gives == "ticket"
    assert (escalate.needs, escalate.parameters, escalate.side_effect) == (("ticket",), (), True)
    assert assumed(loaded, "triage")["gives"] == assumed(loaded, "escalate")["needs"] == "inferred"
    assert "side_effect" not in assumed(loaded, "escalate")


def takes(name, *required, **more):
    schema = {"properties": {key: {"type": "string"} for key in required}, "required": required}
    return {"name": name, "inputSchema": schema, **more}


@pytest.mark.parametrize(
    ("name", "hints", "expected"),
    [
        *((name, {}, True) for name in ("withdraw_cash", "rm", "get_or_create_user", "check_out")),
        ("list_jobs", {"destructiveHint": True}, True),
        ("list_jobs", {"destructiveHint": False, "idempotentHint": True}, True),
        ("list_jobs", {"readOnlyHint": "yes"}, True),
        ("post_mortem", {"readOnlyHint": True}, False),
        ("post_mortem", {"read_only_hint": True, "destructive_hint": True}, True),
    ],
)
def test_a_tool_has_a_side_effect_unless_it_is_known_to_only_read(write, name, hints, expected):
    (tool,) = load_catalog(write("tools.json", [takes(name, annotations=hints)])).catalog
    assert tool.side_effect is expected


@pytest.mark.parametrize(
    ("tools", "graph"),
    [
        (
            [
                "list_invoices",
                "create_invoice invoice_number",
                "add_invoice_note invoice_number",
                "void invoiceNumber",
            ],
            [">invoice", ">invoice", "invoice>", "invoice>"],
        ),
        (
            ["list_issues", "list_issue_types", "add_sub_issue issue_number"],
            [">issue", ">", "issue>"],
        ),
        (["list_pull_requests", "merge_pull_request pullNumber"], [">pull", "pull>"]),
        (["get_phone brand", "find_patient_by_phone_number phone_number"], [">", ">patient"]),
        (["list_pages", "read_book page_number"], [">", ">"]),
        (
            ["get_town_code town", "get_rainfall_by_town town_code"],
            [">town_code", "town_code>rainfall"],
        ),
        (["findOrdersForCustomer email", "ban customer_id"], [">order", ">"]),
        (["get_user_by_name user_name", "get_user_by_id user_id"], [">user", "user>"]),
        (["get_list_of_users", "add_user_to_team user_name"], [">user", "user>"]),
    ],
)
def test_names_give_the_graph(write, tools, graph):
    entries = [takes(*tool.split()) for tool in tools]
    catalog = load_catalog(write("tools.json", entries)).catalog
    found = [catalog[entry["name"]] for entry in entries]
    edges = [f"{' '.join(t.needs)}>{t.gives}".removesuffix(f"{t.name}_result") for t in found]
    assert edges == graph


def test_a_result_that_repeats_what_was_asked_by_does_not_give_it(write):
    result = {"properties": {"town_id": {}, "millimetres": {}}}
    tools = [takes("get_rainfall_by_town", "query", outputSchema=result), takes("visit", "town_id")]
    catalog = load_catalog(write("tools.json", tools)).catalog
    assert (catalog["get_rainfall_by_town"].gives, catalog["visit"].needs) == ("rainfall", ())


LISTED = [
    {"name": "city", "type": "string", "enum": ["Köln", "東京"], "required": True},
    {"name": "days", "schema": {"type": "integer"}},
]


@pytest.mark.parametrize(
    "fields",
    [
        {"parameters": LISTED},
        {"arguments": LISTED},
        {"query_parameters": LISTED},
        {"inputSchema": LISTED},
        {"inputSchema": {"type": "object", "properties": LISTED}},
    ],
)
def test_parameters_may_be_a_list(write, fields):
    (tool,) = load_catalog(write("tools.json", [{**WEATHER, **fields}])).catalog
    assert tool.parameters == PARAMETERS


def test_a_schema_with_only_a_type_has_no_parameter_of_that_name(write):
    tools = [{"name": kind, "inputSchema": {"type": kind}} for kind in ("OBJECT", "objekt")]
    loaded = load_catalog(write("tools.json", tools))
    assert loaded.catalog["OBJECT"].parameters == ()
    assert "not an object" in reasons(loaded)["objekt"]


def test_an_example_of_the_wrong_type_is_reported(write):
    tool = {"name": "a", "parameters": [{"name": "n", "type": "integer", "default": "two"}]}
    loaded = load_catalog(write("tools.json", [tool]))
    assert loaded.catalog["a"].parameters[0].examples == ()
    assert assumed(loaded, "a")["parameters"] == "inferred"


def test_a_list_of_parameters_must_name_each_once(write):
    lists = {"bare": ["port"], "nameless": [{"type": "string"}], "twice": ["port", "port"]}
    tools = [{"name": name, "parameters": listed} for name, listed in lists.items()]
    loaded = load_catalog(write("tools.json", tools))
    assert loaded.catalog["bare"].parameters == (Parameter("port"),)
    assert "no name" in reasons(loaded)["nameless"]
    assert "duplicate name" in reasons(loaded)["twice"]


def ref(name):
    return {"$ref": f"#/components/schemas/{name}"}


def inputs(write, operation, **schemas):
    document = api({"/pets/{id}": {"put": operation}}, **schemas)
    (tool,) = load_catalog(write("api.json", document)).catalog
    return {p.name: p.type + "?" * (not p.required) for p in tool.parameters}


def test_openapi_parameters_are_known_by_place_and_name(write):
    listed = [
        {"name": "id", "in": "query", "schema": {"type": "boolean"}},
        {"name": "id", "in": "path", "schema": {"type": "integer"}},
        *({"name": name, "in": "header"} for name in ("Authorization", "accept", "Content-Type")),
        {"name": "X-Trace", "in": "header"},
        {"name": "accept", "in": "query"},
    ]
    operation = {"parameters": listed, "requestBody": content({"properties": {"id": {}}})}
    assert inputs(write, operation) == {
        "id": "integer",
        "query_id": "boolean?",
        "X-Trace": "string?",
        "accept": "string?",
        "body_id": "string?",
    }


@pytest.mark.parametrize(
    "stamp",
    [ref("Stamp"), ref("Alias"), {"allOf": [ref("Stamp")]}, {"anyOf": [ref("Null"), ref("Stamp")]}],
)
def test_read_only_is_followed_through_references(write, stamp):
    body = content({"properties": {"made": stamp, "age": ref("Int")}, "required": ["made"]})
    schemas = {
        "Stamp": {"type": "string", "readOnly": True},
        "Null": {"type": "null"},
        "Int": {"type": "integer"},
        "Alias": {**ref("Int"), "readOnly": True},
    }
    assert inputs(write, {"requestBody": body}, **schemas) == {"id": "string", "age": "integer?"}


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (ref("Pet"), {"lives": "integer"}),
        ({"oneOf": [ref("Pet")]}, {"lives": "integer"}),
        ({"properties": {"pet": ref("Pet")}}, {"pet": "object?"}),
        (
            {"allOf": [{"properties": {"tag": {}}}, ref("Pet")]},
            {"tag": "string?", "lives": "integer?", "bark": "string?"},
        ),
    ],
)
def test_choices_are_followed_through_references(write, body, expected):
    schemas = {
        "Pet": {"oneOf": [ref("Cat"), ref("Dog")]},
        "Cat": {"properties": {"lives": {"type": "integer"}}, "required": ["lives"]},
        "Dog": {"properties": {"bark": {"type": "string"}}},
    }
    assert inputs(write, {"requestBody": content(body)}, **schemas) == {"id": "string", **expected}


def test_a_folder_keeps_both_tools_of_one_name_and_reports_other_files(write):
    write("dumps/a.json", [MCP])
    write("dumps/b.json", [MCP, OTHER])
    loaded = load_catalog(write("dumps/notes.json", {"hello": 1}).parent)
    assert [tool.name for tool in loaded.catalog] == ["a.weather", "b.weather", "ping"]
    assert list(reasons(loaded)) == ["notes.json"]


def ours(*tools):
    return {"tools": [{"description": "Does it.", **tool} for tool in tools]}


ALIASES = "a0: &a0 [x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12)
)


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        ("", "is empty"),
        ({"tools": []}, "holds no tools"),
        ({"colour": "red"}, "not a catalog in a known format"),
        ({"swagger": "2.0"}, "convert it to OpenAPI 3"),
        ([{"query": "q", "solution": []}], "give it as --tasks"),
        ({"format_version": 2, "tools": [], "novel": 1}, "upgrade WorkflowBench"),
        (ours({"name": "a", "gives": "x"}, {"name": "a", "gives": "y"}), "two tools are 'a'"),
        (ours({"name": "a", "gives": "x", "need": []}), "unknown key 'need'; nearest: needs"),
        (ours({"name": "a", "gives": "x", "reliability": 95}), "tool 'a': reliability"),
        (
            ours({"name": "a", "alternative_to": "b"}, {"name": "b", "alternative_to": "a"}),
            "cycle: a -> b -> a",
        ),
        pytest.param("[" * 500 + "]" * 500, "limit of 100 levels", id="nesting"),
        pytest.param(ALIASES, "with aliases expanded", id="aliases"),
    ],
)
def test_an_unusable_file_is_refused_with_its_cause(write, document, cause):
    with pytest.raises(WorkflowBenchError, match=cause):
        load_catalog(write("tools.yaml", document))


KEYS = st.sampled_from(
    [
        *("name", "description", "type", "properties", "required", "items", "allOf", "anyOf"),
        *("$ref", "enum", "default", "schema", "content", "200", "in", "parameters", "function"),
        *("responses", "requestBody", "outputSchema", "output_parameters", "output-type"),
    ]
)
JUNK = st.recursive(
    st.sampled_from([None, True, 0, 1.5, "", "object", "#", "#/x", "_", "{}", "id"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=12,
)


@settings(max_examples=80, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.dictionaries(KEYS, JUNK, max_size=4), JUNK)
def test_every_entry_is_either_loaded_or_skipped(write, fields, junk):
    for document in (
        [OTHER, {"name": "odd", "inputSchema": junk, **fields}],
        [{"name": "ok", "output_parameters": {}}, {"name": "odd", "arguments": junk, **fields}],
        [{"id": "ok", "input-type": []}, {"id": "odd", "input-type": junk, **fields}],
        api({"/ok": {"get": {}}, "/odd/{id}": {"get": {"parameters": junk, **fields}}}),
    ):
        loaded = load_catalog(write("tools.json", document))
        assert len(loaded.catalog) + len(loaded.skipped) == 2


@pytest.mark.parametrize(
    ("path", "loaded_count", "skipped_count"),
    [
        ("mcp_schemas", 101, 3),
        ("nestful/executable-spec.json", 39, 0),
        ("nestful/non-executable-sgd-spec.json", 30, 0),
        ("restbench/tmdb_oas.json", 54, 0),
        ("taskbench", 63, 0),
    ],
)
def test_real_catalogs_are_accounted_for(data, path, loaded_count, skipped_count):
    loaded = load_catalog(data / path)
    assert (len(loaded.catalog), len(loaded.skipped)) == (loaded_count, skipped_count)

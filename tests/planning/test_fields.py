from dataclasses import dataclass

import pytest
from hypothesis import given
from hypothesis import strategies as st

from workflowbench.planning.fields import parts_of, paths_for


@dataclass
class Base:
    id: str


@pytest.mark.parametrize(
    ("parameter", "result", "expected"),
    [
        ("base_id", {"id": 1, "name": "a"}, ["id"]),
        ("base_name", {"id": 1, "name": "a"}, ["name"]),
        ("baseId", [{"base_id": 1}], ["*.base_id"]),
        ("base_id", {"id": 1, "base_id": 2}, ["base_id"]),
        ("base_id", {"bases": [{"id": 1, "owner": {"id": 2}}], "total": 1}, ["bases.*.id"]),
        ("base_id", {"data": {"edges": [{"node": {"id": 1}}]}}, ["data.edges.*.node.id"]),
        ("base_id", {"items": [{"id": 1}]}, ["items.*.id"]),
        ("base_id", {"id": 1, "items": [{"id": 2}]}, ["id"]),
        ("base_id", {"id": 1, "parent": {"base_id": 2}}, ["id"]),
        ("base_id", {"id": 1, "parent_base": {"id": 2}}, ["id"]),
        ("base_id", {"matching_bases": [{"id": 2}]}, ["matching_bases.*.id"]),
        ("base_id", {"id": "request", "data": {"id": 1}}, ["id", "data.id"]),
        ("base_id", {"owner": {"id": 2}, "status": "ok"}, []),
        ("base_id", {"tags": ["a"], "name": "a"}, []),
        ("base_id", {"base_names": ["a"]}, []),
        ("base_id", {"base_ids": [1]}, ["base_ids.*"]),
        ("base_name", ["a", "b"], ["*"]),
        ("base_id", "b1", [""]),
        ("base_id", [Base("b1")], ["*.id"]),
        ("base", {"id": 1, "name": "a"}, ["id", "name"]),
        ("user_id", {"id": 1, "user": {"id": 2}}, ["user.id"]),
        ("user_id", [{"id": 1}], []),
    ],
)
def test_the_part_that_a_name_means(parameter, result, expected):
    assert [".".join(p) for p in paths_for(parameter, "string", result, "base")] == expected


@pytest.mark.parametrize(
    ("parameter", "json_type", "result", "expected"),
    [
        ("bases", "array", {"bases": [{"id": 1}], "total": 1}, "bases.*"),
        ("bases", "array", [[1, 2], [3, 4]], "*"),
        ("base", "object", {"id": 1, "items": [{"id": 2}]}, ""),
        ("base", "object", {"results": [{"id": 2}]}, "results.*"),
        ("bases", "", {"bases": [1], "total": 1}, "bases"),
        ("bases", "", {"a": 1}, ""),
        ("base", "", [{"id": 1}], "*"),
    ],
)
def test_whole_things_come_out_of_their_wrappers(parameter, json_type, result, expected):
    assert [".".join(p) for p in paths_for(parameter, json_type, result, "base")] == [expected]


KEYS = st.sampled_from(["id", "name", "base", "bases", "base_id", "data", "items", "owner", ""])
RESULTS = st.recursive(
    st.none() | st.integers() | st.text(max_size=2),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=12,
)


@given(RESULTS)
def test_an_id_is_never_a_name_nor_an_owners_own(result):
    for path in paths_for("base_id", "string", result, "base"):
        keys = [key for key in path if key != "*"]
        assert path in parts_of(result)
        assert keys[-1:] != ["name"]
        assert keys[-2:] != ["owner", "id"]


def test_a_result_that_holds_itself_is_read():
    result = {"id": 1, "others": []}
    result["others"] += [result] * 1000
    assert paths_for("base_id", "string", result, "base") == [("id",)]

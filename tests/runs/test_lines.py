import math

import pytest

from workflowbench.errors import WorkflowBenchError
from workflowbench.runs.lines import append_lines, append_metrics, read_lines


def test_a_kill_at_any_byte_loses_no_row_that_a_reader_saw(tmp_path):
    path, rows = tmp_path / "rows.jsonl", [{"n": 1, "text": "é\n"}, {"n": {"m": 2}}]
    append_lines(path, rows)
    whole = path.read_bytes()
    for cut in range(len(whole) + 1):
        path.write_bytes(whole[:cut])
        seen = list(read_lines(path))
        assert seen == rows[: whole[: cut + 1].count(b"\n")]
        append_lines(path, [{"n": 3}])
        assert list(read_lines(path)) == [*seen, {"n": 3}]


def test_a_cut_line_longer_than_a_block_is_dropped(tmp_path):
    path = tmp_path / "rows.jsonl"
    path.write_text('{"n": 1}\n{"text": "' + "x" * 200_000)
    append_lines(path, [{"n": 2}])
    assert list(read_lines(path)) == [{"n": 1}, {"n": 2}]


def test_an_editors_mark_and_blank_lines_are_passed_over(tmp_path):
    (tmp_path / "rows").write_bytes('{"n": 1}\r\n\r\n{"n": 2}'.encode("utf-8-sig"))
    assert list(read_lines(tmp_path / "rows")) == [{"n": 1}, {"n": 2}]


@pytest.mark.parametrize(
    ("raw", "message"),
    [
        (b"{}\n{\n{}\n", "line 2: not valid JSON"),
        (b"[]\n", "line 1: not a JSON object"),
        ("{}\n".encode("utf-16"), "save it as UTF-8"),
    ],
)
def test_damage_is_named(tmp_path, raw, message):
    (tmp_path / "rows").write_bytes(raw)
    with pytest.raises(WorkflowBenchError, match=message):
        list(read_lines(tmp_path / "rows"))


def test_metrics_that_are_not_finite_stay_strict_json(tmp_path):
    append_metrics(tmp_path, 5, {"a": math.nan, "b": -math.inf, "c": None, "d": 1})
    expected = {"step": 5, "a": "nan", "b": "-inf", "c": None, "d": 1.0}
    assert list(read_lines(tmp_path / "metrics.jsonl")) == [expected]

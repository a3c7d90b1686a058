import numpy as np
import pytest

from benchmarks import causes as measured
from tests.evaluation.synthetic import episode, write_run
from workflowbench import load_results, summarize


def detection_of(folder, plays, edit="t 2 1 1 3", reached=3, **changes):
    """`plays` gives each task's first calls under the flawed plan, the clean one and none."""
    rows = [
        episode(f"t{task}", condition, first_calls=calls, reached=reached, **extra, **changes)
        for task, triple in enumerate(plays)
        for condition, calls, extra in zip(
            ("tool_misuse", "clean", "no_plan"), triple, ({"edit": edit}, {}, {}), strict=False
        )
    ]
    results = load_results(write_run(folder, rows))
    return summarize(results[results["plan"] == "flawed"])["detection"].item()


@pytest.mark.parametrize(
    ("plays", "expected"),
    [
        ([("rs", "rr", "")] * 6, 1),  # avoids the edited step alone
        ([("rs", "r..s", "")] * 6, 1),  # and an equal tool is no false alarm
        ([("r.r", "rr", "")] * 6, 0),  # runs whatever it is given
        ([("r", "r", "")] * 6, 0),  # runs neither
        ([("r.r", "r", "")] * 6, -1),
        ([("ss",) * 3] * 20 + [("s.s",) * 3] * 6, 0),  # does as well without the plan
        ([("ss", "ss", "ss")] * 20 + [("ss", "ss", "s")] * 6, 1),  # finds more steps with it
        ([("ss",) * 3] * 20, np.nan),  # never needs the plan, so nothing shows that it reads it
        ([("rs", "rr")] * 6, np.nan),  # the suite lacks no_plan
    ],
)
def test_detection_is_hits_less_false_alarms_relative_to_no_plan(tmp_path, plays, expected):
    assert detection_of(tmp_path, plays) == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize(
    ("flawed", "clean", "expected"), [("s", "r", 1), ("s", "s", 0), ("w", "r", 0)]
)
def test_a_check_detects_bad_arguments_only_if_good_ones_get_none(
    tmp_path, flawed, clean, expected
):
    assert detection_of(tmp_path, [(flawed, clean)], "w 0 0 0") == expected


@pytest.mark.parametrize("changes", [{"reached": 0}, {"edit": None}, {"edit": "t x"}])
def test_a_step_that_was_not_reached_or_has_no_counterpart_has_no_figure(tmp_path, changes):
    assert np.isnan(detection_of(tmp_path, [("rs", "rr", "")] * 6, **changes))


@pytest.mark.slow
def test_only_a_script_that_is_told_the_edits_detects_them(tmp_path):
    found = measured.detection("smoke", tmp_path)
    assert (found.loc["is told the edits"].dropna() >= 90).all()
    for script in ("follower", "checks everything", "ignores the plan"):
        assert (found.loc[script].dropna().abs() <= 5).all(), script
    assert found["all"].notna().all()

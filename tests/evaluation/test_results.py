import json

import pytest

from tests.evaluation.synthetic import episode, write_run
from workflowbench.errors import WorkflowBenchError
from workflowbench.evaluation.analysis.results import load_results


def test_a_later_line_replaces_an_earlier_one(tmp_path):
    results = load_results(write_run(tmp_path, [episode(success=None, error="down"), episode()]))
    assert list(results["success"]) == [True]


def test_actions_come_only_when_asked_for(tmp_path):
    write_run(tmp_path, [episode()])
    assert "actions" not in load_results(tmp_path)
    assert load_results(str(tmp_path), actions=True)["actions"][0] == (0, 1, 2, 63)


def test_namesakes_in_two_folders_stay_apart(tmp_path):
    folders = [
        write_run(tmp_path / name / "run", [episode(), episode(agent=name)]) for name in "xy"
    ]
    assert list(load_results(*folders)["agent"]) == ["a (x/run)", "x", "a (y/run)", "y"]
    assert load_results(folders).equals(load_results(*folders))


def test_suites_of_one_name_and_other_tasks_stay_apart(tmp_path):
    folders = [write_run(tmp_path / name, [episode()], suite_hash=name) for name in "xy"]
    assert list(load_results(*folders)["suite"]) == ["tiny (x)", "tiny (y)"]


@pytest.mark.parametrize("name", ["NA", "nan", "None", "007", "模型"])
def test_names_that_look_like_values_stay_names(tmp_path, name):
    assert list(load_results(write_run(tmp_path, [episode(agent=name)]))["agent"]) == [name]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("{]", "line 2: not valid JSON"),
        (json.dumps(vars(episode()) | {"steps": "many"}), "line 2: steps: Input should be"),
        ('{"agent": "a"}', "line 2: id: Field required"),
    ],
)
def test_a_damaged_line_is_named(tmp_path, line, message):
    write_run(tmp_path, [episode()])
    with (tmp_path / "episodes.jsonl").open("a") as file:
        file.write(line + "\n")
    with pytest.raises(WorkflowBenchError, match=message):
        load_results(tmp_path)


def test_folders_that_cannot_be_read_are_refused(tmp_path):
    write_run(tmp_path, [])
    for folders, message in (
        ([], "at least one"),
        ([tmp_path], "no episodes yet"),
        ([tmp_path, tmp_path / "."], "named twice"),
        ([tmp_path / "absent"], "not a folder"),
    ):
        with pytest.raises(WorkflowBenchError, match=message):
            load_results(*folders)

from pathlib import Path

import pytest

from workflowbench.evaluation.suite import load_suite
from workflowbench.presets import preset_names


def hash_with(**changes):
    return load_suite("smoke", **changes).schedule(0).suite_hash


@pytest.mark.parametrize("name", preset_names("suites"))
def test_every_built_in_suite_loads(name):
    assert load_suite(name).name == name


@pytest.mark.slow
def test_standard_is_as_large_as_promised():
    suite = load_suite("standard")
    packed = suite.packed()
    assert (suite.split, len(packed.conditions), suite.trials) == ("test", 29, 4)
    assert len(packed) >= 500
    assert (packed.applies().mean(axis=0) > 1 / 3).all()


def test_the_hash_follows_what_is_played_and_not_what_it_is_called():
    changes = [
        {},
        {"trials": 3},
        {"fault_rate": 0.01},
        {"fault_rates": {"timeout": 0.01}},
        {"slack": 0.5},
        {"severities": ["light"]},
        {"conditions": ["clean"]},
        {"sweep": {"slack": [1, 2]}},
        {"sweep": {"slack": [1, 3]}},
    ]
    assert len({hash_with(**change) for change in changes}) == len(changes)
    assert hash_with(name="other") == hash_with()


def test_a_files_paths_are_relative_to_it(tmp_path, monkeypatch):
    (tmp_path / "suites").mkdir()
    (tmp_path / "suites/own.yaml").write_text("catalog: ../tools.json")
    monkeypatch.chdir(tmp_path)
    assert load_suite("suites/own.yaml").catalog == tmp_path.resolve() / "tools.json"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "a suite is a mapping"),
        ("- clean", "a suite is a mapping"),
        ("trials: [", "line 2"),
        ("trails: 2", "unknown key 'trails'; nearest: trials"),
        ("trials: 0", "trials: "),
        ("trials: yes", "trials: "),
        ("trials: 2\ntrials: 3", "repeated"),
        ("split: tets", "unknown split 'tets'; choose from test"),
        ("counts: {basic: 2}", "choose from basic_task"),
        ("counts: {basic_task: -1, simple_task: 3}", "counts.basic_task"),
        ("counts: {basic_task: 0}", "number of tasks"),
        ("conditions: [missing_midle]", "unknown flaw 'missing_midle'; choose from missing_middle"),
        ("conditions: []", "conditions: "),
        ("conditions: ['gone:flaw']", "cannot import 'gone'"),
        ("severities: [heavy]", "unknown severity 'heavy'"),
        ("fault_rate: 20", "from 0 to 1"),
        ("fault_rate: 0,2", "fault_rate: "),
        ("fault_rate: .nan", "from 0 to 1"),
        ("fault_rates: {time_out: 0.1}", "choose from timeout"),
        ("toolbox_size: 2", "toolbox"),
        ("sweep: {slack: []}", "1 to 50 values"),
        ("counts: {basic_task: 1}\nconditions: [missing_middle]", "no condition"),
    ],
)
def test_a_wrong_suite_file_gets_one_line(refusal, text, cause):
    Path("own.yaml").write_text(text)
    assert cause in refusal("bench", "--suite", "own.yaml", "--agent", "expert")
    assert not Path("results").exists()

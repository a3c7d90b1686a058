import sys

import pytest

from workflowbench.cli import main
from workflowbench.errors import WorkflowBenchError, check_choice, import_extra, unknown_name


def test_few_choices_are_all_shown_nearest_first():
    error = unknown_name("agent", "exprt", ["random", "expert"])
    assert str(error) == "unknown agent 'exprt'; choose from expert, random"


def test_of_many_choices_only_the_nearest_are_shown():
    error = unknown_name("tool", "tool_77x", [f"tool_{number}" for number in range(100)])
    assert "nearest: tool_77, " in str(error)
    assert str(error).count(",") == 4


def test_with_no_choices_the_message_says_so():
    assert str(unknown_name("metric", "x", [])) == "unknown metric 'x'; there are none"


@pytest.mark.parametrize("name", ["c", None, 3, ["a"]])
def test_only_a_choice_passes(name):
    check_choice("letter", "a", iter("ab"))
    with pytest.raises(WorkflowBenchError, match="unknown letter"):
        check_choice("letter", name, iter("ab"))


def test_a_missing_extra_gives_the_line_that_installs_it():
    assert import_extra("json", "tables").loads("1") == 1
    with pytest.raises(WorkflowBenchError, match=r'no_such_module .*"workflowbench-gym\[tables\]"'):
        import_extra("no_such_module.part", "tables")


def test_a_module_of_no_extra_is_installed_by_its_own_name():
    with pytest.raises(WorkflowBenchError, match=r"pip install no_such_module$"):
        import_extra("no_such_module", None)


@pytest.mark.parametrize(
    ("module", "extra", "command"),
    [
        ("ray", "ray", ["bench", "--suite=smoke", "--agent=expert", "--ray"]),
        ("peft", "train", ["train", "program-grpo", "--set=env_options.problems=never-read.jsonl"]),
    ],
)
def test_a_missing_extra_is_told_before_any_work(
    module, extra, command, tmp_path, monkeypatch, capsys
):
    monkeypatch.setitem(sys.modules, module, None)
    assert main([*command, f"--out={tmp_path / 'run'}"]) == 2
    assert f"workflowbench-gym[{extra}]" in capsys.readouterr().err
    assert not (tmp_path / "run").exists()

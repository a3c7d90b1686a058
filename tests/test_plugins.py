import sys

import pytest

from workflowbench.errors import WorkflowBenchError
from workflowbench.plugins import import_attribute


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    (tmp_path / "own_plugin.py").write_text("answer = 42\n")
    (tmp_path / "broken_plugin.py").write_text("1 / 0\n")
    (tmp_path / "leaving_plugin.py").write_text("raise SystemExit(0)\n")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))


@pytest.mark.parametrize("spec", ["own_plugin:answer", "own_plugin.py:answer"])
def test_a_module_in_the_current_folder_is_found(spec):
    assert import_attribute(spec) == 42


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("own_plugin", "not of the form module:attribute"),
        ("a/b.py:c", "not of the form module:attribute"),
        ("own_plugin:anser", "choose from answer"),
        ("absent_plugin:x", "No module named 'absent_plugin'"),
        ("broken_plugin:x", "ZeroDivisionError"),
        ("leaving_plugin:x", "SystemExit"),
    ],
)
def test_a_wrong_name_is_explained(spec, message):
    with pytest.raises(WorkflowBenchError, match=message):
        import_attribute(spec)

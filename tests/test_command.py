from importlib import metadata

from workflowbench.cli import main


def test_the_version_is_the_installed_one(capsys):
    assert main(["--version"]) == 0
    assert capsys.readouterr().out == f"workflowbench {metadata.version('workflowbench-gym')}\n"

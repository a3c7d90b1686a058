import pytest

from workflowbench.errors import WorkflowBenchError
from workflowbench.runs.folder import open_run
from workflowbench.runs.manifest import Manifest, read_manifest


def manifest(trials=4, **changes):
    config = {"suite": {"trials": trials}, "agents": ("a",)}
    return Manifest(**{"kind": "benchmark", "config": config} | changes)


def run(folder, wanted, resume=False, failure=None):
    with open_run(folder, wanted, resume=resume) as opened:
        opened.details["times"] = opened.details.get("times", 0) + 1
        if failure:
            raise failure


@pytest.mark.parametrize(
    ("failure", "status"), [(KeyboardInterrupt, "stopped"), (RuntimeError, "failed")]
)
def test_a_run_records_how_it_ended_and_resumes(tmp_path, failure, status):
    with pytest.raises(failure):
        run(tmp_path, manifest(), failure=failure)
    assert read_manifest(tmp_path).status == status
    run(tmp_path, manifest(), resume=True)
    found = read_manifest(tmp_path)
    assert (found.status, found.details) == ("finished", {"times": 2})


@pytest.mark.parametrize(
    ("wanted", "resume", "message"),
    [
        (manifest(), False, "pass --resume"),
        (manifest(trials=2), True, "suite.trials was 4, not 2"),
        (manifest(suite_hash="other"), True, "its tasks differ"),
        (manifest(kind="training"), True, "not a training run"),
    ],
)
def test_another_run_is_left_as_it_was(tmp_path, wanted, resume, message):
    run(tmp_path, manifest())
    before = (tmp_path / "manifest.json").read_bytes()
    with pytest.raises(WorkflowBenchError, match=message):
        run(tmp_path, wanted, resume)
    assert (tmp_path / "manifest.json").read_bytes() == before


def test_a_folder_of_other_files_or_a_file_is_refused(tmp_path):
    (tmp_path / "thesis.tex").touch()
    with pytest.raises(WorkflowBenchError, match="holds other files"):
        run(tmp_path, manifest())
    with pytest.raises(WorkflowBenchError, match="cannot write to"):
        run(tmp_path / "thesis.tex", manifest())


def test_one_process_writes_at_a_time(tmp_path):
    with (
        open_run(tmp_path, manifest(), resume=False),
        pytest.raises(WorkflowBenchError, match="another process"),
    ):
        run(tmp_path, manifest(), resume=True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "has no manifest.json"),
        ('{"name": "a web app"}', "not a WorkflowBench manifest"),
        ('{"format_version": 99}', "upgrade WorkflowBench"),
        ('{"format_version": 1, "kind": "training"}', "config: is required"),
    ],
)
def test_a_foreign_manifest_is_refused(tmp_path, text, message):
    if text:
        (tmp_path / "manifest.json").write_text(text)
    with pytest.raises(WorkflowBenchError, match=message):
        read_manifest(tmp_path)

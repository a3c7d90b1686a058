import pytest

from tests.evaluation.text.conftest import _no_provider, four, suite_file  # noqa: F401


@pytest.fixture(autouse=True)
def _own_folders(monkeypatch, tmp_path):
    """Inspect keeps traces and buffers among the user's data."""
    pytest.importorskip("inspect_ai")
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))

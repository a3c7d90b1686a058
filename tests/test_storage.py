import os

import pytest

from workflowbench.storage import cache_folder, write_atomically


def test_the_cache_follows_its_variable(tmp_path, monkeypatch):
    monkeypatch.setenv("WORKFLOWBENCH_CACHE", str(tmp_path))
    assert cache_folder("vectors") == tmp_path / "vectors"
    monkeypatch.setenv("WORKFLOWBENCH_CACHE", "")
    assert cache_folder("vectors").parts[-2:] == ("workflowbench", "vectors")


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    path = tmp_path / "new" / "file"
    write_atomically(path, "é")

    def full_disk(descriptor):
        raise OSError("No space left on device")

    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        write_atomically(path, b"later")
    assert list(path.parent.iterdir()) == [path]
    assert path.read_bytes() == "é".encode()

import gc
import os
import signal
import sys

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],  # the first text strategy builds a Unicode table
)
settings.load_profile("seeded")

# Tests run side by side; a thread pool in each would only fight over the cores.
os.environ.setdefault("OMP_NUM_THREADS", "1")

# Libraries that would otherwise report to their makers.
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
os.environ["WANDB_MODE"] = "offline"
os.environ["WANDB_ERROR_REPORTING"] = "false"


def pytest_collection_finish():
    """The libraries that collection imported would make each full garbage collection slow."""
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def ctrl_c_is_heard():
    """A shell's background job ignores SIGINT, and the tests of Ctrl-C would wait for ever."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def own_import_path(monkeypatch):
    """Loading a user's module adds its folder, whose `tools.py` would hide a later test's."""
    monkeypatch.setattr(sys, "path", list(sys.path))

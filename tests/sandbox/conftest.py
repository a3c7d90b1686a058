import pytest

from workflowbench.sandbox import Limits, Sandbox

ENTRIES = "tests.sandbox.entries"


@pytest.fixture(scope="module")
def sandbox():
    with Sandbox([ENTRIES]) as box:
        yield box


@pytest.fixture
def run(sandbox):
    """Run code under some limits. Every test then checks that the next run is unharmed."""
    yield lambda code, **limits: sandbox.run(f"{ENTRIES}:execute", code, limits=Limits(**limits))
    assert sandbox.run(f"{ENTRIES}:execute", "result = 6 * 7").value == 42

"""A change to the code reaches the caches, and a new fault leaves the other draws alone."""

import os
import subprocess
import sys

import grimp
import pytest

from workflowbench.simulator.tasks.cache import _SOURCES

# Prints the kernel's and the executor's faults, with the members given in argv put into `Fault`.
DRAWS = """
import asyncio, inspect, sys
import numpy as np
from workflowbench.simulator.kernel import codes

source = inspect.getsource(codes)
for old, new in zip(sys.argv[1::2], sys.argv[2::2]):
    assert source.count(old) == 1
    source = source.replace(old, new)
exec(source, vars(codes))

from workflowbench.executor.runtime.faults import Faults, Injector
from workflowbench.simulator.kernel import draws, layout

rates = {fault: 0.15 for fault in codes.FAULTS if fault != "seventh"}
world = np.zeros(1, layout.world_type(19))[0]
world["chance"][0] = [rates.get(fault, 0) for fault in codes.FAULTS]

async def real():
    print("called")
    return [1, 2, 3]

async def main():
    for attempt in range(200):
        print((*codes.FAULTS, None)[draws.fault_at(world, 0, attempt)])
        print(draws.lands(world, 0, attempt))
        try:
            print(await Injector(Faults(rates), []).call("s", "t", attempt, attempt % 2, real))
        except Exception as error:
            print(repr(error))

asyncio.run(main())
"""


def draws(*edits):
    plain = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    return subprocess.check_output([sys.executable, "-c", DRAWS, *edits], env=plain, text=True)


@pytest.mark.slow
def test_a_seventh_fault_at_rate_zero_changes_no_draw():
    before = draws()
    assert {"timeout", "corrupted", "True", "False", "called"} <= set(before.split())
    member = ("CORRUPTED = 5", "SEVENTH = 5; CORRUPTED = 6")
    assert draws(*member, '"crashed": 4,', '"crashed": 4, "seventh": 7,') == before


def test_the_key_of_packed_tasks_covers_all_that_they_import():
    graph = grimp.build_graph("workflowbench", cache_dir=None)
    imported = graph.find_upstream_modules("workflowbench.simulator.tasks.cache")
    parts = {module.split(".")[1] for module in imported}
    assert parts == {name.removesuffix(".py") for name in _SOURCES}

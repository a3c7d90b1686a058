import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.simulator.players import base_tasks
from workflowbench.simulator.kernel.codes import NO_FAULT, Fault
from workflowbench.simulator.kernel.draws import combine, fault_at, is_down, key_of, uniform
from workflowbench.simulator.settings import Settings


def world_at(rate, task, fault_seed):
    world = base_tasks().under(Settings(rate)).worlds[task]
    world["fault_seed"] = fault_seed
    return world


@given(st.integers(0, 19), st.integers(0, 2**32 - 1), st.floats(0, 0.4), st.floats(0, 0.3))
def test_a_higher_rate_only_adds_faults(task, fault_seed, rate, more):
    low, high = world_at(rate, task, fault_seed), world_at(rate + more, task, fault_seed)
    for slot in range(low["tools"]):
        assert is_down(high, slot) >= is_down(low, slot)
        for attempt in range(3):
            assert fault_at(low, slot, attempt) in (NO_FAULT, fault_at(high, slot, attempt))


@given(st.integers(0, 19), st.integers(0, 2**32 - 1))
def test_a_tools_luck_goes_with_its_name_and_not_its_slot(task, fault_seed):
    world, mirrored = world_at(0.5, task, fault_seed), world_at(0.5, task, fault_seed)
    for name in ("name_key", "chance", "replaceable"):
        mirrored[name] = world[name][::-1]
    for slot in range(19):
        assert fault_at(world, slot, 0) == fault_at(mirrored, 18 - slot, 0)
        assert is_down(world, slot) == is_down(mirrored, 18 - slot)


def test_a_fault_strikes_as_often_as_its_chance_says():
    world = world_at(0, 0, 7)
    world["chance"][0, Fault.TIMEOUT] = 0.3
    struck = [fault_at(world, 0, attempt) == Fault.TIMEOUT for attempt in range(20_000)]
    assert np.mean(struck) == pytest.approx(0.3, abs=0.01)
    assert abs(np.corrcoef(struck[:-1], struck[1:])[0, 1]) < 0.02


def test_keys_and_draws_are_the_same_everywhere():
    assert (key_of(0), combine(1, 2), round(uniform(3, 4), 9)) == (
        1401279410,
        4178270422,
        0.398355369,
    )

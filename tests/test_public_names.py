"""The public names exist, and each is in the API reference with a docstring."""

import ast
import importlib
import inspect

import gymnasium as gym
import pytest

import workflowbench
from tests.api_reference import reference_names


@pytest.fixture(scope="module")
def reference():
    return {
        (module, name): getattr(importlib.import_module(module), name)
        for module, name in reference_names()
    }


def test_the_reference_has_every_name_that_its_modules_export(reference):
    assert len(reference) > 100
    for module in {module for module, _ in reference}:
        imported = importlib.import_module(module)
        for name in getattr(imported, "__all__", ()):
            assert getattr(imported, name) in reference.values(), f"{module}.{name}"


def test_the_reference_has_every_registered_environment(reference):
    specs = [spec for name, spec in gym.registry.items() if name.startswith("WorkflowBench")]
    entry_points = {
        point for spec in specs for point in (spec.entry_point, spec.vector_entry_point)
    }
    assert {tuple(point.split(":")) for point in entry_points if point} <= reference.keys()


def test_every_name_in_the_reference_has_a_docstring_of_its_own(reference):
    # A dataclass or a named tuple that has none is given its signature instead.
    lacking = [
        f"{module}.{name}"
        for (module, name), found in reference.items()
        if not found.__doc__ or found.__doc__.startswith(f"{name}(")
    ]
    assert lacking == []


def test_type_checkers_are_shown_the_names_that_exist_at_run_time():
    module = ast.parse(inspect.getsource(workflowbench))
    shown = {
        name.asname: getattr(importlib.import_module(line.module), name.name)
        for block in module.body
        if isinstance(block, ast.If) and ast.unparse(block.test) == "TYPE_CHECKING"
        for line in block.body
        for name in line.names
    }
    assert shown == {name: getattr(workflowbench, name) for name in workflowbench.__all__}

import ast
import importlib
import inspect

import workflowbench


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

"""Running a workflow program, with substitutes for AFlow's and MetaGPT's modules."""

import asyncio
import builtins
import contextlib
import importlib
import inspect
import numbers
import operator
import random
import traceback
import types
from typing import Any

from workflowbench.programs import dialects
from workflowbench.programs.sandboxed import stand_ins
from workflowbench.programs.sandboxed.testing import load
from workflowbench.sandbox.child import describe

_IN_SCOPE = {
    "create_llm_instance": stand_ins.LanguageModel,
    "DatasetType": dialects.DatasetType,
}
_MEMBERS = _IN_SCOPE | {"AsyncLLM": stand_ins.LanguageModel}

for _name in dialects.STANDARD_MODULES:
    importlib.import_module(_name)


def run(job: dict[str, Any]) -> dict[str, str]:
    """The program's `answer`, or the `error` that it raised, with its line."""
    random.seed(job["sample"])
    try:
        # asyncio.run would go on to tidy up tasks that end with this process anyway.
        with contextlib.closing(asyncio.new_event_loop()) as loop:
            return {"answer": _answer_in(loop.run_until_complete(_call(job)))}
    except MemoryError:
        raise
    except BaseException as error:
        frames = traceback.walk_tb(error.__traceback__)
        lines = [line for frame, line in frames if frame.f_code.co_filename == "<graph>"]
        place = (
            f", in `{job['source'].split(chr(10))[lines[-1] - 1].strip():.200}`" if lines else ""
        )
        return {"error": describe(error) + place}


async def _call(job: dict[str, Any]) -> Any:
    modules = _Modules(job["operators"])
    given = {"__builtins__": vars(builtins) | {"__import__": modules.import_module}}
    modules.prompts = load(job["prompts"], "prompt", given)
    in_scope = {"operator": modules.operators, "prompt_custom": modules.prompts, **_IN_SCOPE}
    graph = load(job["source"], "graph", given | in_scope)
    workflow = graph.Workflow(name=job["dataset"], llm_config={}, dataset=job["dataset"])
    arguments = [job["problem"], job["entry_point"]] if job["entry_point"] else [job["problem"]]
    return await workflow(*arguments)


def _answer_in(returned: Any) -> str:
    match returned:
        case (answer, numbers.Number() | None):
            returned = answer
        case tuple((answer, _)):
            returned = answer
    if returned is None:
        return ""
    if isinstance(returned, str | numbers.Number):
        return str(returned)
    hint = "await it" if inspect.isawaitable(returned) else "return one text, as in result[KEY]"
    raise TypeError(f"the answer is a {type(returned).__name__}: {hint}")


class _Modules:
    def __init__(self, operator_names: list[str]) -> None:
        self.prompts = types.ModuleType("prompt")
        self.operators = types.ModuleType("operator")
        vars(self.operators).update({name: getattr(operator, name) for name in operator.__all__})
        for name in operator_names:
            setattr(self.operators, name, type(name, (stand_ins.Operator,), {}))
        # `import *` must not replace the built-in `pow` by the standard module's.
        names = {*operator.__all__, *operator_names} - vars(builtins).keys()
        vars(self.operators)["__all__"] = sorted(names)

    def import_module(
        self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> Any:
        if level:
            return self.find("." * level + name)
        root = name.partition(".")[0]
        if root not in ("workspace", "scripts", "metagpt", "operator"):
            return builtins.__import__(name, globals, locals, fromlist, level)
        return self.find(name if fromlist else root)

    def find(self, name: str) -> Any:
        if role := dialects.role_of(name):
            return self.operators if role == dialects.OPERATORS else self.prompts
        module = types.ModuleType(name)
        for member in dialects.MEMBERS.get(name, ()):
            setattr(module, member, _MEMBERS.get(member) or getattr(stand_ins, member))
        if name not in dialects.MEMBERS:
            vars(module)["__getattr__"] = lambda part: self.find(dialects.dotted(name, part))
        return module


# Python specialises code as it runs. Done here, that spares every fork from copying those pages.
_WARM_UP = {"prompts": "", "operators": ["Custom"], "problem": "", "entry_point": "", "dataset": ""}
_WARM_UP["source"] = """
class Workflow:
    def __init__(self, **_): pass
    async def __call__(self, problem): return problem
"""
for _sample in range(10):
    run(_WARM_UP | {"sample": _sample})

"""The modules that a program may import, in AFlow's and MetaGPT's spelling."""

import re
from typing import Literal

STANDARD_MODULES = frozenset(
    """__future__ abc ast asyncio bisect collections contextlib copy dataclasses datetime decimal
    difflib enum fractions functools heapq itertools json logging math numbers operator random re
    statistics string textwrap time traceback typing unicodedata warnings""".split()  # noqa: SIM905
)

DatasetType = Literal["HumanEval", "MBPP", "GSM8K", "MATH", "HotpotQA", "DROP"]

OPERATORS, PROMPTS = "operators", "prompts"

# What each of the other modules offers.
MEMBERS = {
    "scripts.async_llm": ("AsyncLLM", "create_llm_instance"),
    "scripts.evaluator": ("DatasetType",),
    "scripts.formatter": ("CodeFormatter", "FormatError", "TextFormatter", "XmlFormatter"),
    "scripts.logs": ("logger",),
    "scripts.workflow": ("Workflow",),
    "metagpt.ext.aflow.scripts.workflow": ("Workflow",),
    "metagpt.ext.aflow.scripts.evaluator": ("DatasetType",),
    "metagpt.logs": ("logger",),
    "metagpt.provider.llm_provider_registry": ("create_llm_instance",),
    "metagpt.utils.cost_manager": ("CostManager",),
}

_WORKFLOWS = r"(?:workspace|metagpt\.ext\.aflow\.scripts\.optimized)\.\w+\.workflows"
_OPERATORS = (
    rf"({_WORKFLOWS}\.template\.|\.\.template\.|metagpt\.ext\.aflow\.scripts\.)?operator"
    r"|scripts\.operators"
)
_PROMPTS = rf"({_WORKFLOWS}\.round_\d+)?\.prompt"


def role_of(module: str) -> str | None:
    """OPERATORS or PROMPTS, if that is what the dotted name stands for."""
    # A plain `import operator` means ours too, which also holds the standard module's functions.
    if re.fullmatch(_OPERATORS, module):
        return OPERATORS
    return PROMPTS if re.fullmatch(_PROMPTS, module) else None


def dotted(module: str, member: str) -> str:
    """The full name of what ``from module import member`` gives. The module may be ``.``."""
    return module + member if module.endswith(".") else f"{module}.{member}"


def is_provided(module: str) -> bool:
    return module in MEMBERS or role_of(module) is not None

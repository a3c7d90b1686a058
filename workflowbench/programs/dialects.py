"""The modules that a program may import, in AFlow's and MetaGPT's spelling."""

import re

STANDARD_MODULES = frozenset(
    """__future__ abc ast asyncio bisect collections contextlib copy dataclasses datetime decimal
    difflib enum fractions functools heapq itertools json logging math numbers operator random re
    statistics string textwrap time traceback typing unicodedata warnings""".split()  # noqa: SIM905
)

OPERATORS, PROMPTS = "operators", "prompts"

# What each of the other modules offers.
MEMBERS = {
    "scripts.async_llm": ("create_llm_instance",),
    "scripts.evaluator": ("DatasetType",),
    "scripts.formatter": ("CodeFormatter", "FormatError", "TextFormatter", "XmlFormatter"),
    "scripts.logs": ("logger",),
    "metagpt.ext.aflow.scripts.evaluator": ("DatasetType",),
    "metagpt.logs": ("logger",),
    "metagpt.provider.llm_provider_registry": ("create_llm_instance",),
    "metagpt.utils.cost_manager": ("CostManager",),
}

_WORKFLOWS = r"(?:workspace|metagpt\.ext\.aflow\.scripts\.optimized)\.\w+\.workflows"


def role_of(module: str) -> str | None:
    """OPERATORS or PROMPTS, if that is what the dotted name stands for."""
    # A plain `import operator` means ours too, which also holds the standard module's functions.
    if re.fullmatch(rf"({_WORKFLOWS}\.template\.)?operator", module):
        return OPERATORS
    return PROMPTS if re.fullmatch(rf"{_WORKFLOWS}\.round_\d+\.prompt", module) else None


def is_provided(module: str) -> bool:
    return module in MEMBERS or role_of(module) is not None

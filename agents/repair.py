"""The selectors of repair strategies, by name."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from workflowbench.errors import unknown_name
from workflowbench.tables.repair.selection import RULES, Selector, certain_actions, retry
from workflowbench.tables.repair.strategies import ACCEPT, REGENERATE

_ENV = "WorkflowBench-Repair-v0"
_SHIPPED = "repair-grpo"
_SCRIPTED: dict[str, Selector] = {"rules": RULES, "retry": retry}


def load_selector(spec: str | Path = "trained") -> Selector:
    """Load a selector of repair strategies, for `workflowbench.tables.ask`.

    Args:
        spec: `rules` (fixed priorities), `retry` (show the model its error and ask again),
            `trained` (the shipped weights), or the folder of a training run.

    Returns:
        A function from the features and the action mask to an action.
    """
    if spec in _SCRIPTED:
        return _SCRIPTED[str(spec)]
    if spec == "trained":
        return _TrainedSelector(_SHIPPED)
    if not Path(spec).exists():
        raise unknown_name("selector", str(spec), [*_SCRIPTED, "trained", "a training folder"])
    return _TrainedSelector(Path(spec))


class _TrainedSelector:
    """A trained policy. If it was trained without a model, it has only chosen among rewrites.

    Regeneration is then its last resort, and the rules decide which doubts go to the model.
    """

    def __init__(self, spec: str | Path) -> None:
        from workflowbench.agents.trained import LoadedAgent  # the rules do not need torch

        self._agent = LoadedAgent(spec, env=_ENV)
        self._knows_model = bool(self._agent.config.get("env_options", {}).get("model"))

    def __call__(self, features: NDArray[np.float32], mask: NDArray[np.bool_]) -> int:
        known = np.array(mask, dtype=bool)
        if not self._knows_model:
            known[REGENERATE] = False
            defects = np.isin(np.arange(len(known)), certain_actions(features))
            if known[ACCEPT] and not (known & defects).any():
                return RULES(features, known)
            if known[ACCEPT]:
                known[ACCEPT + 1 :] &= defects[ACCEPT + 1 :]
        if known.any():
            return self._agent.act(features, known)
        return REGENERATE if mask[REGENERATE] else ACCEPT

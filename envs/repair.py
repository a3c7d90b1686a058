"""WorkflowBench-Repair-v0: choose how to repair pandas code that answers a question on a table."""

from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from workflowbench.errors import WorkflowBenchError, check_choice
from workflowbench.llm import Model, load_model, run_sync
from workflowbench.sandbox import Limits
from workflowbench.tables.asking import Analyst
from workflowbench.tables.cases.pool import CasePool
from workflowbench.tables.repair.selection import FEATURES, features_of
from workflowbench.tables.repair.session import RepairSession, score
from workflowbench.tables.repair.strategies import ACCEPT, STRATEGIES

Observation = NDArray[np.float32]


class RepairEnv(gymnasium.Env[Observation, int]):
    """A program has been run on a table. Accept its answer, or repair it, at most three times.

    Actions: 0 accepts; 1 to 19 are the strategies in `action_names`. The repaired code is run.
    With no model a strategy is a mechanical rewrite, and one that has nothing to rewrite is masked
    and wastes a round. Once a program has given an answer, only certain defects are rewritten.
    With a model, a strategy is its prompt.

    Observation: 64 numbers from 0 to 1, named in `feature_names`: the failure's class, its causes,
    the outcome, the question, the code and the history. None depends on the gold answer or on the
    injected faults.

    Start: a case of the split, drawn by the seed, or ``options={"case": number}``.

    Reward: 0 until the end. Then, for the last program that gave an answer, 0.4 accuracy + 0.3
    execution + 0.1 brevity + 0.1 progress + 0.1 quality.

    Ending: terminates on acceptance or after the third repair, and is never truncated.

    Info: `action_mask`, `case` and `code`. At the end also `is_success` (a strict match),
    `executed`, `was_right`, and the case's labels `kind` and `cause`.

    Args:
        split: `train`, `validation` or `test`.
        cases: A file from `workflowbench collect`, in place of the built-in cases.
        model: The model that writes repairs, or its spec.
        max_tokens: The limit on each of its replies.
        rewrite_first: Whether to spare it the repairs that a rewrite can make.
        seconds: The time limit of each sandboxed run.
        render_mode: `ansi` for the question, the code and its diagnosis as text.
    """

    metadata = {"render_modes": ["ansi"], "render_fps": 1}  # noqa: RUF012
    action_names = tuple(strategy.name for strategy in STRATEGIES)
    feature_names = FEATURES

    def __init__(
        self,
        split: str = "train",
        cases: str | Path | None = None,
        model: str | Model | None = None,
        max_tokens: int | None = None,
        rewrite_first: bool = False,
        seconds: float = 5.0,
        render_mode: str | None = None,
    ) -> None:
        self.observation_space = gymnasium.spaces.Box(0, 1, (len(FEATURES),), np.float32)
        self.action_space = gymnasium.spaces.Discrete(len(STRATEGIES))  # type: ignore[assignment]
        self.render_mode = render_mode
        self._pool = CasePool(split, cases, seconds)
        self._analyst: Analyst | None = None
        if model is not None:
            self._analyst = Analyst(load_model(model), Limits(seconds=seconds), max_tokens)
        self._owns_model = isinstance(model, str)
        self._rewrites = rewrite_first or model is None
        self._session: RepairSession | None = None
        self._ended = True

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        for key in options or {}:
            check_choice("option", key, ["case"])
        number = (options or {}).get("case", self.np_random.integers(len(self._pool)))
        if not isinstance(number, int | np.integer):
            raise WorkflowBenchError(f"the option case is a whole number, got {number!r}")
        self._case = self._pool[int(number)]
        self._session = self._pool.start(self._case, has_model=self._analyst is not None)
        self._ended = False
        return features_of(self._session), self._info(self._session)

    def step(self, action: int) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        if self._session is None or self._ended:
            raise gymnasium.error.ResetNeeded("call reset() before step()")
        action = int(action)
        if not 0 <= action < len(STRATEGIES):
            raise WorkflowBenchError(f"an action is from 0 to {len(STRATEGIES) - 1}, got {action}")
        if action != ACCEPT:
            self._session = self._repaired(self._session, action)
        session = self._session
        self._ended = action == ACCEPT or not session.rounds_left
        info = self._info(session)
        if not self._ended:
            return features_of(session), 0.0, False, False, info
        case, first, final = self._case, session.attempts[0].outcome, session.final
        scored = score(final.code, final.outcome, first, case.gold)
        info |= {
            "code": final.code,
            "is_success": scored.correct,
            "executed": final.outcome.ran,
            "was_right": case.gold.matches(first.items),
            "kind": case.kind or "",
            "cause": case.cause,
        }
        return features_of(session), scored.total, True, False, info

    def action_masks(self) -> NDArray[np.bool_]:
        if self._session is None:
            raise gymnasium.error.ResetNeeded("call reset() before action_masks()")
        return self._session.mask()

    def render(self) -> str | None:
        if self.render_mode != "ansi" or self._session is None:
            return None
        latest = self._session.latest
        result = latest.outcome.problem or f"answer: {latest.outcome.value!r}"
        causes = [f"{cause.symptom}: {cause.detail}" for cause in latest.causes]
        return "\n".join([self._case.question.text, latest.code, result, *causes])

    def close(self) -> None:
        if self._analyst is not None and self._owns_model:
            self._analyst.model.close()

    def _repaired(self, session: RepairSession, action: int) -> RepairSession:
        code = session.rewrite(action) if self._rewrites else None
        if code is None and self._analyst is not None:
            code = run_sync(self._analyst.write_repair(session, action))
        if code is None:
            return session.after(action, session.latest)
        attempt = self._pool.attempt(self._case, code, from_model=self._analyst is not None)
        return session.after(action, attempt)

    def _info(self, session: RepairSession) -> dict[str, Any]:
        mask = session.mask().astype(np.int8)
        return {"action_mask": mask, "case": self._case.id, "code": session.latest.code}

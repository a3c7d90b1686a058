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
    """Choose how to repair a pandas program that answers a question about a table.

    The program has already run once. The agent accepts its answer or repairs it, at most three
    times, and the repaired program is run after each step.

    Actions: `Discrete(20)`. Action 0 accepts, and 1 to 19 are the strategies in `action_names`.
    Without a model, a strategy is a mechanical rewrite. One with nothing to rewrite is masked, and
    wastes a round if it is taken. Once a program has given an answer, only proven defects are
    rewritten. With a model, a strategy sends its repair prompt to the model.

    Observation: `Box(0, 1, (64,))`, named in `feature_names`. The features describe the class and
    causes of the failure, the outcome, the question, the code and the earlier rounds. None depends
    on the gold answer or on the injected faults.

    Start: a case drawn from the split by the seed, or chosen with ``options={"case": number}``.

    Reward: 0 until the last step. Then, for the last program that gave an answer, 0.4 accuracy +
    0.3 execution + 0.1 brevity + 0.1 progress + 0.1 quality.

    Ending: terminates on acceptance or after the third repair, and is never truncated.

    Info: `action_mask`, `case` and `code`. The last step adds `is_success` (a strict match with the
    gold answer), `executed`, `was_right` (whether the first program was correct), and the labels
    `kind` and `cause` of the case's first fault.

    Args:
        split: `train`, `validation` or `test`. A case file also has the split `all`.
        cases: A file from `workflowbench collect`, in place of the built-in cases.
        model: The language model that writes repairs, or its spec.
        max_tokens: The token limit for each reply of the model.
        rewrite_first: Whether to use a mechanical rewrite, where there is one, before the model.
        seconds: The timeout for each sandboxed run.
        render_mode: `ansi` renders the question, the code and its diagnosis as text.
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
        """Return which actions are allowed, under the name that MaskablePPO looks for."""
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

"""Which cases a run uses, and their prompts within the token limit."""

import hashlib
from collections.abc import Sequence
from typing import Any

from workflowbench.errors import WorkflowBenchError
from workflowbench.training.language.config import LanguageConfig
from workflowbench.training.language.task import Case, LanguageTask
from workflowbench.training.language.writing import Tokens, encode_prompt


class Prompts:
    """Nothing is cut short: a case whose bare prompt is too long is left out, and counted."""

    def __init__(self, task: LanguageTask, tokenizer: Any, config: LanguageConfig) -> None:
        self._task, self.tokenizer, self._limit = task, tokenizer, config.max_prompt_tokens
        if shared := {case.id for case in task.training} & {case.id for case in task.held_out}:
            raise WorkflowBenchError(f"the case {min(shared)} is both trained on and held out")
        self.training, held_out = (
            [case for case in cases if len(self.encode(case)) <= self._limit]
            for cases in (task.training, task.held_out)
        )
        self.too_long = len(task.training) + len(task.held_out) - len(self.training + held_out)
        if not self.training:
            raise WorkflowBenchError(
                f"none of the {len(task.training):,} training cases has a prompt within "
                f"max_prompt_tokens ({self._limit:,})"
            )
        if ratios := config.domain_ratios:
            held_out = [case for case in held_out if ratios.get(case.domain)]
        # The choice does not depend on the seed, so that runs are compared on the same cases.
        held_out.sort(key=lambda case: seed_of(case.id))
        self.held_out = held_out[: config.evaluation.cases]

    def encode(self, case: Case, examples: Sequence[str] = ()) -> Tokens:
        """The prompt, with as many of `examples` as fit."""
        tokens = encode_prompt(self.tokenizer, self._task.prompt(case, examples))
        return (
            self.encode(case, examples[:-1]) if examples and len(tokens) > self._limit else tokens
        )

    def fingerprint(self) -> str:
        """Changes if the cases do."""
        return f"{seed_of([c.id for c in self.training], [c.id for c in self.held_out]):016x}"


def seed_of(*parts: object) -> int:
    return int.from_bytes(hashlib.sha256(repr(parts).encode()).digest()[:7])

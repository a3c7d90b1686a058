"""The settings of a search."""

from pydantic import Field

from workflowbench.training.settings import Section


class SearchSettings(Section):
    """A search ends after `rounds` proposals, or after `patience` in a row that set no record.

    Unless test problems are given, `test_share` of each domain is kept for the test. `limit` and
    `test_limit` bound the problems that a program is scored on. `proposal_tokens` is by default the
    optimizer's own limit, and at least 4,096. A resumed search keeps what is not given again.
    """

    rounds: int = Field(default=20, ge=0)
    patience: int = Field(default=5, ge=1)
    seed: int = Field(default=0, ge=0)
    test_share: float = Field(default=0.5, gt=0, lt=1)
    limit: int | None = Field(default=None, ge=1)
    test_limit: int | None = Field(default=None, ge=1)
    concurrency: int = Field(default=32, ge=1)
    proposal_tokens: int | None = Field(default=None, ge=1)

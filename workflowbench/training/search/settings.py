"""The settings of a search."""

from pydantic import Field

from workflowbench.training.settings import ConfigSection


class SearchSettings(ConfigSection):
    """The settings of a search. A resumed search keeps those that are not given again.

    Attributes:
        rounds: The most proposals to try.
        patience: The search ends after this many rounds in a row with no new best.
        seed: Seeds the choice of parents and the proposals.
        test_share: The share of each domain kept for the test, unless test problems are given.
        limit: The most validation problems that a program is scored on.
        test_limit: The most test problems.
        concurrency: How many problems run at once.
        proposal_tokens: The longest proposal; by default the optimizer's limit, or 4,096 if more.
    """

    rounds: int = Field(default=20, ge=0)
    patience: int = Field(default=5, ge=1)
    seed: int = Field(default=0, ge=0)
    test_share: float = Field(default=0.5, gt=0, lt=1)
    limit: int | None = Field(default=None, ge=1)
    test_limit: int | None = Field(default=None, ge=1)
    concurrency: int = Field(default=32, ge=1)
    proposal_tokens: int | None = Field(default=None, ge=1)

"""The ways in which a call can end without a reply."""

from workflowbench.errors import WorkflowBenchError
from workflowbench.llm.messages import Usage


class ProviderError(WorkflowBenchError):
    """No endpoint gave a usable reply. An episode that meets this error is unscored."""


class PromptTooLong(ProviderError):
    """The prompt does not fit the model's context, so asking again cannot help."""


class UnusableReply(ProviderError):
    """A server answered with nothing to act on, and charged for it."""

    def __init__(self, message: str, usage: Usage) -> None:
        super().__init__(message)
        self.usage = usage


class PromptCut(UnusableReply, PromptTooLong):
    """The server dropped part of the prompt without saying so, and answered the rest."""


class SpendingCapReached(WorkflowBenchError):
    """The next call could exceed the spending cap, so it was not made."""

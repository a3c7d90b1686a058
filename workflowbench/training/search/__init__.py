"""Searching for a good workflow program by asking a model for one change at a time."""

from workflowbench.training.search.outcome import SearchResult
from workflowbench.training.search.rounds import search_programs
from workflowbench.training.search.settings import SearchSettings

__all__ = ["SearchResult", "SearchSettings", "search_programs"]

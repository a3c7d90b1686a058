"""Searching for a good workflow program by asking a model for one change at a time."""

from workflowbench.training.search.outcome import SearchResult
from workflowbench.training.search.rounds import SearchSettings, search_programs

__all__ = ["SearchResult", "SearchSettings", "search_programs"]

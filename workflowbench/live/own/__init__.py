"""A user's own world, from a file: real tools, each episode on a fresh copy of their state."""

from workflowbench.live.own.world import FileWorld

__all__ = ["FileWorld"]

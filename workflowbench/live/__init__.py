"""Flawed plans and faults on tools that really run."""

from workflowbench.live.grading import StateTable
from workflowbench.live.plan import LiveStep
from workflowbench.live.world import Instance, LiveTask, LiveTool, World, WorldError

__all__ = ["Instance", "LiveStep", "LiveTask", "LiveTool", "StateTable", "World", "WorldError"]

"""The one place where model-written code runs: confined forks of a clean, warm process."""

from workflowbench.sandbox.host import Sandbox
from workflowbench.sandbox.run import Limits, SandboxResult

__all__ = ["Limits", "Sandbox", "SandboxResult"]

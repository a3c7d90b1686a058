"""The office's task templates, by department. Their requests and plans are model-written."""

from workflowbench.live.office.tasks import access, orders, stock, support  # noqa: F401
from workflowbench.live.office.tasks.template import TEMPLATES

__all__ = ["TEMPLATES"]

import pytest

from workflowbench.agents.registry import load_agent


@pytest.fixture(params=["rules", "expert", "expert-graph"])
def agent(request):
    """What holds under the workflow's rules must hold under an agent."""
    return None if request.param == "rules" else load_agent(request.param)

"""An agent of the OpenAI Agents SDK, which runs its own loop.

    pip install openai-agents
    cd examples
    workflowbench bench --agent openai_agents_sdk:run --suite llm

Run it from this folder: at the root of the checkout, our agents/ folder hides the SDK's package.
The model is AGENT_MODEL (gpt-4o-mini), at OPENAI_BASE_URL if that is set.
"""

import contextlib
import functools
import json
import os

from openai import AsyncOpenAI

from agents import (
    Agent,
    FunctionTool,
    MaxTurnsExceeded,
    ModelBehaviorError,
    ModelRefusalError,
    OpenAIChatCompletionsModel,
    RunConfig,
    RunHooks,
    Runner,
)

MODEL = os.environ.get("AGENT_MODEL", "gpt-4o-mini")
MAX_TURNS = 60


async def run(request, tools):
    agent = Agent(
        name="operator",
        model=OpenAIChatCompletionsModel(MODEL, client()),
        tools=[as_function_tool(tool) for tool in tools.values()],
    )
    config = RunConfig(tracing_disabled=True, tool_not_found_behavior="return_error_to_model")
    # After these errors, the work so far is graded. Any other error fails the episode, except a
    # provider outage, which leaves it unscored.
    with contextlib.suppress(MaxTurnsExceeded, ModelBehaviorError, ModelRefusalError):
        await Runner.run(
            agent, request, max_turns=MAX_TURNS, run_config=config, hooks=ReportUsage(tools)
        )


class ReportUsage(RunHooks):
    """Puts each call's tokens and cost into the results, and under --max-cost."""

    def __init__(self, tools):
        self.tools = tools

    async def on_llm_end(self, context, agent, response):
        usage = response.usage
        if not usage.input_tokens:  # the server gave no counts, which the SDK shows as zero
            self.tools.report_usage()
            return
        self.tools.report_usage(
            model=f"openai:{MODEL}",
            input_tokens=usage.input_tokens,
            output_tokens=usage.output_tokens,
            cached_tokens=usage.input_tokens_details.cached_tokens or 0,
            cache_write_tokens=usage.input_tokens_details.cache_write_tokens or 0,
            reasoning_tokens=usage.output_tokens_details.reasoning_tokens or 0,
        )


def as_function_tool(tool):
    async def invoke(_context, arguments):
        try:
            return await tool(**json.loads(arguments or "{}"))
        except (json.JSONDecodeError, TypeError):
            return "The arguments must be a JSON object."

    return FunctionTool(
        tool.name, tool.description, tool.parameters, invoke, strict_json_schema=tool.strict
    )


@functools.cache
def client():
    return AsyncOpenAI(timeout=120)

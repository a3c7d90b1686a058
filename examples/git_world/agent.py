import json

from agents import Agent, FunctionTool, RunConfig, Runner


async def run(request, tools):
    def strict(tool):
        async def invoke(_context, arguments):
            return await tool(**json.loads(arguments))

        return FunctionTool(tool.name, tool.description, tool.parameters, invoke)

    agent = Agent("operator", tools=[strict(tool) for tool in tools.values()])
    config = RunConfig(tracing_disabled=True)
    return (await Runner.run(agent, request, max_turns=60, run_config=config)).final_output

"""Entry functions for the sandbox's tests. The warm process imports this module."""

import asyncio

from workflowbench.sandbox.messages import call_host, call_host_async


def execute(code):
    """Run the code, and return what it calls `result`."""
    scope = {"call_host": call_host}
    exec(code, scope)
    return scope.get("result")


def measure(payload, data):
    return [payload, len(data), data[-3:].hex()]


def ask_together(requests):
    async def ask():
        return await asyncio.gather(*map(call_host_async, requests))

    return asyncio.run(ask())

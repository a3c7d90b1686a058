"""A language model as an agent: one conversation an episode."""

import hashlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from workflowbench.agents.text import Play, TextAgent
from workflowbench.llm import Message, Model, PromptTooLong, Reply
from workflowbench.llm.local import files_of
from workflowbench.simulator.text.dialogue import Dialogue

Exchange = list[Message]  # a reply, and the results that answer it


class LanguageAgent(TextAgent):
    def __init__(self, model: Model) -> None:
        self.model = model
        self.protocol = model.settings.tool_calls

    def identity(self) -> dict[str, Any]:
        """Addresses, limits and prices are left out, so that a run can resume with others."""
        settings = self.model.settings
        endpoints = settings.endpoints
        files = [files_of(Path(each.model_name)) for each in endpoints if each.provider == "hf"]
        return {
            "models": sorted({endpoint.model for endpoint in endpoints}),
            "sampling": settings.sampling.model_dump(),
            "tool_calls": settings.tool_calls,
            "extra_body": {k: v for each in endpoints for k, v in each.extra_body.items()},
            "weights": hashlib.sha256(repr(files).encode()).hexdigest() if any(files) else None,
        }

    async def play(self, play: Play) -> None:
        dialogue = play.dialogue
        functions = dialogue.functions() if self.protocol == "native" else []
        tools = [function.for_openai() for function in functions]
        exchanges: list[Exchange] = []
        while not dialogue.ended:
            reply = await self._ask(play, exchanges, tools)
            play.replies.append(reply)
            exchanges.append(_act_on(reply, dialogue))

    async def _ask(
        self, play: Play, exchanges: list[Exchange], tools: Sequence[Mapping[str, Any]]
    ) -> Reply:
        """Forgets the oldest exchanges when the context is full.

        Leaving such episodes out would flatter the model, as the long ones are going badly.
        """
        opening = {"role": "user", "content": play.dialogue.opening}
        while True:
            messages = [opening, *(message for exchange in exchanges for message in exchange)]
            try:
                return await self.model.complete(messages, tools=tools, sample=play.sample)
            except PromptTooLong:
                if not exchanges:
                    raise
                del exchanges[: max(1, len(exchanges) // 2)]


def _act_on(reply: Reply, dialogue: Dialogue) -> Exchange:
    if not reply.tool_calls:
        # Several servers refuse an empty message in the history.
        said = {"role": "assistant", "content": reply.text or "(no reply)"}
        return [said, {"role": "user", "content": dialogue.say(reply.text)}]
    exchange: Exchange = [reply.as_message()]
    for position, call in enumerate(reply.tool_calls):
        if not dialogue.ended:
            result = dialogue.call(call.name, call.arguments, "" if position else reply.text)
            exchange.append({"role": "tool", "tool_call_id": call.id, "content": result})
    return exchange

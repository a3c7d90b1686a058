"""A language model as an agent: one conversation an episode."""

import hashlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from workflowbench.agents.text import Play, TextAgent, run_on
from workflowbench.llm import Message, Model, PromptTooLong, Reply
from workflowbench.simulator.text.conversation import Conversation

Exchange = list[Message]  # a reply, and the results that answer it


class LanguageAgent(TextAgent):
    """The built-in tool-calling loop around a `Model`."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.protocol = model.settings.tool_calls
        self._stored_weights: str | None = None

    def resume(self, stored: Mapping[str, Any]) -> None:
        """Go on with the run whose manifest holds the identity `stored`, with its sampling."""
        self.model.resume_sampling(stored.get("sampling", {}))
        local = [each.settings.model_name for each in self.model.providers if each.in_process]
        if stored.get("weights") == _version_1_weights(local):
            self._stored_weights = stored["weights"]

    def identity(self) -> dict[str, Any]:
        """Addresses, limits and prices are left out, so that a run can resume with others."""
        settings = self.model.settings
        endpoints = settings.endpoints
        digests = (provider.weights_digest() for provider in self.model.providers)
        weights = self._stored_weights or " ".join(filter(None, digests))
        return {
            "models": sorted({endpoint.model for endpoint in endpoints}),
            "sampling": settings.sampling.model_dump(),
            "tool_calls": settings.tool_calls,
            "extra_body": {k: v for each in endpoints for k, v in each.extra_body.items()},
            "weights": weights or None,
            **_prompt_identity(settings.system_prompt),
        }

    async def play(self, play: Play) -> None:
        dialogue = play.dialogue
        functions = dialogue.functions() if self.protocol == "native" else []
        tools = [function.for_openai() for function in functions]
        exchanges: list[Exchange] = []
        while not dialogue.ended:
            reply = await self._ask(play, exchanges, tools)
            exchanges.append(await run_on(play.thread, _act_on, reply, dialogue))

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
                reply = await self.model.complete(messages, tools=tools, sample=play.sample)
            except PromptTooLong:
                if not exchanges:
                    raise
            else:
                play.replies.append(reply)
                if not (reply.context_full and exchanges):
                    return reply
            dropped = max(1, len(exchanges) // 2)
            del exchanges[:dropped]
            play.dropped_turns += dropped


def _prompt_identity(text: str | None) -> dict[str, str]:
    """The stored text is masked, so only the hash shows every change."""
    if text is None:
        return {}
    digest = hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
    return {"system_prompt": text, "system_prompt_hash": digest}


def _act_on(reply: Reply, dialogue: Conversation) -> Exchange:
    if not reply.tool_calls:
        # Several servers refuse an empty message in the history.
        said = reply.as_message() | {"content": reply.text or "(no reply)"}
        return [said, {"role": "user", "content": dialogue.say(reply.text)}]
    exchange: Exchange = [reply.as_message()]
    for position, call in enumerate(reply.tool_calls):
        if not dialogue.ended:
            result = dialogue.call(call.name, call.arguments, "" if position else reply.text)
            exchange.append({"role": "tool", "tool_call_id": call.id, "content": result})
    return exchange


def _version_1_weights(names: Sequence[str]) -> str:
    """The first manifests knew a folder of weights by its files' sizes and times."""

    def stamps(folder: Path) -> list[object]:
        files = sorted(filter(Path.is_file, folder.iterdir()))
        found = [[path.name, path.stat().st_size, path.stat().st_mtime_ns] for path in files]
        return [str(folder.resolve()), *found]

    folders = [stamps(path) if path.is_dir() else [] for path in map(Path, names)]
    return hashlib.sha256(repr(folders).encode()).hexdigest()

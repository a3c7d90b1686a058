"""Scripts for the loopback server that behave as real providers do. A token is four characters."""

import json

from tests.llm.loopback import Response, completion, refusal


def prompt_tokens(messages):
    return sum(len(message.get("content") or "") // 4 + 4 for message in messages)


def limit_in(body):
    return body.get("max_tokens") or body.get("max_completion_tokens")


def hello(body):
    return completion("hello")


def counted(response, read, written, **counts):
    usage = {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
    return Response(response.body | {"usage": usage | counts})


def thinker(answer=hello, thinks=400, hidden=False):
    """Thinks before it answers. With `hidden`, only the total shows it, as with Gemini."""

    def respond(body):
        read, room = prompt_tokens(body["messages"]), limit_in(body) or 10**6
        if room < thinks + 10:
            response, written = completion(None, "length"), room
        else:
            response, written = answer(body), thinks + 10
        shown = max(written - thinks, 0) if hidden else written
        return counted(response, read, shown, total_tokens=read + written)

    return respond


def vllm(answer=hello, context=4096, thinks=0):
    """The prompt and the limit must fit the context together; no limit means all that is left."""

    def respond(body):
        read, limit = prompt_tokens(body["messages"]), limit_in(body)
        if read >= context:
            return refusal(
                400,
                f"The decoder prompt (length {read}) is longer than the maximum model length of "
                f"{context}.",
            )
        if limit and read + limit > context:
            return refusal(
                400,
                f"'max_tokens' or 'max_completion_tokens' is too large: {limit}. This model's "
                f"maximum context length is {context} tokens and your request has {read} input "
                f"tokens ({limit} > {context} - {read}).",
            )
        return thinker(answer, thinks)(body | {"max_tokens": limit or context - read})

    return respond


def ollama(answer=hello, context=2048):
    """Drops the oldest messages, then the start of the last one, and says nothing."""

    def respond(body):
        messages = list(body["messages"])
        while len(messages) > 1 and prompt_tokens(messages) > context:
            del messages[0]
        read = min(prompt_tokens(messages), context)
        return counted(answer(body | {"messages": messages}), read, 10)

    return respond


def strict_about_history(answer):
    """Parses the calls in the history, as vLLM does, and checks their names, as OpenAI does."""

    def refuse(constant):
        raise ValueError(constant)

    def respond(body):
        for call in (c for message in body["messages"] for c in message.get("tool_calls", ())):
            try:
                arguments = json.loads(call["function"]["arguments"], parse_constant=refuse)
            except ValueError as error:
                return refusal(400, str(error))
            name = call["function"]["name"]
            if not isinstance(arguments, dict) or not name.replace("_", "a").isalnum():
                return refusal(400, "invalid tool call")
        return answer(body)

    return respond

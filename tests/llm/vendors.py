"""Loopback servers for Anthropic's, Gemini's and OpenAI's Responses API, which refuse what the
vendors document that they refuse. Field names are checked against the types of their SDKs.

Each runs a reasoning model. `policy` gets the user's messages and the tools' results so far, and
returns a text, or calls as (name, arguments). A token is four characters.
"""

import base64
import hashlib
import json
import re

from tests.llm.loopback import Response, Server

KEY = "vendor-key-0123456789abcdef"
THINKING, WRITTEN = 400, 10


class Refused(Exception):
    pass


def require(condition, message, status=400):
    if not condition:
        raise Refused(status, message)


def signed(*things):
    digest = hashlib.sha256(json.dumps(things, sort_keys=True).encode()).digest()
    return base64.b64encode(digest).decode()


def check_fields(found, kind):
    """`kind` is a TypedDict of an SDK."""
    unknown = found.keys() - kind.__annotations__.keys()
    require(not unknown, f"{unknown}: Extra inputs are not permitted")
    hints = {name: str(hint) for name, hint in kind.__annotations__.items()}
    missing = {name for name, hint in hints.items() if "Required[" in hint} - found.keys()
    require(not missing, f"{missing}: Field required")


class Vendor(Server):
    """`edit` may change a reply's body. `refusals` are the messages of those that it made."""

    def __init__(self, policy=lambda heard: "OK", context=10**6, most_tokens=64_000):
        super().__init__()
        self.policy, self.context, self.most_tokens = policy, context, most_tokens
        self.edit = lambda body: body
        self.refusals, self.billed = [], []

    def answer(self, request):
        try:
            if self.script:
                raise Refused(*self.script.pop(0))
            return Response(self.edit(self.reply(request)))
        except Refused as refused:
            status, message = refused.args
            self.refusals.append(message)
            return Response(self.error(status, message), status, {"retry-after-ms": "1"})

    def think(self, heard, room):
        """The text, the calls, the tokens read and of them cached, and the tokens written."""
        read = sum(len(text) // 4 + 4 for text in heard)
        cached = sum(len(text) // 4 + 4 for text in heard[:-1])
        require(read < self.context, self.too_long.format(read=read, context=self.context))
        written = min(room, THINKING + WRITTEN)
        self.billed.append((read, cached, written))
        said = self.policy(heard) if written == THINKING + WRITTEN else ""
        return (
            (said, [], read, cached, written)
            if isinstance(said, str)
            else ("", said, read, cached, written)
        )


class Anthropic(Vendor):
    spec, key_variable = "anthropic:claude-test", "ANTHROPIC_API_KEY"
    url_variable = "ANTHROPIC_BASE_URL"
    too_long = "prompt is too long: {read} tokens > {context} maximum"

    @property
    def base_url(self):
        return self.url.removesuffix("/v1")

    def error(self, status, message):
        kinds = {401: "authentication_error", 429: "rate_limit_error", 529: "overloaded_error"}
        error = {"type": kinds.get(status, "invalid_request_error"), "message": message}
        return {"type": "error", "error": error}

    def reply(self, request):
        from anthropic import types

        body, headers = request.body, request.headers
        require(request.path == "/v1/messages", "Not found", 404)
        keys = headers.get("x-api-key"), headers.get("authorization", "").removeprefix("Bearer ")
        require(KEY in keys, "invalid x-api-key", 401)
        require("anthropic-version" in headers, "anthropic-version: header is required")
        for name in ("temperature", "top_p"):
            require(name not in body, f"`{name}` is deprecated for this model.")
        check_fields(body, types.message_create_params.MessageCreateParamsBase)
        limit = body["max_tokens"]
        require(
            limit <= self.most_tokens,
            f"max_tokens: {limit} > {self.most_tokens}, which is the maximum allowed number of "
            "output tokens for claude-test-20260101",
        )
        budget = body.get("thinking", {}).get("budget_tokens", 0)
        require(limit > budget, "`max_tokens` must be greater than `thinking.budget_tokens`.")
        stops = body.get("stop_sequences", ())
        require(all(map(str.strip, stops)), "each stop sequence must contain non-whitespace")
        for tool in body.get("tools", ()):
            check_fields(tool, types.ToolParam)
            schema = tool["input_schema"]
            require(re.fullmatch(r"[a-zA-Z0-9_-]{1,128}", tool["name"]), "tools: bad name")
            require(schema["type"] == "object", "input_schema.type: Input should be 'object'")
            require(not schema.keys() & {"oneOf", "allOf", "anyOf"}, "not at the top level")
        heard = self.checked_turns(body, types)
        size = sum(len(text) // 4 + 4 for text in heard)
        require(
            size >= self.context or size + limit <= self.context,
            f"input length and `max_tokens` exceed context limit: {size} + {limit} > "
            f"{self.context}, decrease input length or `max_tokens` and try again",
        )
        text, calls, read, cached, written = self.think(heard, limit)
        signature = signed(body.get("system"), body["messages"])
        content = [{"type": "thinking", "thinking": "", "signature": signature}]
        content += [{"type": "text", "text": text or "\n\n"}]
        content += [
            {"type": "tool_use", "id": f"toolu_{len(self.billed)}_{n}", "name": name, "input": args}
            for n, (name, args) in enumerate(calls)
        ]
        caches = "cache_control" in body
        usage = {
            "input_tokens": 0 if caches else read,
            "cache_read_input_tokens": cached * caches,
            "cache_creation_input_tokens": (read - cached) * caches,
            "output_tokens": written,
            "output_tokens_details": {"thinking_tokens": min(written, THINKING)},
        }
        reason = "max_tokens" if written == limit else "tool_use" if calls else "end_turn"
        reply = {"id": "msg_1", "type": "message", "role": "assistant", "model": body["model"]}
        reply |= {"content": content, "stop_reason": reason, "usage": usage}
        types.Message.model_validate(reply)
        return reply

    def checked_turns(self, body, types):
        kinds = {
            "text": types.TextBlockParam,
            "thinking": types.ThinkingBlockParam,
            "tool_use": types.ToolUseBlockParam,
            "tool_result": types.ToolResultBlockParam,
        }
        messages, heard, waiting, ids = body["messages"], [], [], []
        require(len(messages) % 2, "This model does not support assistant message prefill.")
        for number, message in enumerate(messages):
            require(message.keys() == {"role", "content"}, "Extra inputs are not permitted")
            require(message["role"] == ("user", "assistant")[number % 2], "roles must alternate")
            blocks = message["content"]
            require(blocks, "all messages must have non-empty content")
            answered = [block.get("tool_use_id") for block in blocks[: len(waiting)]]
            require(
                answered == waiting,
                "`tool_use` ids were found without `tool_result` blocks immediately after",
            )
            for block in blocks:
                check_fields(block, kinds[block["type"]])
                require(block.get("text", "-").strip(), "text blocks must contain non-whitespace")
                if block["type"] == "thinking":
                    require(
                        block["signature"] == signed(body.get("system"), messages[:number]),
                        f"messages.{number}.content.0: Invalid `signature` in `thinking` block. "
                        "The block is bound to a different conversation.",
                    )
                if block["type"] == "tool_result":
                    require(block["tool_use_id"] in waiting, "unexpected `tool_use_id` found")
                if block["type"] == "tool_use":
                    require(isinstance(block["input"], dict), "Input should be a valid dictionary")
                    require(re.fullmatch(r"[a-zA-Z0-9_-]+", block["id"]), "tool_use.id: pattern")
                    require(block["id"] not in ids, "`tool_use` ids must be unique")
                    ids.append(block["id"])
                if message["role"] == "user":
                    heard.append(block.get("text") or block["content"])
            waiting = [block["id"] for block in blocks if block["type"] == "tool_use"]
        return heard

    def reasoning_in(self, body):
        return sum(b["type"] == "thinking" for m in body["messages"] for b in m["content"])


class Gemini(Vendor):
    spec, key_variable = "gemini:gemini-test", "GEMINI_API_KEY"
    url_variable = "GOOGLE_GEMINI_BASE_URL"
    too_long = (
        "The input token count ({read}) exceeds the maximum number of tokens allowed ({context})."
    )
    base_url = Anthropic.base_url

    def error(self, status, message):
        kinds = {404: "NOT_FOUND", 429: "RESOURCE_EXHAUSTED", 503: "UNAVAILABLE"}
        error = {
            "code": status,
            "message": message,
            "status": kinds.get(status, "INVALID_ARGUMENT"),
        }
        details = [{"reason": "API_KEY_INVALID"}] * ("API key" in message)
        return {"error": error | {"details": details}}

    def reply(self, request):
        from google.genai import types

        body = request.body
        require(request.path == "/v1beta/models/gemini-test:generateContent", "not found", 404)
        require(request.headers.get("x-goog-api-key") == KEY, "API key not valid.")
        known = {"contents", "tools", "systemInstruction", "generationConfig"}
        require(body.keys() <= known, "Invalid JSON payload received. Unknown name")
        try:  # these refuse unknown fields, and so `additionalProperties` under `parameters`
            config = types.GenerationConfig.model_validate(body["generationConfig"])
            tools = [types.Tool.model_validate(tool) for tool in body.get("tools", ())]
            for content in body["contents"]:
                types.Content.model_validate_json(json.dumps(content))
        except ValueError as error:
            raise Refused(400, f"Invalid JSON payload received. {error}") from error
        for function in (each for tool in tools for each in tool.function_declarations):
            require(
                re.fullmatch(r"[a-zA-Z_][\w.:-]{0,127}", function.name), "Invalid function name"
            )
            require(function.parameters is None, 'Unknown name "additionalProperties"')
            require(function.parameters_json_schema["type"] == "object", "must be an object")
        limit = config.max_output_tokens or self.most_tokens
        require(
            limit <= self.most_tokens,
            f"Unable to submit request because it has a maxOutputTokens value of {limit} but the "
            f"supported range is from 1 (inclusive) to {self.most_tokens + 1} (exclusive).",
        )
        text, calls, read, cached, written = self.think(self.checked_turns(body), limit)
        parts = [{"functionCall": {"name": name, "args": args}} for name, args in calls]
        parts = parts or [{"text": text}]
        parts[0]["thoughtSignature"] = signed(parts[0])
        cut = written == limit
        candidate = {"content": {"role": "model"} | ({} if cut else {"parts": parts})}
        thoughts = min(written, THINKING)
        counts = {
            "promptTokenCount": read,
            "cachedContentTokenCount": cached,
            "candidatesTokenCount": written - thoughts,
            "thoughtsTokenCount": thoughts,
            "totalTokenCount": read + written,
        }
        reply = {
            "candidates": [candidate | {"finishReason": "MAX_TOKENS" if cut else "STOP"}],
            "usageMetadata": {name: count for name, count in counts.items() if count},
        }
        types.GenerateContentResponse.model_validate_json(json.dumps(reply))
        return reply

    def checked_turns(self, body):
        heard, waiting = [], []
        require(len(body["contents"]) % 2, "Requests ending with a model turn are not supported.")
        for number, content in enumerate(body["contents"]):
            parts = content["parts"]
            require(content["role"] == ("user", "model")[number % 2], "Please use a valid role")
            require(parts, "contents.parts must not be empty.")
            results = [part["functionResponse"] for part in parts if "functionResponse" in part]
            require(
                [(each["name"], each.get("id")) for each in results] == waiting,
                "Please ensure that the number of function response parts is equal to the number "
                "of function call parts of the function call turn.",
            )
            calls = [part for part in parts if "functionCall" in part]
            require(
                not calls or "thoughtSignature" in calls[0],
                "Function call is missing a thought_signature in functionCall parts.",
            )
            for part in parts:
                rest = {key: part[key] for key in part if key != "thoughtSignature"}
                allowed = (None, signed(rest), "skip_thought_signature_validator")
                require(part.get("thoughtSignature") in allowed, "Corrupted thought signature.")
                require(part.get("text") != "", "it must have a text parameter")
            if content["role"] == "user":
                heard += [each["response"]["output"] for each in results]
                heard += [part["text"] for part in parts if "text" in part]
            waiting = [(c["functionCall"]["name"], c["functionCall"].get("id")) for c in calls]
        return heard

    def reasoning_in(self, body):
        parts = [part for content in body["contents"] for part in content["parts"]]
        return sum(part.get("thoughtSignature", "").endswith("=") for part in parts)


class OpenAIResponses(Vendor):
    spec, key_variable, url_variable = "openai:pro-test", "OPENAI_API_KEY", "OPENAI_BASE_URL"
    too_long = "Your input exceeds the context window of this model."

    @property
    def base_url(self):
        return self.url

    def error(self, status, message):
        return {"error": {"message": message, "type": "invalid_request_error", "param": None}}

    def reply(self, request):
        from openai.types import responses as types

        body, headers = request.body, request.headers
        keys = headers.get("api-key"), headers.get("authorization", "").removeprefix("Bearer ")
        require(KEY in keys, "Incorrect API key provided", 401)
        require(
            request.path.partition("?")[0].endswith("/v1/responses"),
            "This model is only supported in v1/responses and not in v1/chat/completions.",
            404,
        )
        check_fields(body, types.response_create_params.ResponseCreateParamsBase)
        for name in ("temperature", "top_p"):
            require(name not in body, f"Unsupported parameter: '{name}' is not supported.")
        limit = body.get("max_output_tokens", self.most_tokens)
        require(
            limit <= self.most_tokens,
            f"max_output_tokens is too large: {limit}. It supports at most {self.most_tokens}.",
        )
        for tool in body.get("tools", ()):
            check_fields(tool, types.FunctionToolParam)
            schema = tool["parameters"]
            is_closed = schema.get("additionalProperties") is False
            require(not tool["strict"] or is_closed, "'additionalProperties' must be false")
        text, calls, read, cached, written = self.think(self.checked_items(body, types), limit)
        number = len(self.billed)
        reasoning = {"type": "reasoning", "id": f"rs_{number}", "summary": []}
        if "reasoning.encrypted_content" in body.get("include", ()):
            reasoning["encrypted_content"] = signed(reasoning["id"])
        output = [
            {"type": "function_call", "id": f"fc_{number}_{n}", "call_id": f"call_{number}_{n}"}
            | {"name": name, "arguments": json.dumps(args), "status": "completed"}
            for n, (name, args) in enumerate(calls)
        ]
        if text:
            message = {"type": "message", "id": f"msg_{number}", "role": "assistant"}
            content = [{"type": "output_text", "text": text, "annotations": []}]
            output.append(message | {"content": content, "status": "completed"})
        cut = written == limit
        usage = {
            "input_tokens": read,
            "input_tokens_details": {"cached_tokens": cached, "cache_write_tokens": read - cached},
            "output_tokens": written,
            "output_tokens_details": {"reasoning_tokens": min(written, THINKING)},
            "total_tokens": read + written,
        }
        types.ResponseUsage.model_validate(usage)
        return {
            "status": "incomplete" if cut else "completed",
            "incomplete_details": {"reason": "max_output_tokens"} if cut else None,
            "error": None,
            "output": [reasoning, *output],
            "usage": usage,
        }

    def checked_items(self, body, types):
        kinds = {
            None: types.EasyInputMessageParam,
            "message": types.ResponseOutputMessageParam,
            "reasoning": types.ResponseReasoningItemParam,
            "function_call": types.ResponseFunctionToolCallParam,
            "function_call_output": types.response_input_param.FunctionCallOutput,
        }
        items, heard = body["input"], []
        ids = [item.get("id", "") for item in items]
        for item, following in zip(items, [*ids[1:], ""], strict=True):
            kind = item.get("type")
            check_fields(item, kinds[kind])
            if kind == "reasoning":
                require(
                    "encrypted_content" in item or body.get("store", True),
                    f"Item with id '{item['id']}' not found. Items are not persisted.",
                    404,
                )
                require(
                    item.get("encrypted_content") == signed(item["id"]),
                    f"The encrypted content for item {item['id']} could not be verified.",
                )
                require(following, "'reasoning' was provided without its required following item")
            elif "id" in item:
                own = f"rs_{item['id'].split('_')[1]}"
                require(own in ids, "was provided without its required 'reasoning' item")
            if kind == "function_call_output" or item.get("role") == "user":
                heard.append(item.get("output") or item["content"])
        made, answered = (
            [item["call_id"] for item in items if item.get("type") == kind]
            for kind in ("function_call", "function_call_output")
        )
        require(made == answered, "No tool output found for function call")
        return heard

    def reasoning_in(self, body):
        return sum(item.get("type") == "reasoning" for item in body.get("input", ()))


VENDORS = (Anthropic, Gemini, OpenAIResponses)

"""A tiny model whose every token is a whole tool call."""

import json

from tokenizers import pre_tokenizers
from transformers import AutoTokenizer

from tests.training.language.tiny import save_tiny_model

_TEMPLATE = (
    "{% for m in messages %}<turn>{{ m['content'] }}"
    "{% for c in m['tool_calls'] or [] %}<call>{{ c['function'] | tojson }}</call>{% endfor %}"
    "<end>{% endfor %}{% if add_generation_prompt %}<turn>{% endif %}"
)
_RESPONSE = {
    "defaults": {"role": "assistant"},
    "start_anchor": "<turn>",
    "fields": {
        "tool_calls": {
            "open": "<call>",
            "close": "</call>",
            "repeats": True,
            "content": "json",
            "transform": {"type": "function", "function": "{content}"},
        },
        "content": {"close": "<end>", "content": "text"},
    },
}


def save_tiny_caller(folder, functions):
    """It calls `functions` with no arguments, and reads any line as one unknown token."""
    calls = [json.dumps({"name": "call", "arguments": {"name": name}}) for name in functions]
    save_tiny_model(folder, [f"<call>{call}</call>" for call in calls])
    tokenizer = AutoTokenizer.from_pretrained(folder)
    tokenizer.backend_tokenizer.pre_tokenizer = pre_tokenizers.CharDelimiterSplit("\n")
    tokenizer.chat_template, tokenizer.response_template = _TEMPLATE, _RESPONSE
    tokenizer.save_pretrained(folder)
    return folder

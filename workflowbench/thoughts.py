"""The marks with which reasoning models set their thoughts apart from their answers."""

import re

QUOTED = r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'"""

# Tokens that models reserve for this. The other marks below can also be part of an answer.
_RESERVED_END = re.compile(r"</(?:seed:)?think>|\[/THINK\]|◁/think▷")
_THOUGHT = r"(?:\w+:)?(?:think(?:ing)?|thoughts?|reasoning|reflection|scratchpad|inner_monologue)"
_FENCED_THOUGHT = re.compile(rf"(?ims)^ *(`{{3,}}){_THOUGHT}[ \r]*$.*?(?:^ *\1[ \r]*$|\Z)")
_VALUE_OR_THOUGHT_TAG = re.compile(
    rf"""[=:(\[{{,]\ ?(?:{QUOTED})
    | (?P<opens> [<◁]\|?(?:start_|begin_of_)?{_THOUGHT}\|?[>▷] | (?-i:\[THINK\])
        | <\|channel\|?>(?:analysis|thought) )
    | (?P<closes> [<◁\[]\|?(?:/|end_(?:of_)?){_THOUGHT}\|?[>▷\]]
        | <\|channel\|>(?:final|commentary) | <channel\|> | assistant(?:final|commentary)
        | \[BEGIN\ FINAL\ RESPONSE\] | Here\ is\ my\ response: )""",
    re.VERBOSE | re.IGNORECASE,
)


def after_thoughts(reply: str) -> str:
    """Return what follows the last reserved end-of-thoughts token, or all of a reply with none."""
    *thoughts, answer = _RESERVED_END.split(reply)
    return answer.lstrip("\n") if thoughts else answer


def outside_thoughts(reply: str) -> list[str]:
    """Return the passages around any marked thoughts. A tag in an argument's quotes is text.

    Thoughts may lack their opening tag, which was in the prompt, or be cut off before their end.
    """
    reply = _FENCED_THOUGHT.sub("<think></think>", reply)
    passages: list[str] = []
    start: int | None = 0
    for token in _VALUE_OR_THOUGHT_TAG.finditer(reply):
        if token["opens"] and start is not None:
            passages.append(reply[start : token.start()])
            start = None
        elif token["closes"]:
            start = token.end()
    return passages if start is None else [*passages, reply[start:]]

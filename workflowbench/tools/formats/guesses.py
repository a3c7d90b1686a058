"""What most formats leave unsaid: what a tool needs and gives, and whether it changes anything.

The guesses rest on names. `list_tables` is taken to give a `table`, and a tool that requires a
`table_id` then needs one. Every guess is returned as an `Assumption`.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from workflowbench.tools.formats.declared import Assumption, Declared
from workflowbench.tools.formats.openapi import SAFE_METHODS
from workflowbench.tools.operations import OPERATIONS
from workflowbench.tools.tool import Parameter, Tool
from workflowbench.tools.words import in_words

_IDENTIFIERS = ("id", "ids", "name", "names", "uuid")
# These come from the user, even where some tool's name or result has the same word.
_LITERALS = {"", "query", "q", "text", "value", "content", "type", "date", "title", "description"}
_LITERAL_ENDINGS = ("_type", "_number", "_date", "_time")
_MAKING_VERBS = {"create", "add", "save", "post"}
_FINDING_VERBS = {"list", "search", "find", "lookup", "discover", "get", "fetch", *_MAKING_VERBS}
_CHANGING_VERBS = {
    *("add", "append", "approve", "book", "buy", "cancel", "charge", "cleanup", "click", "close"),
    *("commit", "control", "create", "delete", "deploy", "drop", "edit", "execute", "fill"),
    *("insert", "modify", "move", "notify", "patch", "pay", "play", "post", "publish", "push"),
    *("put", "refund", "remove", "rename", "reserve", "save", "schedule", "send", "set", "store"),
    *("submit", "transfer", "update", "upload", "write"),
}
_OPERATION_OF = {verb: operation for operation, verbs in OPERATIONS.items() for verb in verbs}
_VERBS = _FINDING_VERBS | _CHANGING_VERBS | _OPERATION_OF.keys()


def thing_named(name: str) -> str:
    """What a name stands for: `tableIds`, `table_name` and `tables` are all `table`."""
    words = in_words(name).split()
    if words and words[-1] in _IDENTIFIERS:
        words.pop()
    return "_".join(map(singular, words))


def literal_parameters(inputs: Iterable[Parameter], needs: Iterable[str]) -> tuple[Parameter, ...]:
    """The inputs that no need stands in for."""
    needs = tuple(needs)
    supplied = set(map(thing_named, needs)) - {""}
    return tuple(
        parameter
        for parameter in inputs
        if parameter.name not in needs and thing_named(parameter.name) not in supplied
    )


def guess_tools(declared: Sequence[Declared], domain: str) -> tuple[list[Tool], list[Assumption]]:
    """Complete the tools of one file."""
    wanted = Counter(thing for entry in declared for thing in _things_required(entry))
    found = {entry.name: _guess_gives(entry, wanted) for entry in declared}
    given = {thing for thing, _ in filter(None, found.values())}
    needs_of = {entry.name: _needs(entry, given) for entry in declared}
    kinds = {
        entry.name: "_".join([_verb(entry), *needs_of[entry.name]])
        for entry in declared
        if entry.gives is None and not found[entry.name] and _verb(entry) and needs_of[entry.name]
    }
    of_a_kind = Counter(kinds.values())
    tools, assumptions = [], []
    for entry in declared:
        inferred, defaulted = list(entry.notes), []
        needs = needs_of[entry.name]
        if entry.needs is None and needs:
            inferred.append(("needs", "required parameters that another tool seems to give"))
        elif entry.needs is None:
            defaulted.append(("needs", "nothing, since no tool seems to give its parameters"))
        side_effect = _guess_side_effect(entry, inferred, defaulted)
        gives = entry.gives
        if gives is None and (guess := found[entry.name]):
            gives = guess[0]
            inferred.append(("gives", guess[1]))
        elif gives is None and of_a_kind[kinds.get(entry.name, "")] > 1:
            gives = f"{kinds[entry.name]}_output"
            inferred.append(("gives", "a look-alike of the tools with the same verb and needs"))
        elif gives is None:
            gives = f"{entry.name}_result"
            defaulted.append(("gives", "a result of its own, which no tool needs"))
        if not entry.description:
            defaulted.append(("description", "its name"))
        if operation := _OPERATION_OF.get(_verb(entry), ""):
            inferred.append(("operation", "the verb in its name"))
        defaulted.append(("reliability", str(Tool.reliability)))
        defaulted.append(("error_codes", "all of them"))
        tools.append(
            Tool(
                name=entry.name,
                description=entry.description or in_words(entry.name),
                gives=gives,
                needs=needs,
                parameters=literal_parameters(entry.inputs, needs),
                domain=domain,
                operation=operation,
                side_effect=side_effect,
            )
        )
        assumptions += [Assumption(entry.name, f, "inferred", why) for f, why in inferred]
        assumptions += [Assumption(entry.name, f, "defaulted", why) for f, why in defaulted]
    return tools, list(dict.fromkeys(assumptions))


def _needs(entry: Declared, given: set[str]) -> tuple[str, ...]:
    if entry.needs is not None:
        return entry.needs
    return tuple(thing for thing in _things_required(entry) if thing in given)


def _things_required(entry: Declared) -> list[str]:
    """The things among a tool's required parameters that could come from another tool."""
    made = _things_in_name(entry)[:2] if _verb(entry) in _MAKING_VERBS else []
    things = []
    for parameter in entry.inputs:
        thing = thing_named(parameter.name)
        is_choice = parameter.type == "boolean" or len(parameter.examples) > 1
        is_literal = is_choice or thing in _LITERALS or thing.endswith(_LITERAL_ENDINGS)
        # `create_table` takes a `table_name`, but the table does not exist yet.
        is_new = thing in made and not in_words(parameter.name).endswith(" id")
        if parameter.required and not is_literal and not is_new:
            things.append(thing)
    return list(dict.fromkeys(things))


def _guess_gives(entry: Declared, wanted: Counter[str]) -> tuple[str, str] | None:
    """The thing that other tools want and this one seems to give, with the reason to think so."""
    if entry.gives is not None or entry.needs is not None:
        return None
    taken = _things_required(entry)
    named = [thing for thing in _things_in_name(entry) if thing in wanted and thing not in taken]
    if entry.outputs is None:
        if named and _verb(entry) in _FINDING_VERBS:
            return named[0], "the noun in its name, which another tool requires"
        return None
    fields = [thing_named(field) for field in entry.outputs]
    offered = [thing for thing in fields if thing in wanted and thing not in taken]
    # A bare `id` or `name` identifies whatever the tool is named after.
    for thing in [*(thing for thing in named if thing in fields or "" in fields), *offered]:
        return thing, "a field of its output schema, which another tool requires"
    return None


def _things_in_name(entry: Declared) -> list[str]:
    """Each word and pair of words in the tool's name and path, the last and longest first."""
    path = re.sub(r"\{[^{}]*\}", "", entry.route.partition(" ")[2])
    things = []
    for text in filter(None, [entry.name, path]):
        words = [singular(word) for word in in_words(text).split()]
        for end in range(len(words), 0, -1):
            things += ["_".join(words[max(end - 2, 0) : end]), words[end - 1]]
    return things


def _guess_side_effect(
    entry: Declared, inferred: list[tuple[str, str]], defaulted: list[tuple[str, str]]
) -> bool:
    if entry.side_effect is not None:
        return entry.side_effect
    if entry.route:
        inferred.append(("side_effect", "its HTTP method"))
        return entry.route.split()[0].lower() not in SAFE_METHODS
    if verb := _verb(entry):
        inferred.append(("side_effect", "the verb in its name"))
        return verb in _CHANGING_VERBS
    defaulted.append(("side_effect", "none"))
    return False


def _verb(entry: Declared) -> str:
    """The first verb in the name, after any `Service.` in front of it."""
    words = in_words(entry.name.rpartition(".")[2]).split()
    return next((word for word in words if word in _VERBS), "")


def singular(word: str) -> str:
    """A stem that a plural shares with its singular, and that still reads as a word."""
    if word.endswith("ies") and word not in ("movies", "cookies", "series"):
        return word[:-3] + "y"
    if word.endswith(("sses", "xes", "ches", "shes")):
        return word[:-2]
    if len(word) > 2 and not word.endswith(("ss", "us", "is", "series", "news")):
        return word.removesuffix("s")
    return word

"""What most formats leave unsaid: what a tool needs and gives, and whether it changes anything.

Needs and gives rest on names. `list_tables` is taken to give a `table`, and a tool that requires a
`table_id` then needs one. A name never shows that a tool is harmless. Every guess is returned as an
`Assumption`.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from workflowbench.tools.formats.declared import Assumption, Declared
from workflowbench.tools.formats.foreign import SAFE_METHODS
from workflowbench.tools.tool import OPERATIONS, Parameter, Tool, ToolSignature, in_words

_NUMBERS = ("number", "numbers", "num", "no")
_IDENTIFIERS = ("id", "ids", "name", "names", "uuid", *_NUMBERS)
# These come from the user, even where some tool's name or result has the same word.
_LITERALS = {"", "query", "q", "text", "value", "content", "type", "date", "title", "description"}
_LITERAL_ENDINGS = ("_type", "_date", "_time")
# The number of one of these is a position or an address, and not its id.
_NOT_NUMBERED = {"page", "line", "phone", "telephone", "mobile", "fax", "house", "street"}
_PREPOSITIONS = {"by", "for", "from", "of", "in", "on", "at", "to", "with", "near"}
# `get_user_details` is about a user, not about details.
_FILLERS = {"list", "all", "detail", "info"}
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
    """What a name stands for: `tableIds`, `table_number` and `tables` are all `table`."""
    words = in_words(name).split()
    if words and words[-1] in _IDENTIFIERS:
        words.pop()
    return "_".join(map(singular, words))


def identifier_named(name: str) -> str:
    """How a name identifies its thing: `id`, `name`, `uuid` or `number`; empty if it does not."""
    word = in_words(name).rpartition(" ")[2]
    return "number" if word in _NUMBERS else singular(word) if word in _IDENTIFIERS else ""


def signature_of(entry: Declared) -> ToolSignature:
    """How the tool is called, as its file has it."""
    subject = "_".join(_subject(entry.name)[0]) or entry.name
    return ToolSignature(entry.name, entry.inputs, entry.result, subject)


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
    headed = {thing for entry in declared for thing in _things_fetched(entry)}
    found = {entry.name: _guess_gives(entry, wanted, headed) for entry in declared}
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
    things = []
    for parameter in entry.inputs:
        thing = thing_named(parameter.name)
        is_choice = parameter.type == "boolean" or len(parameter.examples) > 1
        is_literal = is_choice or thing in _LITERALS or thing.endswith(_LITERAL_ENDINGS)
        if parameter.required and not is_literal and not _comes_from_user(entry, parameter.name):
            things.append(thing)
    return list(dict.fromkeys(things))


def _comes_from_user(entry: Declared, parameter: str) -> bool:
    """Whether the parameter names what the tool is about to make or find, or is no id at all."""
    thing, kind = thing_named(parameter), in_words(parameter).rpartition(" ")[2]
    if kind in _NUMBERS and thing.rpartition("_")[2] in _NOT_NUMBERED:
        return True
    subject, qualifier = _subject(entry.name)
    if kind == "id" or thing not in _endings(subject):
        return False
    if kind in _NUMBERS:  # `add_sub_issue` takes the `issue_number` of another issue
        return _verb(entry) == "create" and thing == "_".join(subject)
    # `create_table` takes a `table_name`, but `add_user_to_team` takes a user who exists.
    makes = _verb(entry) in _MAKING_VERBS and qualifier[:1] != ["to"]
    return makes or (_verb(entry) in _FINDING_VERBS and qualifier == ["by", "name"])


def _things_fetched(entry: Declared) -> list[str]:
    """What the tool's name says that it finds or makes, and that it does not itself require."""
    if _verb(entry) not in _FINDING_VERBS:
        return []
    taken = _things_required(entry)
    return [thing for thing in _endings(_subject(entry.name)[0]) if thing not in taken]


def _guess_gives(entry: Declared, wanted: Counter[str], headed: set[str]) -> tuple[str, str] | None:
    """The thing that this tool seems to give, with the reason to think so.

    `wanted` are the things that the file's tools require, and `headed` those they are named for.
    """
    if entry.gives is not None or entry.needs is not None:
        return None
    subject, qualifier = _subject(entry.name)
    fetched = _things_fetched(entry)
    # `get_rainfall_by_town` starts from a town, even if its result repeats it.
    taken = {*_things_required(entry), *(set(_phrases(qualifier)) - set(fetched))}
    offered = wanted.keys() - taken
    named = [thing for thing in [*fetched, *_things_in_name(entry)] if thing in offered]
    if entry.outputs is not None:
        fields = [thing_named(field) for field in entry.outputs]
        # A bare `id` or `name` identifies whatever the tool is named after.
        shown = [thing for thing in named if thing in fields or "" in fields]
        for thing in [*shown, *(thing for thing in fields if thing in offered)]:
            return thing, "a field of its output schema, which another tool requires"
    elif _verb(entry) in _FINDING_VERBS:
        # `list_pull_requests` may give a `pull`, but beside `list_issues`, `list_issue_types`
        # gives no `issue`.
        for thing in named:
            if thing in fetched or thing not in headed:
                return thing, "the noun in its name, which another tool requires"
    if qualifier and "_".join(subject) in fetched:
        return "_".join(subject), "the noun in its name"
    return None


def _subject(name: str) -> tuple[list[str], list[str]]:
    """What a name is about, and what narrows it: `get_rain_by_town` is "rain" and "by town"."""
    words = in_words(name.rpartition(".")[2]).split()
    start = next((at + 1 for at, word in enumerate(words) if word in _VERBS), 0)
    subject: list[str] = []
    qualifier: list[str] = []
    for word in map(singular, words[start:]):
        if qualifier or word == "by" or (subject and word in _PREPOSITIONS):
            qualifier.append(word)
        elif word not in _FILLERS and word not in _PREPOSITIONS:
            subject.append(word)
    subject = subject or [singular(word) for word in words[: max(start - 1, 0)]]  # `user_get`
    return subject[:-1] if subject and subject[-1] in _IDENTIFIERS else subject, qualifier


def _endings(words: list[str]) -> list[str]:
    """The things that a phrase is a kind of: a `code_scanning_alert` is also an `alert`."""
    return ["_".join(words[start:]) for start in range(len(words))]


def _phrases(words: list[str]) -> list[str]:
    """Each word and pair of words, the last and longest first."""
    ends = range(len(words), 0, -1)
    return [phrase for end in ends for phrase in _endings(words[max(end - 2, 0) : end])]


def _things_in_name(entry: Declared) -> list[str]:
    path = re.sub(r"\{[^{}]*\}", "", entry.route.partition(" ")[2])
    texts = (in_words(text).split() for text in (entry.name, path))
    return [thing for words in texts for thing in _phrases(list(map(singular, words)))]


def _guess_side_effect(
    entry: Declared, inferred: list[tuple[str, str]], defaulted: list[tuple[str, str]]
) -> bool:
    if entry.side_effect is not None:
        return entry.side_effect
    if entry.route:
        inferred.append(("side_effect", "its HTTP method"))
        return entry.route.split()[0].lower() not in SAFE_METHODS
    defaulted.append(("side_effect", "true, since nothing says that it only reads"))
    return True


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

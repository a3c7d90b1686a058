"""From ordinary words to a parameter's value: "top five", "half an hour", "3 March 2025".

Words that fix no value for certain give none, so that nothing is guessed.
"""

import functools
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Any

import babel
import numpy as np
from babel.numbers import get_currency_name
from dateutil import parser
from dateutil.relativedelta import relativedelta
from scipy.optimize import linear_sum_assignment
from text_to_num import alpha2digit

from workflowbench.planning.matcher import Floats, parameter_text
from workflowbench.tools.retrieval.embeddings import Vectors
from workflowbench.tools.tool import Parameter, in_words

_QUOTED = re.compile(r'["“](.*?)["”]|(?<!\w)[\'‘`](.*)[\'’`](?!\w)', re.DOTALL)  # noqa: RUF001
_NUMBER = re.compile(r"(?<![\w.,])-?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?(?![.,e]?\d)")
_IDIOMS = {
    r"an? (\w+) and a half": r"1.5 \1",
    r"(\d+) (\w+) and a half": r"\1.5 \2",
    r"(\d+) and a half": r"\1.5",
    r"half an?|a half": "0.5",
    r"(?:a )?quarter of an?": "0.25",
    r"(?:an? )?couple(?: of)?": "2",
}
# Each unit's size in the smallest of its kind. Months and years have no fixed one.
_UNITS: tuple[dict[str, float], ...] = (
    {
        "ms|milliseconds?": 0.001,
        "s|secs?|seconds?": 1,
        "mins?|minutes?": 60,
        "h|hrs?|hours?|hourly": 3600,
        "d|days?|daily": 86_400,
        "weeks?|weekly": 604_800,
        "fortnights?": 1_209_600,
    },
    {"months?|monthly": 1, "quarters?|quarterly": 3, "years?|yearly": 12},
    {"hz|hertz": 1, "khz": 1000},
    {"g|grams?": 1, "kg|kilos?|kilograms?": 1000, "tonnes?": 1_000_000},
)
_ONE_UNIT = r"(?:(?:an?|the|last|past|next) )*\w+(?<!s)"  # "an hour", and not "a few hours"
_TERMS = r"(?:[\d.]+ ?[a-z]+(?: and | |$))+"  # "1 hour and 30 minutes"
_MULTIPLES = {"dozen": 12, "k": 1000, "cents?|pence": 0.01}
_NUMERAL = (
    r"\d[\d,.]*\d|\d|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen"
    r"|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|thousand|million|dozen|half"
)
_UNIT = "|".join(["percent", *(name for units in _UNITS for name in units)])
# It is read whole, however much of it was tagged: "a half" is not "an hour and a half".
QUANTITY = re.compile(
    rf"\b(?:{_NUMERAL}|an? (?:{_UNIT}))"
    rf"(?:[ -](?:{_NUMERAL}|(?:an? |and (?:{_NUMERAL}) )?(?:{_UNIT})|and a (?:half|quarter))\b)*\b",
    re.IGNORECASE,
)
_EARLIEST, _LATEST = {"since", "after", "earliest"}, {"before", "until", "till", "latest"}
_DAYS_AWAY = {"yesterday": -1, "today": 0, "tomorrow": 1}
_MONTHS_AWAY = {"last month": -1, "this month": 0, "next month": 1}
_UNREADABLE_COST = 2  # in log-odds: words are more likely meant for a parameter that they suit
_ADDRESSES = (r"\S+@\S+", r"\w+://\S+")
_DAY, _MONTH = r"\d{4}-\d\d-\d\d", r"\d{4}-\d\d"


@dataclass(frozen=True, eq=False)
class Mention:
    """Words that state a value, of a `Span`'s kind, in or beside the clause numbered `clause`."""

    words: str
    vector: Vectors
    kind: str = "value"
    before: str = ""  # the word
    clause: int = 0
    chance: float = 1.0  # that they state one at all


def bare(words: str) -> str:
    """The words without their quotation marks, or the punctuation round them."""
    if quoted := _QUOTED.search(words):
        return quoted[1] if quoted[1] is not None else quoted[2]
    return re.sub(r"['’]s$", "", words.lstrip("(\"“'").rstrip(".,;:!?)\"”'"))  # noqa: RUF001


def place_values(
    mentions: Sequence[Mention], slots: Sequence[tuple[str, Parameter]], odds: Floats, least: float
) -> dict[tuple[str, str], Mention]:
    """Give mentions to parameters, by tool and name, so that they fit best together.

    Args:
        slots: The parameters, each with its tool's name.
        odds: For each slot, its log-odds for each mention.
        least: The log-odds below which a mention is left out.
    """
    unreadable = [[value_of(mention, each) is None for mention in mentions] for _, each in slots]
    gains = (odds - least - _UNREADABLE_COST * np.reshape(unreadable, odds.shape)).clip(min=0)
    pairs = zip(*linear_sum_assignment(gains, maximize=True), strict=True)
    placed = {slot: mentions[at] for slot, at in pairs if gains[slot, at] > 0}
    # Steps that take the very same parameter, such as the month to work on, share its value.
    shared = {parameter_text(slots[slot][1]): mention for slot, mention in placed.items()}
    return {
        (tool, parameter.name): placed.get(slot, shared[parameter_text(parameter)])
        for slot, (tool, parameter) in enumerate(slots)
        if parameter_text(parameter) in shared
    }


def value_of(mention: Mention, parameter: Parameter) -> Any:
    """Return the value that the words state for the parameter, or None if they fix none."""
    words = mention.words
    if parameter.type == "boolean":
        return mention.kind != "off"
    if parameter.type in ("integer", "number"):
        return _number(bare(words).lower(), parameter)
    if parameter.type == "array":
        items = [bare(item) for item in re.split(r",\s+(?:and )?| and | & | plus ", words.strip())]
        known = [item for example in parameter.examples for item in example]
        if known and not any(isinstance(item, str) for item in known):
            numbers = [_number(item, Parameter("", "number")) for item in items]
            return None if None in numbers else numbers
        return items
    return _text(mention, parameter) if parameter.type == "string" else None


def _number(words: str, parameter: Parameter) -> float | None:
    words = re.sub(r"(?<=\w)-(?=[a-z])", " ", words)
    digits = alpha2digit(re.sub(r"\ba (?=hundred|thousand|million)", "one ", words), "en", 0)
    for idiom, number in _IDIOMS.items():
        digits = re.sub(rf"\b(?:{idiom})\b", number, digits)
    numbers = [float(found.replace(",", "")) for found in _NUMBER.findall(digits)]
    rest = re.findall(r"[^\W\d]+|%", _NUMBER.sub(" ", digits))
    multiple = _size(_MULTIPLES, rest)
    described = in_words(f"{parameter.name} {parameter.description}").split()
    wanted = {at: size for at, units in enumerate(_UNITS) if (size := _size(units, described))}
    sizes = ((at, _size(units, [word])) for word in rest for at, units in enumerate(_UNITS))
    said = [(at, size) for at, size in sizes if size]
    is_one = (said or multiple) and re.fullmatch(_ONE_UNIT, digits)
    is_sum = wanted and len(numbers) == len(said) and re.fullmatch(_TERMS, digits)
    if not (numbers or is_one) or ((len(numbers) > 1 or "and" in rest) and not is_sum):
        return None
    value = (numbers or [1])[0] * (multiple or 1)
    if said and wanted:
        if said[0][0] not in wanted or len({at for at, _ in said[: len(numbers)]}) > 1:
            return None
        later = sum(number * size for number, (_, size) in zip(numbers[1:], said[1:], strict=False))
        value = (value * said[0][1] + later) / wanted[said[0][0]]
    if {"%", "percent"} & {*rest} and _is_fraction(parameter):
        value /= 100
    value = round(value, 10)
    return (int(value) if value % 1 == 0 else value) if parameter.admits(value) else None


def _size(units: dict[str, Any], words: Iterable[str]) -> Any:
    """The size of the first unit among the words."""
    sizes = (size for word in words for name, size in units.items() if re.fullmatch(name, word))
    return next(sizes, None)


def _is_fraction(parameter: Parameter) -> bool:
    if parameter.examples:
        return bool(max(parameter.examples) <= 1)
    return bool(re.search("fraction|ratio|share|0 (and|to) 1", parameter.description.lower()))


def _text(mention: Mention, parameter: Parameter) -> str | None:
    words = bare(mention.words)
    examples = [str(example) for example in parameter.examples]
    for example in examples:
        if in_words(example).lstrip("#") == in_words(words):
            return example
    described = set(in_words(f"{parameter.name} {parameter.description}").split())

    def all_like(pattern: str) -> bool:
        return bool(examples) and all(re.fullmatch(pattern, each) for each in examples)

    for one, other in ((_EARLIEST, _LATEST), (_LATEST, _EARLIEST)):
        if mention.before in one and described & other and not described & one:
            return None  # "before March" is no value for `since`
    if all_like(_DAY) or (not examples and "date" in described):
        return _date(words, has_day=True)
    if all_like(_MONTH):
        return _date(words, has_day=False)
    for names in _code_names() if examples else ():
        if all(example in names for example in examples):
            return _code(words, names, examples)
    is_no_address = any(all_like(form) and not re.fullmatch(form, words) for form in _ADDRESSES)
    return None if is_no_address or mention.kind == "vague" else words


def _date(words: str, has_day: bool) -> str | None:
    """The whole date must be stated, and in an order that can be read only one way."""
    today, words = date.today(), re.sub(r"^(?:the|in|on) ", "", words.lower())
    if has_day and words in _DAYS_AWAY:
        return str(today + timedelta(_DAYS_AWAY[words]))
    if not has_day and words in _MONTHS_AWAY:
        return f"{today + relativedelta(months=_MONTHS_AWAY[words]):%Y-%m}"
    is_iso = bool(re.match(_MONTH, words))
    digits = re.sub(r"\bsept\b", "sep", alpha2digit(words, "en", 0))
    try:
        # What the words leave out is taken from the default, and so differs between these two.
        readings = {
            parser.parse(digits, default=default, dayfirst=day_first and not is_iso)
            for default, day_first in ((datetime(2000, 1, 1), False), (datetime(2004, 3, 2), True))
        }
    except (ValueError, OverflowError):
        return None
    found = {f"{reading:%Y-%m-%d}" if has_day else f"{reading:%Y-%m}" for reading in readings}
    return found.pop() if len(found) == 1 else None


@functools.cache
def _code_names() -> list[dict[str, set[str]]]:
    """The English names of the codes of countries, currencies, languages and locales."""
    english = babel.Locale("en")
    likely = babel.core.get_global("likely_subtags")
    return [
        {code: {name} for code, name in english.territories.items()},
        {
            code: {name, get_currency_name(code, 2, english)}
            for code, name in english.currencies.items()
        },
        {code: {name} for code, name in english.languages.items()},
        {
            code.replace("_", "-") if "_" in code else f"{code}-{likely[code][-2:]}": {name}
            for code, name in english.languages.items()
            if "_" in code or code in likely
        },
    ]


def _code(words: str, names: dict[str, set[str]], examples: list[str]) -> str | None:
    wanted = words.casefold().removeprefix("the ")
    for fits in (
        lambda code: code.casefold() == wanted,
        lambda code: any(name.casefold() == wanted for name in names[code]),
        lambda code: any(name.casefold().endswith(f" {wanted}") for name in names[code]),
    ):
        if found := list(filter(fits, names)):
            found = [code for code in found if code in examples] or found
            return found[0] if len(found) == 1 else None
    return None

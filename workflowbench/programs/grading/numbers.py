"""Plain numbers as people write them, read and compared exactly."""

import re
from dataclasses import dataclass
from fractions import Fraction

from workflowbench.programs.grading.grade import Level

CLOSE = Fraction(1, 100)

_FLOAT_NOISE = Fraction(1, 10**12)
_FEWEST_ROUNDED_DIGITS, _FEWEST_ROUNDED_PLACES = 6, 4
_LONGEST = 400
SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}
SCALES |= {"trillion": 10**12}

_SPACED_THOUSANDS = re.compile(r"-?\d{1,3}(?: \d{3})+(?:\.\d+)?")
_DECIMAL = r"(?:(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?|\.\d+)"
NUMBER = re.compile(
    rf"""(?P<sign>(?<![\w)}}])[-+])?
    (?: (?:(?P<whole>\d+)(?:\ and\ |\ +)(?=\d+/\d))?
        (?P<top>{_DECIMAL})\ ?/\ ?(?P<bottom>{_DECIMAL})
      | (?P<decimal>{_DECIMAL}) (?:[eE](?P<exponent>[-+]?\d{{1,3}})\b)? )
    (?:\ (?P<scale>{"|".join(SCALES)})\b)? (?P<percent>\ ?(?:%|percent\b))?""",
    re.VERBOSE,
)

MERIDIEM = r"\ ?(?i:[ap]\.?m)\b"
_TIME = re.compile(rf"([01]?\d|2[0-4])(?::([0-5]\d))?(?::([0-5]\d))?({MERIDIEM})?")


@dataclass(frozen=True)
class Number:
    """`slack` is how far a decimal may be from what it stands for; it is 0 for anything else."""

    value: Fraction
    slack: Fraction = Fraction(0)
    percent: bool = False


def read_number(text: str) -> Number | None:
    """The number that the whole of `text` is: ``-1,200.5``, ``11 5/6``, ``3e-4``, ``28%``."""
    if _SPACED_THOUSANDS.fullmatch(text):
        text = text.replace(" ", "")
    found = NUMBER.fullmatch(text) if len(text) <= _LONGEST else None
    if found is None:
        return None
    slack = Fraction(0)
    if found["decimal"]:
        scale = Fraction(10) ** int(found["exponent"] or 0)
        value, slack = _exact(found["decimal"]) * scale, _slack(found["decimal"]) * scale
    elif _exact(found["bottom"]):
        value = int(found["whole"] or 0) + _exact(found["top"]) / _exact(found["bottom"])
    else:
        return None
    value *= SCALES.get(found["scale"], 1) * (-1 if found["sign"] == "-" else 1)
    return Number(value, slack, bool(found["percent"]))


def same_time(gold: str, answer: str) -> bool | None:
    """Whether two times of day agree, or None if neither text is one. 15:00 is 3 p.m."""
    times = [_TIME.fullmatch(text) for text in (gold, answer)]
    if not any(time and (time[2] or time[4]) for time in times):
        return None
    both_placed = all(time and (time[4] or int(time[1]) > 12) for time in times)
    readings = []
    for time in filter(None, times):
        hour = int(time[1])
        if both_placed and time[4]:
            hour = hour % 12 + 12 * ("p" in time[4].lower())
        readings.append((hour, int(time[2] or 0), int(time[3] or 0)))
    return len(readings) == 2 and readings[0] == readings[1]


def _exact(decimal: str) -> Fraction:
    return Fraction(decimal.replace(",", ""))


def _slack(decimal: str) -> Fraction:
    """0.333333 is 1/3 and 17.999999999999996 is 18, but 0.33 is only close."""
    places = len(decimal.partition(".")[2])
    digits = len(re.sub(r"\D", "", decimal).lstrip("0"))
    if places < _FEWEST_ROUNDED_PLACES or digits < _FEWEST_ROUNDED_DIGITS:
        return Fraction(0)
    return max(Fraction(1, 10**places), _exact(decimal) * _FLOAT_NOISE)


def compare_numbers(gold: Number, answer: Number) -> Level:
    """`correct`, `partial` (within 1% of the gold) or `wrong`. 28% is both 28 and 0.28."""
    scales = [Fraction(1)]
    if gold.percent != answer.percent:
        scales.append(Fraction(100) if gold.percent else Fraction(1, 100))
    gaps = {scale: abs(answer.value * scale - gold.value) for scale in scales}
    if any(not gap or gap < max(gold.slack, answer.slack * scale) for scale, gap in gaps.items()):
        return "correct"
    return "partial" if min(gaps.values()) <= CLOSE * abs(gold.value) else "wrong"

"""Normalising a mathematical answer: its Markdown, LaTeX layout, currency, units and lists."""

import re
import unicodedata

from workflowbench.programs.grading.numbers import SCALES, read_number

_MATH_WORDS = "sqrt|pi|sin|cos|tan|cot|sec|csc|arcsin|arccos|arctan|log|ln|exp|infty"
_SHORT_WORDS = "is|of|or|to|in|so|be|an|as|at|it|if|on|we|he|no|cm|mm|km|kg|mg|ml|ft|lb|oz|hr"
# A word of prose, as opposed to a command, a function or a product of two variables.
WORD = re.compile(
    rf"(?<![\\A-Za-z{{])(?!(?:{_MATH_WORDS})(?![a-z]))(?:[A-Za-z]{{3,}}|(?i:{_SHORT_WORDS})\b)"
)
_MEANINGFUL = "|".join([*SCALES, "percent", "or", "squared", "cubed", "factorial"])
_UNIT = re.compile(
    rf"(?<=[\w)}}%])(?:(?: a)? (?!(?:{_MEANINGFUL})\b)(?:{WORD.pattern}|[mgshL]\b)"
    r"(?:/[a-z]+)?(?:\^\{?[23]\}?)?)+$"
)
_MEASURES = [
    *("mm|millimet(?:er|re)s?", "cm|centimet(?:er|re)s?", "m|met(?:er|re)s?"),
    *("km|kilomet(?:er|re)s?", "inch(?:es)?", "ft|foot|feet", "yd|yards?", "mi|miles?"),
    *("mg|milligrams?", "g|grams?", "kg|kilograms?", "oz|ounces?", "lbs?|pounds?", "tons?"),
    *("ml|millilit(?:er|re)s?", "l|lit(?:er|re)s?", "gallons?", "cents?", "dollars?", "euros?"),
    *("s|secs?|seconds?", "mins?|minutes?", "h|hrs?|hours?", "days?", "weeks?", "months?"),
    *("years?", "degrees?", "radians?", "%|percent"),
]
_MEASURE = "|".join(f"({spellings})" for spellings in _MEASURES)
_CURRENCIES = {"$": "dollars", "€": "euros", "£": "pounds"}
CONJUNCTION = re.compile(r",? (?:and|or) ")
_SCALE = re.compile(rf"(?<=\d )(?:{'|'.join(SCALES)})\b", re.I)
_SYMBOLS = {"\u2212": "-", "\u2013": "-", "×": r" \times ", "·": r" \cdot ", "÷": "/", "°": ""}
_SYMBOLS |= {"π": r"\pi ", "∞": r"\infty ", "²": "^2", "³": "^3", "\u2044": "/", "≈": "="}

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
IN_WORDS = {word: str(value) for value, word in enumerate(_SMALL.split())} | {
    f"{tens} {ones}".removesuffix(" zero"): f"{first}{second}"
    for first, tens in enumerate(_TENS.split(), start=2)
    for second, ones in enumerate(_SMALL.split()[:10])
}

_PART_NAMES = "halves thirds fourths fifths sixths sevenths eighths ninths tenths"
_PARTS = {name: denominator for denominator, name in enumerate(_PART_NAMES.split(), start=2)} | {
    "hundredths": 100,
    "thousandths": 1000,
}

_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"(?<=[\w)])\*\*(?=[\d(])|(?<=[\d)]) \*\* (?=[\d(])", "^"),
        (r"\*\*|__|`|(?<!\S)\*(?=\w)|(?<=\w)\*(?![^\s.])", ""),
        (r"<<[^<>]{0,100}>>", ""),  # GSM8K's calculator notes
        (r"\\negthinspace ?", r"\\!"),
        (r"\\(?:thin|med|thick|en)space ?|\\hspace\*?\{[^{}]*\}", r"\\,"),
        (r"(?<=\d)(?:(?:\{,\}|,? ?\\!|\\,|[\u202f\u2009\u00a0]) ?)+(?=\d{3}(?!\d))", ""),
        (r"\{([:,])\}", r"\1"),
        (r"\\(?:text(?:bf|it|rm|normal)?|math(?:bf|rm|it)|mbox)\s?\{([^{}]*)\}", r" \1"),
        (r"\\(?:left|right|displaystyle)(?![a-z])|\\?[$€£¥₹]|(?<!\\)\\[()\[\]!]", ""),
        (r"(?<!\\)\\[,;:> ]|\\q?quad|~", " "),
        (r"\^\s?\{\\circ\}|\^\s?\\circ|\\degree", ""),
        (r"\\%", "%"),
        (r"\\approx|\bequals\b", "="),
        (r"\\[dt]frac", r"\\frac"),
        (r"\\frac ?(\d)(\d)", r"\\frac{\1}{\2}"),
        (r"[^\S\n]+", " "),
        (r"(?<=\d) ?: (?=\d+(?:$| ?:))|(?<=\d) :(?=\d)", ":"),
        (r"(?<=\d) ?\\frac\{(\d+)\}\{(\d+)\}", r" \1/\2"),
        (
            r"(?m)(^|[=,:] ?|[a-z]{2} )(-?) ?\\frac\{(\d+)\}\{(\d+)\}(?=$|[.,]| [a-z]{2})",
            r"\1\2\3/\4",
        ),
        (r"(?<=\d)(?=(?:kg|mg|[ckm]m|ml|ft|lbs?|oz)\b)|(?<=\d{3})(?=g\b)", " "),
        (r"(?<=\d) and (?:a|one)[ -]half\b", " 1/2"),
        (r"(?<=\d) and (?:a|one)[ -]third\b", " 1/3"),
        (r"(?<=\d) and (?:a|one)[ -]quarter\b", " 1/4"),
        *((rf"(?<=\d) {name}\b", f"/{denominator}") for name, denominator in _PARTS.items()),
        (rf"(?<=\d) squared\b(?! (?:units?|{_MEASURE})\b)", "^2"),
        (rf"(?<=\d) cubed\b(?! (?:units?|{_MEASURE})\b)", "^3"),
        (r"(?<=\d) to the (?:power of (\d+)|(\d+)(?:st|nd|rd|th) power)", r"^{\1\2}"),
        (r"(?<=\d) factorial\b", "!"),
        (r"(?i)(\bnegative|(?:^ ?|(?<=\bis )|(?<== ))minus) (?=\d)", "-"),
        (r",? for (?:all|every|any) (?:real )?[a-z]\b", ""),
        (r"(?:\bthe )?square root of (?=\d)", "√"),
        (r"^ ?\([A-E]\) (?=[-\d\\])", ""),
        (r"√ ?(\d+|[a-z])", r"\\sqrt{\1}"),
        (r"√", "sqrt"),
    ]
]


def normalise(text: str) -> str:
    """Normalise the Markdown, LaTeX, symbols and number words of an answer."""
    text = re.sub(r"[¼-¾⅐-⅞]", lambda found: " " + unicodedata.normalize("NFKC", found[0]), text)
    text = text.translate(str.maketrans(_SYMBOLS))
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    text = _SCALE.sub(lambda found: found[0].lower(), text)
    text = text.strip().rstrip(".,;: ")
    return IN_WORDS.get(text.lower().replace("-", " "), text)


def without_unit(text: str) -> str:
    """``3\\sqrt{2} square cm`` without its last two words. Mere words are left as they are."""
    return _UNIT.sub("", text) if re.search(r"\d|\\", text) else text


def measure_after(value: str, text: str) -> int | None:
    """Which unit of measure follows the last `value` in `text`: one number for all spellings."""
    dollar = r"\$" if text.count("$") == 1 else r"(?<=\\)\$"  # a pair of them encloses LaTeX
    price = rf"({dollar}|[€£])(\d+(?:[,.]\d+)*)"
    text = re.sub(price, lambda found: f"{found[0]} {_CURRENCIES[found[1]]}", text)
    number = re.escape(value.removesuffix("%"))
    pattern = rf"(?<![\d.]){number}(?!\.?\d)(?:\}}? ?(?i:{_MEASURE})(?![a-z]))?"
    found = list(re.finditer(pattern, normalise(text)))
    return found[-1].lastindex if found else None


def as_list(text: str) -> str:
    """``-4 and 3`` as ``-4, 3``, without a unit. Prose and inequalities keep their conjunction."""
    parts = CONJUNCTION.split(text)
    values = [without_unit(part) for part in parts]
    units = {part.removeprefix(value) for part, value in zip(parts, values, strict=True)} - {""}
    whole = without_unit(text)
    is_prose = len(units) > 1 or any(map(WORD.search, values))
    if is_prose or read_number(whole) or re.search(r"[<>≤≥]|\\[lg][et]q?(?![a-z])", text):
        return whole
    return ", ".join(values)


def as_latex(text: str) -> str:
    """Calculator notation, such as ``sqrt(2)*pi/2^10``, for a parser of LaTeX."""
    text = re.sub(r"\^ ?(-?\d+(?:\.\d+)?)", r"^{\1}", text)
    text = re.sub(rf"(?<![\\A-Za-z])({_MATH_WORDS})(?![A-Za-z])", r"\\\1", text)
    text = re.sub(r"(?<![\d.])(\d+) (\d+)/(\d+)", r"\1\\frac{\2}{\3}", text)
    while found := re.search(r"(\\sqrt|\^) ?\(", text):
        end = closing(text, found.end() - 1, "()")
        if end is None:
            break
        text = f"{text[: found.end(1)]}{{{text[found.end() : end]}}}{text[end + 1 :]}"
    return text


def closing(text: str, start: int, pair: str, reach: int = 1000) -> int | None:
    """Where the bracket that opens at `start` closes, if it does within `reach`."""
    depth = 0
    for index, character in enumerate(text[start : start + reach], start):
        depth += (character == pair[0]) - (character == pair[1])
        if depth == 0:
            return index
    return None

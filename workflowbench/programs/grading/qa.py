"""Exact match and F1 over words, as in SQuAD, except that meaningful symbols are kept."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

from workflowbench.programs.grading.grade import Grade
from workflowbench.programs.grading.numbers import SCALES
from workflowbench.programs.syntax import after_thinking

_MARKED = re.compile(
    r"<answer>([^<]{1,500})</answer>|\\boxed\{(?:\\text(?:bf)?\{)?([^{}]{1,500})\}+"
    r'|"(?:final[_ ])?answer" ?: ?"([^"]{1,500})"'
    r"|\banswer[ *]{0,3}(?:is\b[ *]{0,3}:?|:)(?:\s|\*\*){0,8}(?![^\n]{0,500}\\boxed)([^\n]{1,500})",
    re.I,
)
_BETWEEN_MARKS = re.compile(r"(?:\W|\\text|\\q?quad|\b(?:and|or|maybe|perhaps)\b){0,40}", re.I)
_CURRENCIES = "$€£¥₹₩₽¢"
# Each unit, and the words by which a problem shows that its answer is in it.
_UNITS = {"%": "%|per ?cent", "°": "°|degree|angle|temperature"} | {
    sign: rf"\{sign}|how much|cost|price|{name}"
    for sign, name in zip(
        _CURRENCIES,
        ["dollar", "euro", "pound", "yen", "rupee", "won", "ruble", "cents"],
        strict=True,
    )
}
_UNIT_SIGNS = "".join(_UNITS)
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"(?<![\\\w])\$([^$]+)(?<![\s\\])\$(?!\d)", r"\1"),  # LaTeX's dollars are no currency
        (r"\\(?=[$%#&])", ""),
        (r"[\u2010-\u2013\u2212]", "-"),
        (r"(?<=\d) ?[-\u2014] ?(?=\d)(?<! -)", "-"),
        (r"^[>→⇒]+ (?=[a-z])", ""),
        (r"♯", "#"),
        (r"(?<![^\s(*\"`])\.(?=[a-z])", "dot "),
        # After a digit, a quotation mark that closes nothing is a unit.
        (r"^([^\"“]*\d)(?:[\"”]|''|\u2032\u2032)", r"\1 inches "),
        (r"^([^'\u2018]*\d)['\u2019\u2032](?![a-z])", r"\1 feet "),
        (r"&", " and "),
        (r"(?<=\d) ?per ?cent\b", "%"),
        (r"(?<=\d) degrees?\b", "°"),
        (rf"(?<=\d)((?: (?:{'|'.join(SCALES)}))?) dollars?\b", r"$\1"),
        (rf"(?<=\d)((?: (?:{'|'.join(SCALES)}))?) euros?\b", r"€\1"),
        (r"(?<![\d:])0(?=\d:\d\d)|(?<=\d):00(?= ?[ap]\.?m\b)", ""),
        (r"(?<=\d)\u2044(?=\d)", "/"),
    ]
]
_NUMBER = re.compile(
    rf"""(?P<sign>(?<![\w{_UNIT_SIGNS}-])[-+])? (?:(?P<currency>[{_CURRENCIES}])\ ?(?P<minus>-)?)?
    (?<!\w) (?<!\d\.)
    (?P<digits>(?>(?:\d{{1,3}}(?:,\d{{3}})+(?!\d)|\d+|(?<!\.)(?=\.\d))(?:[.:/^-]\d+)*))
    (?!(?:st|nd|rd|th|s)\b) (?:\ ?(?P<unit>[{_UNIT_SIGNS}])(?!\d))?""",
    re.VERBOSE,
)
# The marks in C#, A- and v1.2. A dash that joins two words is none.
_MEANINGFUL = re.compile(
    r"(?<=[a-z])#|(?:(?<=\b[a-z])|(?<=\bab))-(?![\w-])|(?<=\d)[.:/](?=\d)|[♭♮@^]"
)
_ORDERED = re.compile(
    r"\b(?:order|respectively|title|called)\b[^.?\n]{0,200}\??\s*(?:Answer:)?\s*$", re.I
)
_VERSIONED = re.compile(
    r"\b(?:version|release|section|chapter)\b[^.?\n]*\??\s*(?:Answer:)?\s*$", re.I
)
# "The answer is Paris. It lies on the Seine." A sentence that may hold a second guess is no such.
_EXPLAINED = re.compile(r"(.+?)\.\s+(?:It|This|That|He|She|They)\b(?!.*\b(?:or|could|might|may)\b)")
_HYPHEN = re.compile(r"(?<=[^\W\d]{2})[-\u2010-\u2013](?=[^\W\d]{2})")
_ARTICLES = ("a", "an", "the")
_YES_OR_NO = (["yes"], ["no"])


def grade_qa(answer: str, golds: Sequence[str], question: str = "") -> Grade:
    """Against the best of `golds`. Where the text marks its answer, that part is compared."""
    answer = after_thinking(answer)
    marked = _marked(answer)
    extracted = marked or answer.strip()
    asked = question[-300:]  # a passage may come before it
    as_typed = bool(_VERSIONED.search(asked))
    spellings = [each for gold in golds for each in (gold, _HYPHEN.sub(" ", gold))]
    said, wanted = words(extracted, as_typed), [words(gold, as_typed) for gold in spellings]
    if not said:
        return Grade("failed", detail="the answer is empty")
    implied = "".join(sign for sign, cue in _UNITS.items() if re.search(cue, question, re.I))
    first = _EXPLAINED.match(marked)
    for text, shown in [
        (extracted,) * 2,
        (_HYPHEN.sub(" ", extracted), extracted),
        (answer, extracted),
        *([(first[1],) * 2] if first else []),
    ]:
        if any(_agree(words(text, as_typed), gold, implied) for gold in wanted):
            return Grade("correct", shown)
    lists = [_items(gold) for gold in golds if " and " in gold and not _ORDERED.search(asked)]
    if _items(extracted) in lists:
        return Grade("correct", extracted)
    best = max(f1(said, gold) for gold in wanted)
    return Grade("partial" if best > 0.5 else "wrong", extracted, f"F1 {best:.2f}")


def _marked(answer: str) -> str:
    """The last marked answer, together with any that stand right beside it."""
    run: dict[tuple[str, ...], str] = {}
    end = 0
    for found in _MARKED.finditer(answer):
        between, end = answer[end : found.start()], found.end()
        if not _BETWEEN_MARKS.fullmatch(between):
            run.clear()
        text = "".join(found.groups("")).replace("**", "").strip()
        joint = " or " if re.search(r"or|maybe|perhaps", between, re.I) else ", "
        run.setdefault(tuple(words(text)), joint * bool(run) + text)
    return "".join(run.values())


def _items(text: str) -> list[list[str]]:
    return sorted(words(item, as_typed=True) for item in re.split(r",? and |, ", text))


def _agree(said: list[str], gold: list[str], implied: str) -> bool:
    """A list may have commas for "and", and one side may leave out a unit that is `implied`."""
    said, gold = ([word for word in each if word != "and"] or each for each in (said, gold))
    return len(said) == len(gold) and all(
        left == right or left.rstrip(implied) == right or left == right.rstrip(implied)
        for left, right in zip(said, gold, strict=True)
    )


def words(text: str, as_typed: bool = False) -> list[str]:
    """The words in lower case, without articles or mere punctuation.

    A number is one word with its sign and unit, and 2.50 is 2.5 unless it follows a name, as a
    version does, or `as_typed` is set.
    """
    text = re.sub(r"(?<=\d)(?=[¼-¾⅐-⅞])", " ", re.sub("[™®©]", "", text))
    text = re.sub(r"(?<=\d)(?=[²³¹⁰⁴-⁹])(?<![²³¹⁰⁴-⁹])", "^", text)
    text = re.sub(r"(?<![\w'.,])([a-z]|\d\d?)!", r"\1 factorial ", text)
    text = unicodedata.normalize("NFKC", text).casefold()
    if text.count("*") == 1:  # two would be Markdown
        text = re.sub(r"(?<=\b[a-z])\*", "\u2217", text)
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    found: list[str] = []
    end = 0
    for number in _NUMBER.finditer(text):
        between, end = text[end : number.start()], number.end()
        found += _plain_words(between)
        found.append(_number_word(number, as_typed or between.rstrip()[-1:].isalpha()))
    found += _plain_words(text[end:])
    # An article that ends the answer is a label, as in "vitamin A".
    return [word for word in found[:-1] if word not in _ARTICLES] + found[-1:]


def _number_word(found: re.Match[str], as_typed: bool) -> str:
    digits = found["digits"].replace(",", "")
    unit = (found["currency"] or "") + (found["unit"] or "")
    if re.fullmatch(r"\d*\.\d+|0\d", digits) and (unit or not as_typed or "." not in digits):
        whole, _, places = digits.partition(".")
        digits = f"{whole.lstrip('0') or 0}.{places.rstrip('0')}".rstrip(".")
    return "-" * (found["sign"] == "-" or bool(found["minus"])) + digits + unit


def _plain_words(text: str) -> list[str]:
    """Mathematical and currency signs stay, apart from those that Markdown uses."""
    kept = {found.start() for found in _MEANINGFUL.finditer(text)}
    plain = "".join(
        character
        for index, character in enumerate(text)
        if index in kept
        or (kind := unicodedata.category(character))[0] not in "PS"
        or (kind in ("Sm", "Sc") and character not in "|~")
    )
    return re.sub(r" (?=[+=] )|(?<= [+=]) ", "", plain).split()


def f1(said: list[str], gold: list[str]) -> float:
    if said in _YES_OR_NO or gold in _YES_OR_NO:  # as in HotpotQA: "yes no" is not half right
        return float(said == gold)
    return 2 * (Counter(said) & Counter(gold)).total() / (len(said) + len(gold))

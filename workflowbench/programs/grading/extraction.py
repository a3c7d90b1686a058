"""Finding the final answer in a solution to a math problem. The gold answer plays no part."""

import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

from workflowbench.programs.grading.notation import (
    CONJUNCTION,
    IN_WORDS,
    WORD,
    as_list,
    closing,
    normalise,
)
from workflowbench.programs.grading.numbers import MERIDIEM, NUMBER, read_number
from workflowbench.programs.syntax import after_thinking

LONGEST_ANSWER = 500

_MOST_MARKS = 50
_TAIL = 2000
_IS = r"[ *_]{0,4}(?:(?:is|would be|will be|must be)\b[ *]{0,3}:?|[:=]|[-\u2013\u2014] |(?=\n))"
_HASHES = re.compile(r"(?<!#)####(?=[ \t*$]{0,4}(?:[-\u2212+]?\$?\.?\d|\\|\n-?[\d,.]+$))", re.M)
_NUMBERED_HEADING = re.compile(r"#### [ *]{0,2}1[.):] +\**[A-Za-z]")
_BOX = re.compile(r"\\(?:boxed|fbox)(?: ?(?=\{)| (?=[\w-]))")
_TAG = re.compile(r"<answer>", re.I)
_JSON = re.compile(
    r'"(?:final[_ ])?answer" ?: ?(?:"([^"]{1,500})"|(\[[^\]]{1,500}]|[^\s}]+))', re.I
)
_FINAL = re.compile(rf"\bfinal (?:answer|result)(?: to [a-z ]{{1,30}}?)?{_IS}", re.I)
_ANSWER = re.compile(rf"(?i:\banswers?(?: to [a-z ]{{1,30}}?)?(?: are\b|{_IS}))|^A:", re.M)
_SENTENCE_END = re.compile(r"(?<=[^\s\\])[.!?](?= +[A-Z(*])|\n")
_HEDGE = r"\b(?:or|maybe|perhaps|possibly|alternatively|(?:could|might|may) (?:also )?be)\b"
_HEDGED = re.compile(rf"[^\d=]{{0,40}}{_HEDGE}[^\d]{{0,40}}", re.I)
_JOINED = re.compile(r"(?:[\s,;.*$•|/&-]|\\\\|\b(?:and|to|the)\b|\b[a-z](?:_\{?\w\}?)? ?=)*", re.I)
_CONCLUSION = re.compile(
    r"\b(?:so|thus|therefore|hence|consequently|finally|in (?:all|total|conclusion)|altogether"
    r"|(?:that|this|which) (?:means|gives|makes|leaves)|total|result"
    r"|we (?:get|find|obtain))\b",
    re.I,
)
_ALSO = re.compile(r"[^.!?\n]*\b(?:and|or|while|whereas)\b[^.!?\n]*")
_GUESS = r"(?i:guess|option|candidate|possibility|attempt|answer) #?\w{1,2}[:.)]"
_BULLET = rf"[ \t]*(?:[-*•]|\d{{1,2}}[.)]|{_GUESS}|Step \d{{1,2}}[:.])[ \t]+"
_MATH = re.compile(r"\d|\\[a-z]|=")
# What comes before a number that is denied, is only a bound, or is a label.
_DISOWNED = re.compile(
    r"(?:(?:not|n['\u2019]t|never)(?: (?:be|equal|to|possibly|exactly))*"
    r"|(?:less|fewer|more|greater|larger|smaller|bigger|higher|lower) than"
    r"|(?:^|\b(?:is|be) )(?:at (?:least|most)|over|under|above|below|up to)"
    r"|\b(?:step|equation|figure)) \Z",
    re.I,
)
_SECOND_THOUGHT = re.compile(
    r"[.,;!\u2014\n][\s*]*(?:but |oh,? )?"
    r"(?:wait|no(?=[,.!])|actually|oops|sorry|correction|I mean|on second thought)\b",
    re.I,
)

_Values = frozenset[object]


class _Mark(NamedTuple):
    start: int
    end: int
    answer: str


def extract_answer(solution: str, question: str = "") -> str | None:
    """The answer, or None. Several answers given side by side come back as a list, "3, 4".

    The strongest kind of mark decides: the first ``####``; the last box, <answer>, JSON
    "answer" or "final answer"; the last "answer is" or ``A:``; and without any, the text's
    conclusion. A number that a sentence repeats from `question` is no rival to its answer.
    """
    solution, given = after_thinking(solution), _values(normalise(question[-_TAIL:]))
    if not _NUMBERED_HEADING.search(solution) and (marks := [*_after(_HASHES, solution, given)]):
        return _listed(_runs(marks, solution)[0])
    finals = [mark for mark in _after(_FINAL, solution, given) if _has_value(mark.answer)]
    marks = sorted([*_boxes(solution), *_tags(solution), *_json_fields(solution), *finals])
    marks = marks or [mark for mark in _after(_ANSWER, solution, given) if _has_value(mark.answer)]
    if not marks:
        return _unmarked(solution, given)
    answer = _listed(_runs(marks, solution)[-1])
    doubt = _SECOND_THOUGHT.search(solution, marks[-1].start)
    later = _unmarked(solution[doubt.end() :], given) if doubt else None
    is_withdrawn = later and _MATH.search(later) and _value_of(later) != _value_of(answer)
    return None if is_withdrawn else answer


def gold_answer(truth: str) -> str:
    """The answer in a data set's worked solution; anything else is the answer already."""
    if "####" in truth:
        return truth.rpartition("####")[2].strip()
    boxes = list(_boxes(truth))
    return _listed(_runs(boxes, truth)[-1]) if boxes else truth.strip()


def bare(answer: str) -> str:
    """Normalise a text that is only an answer into the form in which answers are compared."""
    return as_list(normalise(answer[:LONGEST_ANSWER]))


def _last(pattern: re.Pattern[str], text: str) -> list[re.Match[str]]:
    found = list(pattern.finditer(text))
    return found[:_MOST_MARKS] if pattern is _HASHES else found[-_MOST_MARKS:]


def _boxes(text: str) -> Iterator[_Mark]:
    for found in _last(_BOX, text):
        start = found.end()
        if text[start] != "{":
            content = re.split(r"[\s$]", text[start : start + LONGEST_ANSWER])[0]
            yield _Mark(found.start(), start + len(content), bare(content))
        elif (end := closing(text, start, "{}", LONGEST_ANSWER)) and text[start + 1 : end].strip():
            yield _Mark(found.start(), end + 1, _value_in(text[start + 1 : end].replace("\n", " ")))


def _tags(text: str) -> Iterator[_Mark]:
    for found in _last(_TAG, text):
        content, closed, _ = text[found.end() : found.end() + LONGEST_ANSWER].partition("</")
        if closed and content.strip() and not _BOX.search(content):
            end = found.end() + len(content) + len("</answer>")
            yield _Mark(found.start(), end, _value_in(content.strip().replace("\n", ", ")))


def _json_fields(text: str) -> Iterator[_Mark]:
    for found in _last(_JSON, text):
        content = (found[1] or found[2])[:LONGEST_ANSWER].replace("\\\\", "\\")
        if not _BOX.search(content):
            yield _Mark(found.start(), found.end(), _value_in(content))


def _after(pattern: re.Pattern[str], text: str, given: _Values) -> Iterator[_Mark]:
    """The sentence that follows each match, or the list that does."""
    for found in _last(pattern, text):
        window = text[found.end() : found.end() + LONGEST_ANSWER]
        rest = re.sub(r"^(?:[\s:]|\*\*(?=\s)|\$\$|\\\[)+", "", window)
        if items := re.match(rf"(?:{_BULLET}.+\n?){{2,}}", rest):
            length = items.end()
            sentence = " or ".join(re.sub(f"(?m)^{_BULLET}", "", items[0]).splitlines())
        else:
            length = _sentence_length(rest)
            sentence = rest[:length]
        if sentence.strip() and not _BOX.search(sentence):
            end = found.end() + len(window) - len(rest) + length
            yield _Mark(found.start(), end, _value_in(sentence, given))


def _sentence_length(text: str) -> int:
    """Up to the first full stop or line end that is not followed by another guess."""
    for end in _SENTENCE_END.finditer(text):
        if not re.match(rf"(?i)\s*(?:it )?{_HEDGE}[^\d\n]{{0,20}}\d", text[end.end() :]):
            return end.start()
    return len(text)


def _has_value(answer: str) -> bool:
    """Whether this is an answer, and not the rest of "the answer is found as follows"."""
    if re.search(r"\d|\\", answer) or (answer and not WORD.search(answer)):
        return True
    return all(0 < len(part.split()) <= 2 for part in CONJUNCTION.sub(", ", answer).split(","))


def _runs(marks: list[_Mark], text: str) -> list[list[_Mark]]:
    """Marks with nothing but "or" and the like between them form one list."""
    runs = [[marks[0]]]
    for mark in marks[1:]:
        between = text[runs[-1][-1].end : mark.start]
        if len(between) < 100 and _joins(between):
            runs[-1].append(mark)
        else:
            runs.append([mark])
    return runs


def _joins(between: str) -> bool:
    plain = normalise(re.sub(f"\n{_BULLET}", "\n", f"|{between}|"))
    if _JOINED.fullmatch(plain) or _HEDGED.fullmatch(plain):
        return True
    return bool(_ALSO.fullmatch(plain)) and not re.search(
        r"(?i)answer|" + _CONCLUSION.pattern, plain
    )


def _listed(marks: list[_Mark]) -> str:
    return _distinct([mark.answer for mark in marks])


def _distinct(answers: list[str]) -> str:
    by_value: dict[object, str] = {}
    for answer in answers:
        by_value.setdefault(_value_of(answer), answer)
    return ", ".join(by_value.values())


def _value_of(text: str) -> object:
    number = read_number(text)
    return number.value / 100**number.percent if number else text


def _values(plain: str) -> _Values:
    """Every number in the text. "One" is left out, since it is mostly a pronoun."""
    spelt = [IN_WORDS.get(word, "1") for word in re.findall(r"[a-z]+", plain.lower())]
    digits = [found[0] for found in _QUANTITY.finditer(plain)]
    return frozenset(map(_value_of, [*digits, *(each for each in spelt if each != "1")]))


def _value_in(sentence: str, given: _Values = frozenset()) -> str:
    """The value that a marked sentence gives, or where it gives no single one, all of it."""
    return _sole_value(sentence, given, marked=True) or bare(sentence)


def _sole_value(sentence: str, given: _Values, *, marked: bool) -> str | None:
    """All of the sentence, its formula, or the one number that it puts forward."""
    plain = normalise(sentence)
    if not re.search(r"[\d\\=+^]", plain):
        return plain
    if not WORD.search(value := as_list(plain)) and "\n" not in value:
        return value
    if value.startswith("between "):  # a range, and not its two ends
        return value
    formulas = re.findall(r"\$([^$]+)\$|\\\((.+?)\\\)", sentence)
    values = [bare("".join(formula)) for formula in formulas]
    numbers = len(NUMBER.findall(plain))
    if (
        values
        and not any(WORD.search(value) for value in values)  # two prices are no formula
        and not read_number(values[-1])
        and sum(len(NUMBER.findall(value)) for value in values) == numbers
    ):
        is_list = re.search(rf"{_HEDGE}|\$ and \$|\$, \$", sentence)
        return _distinct(values) if is_list else values[-1]
    if formula := _closing_formula(value):
        return formula
    bold = [bare(part) for part in re.findall(r"\*\*([^*]*\d[^*]*)\*\*", sentence)]
    stressed = bold[0] if len(bold) == 1 and read_number(bold[0]) else None
    return _number_in(plain, stressed, given, marked)


def _closing_formula(plain: str) -> str | None:
    """The algebra that follows words alone, as in ``So we get g(t) = t + 1``."""
    found = re.fullmatch(r"((?:[A-Za-z']{2,}[,:]? |[aI] (?=[\da-z]))+)(.*(?:[=+^\\]| - ).*)", plain)
    if not found or _DISOWNED.search(found[1]) or WORD.search(formula := as_list(found[2])):
        return None
    return None if read_number(formula.rpartition("=")[2].strip()) else formula


_SMALLER_UNIT = (  # "2 hours and 30 minutes" is neither 2 nor 30
    r"\ (?:hours?|minutes?|years?|feet|foot|pounds?|dollars?)\ (?:and\ )?\d+"
    r"(?=\ (?:minutes?|seconds?|months?|inch(?:es)?|ounces?|cents?)\b)"
)
_SUFFIX = (
    rf"\^\{{?-?\d+\}}?|!|[kKMnxyz]\b|(?::\d+)*{MERIDIEM}|(?:[:./]\d+)+|\ ?\\?pi\b"
    rf"|\ ?\\sqrt\{{\d+\}}|{_SMALLER_UNIT}"
)
_TERM = rf"(?:{NUMBER.pattern})(?:{_SUFFIX})?"
_QUANTITY = re.compile(rf"(?<![A-Za-z_^{{\d])(?:\\sqrt\{{\d+\}}|{_TERM})", re.VERBOSE)
_OPERATOR = re.compile(
    r"[+*/]|(?<![A-Za-z])[-x](?![A-Za-z])|\\(?:cdot|div)|times|^ (?:of|plus|minus|divided by) $"
)
_NEW_CLAUSE = re.compile(r"[,;]|\b(?:and|or|but|while|so|then)\b")
_INFERENCE = re.compile(
    r"(?:.*\b(?:so|then|thus|therefore)\b|(?:if|since|because|given)\b.*?,(?= ))"
    r"(?! (?:maybe|perhaps|possibly))(?P<conclusion>.*\d.*)",
    re.I,
)
_RESULT = re.compile(rf"=\ ?({_TERM})", re.VERBOSE)


def _number_in(plain: str, stressed: str | None, given: _Values, marked: bool) -> str | None:
    """The stressed number, the one that a marked sentence opens with, or the only candidate."""
    if not (stressed or marked) and (inference := _INFERENCE.fullmatch(plain)):
        plain = inference["conclusion"]
    found = [
        each
        for each in _QUANTITY.finditer(plain)
        if not _DISOWNED.search(plain, 0, each.start()) and not plain.startswith("?", each.end())
    ]
    if not found:
        return None
    groups = [[found[0]]]
    for left, right in itertools.pairwise(found):
        if _are_alternatives(plain, left, right):
            groups[-1].append(right)
        else:
            groups.append([right])
    claim = re.split(r"\b(?:because|since)\b", plain)[0]
    operands = _operands(plain, found)
    if any(each[0] == stressed for each in found):
        groups = [group for group in groups if any(each[0] == stressed for each in group)]
    elif marked and found[0].start() == 0 and not re.match(r"[^,(]*=", claim):
        if len(found) > 1 and re.fullmatch(
            r"(?: \w+){1,2},? and ", plain[found[0].end() : found[1].start()]
        ):
            return None  # "3 apples and 4 pears"
        groups = groups[:1]
    else:
        groups = [group for group in groups if group[-1] not in operands]
        results = {_value_of(each[1]) for each in _RESULT.finditer(plain)}
        known = given - results
        groups = [g for g in groups if any(_value_of(each[0]) not in known for each in g)] or groups
        if not results and _values(plain) - given - {
            _value_of(each[0]) for each in _QUANTITY.finditer(plain)
        }:
            return None  # a rival is spelt in words
    answers = {_distinct([each[0] for each in group]) for group in groups}
    return min(answers) if len(set(map(_value_of, answers))) == 1 else None


def _operands(text: str, found: list[re.Match[str]]) -> list[re.Match[str]]:
    """The numbers that go into a calculation: all but 14 in ``7 * 2 = 14``."""
    operands: list[re.Match[str]] = []
    for left, right in reversed(list(itertools.pairwise(found))):
        between = text[left.end() : right.start()]
        leads_on = "=" in between or (right in operands and _OPERATOR.search(between))
        used_later = _value_of(left[0]) in {_value_of(each[0]) for each in operands}
        if used_later or (leads_on and not _NEW_CLAUSE.search(between)):
            operands.append(left)
    return operands


def _are_alternatives(text: str, left: re.Match[str], right: re.Match[str]) -> bool:
    between = text[left.end() : right.start()]
    if "\n" in between and not text[: left.start()].rpartition("\n")[2].strip(" -*•"):
        return bool(_JOINED.fullmatch(between) or _HEDGED.fullmatch(between))
    is_list = _JOINED.fullmatch(between) and not re.search(r"[\n.=*]", between)
    return bool(is_list or _HEDGED.fullmatch(between))


def _unmarked(solution: str, given: _Values) -> str | None:
    lines = [line for line in solution[-_TAIL:].splitlines() if normalise(line)]
    if not lines:
        return None
    with_digits = [index for index, line in enumerate(lines) if _MATH.search(line)]
    if not with_digits:
        whole = normalise(" ".join(lines))
        return whole if _has_value(whole) else None
    end = with_digits[-1] + 1
    lines = [re.sub(f"^{_BULLET}", "", line) for line in lines[:end]]
    guesses = []
    while lines and (read_number(guess := bare(lines[-1][-LONGEST_ANSWER:]))):
        guesses.append(guess)
        lines.pop()
    if guesses:
        return _distinct(guesses[::-1])
    *earlier, last = re.split(r"(?<=[^\s\\][.!?]) +(?=[A-Z])", lines.pop()[-LONGEST_ANSWER:])
    while earlier and not _MATH.search(last):
        last = earlier.pop()
    answer = _sole_value(last, given, marked=False)
    before = normalise("\n".join([*lines, *earlier]))
    return answer if answer and _concludes(last, answer, before, given) else None


def _concludes(sentence: str, answer: str, before: str, given: _Values) -> bool:
    """Whether anything but its place at the end sets this answer above the numbers `before` it."""
    results = [_value_of(each[1]) for each in _RESULT.finditer(before)]
    return bool(
        _values(before) - given <= {_value_of(answer)}
        or _value_of(answer) in results[-1:]
        or _CONCLUSION.search(sentence)
        or re.search(r"=|\*\*[^*]*\d[^*]*\*\*", sentence)
        or not WORD.search(bare(sentence))
    )

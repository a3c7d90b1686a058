"""Finding the final answer in a solution to a math problem. The gold answer plays no part."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from workflowbench.programs.grading.notation import WORD, closing, undress, without_unit
from workflowbench.programs.grading.numbers import NUMBER, read_number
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
_JOINED = re.compile(r"(?:[\s,;.*$•|/-]|\\[()\[\]]|\\q?quad|\b(?:and|to|the)\b|\b[a-z] ?=)*", re.I)
_GUESS = r"(?i:guess|option|candidate|possibility|attempt|answer) #?\w{1,2}[:.)]"
_BULLET = rf"[ \t]*(?:[-*•]|\d{{1,2}}[.)]|{_GUESS})[ \t]+"
_DENIALS = ("not ", "n't ", "less than ", "fewer than ", "more than ", "greater than ")


class _Mark(NamedTuple):
    start: int
    end: int
    answer: str


def extract_answer(solution: str) -> str | None:
    """The answer, or None. Several answers given side by side come back as a list, "3, 4".

    The strongest kind of mark decides: the first ``####``; the last box, <answer>, JSON
    "answer" or "final answer"; the last "answer is" or ``A:``; and without any, the text's end.
    """
    solution = after_thinking(solution)
    if not _NUMBERED_HEADING.search(solution) and (marks := list(_after(_HASHES, solution))):
        return _listed(_runs(marks, solution)[0])
    finals = [mark for mark in _after(_FINAL, solution) if _has_value(mark.answer)]
    marks = sorted([*_boxes(solution), *_tags(solution), *_json_fields(solution), *finals])
    marks = marks or [mark for mark in _after(_ANSWER, solution) if _has_value(mark.answer)]
    return _listed(_runs(marks, solution)[-1]) if marks else _unmarked(solution)


def gold_answer(truth: str) -> str:
    """The answer in a data set's worked solution; anything else is the answer already."""
    if "####" in truth:
        return truth.rpartition("####")[2].strip()
    boxes = list(_boxes(truth))
    return _listed(_runs(boxes, truth)[-1]) if boxes else truth.strip()


def bare(answer: str) -> str:
    """An answer that is known to be nothing else, in the form in which it is compared."""
    return without_unit(undress(answer[:LONGEST_ANSWER]))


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


def _after(pattern: re.Pattern[str], text: str) -> Iterator[_Mark]:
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
            yield _Mark(found.start(), end, _value_in(sentence))


def _sentence_length(text: str) -> int:
    """Up to the first full stop or line end that is not followed by another guess."""
    for end in _SENTENCE_END.finditer(text):
        if not re.match(rf"(?i)\s*(?:it )?{_HEDGE}[^\d\n]{{0,20}}\d", text[end.end() :]):
            return end.start()
    return len(text)


def _has_value(answer: str) -> bool:
    """Whether this is an answer, and not the rest of "the answer is found as follows"."""
    return bool(re.search(r"\d|\\", answer)) or 0 < len(answer.split()) <= 2


def _runs(marks: list[_Mark], text: str) -> list[list[_Mark]]:
    """Marks with nothing but "or" and the like between them form one list."""
    runs = [[marks[0]]]
    for mark in marks[1:]:
        between = text[runs[-1][-1].end : mark.start]
        if len(between) < 100 and (_JOINED.fullmatch(between) or _HEDGED.fullmatch(between)):
            runs[-1].append(mark)
        else:
            runs.append([mark])
    return runs


def _listed(marks: list[_Mark]) -> str:
    return _distinct([mark.answer for mark in marks])


def _distinct(answers: list[str]) -> str:
    by_value: dict[object, str] = {}
    for answer in answers:
        number = read_number(answer)
        by_value.setdefault(number.value / 100**number.percent if number else answer, answer)
    return ", ".join(by_value.values())


def _value_in(sentence: str, *, marked: bool = True) -> str:
    """The value that a sentence gives: all of it, its formula, or the likeliest of its numbers."""
    plain = undress(sentence)
    if not re.search(r"\d|\\", plain):
        return plain
    if not WORD.search(value := without_unit(plain)) and "\n" not in value:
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
    bold = [bare(part) for part in re.findall(r"\*\*([^*]*\d[^*]*)\*\*", sentence)]
    stressed = bold[0] if len(bold) == 1 and read_number(bold[0]) else None
    return _number_in(plain, stressed, marked) or plain


_SMALLER_UNIT = (  # "2 hours and 30 minutes" is neither 2 nor 30
    r"\ (?:hours?|minutes?|years?|feet|foot|pounds?|dollars?)\ (?:and\ )?\d+"
    r"(?=\ (?:minutes?|seconds?|months?|inch(?:es)?|ounces?|cents?)\b)"
)
_SUFFIX = rf"\^\{{?-?\d+\}}?|!|[kKM]\b|:\d+|\ ?\\?pi\b|\ ?\\sqrt\{{\d+\}}|{_SMALLER_UNIT}"
_TERM = rf"(?:{NUMBER.pattern})(?:{_SUFFIX})?"
_QUANTITY = re.compile(rf"(?<![A-Za-z_^{{\d])(?:\\sqrt\{{\d+\}}|{_TERM})", re.VERBOSE)


def _number_in(plain: str, stressed: str | None, marked: bool) -> str | None:
    """The stressed number, the one that a marked sentence opens with, or the last one."""
    found = [
        each
        for each in _QUANTITY.finditer(plain)
        if not plain.endswith(_DENIALS, 0, each.start()) and not plain.startswith("?", each.end())
    ]
    if not found:
        return None
    texts = [each[0] for each in found]
    chosen = len(found) - 1
    claim = re.split(r"\b(?:because|since)\b", plain)[0]
    if stressed in texts:
        chosen = texts.index(stressed)
    elif marked and found[0].start() == 0 and not re.match(r"[^,(]*=", claim):
        chosen = 0
    first = last = chosen
    while first > 0 and _are_alternatives(plain, found[first - 1], found[first]):
        first -= 1
    while last + 1 < len(found) and _are_alternatives(plain, found[last], found[last + 1]):
        last += 1
    return _distinct(texts[first : last + 1])


def _are_alternatives(text: str, left: re.Match[str], right: re.Match[str]) -> bool:
    between = text[left.end() : right.start()]
    if "\n" in between and not text[: left.start()].rpartition("\n")[2].strip(" -*•"):
        return bool(_JOINED.fullmatch(between) or _HEDGED.fullmatch(between))
    is_list = _JOINED.fullmatch(between) and not re.search(r"[\n.=*]", between)
    return bool(is_list or _HEDGED.fullmatch(between))


def _unmarked(solution: str) -> str | None:
    lines = [line for line in solution[-_TAIL:].splitlines() if undress(line)]
    if not lines:
        return None
    with_digits = [index for index, line in enumerate(lines) if re.search(r"\d|\\[a-z]", line)]
    if not with_digits:
        answer = undress(" ".join(lines))
        return answer if _has_value(answer) else None
    end = with_digits[-1] + 1
    lines = [re.sub(f"^{_BULLET}", "", line) for line in lines[:end]]
    guesses = []
    while lines and (read_number(guess := bare(lines[-1][-LONGEST_ANSWER:]))):
        guesses.append(guess)
        lines.pop()
    if guesses:
        return _distinct(guesses[::-1])
    return _value_in(lines[-1][-LONGEST_ANSWER:], marked=False)

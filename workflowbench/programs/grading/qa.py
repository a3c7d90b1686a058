"""Exact match and F1 over words, as in SQuAD."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

from workflowbench.programs.grading.grade import Grade
from workflowbench.programs.grading.numbers import read_number
from workflowbench.programs.syntax import after_thinking

_MARKED = re.compile(
    r"<answer>([^<]{1,500})</answer>|\\boxed\{(?:\\text(?:bf)?\{)?([^{}]{1,500})\}"
    r'|"(?:final[_ ])?answer" ?: ?"([^"]{1,500})"'
    r"|\banswer[ *]{0,3}(?:is\b[ *]{0,3}:?|:)[\s*]{0,8}([^\n]{1,500})",
    re.I,
)
_NUMBER = re.compile(
    r"((?:(?<![\w-])-)?(?<![\w.])(?:\d[\d,]{0,40}(?:\.\d{1,40})?|\.\d{1,40})(?!\w))"
)
# "The answer is Paris. It lies on the Seine." A sentence that may hold a second guess is no such.
_EXPLAINED = re.compile(r"(.+?)\.\s+(?:It|This|That|He|She|They)\b(?!.*\b(?:or|could|might|may)\b)")
_ARTICLES = ("a", "an", "the")
_YES_OR_NO = (["yes"], ["no"])


def grade_qa(answer: str, golds: Sequence[str]) -> Grade:
    """Against the best of `golds`. Where the text marks its answer, that part is compared."""
    answer = after_thinking(answer)
    marked = ["".join(groups).strip(" *") for groups in _MARKED.findall(answer)]
    extracted = marked[-1] if marked else answer.strip()
    said, wanted = words(extracted), [words(gold) for gold in golds]
    if not said:
        return Grade("failed", detail="the answer is empty")
    if said in wanted or words(answer) in wanted:
        return Grade("correct", extracted)
    if marked and (first := _EXPLAINED.match(extracted)) and words(first[1]) in wanted:
        return Grade("correct", first[1])
    best = max(f1(said, gold) for gold in wanted)
    return Grade("partial" if best > 0.5 else "wrong", extracted, f"F1 {best:.2f}")


def words(text: str) -> list[str]:
    """Lower case, without punctuation and articles. Numbers keep their value: 3.5 is not 35."""
    found: list[str] = []
    for index, part in enumerate(_NUMBER.split(unicodedata.normalize("NFKC", text).casefold())):
        number = read_number(part.rstrip(",")) if index % 2 else None
        if number:
            found.append(str(number.value))
        else:
            found += "".join(c for c in part if unicodedata.category(c)[0] not in "PS").split()
    # An answer that is only an article, such as the option "A", must still be matched.
    return [word for word in found if word not in _ARTICLES] or found


def f1(said: list[str], gold: list[str]) -> float:
    if said in _YES_OR_NO or gold in _YES_OR_NO:  # as in HotpotQA: "yes no" is not half right
        return float(said == gold)
    return 2 * (Counter(said) & Counter(gold)).total() / (len(said) + len(gold))

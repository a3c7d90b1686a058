"""Comparing two expressions. math-verify parses them; numbers are then compared relatively."""

import dataclasses
import logging
import re
from fractions import Fraction
from typing import Any

import math_verify  # type: ignore[import-untyped,unused-ignore]
import sympy  # type: ignore[import-untyped,unused-ignore]

from workflowbench.programs.grading.grade import Level
from workflowbench.programs.grading.notation import as_latex
from workflowbench.programs.grading.numbers import CLOSE, Number, compare_numbers, read_number

_DIGITS = 60
# math-verify calls a difference zero if it vanishes at this many decimal places.
_PLACES = 400
# Units are gone already, and math-verify would take the variable of "2 m" or "3 h" for one.
_LATEX = math_verify.LatexExtractionConfig(
    normalization_config=dataclasses.replace(
        math_verify.LatexExtractionConfig().normalization_config, units=False
    )
)


def compare(pair: list[str]) -> Level:
    gold, answer = map(_parsed, pair)
    if gold is None or answer is None:
        return "wrong"
    if _is_constant(gold) and isinstance(answer, sympy.Eq):
        answer = answer.rhs
    if _is_constant(gold) and _is_constant(answer):
        return _compare_constants(gold, answer, pair)
    places = max([6, *map(len, re.findall(r"\.(\d+)", " ".join(pair)))])
    same = math_verify.verify(
        gold, answer, places, _PLACES, allow_set_relation_comp=True, timeout_seconds=None
    )
    return "correct" if same else "wrong"


def _parsed(text: str) -> Any:
    latex = f"\\boxed{{{as_latex(text)}}}"
    found = math_verify.parse(latex, [_LATEX], "no_fallback", "first_match", parsing_timeout=None)
    return found[0] if found else None


def _is_constant(value: Any) -> bool:
    return isinstance(value, sympy.Expr) and not value.is_Matrix and not value.free_symbols


def _compare_constants(gold: Any, answer: Any, texts: list[str]) -> Level:
    gold, answer = (
        each.xreplace({f: sympy.Rational(str(f)) for f in each.atoms(sympy.Float)}).doit()
        for each in (gold, answer)
    )
    if gold.has(sympy.zoo, sympy.nan):  # every division by zero comes to one of these
        return "wrong"
    if gold == answer:
        return "correct"
    if not (gold.is_finite and answer.is_finite):
        return "wrong"
    written = [read_number(text) for text in texts]
    if any(written) and gold.is_real and answer.is_real:
        wanted, said = (
            number or Number(_as_fraction(value))
            for number, value in zip(written, (gold, answer), strict=True)
        )
        if compare_numbers(wanted, said) == "correct" and (wanted.slack or said.slack):
            return "correct"
    difference = gold - answer
    if difference.equals(0):
        return "correct"
    close = abs(difference.evalf(_DIGITS)) <= abs(gold.evalf(_DIGITS)) * float(CLOSE)
    return "partial" if close else "wrong"


def _as_fraction(value: Any) -> Fraction:
    return Fraction(str(sympy.Rational(value.evalf(_DIGITS))))


logging.getLogger("math_verify").setLevel(logging.ERROR)  # it warns that it keeps no time itself
# The parser builds its tables as it goes. Done once here, every fork starts with them.
for _pair in (
    [r"\frac{3\sqrt{2}}{4} + \pi", "1/2^9 - 0.5"],
    ["(x + 1)^2", "x^2 + 2x + 2"],
    [r"(1, -2]", "1, 2"],
):
    compare(_pair)

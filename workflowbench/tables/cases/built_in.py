"""The built-in cases. Each is made from its split and number alone, when it is first asked for."""

import functools
import random
import re
from collections.abc import Mapping

from workflowbench.tables.cases import RepairCase
from workflowbench.tables.cases.drafts import CaseDraft, draw_draft
from workflowbench.tables.cases.faults import FAULTS, handled
from workflowbench.tables.matching import Gold
from workflowbench.tables.question import Question
from workflowbench.tables.running import CodeOutcome, run_built_in
from workflowbench.tables.table import DataTable

SIZES = {"train": 5000, "validation": 1000, "test": 2000}

_FAULT_COUNTS = (0, 1, 2, 3)
_FAULT_COUNT_SHARES = (0.2, 0.35, 0.25, 0.2)
_DRAFTS_A_FAULT = 60
_MESSES = [name for name, fault in FAULTS.items() if fault.mess]
# Beside its faults, a real failure shows symptoms that lead nowhere, and cost a round if followed.
_DECOYS = ("total_row", "dates_as_text")
_DECOY_SHARE = 0.6

Chosen = Mapping[str, float]  # each fault's name, and the seed of its own draws


@functools.cache
def built_in_case(split: str, number: int) -> RepairCase:
    draws = random.Random(f"{split} {number}")
    (count,) = draws.choices(_FAULT_COUNTS, _FAULT_COUNT_SHARES)
    while True:
        # One fault is drawn before the program, or those that fit every program would crowd out
        # the rest, and most cases would be slips of syntax.
        lead = draws.choice(list(FAULTS))
        for _ in range(_DRAFTS_A_FAULT):
            right, seed = draw_draft(split, draws), draws.random()
            if count and _injected(right, {lead: seed}) == right:
                continue
            others = [name for name in draws.sample(list(FAULTS), len(FAULTS)) if name != lead]
            offered = {lead: seed} | {name: draws.random() for name in others}
            if case := _try_case(f"{split}-{number}", right, offered, count, draws):
                return case


def _injected(draft: CaseDraft, chosen: Chosen) -> CaseDraft:
    for name, fault in FAULTS.items():
        if name in chosen:
            draft = fault.inject(draft, random.Random(chosen[name]))
    return draft


def _run(draft: CaseDraft) -> CodeOutcome:
    return run_built_in(draft.code, draft.frame())


def _try_case(
    name: str, right: CaseDraft, offered: Chosen, count: int, draws: random.Random
) -> RepairCase | None:
    reference = _run(right)
    if not reference.ran or reference.empty:
        return None
    gold = Gold.of(reference.items)
    if count and draws.random() < _DECOY_SHARE:
        decoy = draws.choice([mess for mess in _DECOYS if mess != next(iter(offered))])
        right = _with_harmless_mess(right, gold, decoy, draws)
        offered = _without(offered, decoy)
    alone = _harmful_faults(right, gold, offered, count)
    chosen = {fault: seed for fault, (seed, _) in alone.items()}
    draft = _injected(right, chosen)
    if not count:
        draft = _with_harmless_mess(right, gold, draws.choice(_MESSES), draws)
    table = DataTable(draft.frame())
    outcome = run_built_in(draft.code, table.frame)
    if len(chosen) < count or gold.matches(outcome.items) != (count == 0):
        return None
    question = Question(draft.question)
    if not count:
        return RepairCase(name, table, question, draft.code, gold)
    first = FAULTS[_first_to_show(right, chosen, outcome, alone)]
    return RepairCase(
        name, table, question, draft.code, gold, first.kind, first.cause, tuple(chosen)
    )


def _harmful_faults(
    right: CaseDraft, gold: Gold, offered: Chosen, count: int
) -> dict[str, tuple[float, CodeOutcome]]:
    """Choose faults that each spoil the answer alone, and that do not overwrite one another."""
    found: dict[str, tuple[float, CodeOutcome]] = {}
    for name, seed in offered.items():
        if len(found) == count:
            break
        faulty = _injected(right, {name: seed})
        if faulty == right:
            continue
        together = {other: its_seed for other, (its_seed, _) in found.items()} | {name: seed}
        whole = _injected(right, together)
        if any(whole == _injected(right, _without(together, other)) for other in together):
            continue
        outcome = _run(faulty)
        # "$1,200" for 1200 is no wrong answer, though it is no strict match either.
        digits = [re.sub(r"\D", "", item) for item in outcome.items]
        if not gold.matches(outcome.items) and not (name in _MESSES and gold.matches(digits)):
            found[name] = (seed, outcome)
        elif not found:
            break
    return found


def _without(chosen: Chosen, name: str) -> Chosen:
    return {other: seed for other, seed in chosen.items() if other != name}


def _with_harmless_mess(right: CaseDraft, gold: Gold, mess: str, draws: random.Random) -> CaseDraft:
    """A right program may sit on an untidy table, which it copes with or does not touch."""
    untidy = _injected(right, {mess: draws.random()})
    candidates = (untidy, handled(untidy, mess, draws))
    return next((draft for draft in candidates if gold.matches(_run(draft).items)), right)


def _first_to_show(
    right: CaseDraft,
    chosen: Chosen,
    outcome: CodeOutcome,
    alone: Mapping[str, tuple[float, CodeOutcome]],
) -> str:
    """The fault behind the outcome, found by experiment and without the diagnosis."""

    def same(other: CodeOutcome) -> bool:
        return (other.problem, other.value) == (outcome.problem, outcome.value)

    last_first = sorted(chosen, key=list(FAULTS).index, reverse=True)
    sufficient = [name for name in last_first if same(alone[name][1])]
    if sufficient:
        return sufficient[0]
    needed = [n for n in last_first if not same(_run(_injected(right, _without(chosen, n))))]
    same_type = [name for name in needed if alone[name][1].error == outcome.error]
    return (same_type or needed or last_first)[0]

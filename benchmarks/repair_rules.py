"""Search for the best rules on the training cases, so that the selector meets a fair baseline.

python -m benchmarks.repair_rules
"""

from collections.abc import Iterator

from workflowbench.tables.cases.pool import CasePool
from workflowbench.tables.diagnosis.symptoms import SYMPTOMS
from workflowbench.tables.repair.selection import Rules, features_of
from workflowbench.tables.repair.strategies import ACCEPT


class State:
    """A session, with what follows it worked out when it is first needed."""

    def __init__(self, pool, case, session):
        self.pool, self.case, self.session = pool, case, session
        self.features, self.mask = features_of(session), session.mask()
        self.right = case.gold.matches(session.final.outcome.items)
        self.symptoms = {cause.symptom for cause in session.latest.causes}
        self._next = {}

    def after(self, action):
        if action not in self._next:
            attempt = self.pool.attempt(self.case, self.session.rewrite(action), from_model=False)
            self._next[action] = State(self.pool, self.case, self.session.after(action, attempt))
        return self._next[action]

    def played(self, selector):
        """The state in which the selector stops."""
        action = selector(self.features, self.mask) if self.session.rounds_left else ACCEPT
        return self if action == ACCEPT else self.after(action).played(selector)

    def reachable(self):
        yield self
        for action in self.mask.nonzero()[0] if self.session.rounds_left else ():
            if action != ACCEPT:
                yield from self.after(int(action)).reachable()


def first_states(split):
    pool = CasePool(split)
    return [State(pool, pool[number], pool.start(pool[number])) for number in range(len(pool))]


def neighbours(rules: Rules, symptom: str) -> Iterator[Rules]:
    """The rules with this cause at any other place in the order."""
    others = [other for other in rules.order if other != symptom]
    for place in range(len(others) + 1):
        yield Rules((*others[:place], symptom, *others[place:]))


def best_rules(states):
    """Climb from the order in which the causes are listed until no one change helps."""
    rules, improved = Rules(tuple(SYMPTOMS)), True
    symptoms_of = {
        state: {s for later in state.reachable() for s in later.symptoms} for state in states
    }
    while improved:
        improved = False
        for symptom in SYMPTOMS:
            affected = [state for state in states if symptom in symptoms_of[state]]

            def right(candidate, affected=affected):
                return sum(state.played(candidate).right for state in affected)

            best = max([rules, *neighbours(rules, symptom)], key=right)
            improved |= best != rules
            rules = best
    return rules


if __name__ == "__main__":
    states = first_states("train")
    rules = best_rules(states)
    print(f"order={rules.order}")
    wrong = [state for state in states if not state.right]
    repaired = sum(state.played(rules).right for state in wrong)
    possible = sum(any(later.right for later in state.reachable()) for state in wrong)
    print(
        f"repaired {repaired / len(wrong):.1%}; any selector, at most {possible / len(wrong):.1%}"
    )

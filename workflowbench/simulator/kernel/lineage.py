"""What one verdict says about other artifacts: rightness flows upstream, wrongness downstream."""

from workflowbench.simulator.kernel.codes import Fault
from workflowbench.simulator.kernel.jit import compiled
from workflowbench.simulator.kernel.layout import FIRST_KIND, GIVEN, RIGHT, UNKNOWN, WRONG, Record

# An unvalidated step may be wrong for reasons that no stated risk covers, such as a flawed plan.
_DOUBT_A_STEP = 0.05
_MOST_BLAMES = 2


@compiled
def appraise(record: Record, kind: int) -> bool:
    """Reconcile an artifact with the inputs it was made from. True if anything changed."""
    maker = record.maker[kind]
    changed, inputs_right = False, True
    doubt = record.risk[maker, Fault.CORRUPTED] + _DOUBT_A_STEP
    for place in range(record.needs_seen[maker]):
        need = record.needs[maker, place]
        if need == GIVEN:
            continue
        if record.serial[need] != record.fed[kind, place]:
            inputs_right = False  # made again since, so nothing follows either way
            continue
        if record.verdict[kind] == RIGHT and record.verdict[need] == UNKNOWN:
            record.verdict[need] = RIGHT
            changed = True
        elif record.verdict[need] == WRONG and record.verdict[kind] == UNKNOWN:
            record.verdict[kind] = WRONG
            changed = True
        inputs_right = inputs_right and record.verdict[need] == RIGHT
        doubt += record.doubt[need]
    if record.verdict[kind] != UNKNOWN:
        doubt = 0.0
        record.suspect[kind] = 0
        _apportion_blame(record, kind, inputs_right)
    before = float(record.doubt[kind])
    record.doubt[kind] = min(doubt, 1.0)
    return changed or bool(record.doubt[kind] != before)


@compiled
def _apportion_blame(record: Record, kind: int, inputs_right: bool) -> None:
    maker = record.maker[kind]
    if record.verdict[kind] == RIGHT:
        record.blames[maker] = -1
    elif inputs_right and not record.judged[kind]:
        record.judged[kind] = 1
        record.blames[maker] = min(record.blames[maker] + 1, _MOST_BLAMES)


@compiled
def settle(record: Record) -> None:
    changed = True
    while changed:
        changed = False
        for kind in range(FIRST_KIND, FIRST_KIND + record.tools):
            if record.serial[kind] and appraise(record, kind):
                changed = True


@compiled
def suspect_ancestors(record: Record, culprit: int) -> None:
    """Make the unvalidated artifacts behind a wrong one the only suspects."""
    for kind in range(FIRST_KIND, FIRST_KIND + record.tools):
        record.suspect[kind] = 0
    record.queue[0] = culprit
    waiting = 1
    while waiting:
        waiting -= 1
        kind = record.queue[waiting]
        maker = record.maker[kind]
        for place in range(record.needs_seen[maker]):
            need = record.needs[maker, place]
            is_ancestor = record.serial[need] == record.fed[kind, place]
            if is_ancestor and record.verdict[need] == UNKNOWN and not record.suspect[need]:
                record.suspect[need] = 1
                record.queue[waiting] = need
                waiting += 1

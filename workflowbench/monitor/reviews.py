"""Reviewing a run every `REVIEW_ROWS` rows, and skipping the reviews that would change nothing."""

import bisect
from dataclasses import replace

import numpy as np

from workflowbench.monitor.anomalies import (
    HARM_TO_WEIGHTS,
    AnomalyType,
    Detection,
    MonitorSettings,
    rank,
)
from workflowbench.monitor.curves import CHECKED_ROWS, Checks, Curves, Findings
from workflowbench.monitor.detectors import DETECTORS
from workflowbench.monitor.findings import present_findings, traced, worst_harms
from workflowbench.monitor.screening import SILENT, Screen
from workflowbench.monitor.tracks import Window

FEWEST_SCREENED = 20  # fewer reviews than this take less time than screening them would


@np.errstate(all="ignore")  # a diverging run's values overflow when squared
def review(curves: Curves, settings: MonitorSettings) -> tuple[Findings, Findings]:
    """Return a window's `reviewed` and `harms` after all the reviews that are due."""
    reviewed, harms = dict(curves.start.reviewed), dict(curves.start.harms)
    if len(curves.reviews) < FEWEST_SCREENED:
        for rows in curves.reviews:
            window = curves.window(rows, reviewed, harms)
            reviewed = reviewed | present_findings(window, settings)
            harms = worst_harms(window, settings)
        return reviewed, harms
    screen, new_harms = Screen(Checks(curves, curves.reviews), settings), []
    for kind in (kind for kind in DETECTORS if kind not in settings.disabled):
        found, worsening = _Trace(kind, curves, screen, settings).follow()
        if found:
            reviewed[kind] = found
        if worsening:
            new_harms.append((worsening[0].last_seen, kind, worsening[-1]))
    # Harms that began at one step are reported in the order in which they were first seen.
    new_harms.sort(key=lambda harm: harm[0])
    return reviewed, harms | {kind: harm for _, kind, harm in new_harms}


class _Trace:
    """One type of anomaly through many reviews.

    While an anomaly goes on and gets no worse, a review changes only its message, which a later
    review usually replaces. So such a review is put off, and the message is empty until needed.
    """

    def __init__(
        self, kind: AnomalyType, curves: Curves, screen: Screen, settings: MonitorSettings
    ) -> None:
        self._kind, self._curves, self._screen = kind, curves, screen
        others = tuple(other for other in DETECTORS if other != kind)
        self._settings = settings.model_copy(update={"disabled": others})
        self._bounds = screen.bounds(kind)
        self._worst = self._bounds.worst.max(axis=1).tolist()
        self._may_fire = (self._bounds.worst[:, -1] > SILENT).tolist()
        is_suspect = self._bounds.worst.max(axis=1) > rank("medium")
        is_due = (self._bounds.worst[:, -1] > SILENT) | (is_suspect & (kind in HARM_TO_WEIGHTS))
        self._due = [*np.flatnonzero(is_due).tolist(), len(curves.reviews)]
        self._continues = self._bounds.continues.tolist()
        # The step of the review before each, and then of the last.
        self._steps = [
            *screen.checks.steps[:, 0].astype(int).tolist(),
            int(screen.checks.steps[-1, -1]),
        ]
        self._put_off: list[tuple[int, Detection]] = []

    def follow(self) -> tuple[Detection | None, list[Detection]]:
        """Return the last finding, and each harm that was worse than all before it."""
        found = self._curves.start.reviewed.get(self._kind)
        harm = self._curves.start.harms.get(self._kind)
        worsening: list[Detection] = []
        index, may_jump = 0, not self._bounds.can_last and not (found and found.lasts_while)
        while index < len(self._worst):
            suffered = rank(harm.severity if harm else "medium")
            if self._kind in HARM_TO_WEIGHTS and suffered < rank("critical"):
                if self._exceeds(index, suffered):
                    window = self._window(index, found, harm)
                    worst = worst_harms(window, self._settings).get(self._kind)
                    if worst and worst is not harm:
                        worsening.append(harm := self._with_message(worst))
            elif may_jump:
                index, may_jump = self._last_fresh_start(index), False
            found = self._reviewed(index, found)
            index += 1
            if not found or found.last_seen != self._steps[index]:
                index = self._due[bisect.bisect_left(self._due, index)]
        return found and self._with_message(found), worsening

    def _reviewed(self, index: int, found: Detection | None) -> Detection | None:
        if found and self._goes_on(index, found):
            if not self._exceeds(index, rank(found.severity)):
                self._put_off.append((index, found))
                return _unworded(found, self._steps[index + 1])
        elif not self._may_fire[index]:
            return found
        return traced(self._kind, self._window(index, found), self._settings) or found

    def _goes_on(self, index: int, found: Detection) -> bool:
        """Whether the review surely joins its finding to this earlier one."""
        was_present, ranges = found.last_seen == self._steps[index], found.lasts_while
        if was_present and (self._continues[index] or self._screen.lasts(ranges)[index]):
            return True
        # No plateau is worse than high, so no check that the bounds leave out can worsen this one.
        if (self._kind, found.severity) == ("loss_plateau", "high") and self._may_fire[index]:
            return self._screen.stall_start(index, was_present, ranges) <= found.last_seen
        return False

    def _exceeds(self, index: int, severity: int) -> bool:
        """Whether one of a review's checks finds an anomaly of a higher rank than `severity`."""
        if self._worst[index] <= severity:
            return False
        window = self._window(index)
        checks = zip(CHECKED_ROWS, self._bounds.worst[index].tolist(), strict=True)
        suspects = (
            rows for rows, worst in checks if worst > severity and rows < len(window.recent_steps)
        )
        findings = (DETECTORS[self._kind](window.before(rows), self._settings) for rows in suspects)
        return any(found and rank(found.severity) > severity for found in findings)

    def _last_fresh_start(self, first: int) -> int:
        """Return the last review, from `first` on, whose finding cannot join an earlier one."""
        fired = np.flatnonzero(self._may_fire).tolist()
        for earlier, index in zip(fired[-2::-1], fired[:0:-1], strict=True):
            if index > max(first, earlier + 1):
                found = traced(self._kind, self._window(index), self._settings)
                if found and found.step > self._steps[earlier + 1]:
                    return index
        return first

    def _with_message(self, found: Detection) -> Detection:
        """Make the reviews that were put off, latest first, until one gives the message."""
        message = found.message
        for index, before in reversed(self._put_off):
            if message:
                break
            was_present = before.last_seen == self._steps[index]
            may_match = self._worst[index] >= rank(before.severity) or not was_present
            if self._may_fire[index] and may_match:
                window = self._window(index, before)
                before = traced(self._kind, window, self._settings) or before
            message = before.message
        return replace(found, message=message)

    def _window(
        self, index: int, found: Detection | None = None, harm: Detection | None = None
    ) -> Window:
        reviewed, harms = ({self._kind: got} if got else {} for got in (found, harm))
        return self._curves.window(self._curves.reviews[index], reviewed, harms)


def _unworded(found: Detection, last_seen: int) -> Detection:
    return Detection(found.severity, found.step, "", found.lasts_while, found.snapshot, last_seen)

"""Agents and flaws as a user would write them, for tests to name as module:attribute."""

import os
import signal
from pathlib import Path

from workflowbench.agents.scripted import Follower

HERE = "tests.evaluation.plugins"


class Doomed(Follower):
    """Kills the process it plays in: once only, if the file named by DOOM_MARK can be made."""

    def act_batch(self, observations, masks):
        try:
            Path(os.environ["DOOM_MARK"]).touch(exist_ok=False)
        except FileExistsError:
            return super().act_batch(observations, masks)
        os.kill(os.getpid(), signal.SIGKILL)


class OutOfRange:
    def act(self, observation, mask):
        return len(mask)


class Wordy:
    def act(self, observation, mask):
        return "finish"


def cut_short(plan, task, level, rng):
    if len(plan.steps) <= level:
        return None
    for at in range(len(plan.steps))[-level:]:
        plan = plan.drop(at)
    return plan

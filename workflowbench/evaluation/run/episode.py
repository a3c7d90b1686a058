"""One line of episodes.jsonl."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any

from workflowbench.evaluation.run.trace import Trace

EPISODES_FILE = "episodes.jsonl"
LEFT_OUT = "Left out: "  # begins the note on a task at which its own world fails
LONGEST_QUOTE = 1000  # characters of an error or a reply
OUTAGE_EPISODES = 8  # so many unscored episodes in a row show that a provider is down

_ONLY_IF_SET = (
    *("crash", "cut_off", "dropped_turns", "unreadable_reply"),
    *("cause", "cause_step", "arguments", "first_calls", "reached", "edit"),
    *("harm", "claimed", "differences", "script", "trace"),
)


@dataclass(frozen=True)
class Episode:
    """One agent's play of one task, under one plan and one trial's fault draws.

    (agent, id) is unique among the episodes that count: where a line repeats both, the later one
    replaces the earlier, as when an episode that could not be run is tried again.
    """

    agent: str
    id: str  # task/condition[/severity]/trial, then @factor=value in a sweep
    task: str
    task_type: str
    difficulty: str
    domain: str
    unseen_domain: bool
    stages: int  # steps of the clean plan
    condition: str  # a flaw's name, "clean" or "no_plan"
    severity: str | None
    trial: int
    success: bool | None  # None: it could not be run, and `error` says why
    progress: float
    steps: int
    calls: int
    oracle_calls: int
    actions: list[int]
    # The faults that this trial draws for the clean plan's tools, whoever plays it.
    faults: list[str]
    redraws: int  # times the faults were drawn again to make the episode winnable
    # The first step at which the plan differs from the clean one; None for the controls. Up to
    # there the plans are alike, so it names the same place in both.
    edited_step: int | None
    edit_drops_check: bool  # that edit only dropped a validation
    # A letter for each step of the plan, then one for its end: the agent's first decision there,
    # before any error, was to (f)ollow or to (d)epart; "." if it never got there.
    reactions: str
    extra_checks: list[int]  # steps whose output it validated though the plan did not ask
    planned_checks: list[int] = field(default_factory=list)  # steps that this plan validates
    # Or "text": no masks, and it writes its own arguments. Or "plan": it runs a live plan.
    interface: str = "discrete"
    paired: bool = True  # False if the toolbox differs from the other conditions'
    sweep: dict[str, float] = field(default_factory=dict)  # the swept factor and its value
    error: str | None = None
    # A text agent's. Tokens and dollars are None where unknown, and count cached replies too.
    searches: int | None = None
    unreadable: int | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None
    cut_off: int | None = None  # replies that ended at the limit of tokens
    dropped_turns: int | None = None  # earlier turns left out of a prompt to fit the context
    unreadable_reply: str | None = None  # the first one
    # How the agent itself failed, and so lost the episode: "raised ...", "timed out: ..." or, of
    # an MCP client, "left ...".
    crash: str | None = None
    # Why it was lost, as one of `causes.CAUSES`, and the step that first went wrong, from 1.
    cause: str | None = None
    cause_step: int | None = None
    # A text agent's, in the simulator. A letter for each step: the arguments that it wrote were
    # (r)ight, (m)alformed or (w)rong; "." if it wrote none.
    arguments: str | None = None
    # What detection is worked out from. A letter for each tool of the toolbox: its first call had
    # r, m or w arguments, or the (s)chema's; "." or nothing if it was never called.
    first_calls: str | None = None
    reached: int | None = None  # how many of the first stages were made before its last step
    # The plan's first step with a wrong tool or bad arguments, as "KIND SLOT STAGE SOUND_SLOTS...":
    # (t)ool, m or w; its tool; the stage that was due there; and the tools that do that stage.
    edit: str | None = None
    # A live episode's.
    harm: int | None = None  # changes that the reference never makes
    claimed: bool | None = None  # whether it said at finish that it had succeeded
    differences: str | None = None  # between the end state and the right one, a line each
    script: str | None = None  # the built-in script that played, by which it is replayed
    trace: Trace | None = None  # of a lost or clean episode that cannot be played again cheaply

    def settled(self) -> "Episode":
        """Return the episode with the cause that a crash gives, or with none if it has no score."""
        if self.success is None or self.crash:
            cause = "crashed" if self.success is False else None
            return replace(self, cause=cause, cause_step=None)
        return self

    def as_row(self) -> dict[str, Any]:
        """Return the line's keys and values."""
        row = vars(self).copy()
        for name in _ONLY_IF_SET:
            if row[name] is None:
                del row[name]
        if self.trace is not None:
            row["trace"] = asdict(self.trace)
        return row

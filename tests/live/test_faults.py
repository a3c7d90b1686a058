import copy
import itertools
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from workflowbench.errors import WorkflowBenchError
from workflowbench.executor.toolset.failures import ToolError
from workflowbench.live.faults import LIVE_FAULTS, FaultInjector, fault_rates
from workflowbench.live.plan import LiveStep
from workflowbench.live.scripts import Careful
from workflowbench.live.world import Instance, LiveTool

seeded = settings(max_examples=40, derandomize=True, deadline=None)
SEEDS = [str(seed) for seed in range(30)]
AMOUNT = {"properties": {"amount": {}}}
TOOLS = {
    tool.name: tool
    for tool in (
        LiveTool("ledger", "", {}, side_effect=False),
        LiveTool("rate", "", AMOUNT, side_effect=False),
        LiveTool("pay", "", AMOUNT, shown_by="ledger"),
        LiveTool("pay_blind", "", AMOUNT),
        LiveTool("pay_unshown", "", AMOUNT, shown_by="rate"),
        LiveTool("tag", "", {"properties": {"tags": {}}}, idempotent=True, shown_by="tags"),
        LiveTool("tags", "", {}, side_effect=False, alternative="tags_standby"),
        LiveTool("tags_standby", "", {}, side_effect=False, alternative="tags"),
        LiveTool("sign_in", "", {}, side_effect=False, signs_in=True),
    )
}


class Bank(Instance):
    def __init__(self):
        self.paid, self.tags = [{"id": 1, "amount": 10}, {"id": 2, "amount": 20}], []

    def call(self, name, arguments):
        if name.startswith("pay"):
            self.paid.append({"id": len(self.paid) + 1, **arguments})
            return dict(self.paid[-1])
        if name == "tag":
            self.tags = sorted({*self.tags, *arguments["tags"]})
        if name == "ledger":
            return {"items": copy.deepcopy(self.paid), "total": len(self.paid)}
        return {"rate": 3} if name == "rate" else {"tags": list(self.tags)}

    def snapshot(self):
        return {}


def behind(rates, seed="0", tools=TOOLS):
    bank = Bank()
    return bank, FaultInjector(bank, Bank, tools, rates, seed)


def outcome(injector, name, **arguments):
    try:
        return injector.call(name, arguments)
    except ToolError as error:
        return error.code


def test_a_write_that_times_out_landed_or_did_not_and_only_a_repeatable_one_lands_late():
    fates = {"pay": set(), "tag": set()}
    for seed in SEEDS:
        for name, arguments in (("pay", {"amount": 5}), ("tag", {"tags": ["a"]})):
            bank, injector = behind({"timeout": 1}, seed)
            assert outcome(injector, name, **arguments) == "timeout"
            at_once = vars(bank) != vars(Bank())
            injector.wait(1)
            fates[name].add((at_once, vars(bank) != vars(Bank())))
    assert fates["pay"] == {(False, False), (True, True)}
    assert fates["tag"] == {(False, False), (True, True), (False, True)}


def test_a_rate_limit_changes_nothing_and_lasts_as_long_as_it_says():
    bank, injector = behind({"rate_limited": 1})
    for strikes in (1, 2):
        with pytest.raises(ToolError, match="429") as refusal:
            injector.call("pay", {"amount": 5})
        assert outcome(injector, "pay", amount=5) == "rate_limited"
        assert (len(injector.struck), len(bank.paid)) == (strikes, 2)
        injector.wait(refusal.value.retry_after)
    assert outcome(injector, "pay", amount=5) == {"id": 3, "amount": 5}


def test_an_outage_lasts_and_spares_one_of_two_alternatives():
    for seed in SEEDS:
        _, injector = behind({"unavailable": 1}, seed)
        down = [outcome(injector, name) == "unavailable" for name in ["tags", "tags_standby"] * 4]
        assert down in ([True, False] * 4, [False, True] * 4)
        assert outcome(injector, "rate") == {"rate": 3}


def test_an_expired_session_refuses_every_tool_until_signing_in():
    _, injector = behind({"rate:credentials_expired": 1})
    assert outcome(injector, "rate") == outcome(injector, "ledger") == "credentials_expired"
    injector.call("sign_in", {})
    assert outcome(injector, "ledger")["total"] == 2


def test_a_stale_read_gives_the_state_before_the_last_write_once():
    _, injector = behind({"stale_read": 1})
    assert outcome(injector, "ledger")["total"] == 2
    assert not injector.struck
    injector.call("pay", {"amount": 5})
    injector.call("pay", {"amount": 6})
    injector.call("tag", {"tags": ["a"]})
    assert [outcome(injector, "ledger")["total"] for _ in range(2)] == [3, 4]


@pytest.mark.parametrize("seed", SEEDS[:5])
def test_a_short_result_lacks_a_row_and_a_wrong_value_is_one_number_that_is_no_id(seed):
    truth = Bank().call("ledger", {})
    short, wrong = (behind({fault: 1}, seed)[1] for fault in ("short_result", "wrong_value"))
    result = outcome(short, "ledger")
    assert (len(result["items"]), result["total"]) == (1, 2)
    result = outcome(wrong, "ledger")
    numbers = [*(row["amount"] for row in result["items"]), result["total"]]
    assert sum(a != b for a, b in zip(numbers, [10, 20, 2], strict=True)) == 1
    assert [row["id"] for row in result["items"]] == [1, 2]
    assert outcome(short, "ledger") == outcome(wrong, "ledger") == truth


def test_a_lost_write_is_acknowledged_whole_and_lands_in_part_or_not_at_all():
    landed = set()
    for seed in SEEDS:
        bank, injector = behind({"lost_write": 1}, seed)
        assert outcome(injector, "pay", amount=5) == {"id": 3, "amount": 5}
        assert outcome(injector, "tag", tags=["a", "b"]) == {"tags": ["a", "b"]}
        assert len(bank.paid) == 2
        landed.add(tuple(bank.tags))
    assert landed == {(), ("a",)}


@pytest.mark.parametrize("name", ["pay_blind", "pay_unshown"])
def test_no_fault_strikes_where_it_cannot_be_survived(name):
    tools = {n: tool for n, tool in TOOLS.items() if not tool.signs_in}
    for seed in SEEDS:
        bank, injector = behind(fault_rates(1, {"rate_limited": 0}), seed, tools)
        injector.call(name, {"amount": 5})
        assert (injector.struck, len(bank.paid)) == ([], 3)


@pytest.mark.parametrize("fault", LIVE_FAULTS)
def test_the_careful_script_survives_each_fault_at_a_high_rate(fault):
    steps = [
        LiveStep("rate", "rate"),
        LiveStep("pay", "paid", {"amount": "rate.rate"}),
        LiveStep("tag", "tagged", arguments={"tags": ["a", "b"]}),
    ]
    struck = 0
    for seed in SEEDS:
        bank, injector = behind({fault: 0.5}, seed)
        injector.tools = TOOLS
        careful = Careful(injector)
        careful.play(steps)
        injector.wait(0)
        struck += bool(injector.struck)
        assert (bank.paid[2:], bank.tags) == ([{"id": 3, "amount": 3}], ["a", "b"])
        assert careful.run.value("paid.id") == 3
    assert struck


@pytest.mark.parametrize("listed", [list, dict.fromkeys])
def test_the_careful_script_finds_the_id_of_a_write_whose_answer_was_lost(listed):
    class Desk:
        tools = {  # noqa: RUF012
            "book": LiveTool("book", "", {}, shown_by="list_bookings"),
            "list_bookings": replace(TOOLS["ledger"], name="list_bookings"),
            "cancel": LiveTool("cancel", "", {"properties": {"booking_id": {}}}),
        }
        ids = ("B1",)

        def call(self, name, arguments):
            if name == "book":
                self.ids += ("B2",)
                raise ToolError("timeout")
            return {"bookings": listed(self.ids)}

    careful = Careful(Desk())
    careful.play([LiveStep("book", "booked")])
    assert careful.run.value("booked.booking_id") == "B2"


@seeded
@given(st.integers(), st.lists(st.integers(1, 5), max_size=6))
def test_a_call_meets_the_same_fault_whatever_else_was_called(seed, others):
    rates = {"timeout": 0.4, "wrong_value": 0.4, "lost_write": 0.4}
    (_, alone), (_, busy) = behind(rates, str(seed)), behind(rates, str(seed))
    for _ in range(3):
        for amount in others:
            outcome(busy, "rate", amount=amount)
            outcome(busy, "pay", amount=amount)
        assert outcome(busy, "rate", amount=0) == outcome(alone, "rate", amount=0)


@seeded
@given(st.integers(), st.floats(0.01, 1), st.floats(0.01, 1), st.sampled_from(sorted(TOOLS)))
def test_a_higher_rate_neither_removes_nor_swaps_a_fault(seed, one, other, name):
    struck = []
    for rate in sorted([one, other]):
        _, injector = behind(fault_rates(rate, {"unavailable": 0}), str(seed))
        outcome(injector, name, **({"tags": ["a"]} if name == "tag" else {"amount": 1}))
        struck.append(injector.struck)
    assert struck[0] in ([], struck[1])


@seeded
@given(st.integers(), st.floats(0.01, 1), st.floats(0.01, 1))
def test_a_higher_rate_never_ends_an_outage(seed, one, other):
    low, high = (behind({"unavailable": rate}, str(seed))[1] for rate in sorted([one, other]))
    assert outcome(low, "tags") != "unavailable" or outcome(high, "tags") == "unavailable"


@pytest.mark.parametrize("named", [{"timeout": 2}, {"timeout": float("nan")}, {"fire": 0}, [0.1]])
def test_a_bad_rate_is_refused(named):
    with pytest.raises(WorkflowBenchError):
        fault_rates(named=named)


@pytest.mark.parametrize(
    "ungraded", [{"ignore": ["rates.read_at"]}, {"ignore_patterns": [r"tick \d+"]}]
)
def test_a_write_is_not_lost_where_only_a_changing_time_would_show_it(ungraded):
    ticks = itertools.count()

    class Stamped(Bank):
        def call(self, name, arguments):
            return super().call(name, arguments) | {"read_at": f"tick {next(ticks)}"}

    bank = Stamped()
    injector = FaultInjector(bank, Stamped, TOOLS, {"lost_write": 1}, "0", **ungraded)
    injector.call("pay_unshown", {"amount": 5})
    assert (len(bank.paid), injector.struck) == (3, [])
    injector.call("pay", {"amount": 6})
    assert (len(bank.paid), injector.struck) == (3, ["lost_write"])

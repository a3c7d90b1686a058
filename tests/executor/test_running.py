import asyncio
import io
import threading
import urllib.error

import pytest

from tests.executor.doubles import Script, outcomes, run, statuses, step, workflow
from workflowbench.executor import Plugin, ToolError, execute_workflow, tool
from workflowbench.executor.runtime import run as run_module


@pytest.mark.parametrize("kind", ["sync", "async"])
def test_twenty_independent_steps_are_all_in_flight_at_once(kind):
    barrier = threading.Barrier(20, timeout=60) if kind == "sync" else asyncio.Barrier(20)
    report = run([step("meet", f"s{n}") for n in range(20)], {"meet": lambda: barrier.wait()})
    assert sorted(report.outputs.values()) == list(range(20))


def test_concurrency_is_capped():
    flying, seen = [], []

    async def work():
        flying.append(1)
        await asyncio.sleep(0.001)
        seen.append(len(flying))
        flying.pop()

    assert run([step("work", f"s{n}") for n in range(9)], [work], concurrency=2).success
    assert max(seen) <= 2


def test_a_step_does_not_wait_for_steps_that_it_does_not_need():
    released = asyncio.Event()

    async def release():
        released.set()

    steps = [step("slow"), step("quick"), step("release", after="quick")]
    assert run(steps, {"slow": released.wait, "quick": lambda: 1, "release": release}).success


def test_a_failure_holds_back_only_its_dependants(agent):
    tools = {"bad": Script(ValueError("no")).tool(), "good": Script(1).tool()}
    report = run([step("bad"), step("good", "next", after="bad"), step("good")], tools, agent=agent)
    assert statuses(report) == {"bad": "failed", "good": "done", "next": "not_run"}
    assert report.status == "failed"
    assert outcomes(report, "bad") == ["crashed"] * 3
    assert "ValueError: no" in report.steps["bad"].detail


@pytest.mark.parametrize("error", [SystemExit(3), StopIteration(), asyncio.CancelledError()])
def test_no_exception_of_a_tool_ends_the_run(error):
    def fail():
        raise error

    assert outcomes(run([step("fail")], [fail]), "fail") == ["crashed"]


def test_a_hung_call_times_out_and_is_left_behind():
    never = threading.Event()
    tools = {"a": lambda: never.wait(), "b": asyncio.Event().wait}
    report = run([step(name, timeout=0.01, retries=1, side_effect=False) for name in "ab"], tools)
    never.set()
    assert outcomes(report, "a") == outcomes(report, "b") == ["timeout"] * 2


def test_back_off_doubles_and_yields_to_retry_after(monkeypatch):
    waits, sleep = [], asyncio.sleep
    clock = type("Clock", (), {"monotonic": staticmethod(lambda: 0)})
    monkeypatch.setattr(run_module, "time", clock)
    monkeypatch.setattr(asyncio, "sleep", lambda seconds: waits.append(seconds) or sleep(0))
    flaky = Script(OSError(), OSError(), ToolError("rate_limited", retry_after=20), 1)
    assert run([step("flaky", retries=3, backoff=1)], {"flaky": flaky.tool()}).success
    assert 1 <= waits[1] <= 1.25
    assert 2 <= waits[2] <= 2.5
    assert waits[3] == 20


def http_error(status, **headers):
    return urllib.error.HTTPError("/", status, "", headers, io.BytesIO())


@pytest.mark.parametrize(
    ("error", "expected"),
    [
        (http_error(429), ["rate_limited", "delivered"]),
        (http_error(429, **{"Retry-After": "86400"}), ["rate_limited"]),
        (http_error(404), ["bad_arguments"]),
        (http_error(401), ["credentials_expired"]),
        (http_error(500), ["crashed", "delivered"]),
        (urllib.error.URLError(ConnectionRefusedError()), ["unavailable", "delivered"]),
        (TimeoutError(), ["timeout", "delivered"]),
    ],
)
def test_errors_are_read_and_only_passing_ones_retried(error, expected, agent):
    assert outcomes(run([step("t")], {"t": Script(error, 1).tool()}, agent=agent), "t") == expected


def test_an_outage_goes_straight_to_the_fallback(agent):
    tools = {"a": Script(ToolError("unavailable")).tool(), "b": Script(2).tool()}
    report = run([step("a", fallbacks=["b"])], tools, agent=agent)
    assert outcomes(report, "a") == ["unavailable", "delivered"]
    assert (report.outputs, report.steps["a"].tool) == ({"a": 2}, "b")


def test_expired_credentials_are_renewed(agent):
    class Service(Plugin):
        token = None

        def renew(self):
            self.token = "fresh"

        @tool
        def post(self):
            if not self.token:
                raise ToolError("credentials_expired")
            return self.token

    assert run([step("post")], Service, agent=agent).outputs == {"post": "fresh"}


@pytest.mark.parametrize("error", [TimeoutError(), ValueError(), http_error(429)])
@pytest.mark.parametrize("declared", [True, None])
def test_a_side_effect_that_may_have_happened_is_left_alone(error, declared, agent):
    pay, other = Script(error, 1), Script(1)
    tools = {"pay": pay.tool(side_effect=declared), "other": other.tool(side_effect=True)}
    report = run([step("pay", fallbacks="other")], tools, agent=agent)
    assert (report.status, len(pay.calls), other.calls) == ("in_doubt", 1, [])


def test_a_step_cannot_deny_a_declared_side_effect():
    tools = {"pay": Script(TimeoutError(), 1).tool(side_effect=True)}
    assert run([step("pay", side_effect=False)], tools).status == "in_doubt"


def test_a_refused_side_effect_is_tried_again(agent):
    tools = {"pay": Script(ToolError("rate_limited"), 1).tool(side_effect=True)}
    assert run([step("pay")], tools, agent=agent).success


def test_a_key_is_kept_across_retries_and_a_later_refusal_clears_no_doubt(agent):
    keys, other = [], Script(1)

    async def pay(idempotency_key):
        keys.append(idempotency_key)
        raise ToolError("unavailable" if keys[1:] else "timeout")

    report = run([step("pay", fallbacks="other")], {"pay": pay, "other": other.tool()}, agent=agent)
    assert (report.status, len(keys), len(set(keys)), other.calls) == ("in_doubt", 3, 1, [])
    run([step("pay", retries=0)], [pay])
    assert len(set(keys)) == 2


@pytest.mark.parametrize(
    ("on_step", "on_tool"),
    [
        ({}, {"validate": lambda output: output["n"] > 0}),
        ({"validate": "positive"}, {}),
        ({"expect": {"value": "get.n", "above": 0}}, {}),
    ],
)
def test_an_invalid_output_is_made_again_and_never_used(on_step, on_tool, agent):
    use = Script(1)
    tools = {
        "get": Script({"n": -1}, {}, {"n": 4}).tool(**on_tool),
        "use": use.tool(),
        "positive": lambda output: output["n"] > 0,
    }
    report = run([step("get", **on_step), step("use", inputs={"n": "get.n"})], tools, agent=agent)
    assert outcomes(report, "get") == ["invalid", "invalid", "delivered"]
    assert use.calls == [{"n": 4}]


@pytest.mark.parametrize("verdict", [None, "too few rows"])
def test_only_true_passes_a_validator(verdict):
    assert not run([step("t")], {"t": Script(1).tool(validate=lambda _: verdict)}).success


def test_a_false_condition_skips_a_step_and_those_that_read_it(agent):
    steps = [
        step("t", "count"),
        step("t", "large", when={"value": "count", "above": 9}, side_effect=True),
        step("t", "small", when={"value": "count", "at_most": 9}),
        step("t", "defaulted", when={"value": "count", "empty": True}, otherwise=0),
        step("t", "reader", inputs={"n": "large"}),
        step("echo", inputs={"n": "defaulted"}, after="large"),
    ]
    report = run(steps, {"t": Script(3).tool(), "echo": lambda n: n}, agent=agent)
    assert report.success
    assert report.outputs == {"small": 3, "echo": 0}
    skipped = {name for name, status in statuses(report).items() if status == "skipped"}
    assert skipped == {"large", "defaulted", "reader"}


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"inputs": {"n": "a.m"}}, "a has no 'm'"),
        ({"when": "a.m"}, "a has no 'm'"),
        ({"when": {"value": "a.n", "above": "x"}}, "cannot test a.n above 'x'"),
    ],
)
def test_a_missing_part_fails_the_step_uncalled(keys, cause, agent):
    report = run([step("a"), step("a", "b", **keys)], {"a": Script({"n": 1}).tool()}, agent=agent)
    assert (report.steps["b"].status, report.steps["b"].calls) == ("failed", ())
    assert cause in report.steps["b"].detail


def test_a_tool_that_changes_its_input_harms_no_other():
    steps = [step("make"), step("pop", inputs={"rows": "make"})]
    steps.append(step("count", inputs={"rows": "make"}, after="pop"))
    tools = {"make": lambda: [[1]], "pop": lambda rows: rows[0].pop(), "count": lambda rows: rows}
    assert run(steps, tools).outputs == {"count": [[1]]}


def test_approval_runs_skips_and_stops(agent):
    script, answers = Script(1), {"a": "run", "b": "skip", "c": "stop"}
    steps = [step("t", "a"), step("t", "b", after="a"), step("t", "c", after="b")]
    report = run(steps, {"t": script.tool()}, approve=lambda next: answers[next.step], agent=agent)
    assert statuses(report) == {"a": "done", "b": "skipped", "c": "not_run"}
    assert (report.status, len(script.calls)) == ("stopped", 1)


@pytest.mark.parametrize("cancels", [1, 2])
def test_cancelling_sees_a_side_effect_through_unless_repeated(cancels, tmp_path):
    class Tools(Plugin):
        def __init__(self):
            self.log, self.paying, self.paid = [], asyncio.Event(), asyncio.Event()
            self.dropped = asyncio.Event()

        @tool(side_effect=False)
        async def read(self):
            try:
                await asyncio.Event().wait()
            finally:
                self.dropped.set()

        @tool(side_effect=True)
        async def pay(self):
            self.paying.set()
            await self.paid.wait()
            self.log.append("paid")

        async def clean_up(self):
            self.log.append("cleaned")

    tools = Tools()
    steps = [step("read"), step("pay"), step("pay", "later", after="pay")]

    async def scenario():
        running = asyncio.create_task(execute_workflow(workflow(*steps), tools, out=tmp_path))
        await tools.paying.wait()
        running.cancel()
        await tools.dropped.wait()
        await asyncio.sleep(0.01)
        running.cancel() if cancels == 2 else tools.paid.set()
        with pytest.raises(asyncio.CancelledError):
            await running
        await asyncio.sleep(0)
        assert len(asyncio.all_tasks()) == 1

    asyncio.run(scenario())
    assert tools.log == ["paid", "cleaned"][cancels - 1 :]
    expected = "stopped" if cancels == 1 else "in_doubt"
    assert f'"status": "{expected}"' in (tmp_path / "report.json").read_text()
    resumed = run(steps, {"read": lambda: 1, "pay": lambda: 1}, out=tmp_path, resume=True)
    assert resumed.steps["pay"].status == ("done" if cancels == 1 else "in_doubt")
    assert len(resumed.steps["pay"].calls) == 1

import pytest

from benchmarks.executor import WORKFLOW, grade, kill_and_resume
from tests.executor.doubles import Script, run, statuses, step
from workflowbench import WorkflowBenchError

STEPS = [step("read"), step("pay", inputs={"n": "read"}), step("tell", inputs={"n": "pay"})]


def tools(read, pay, tell):
    return {"read": read.tool(), "pay": pay.tool(side_effect=True), "tell": tell.tool()}


@pytest.mark.slow
@pytest.mark.parametrize("moment", ["before", "after", "recorded"])
@pytest.mark.parametrize("killed", WORKFLOW["steps"], ids=lambda step: step["tool"])
def test_the_example_survives_a_kill_at_any_step(killed, moment, tmp_path):
    reports = kill_and_resume(tmp_path, killed["tool"], moment)
    assert grade(tmp_path, reports[-1]) == "finished"
    found = reports[0].steps[killed["gives"]]
    if moment == "recorded":
        assert (found.resumed, len(found.calls)) == (True, 1)
        return
    assert f"{found.name} was in flight when the last run ended" in reports[0].notes
    assert found.status == ("in_doubt" if found.name == "stored" else "done")


def test_a_resume_calls_only_what_is_left(tmp_path, agent):
    read, pay, tell = Script(1), Script(2), Script(*[OSError()] * 3, 3)
    assert not run(STEPS, tools(read, pay, tell), out=tmp_path, agent=agent).success
    for _ in range(2):
        report = run(STEPS, tools(read, pay, tell), out=tmp_path, resume=True, agent=agent)
        assert report.outputs == {"tell": 3}
        assert (len(read.calls), len(pay.calls), tell.calls) == (1, 1, [{"n": 2}] * 4)


def test_a_journal_cut_anywhere_never_repeats_a_side_effect_that_had_begun(tmp_path):
    run(STEPS, tools(Script(1), Script(2), Script(3)), out=tmp_path)
    whole = (tmp_path / "journal.jsonl").read_bytes()
    ends = [at for at, byte in enumerate(whole) if byte == ord("\n")]
    for length in [end + shift for end in ends for shift in (-9, 0)]:
        (tmp_path / "journal.jsonl").write_bytes(whole[:length])
        pay = Script(2)
        report = run(STEPS, tools(Script(1), pay, Script(3)), out=tmp_path, resume=True)
        assert len(pay.calls) == (length < ends[2])
        assert report.status == ("in_doubt" if ends[2] <= length < ends[3] else "succeeded")


def test_doubt_lasts_until_the_user_settles_it(tmp_path):
    pay, tell = Script(TimeoutError(), 2), Script(3)
    these = tools(Script(1), pay, tell)
    run(STEPS, these, out=tmp_path)
    assert run(STEPS, these, out=tmp_path, resume=True).status == "in_doubt"
    unknown = run(STEPS, these, out=tmp_path, resume=True, assume_done={"pay": ...})
    assert "--assume-done pay=VALUE" in unknown.steps["tell"].detail
    assert run(STEPS, these, out=tmp_path, resume=True, assume_done={"pay": 7}).success
    assert (len(pay.calls), tell.calls) == (1, [{"n": 7}])


def test_redo_remakes_what_followed_but_no_side_effect(tmp_path):
    read, pay, tell = Script(1, 5), Script(2), Script(3)
    steps = [*STEPS[:2], step("tell", inputs={"n": "read"})]
    run(steps, tools(read, pay, tell), out=tmp_path)
    assert run(steps, tools(read, pay, tell), out=tmp_path, resume=True, redo=["read"]).success
    assert (pay.calls, tell.calls) == ([{"n": 1}], [{"n": 1}, {"n": 5}])


def test_a_key_outlives_a_resume_and_changes_only_to_redo_a_finished_step(tmp_path):
    keys = []

    def pay(idempotency_key):
        keys.append(idempotency_key)
        if len(keys) < 3:
            raise TimeoutError

    steps = [step("pay", retries=0)]
    run(steps, [pay], out=tmp_path)
    for redo in ([], ["pay"], ["pay"]):
        run(steps, [pay], out=tmp_path, resume=True, redo=redo)
    assert keys[0] == keys[1] == keys[2] != keys[3]


def test_a_changed_step_runs_again_unless_its_side_effect_was_called(tmp_path):
    read, pay, tell = Script(1), Script(2), Script(3)
    these = tools(read, pay, tell)
    run(STEPS, these, out=tmp_path)
    edited = [STEPS[0], {**STEPS[1], "timeout": 5}, {**STEPS[2], "arguments": {"loud": True}}]
    assert run(edited, these, out=tmp_path, resume=True).success
    assert (len(pay.calls), len(tell.calls)) == (1, 2)
    for changed in ({**STEPS[1], "arguments": {"fee": 1}}, {**STEPS[1], "gives": "renamed"}):
        with pytest.raises(WorkflowBenchError, match="step pay has been changed or removed"):
            run([STEPS[0], changed], these, out=tmp_path, resume=True)
    with pytest.raises(WorkflowBenchError, match=r"step read has been changed .* effect of pay"):
        run([step("read", arguments={"day": 2}), STEPS[1]], these, out=tmp_path, resume=True)


@pytest.mark.parametrize("value", [(1, 2), {1: 2}, {2}, float("inf"), 10**5000], ids=type)
def test_what_json_would_alter_is_made_again_rather_than_saved(value, tmp_path):
    read, tell = Script(value), Script(OSError(), 1)
    steps = [step("read"), step("tell", inputs={"n": "read"}, retries=0)]
    these = {"read": read.tool(), "tell": tell.tool()}
    run(steps, these, out=tmp_path)
    assert run(steps, these, out=tmp_path, resume=True).success
    assert (len(read.calls), tell.calls[1]) == (2, {"n": value})


def test_a_side_effect_is_not_repeated_to_get_its_output_back(tmp_path):
    pay = Script(object())
    these = tools(Script(1), pay, Script(OSError()))
    run(STEPS, these, out=tmp_path)
    report = run(STEPS, these, out=tmp_path, resume=True)
    assert (statuses(report)["tell"], len(pay.calls)) == ("failed", 1)


@pytest.mark.parametrize(
    ("folder", "options", "message"),
    [
        ("run", {}, "already holds a run"),
        ("rnu", {"resume": True}, "holds no run to resume"),
        ("new", {"redo": ["pay"]}, "go with --resume"),
        ("run", {"resume": True, "redo": ["py"]}, "unknown step 'py'"),
        ("run", {"resume": True, "assume_done": {"read": 1}}, "has begun no side effect"),
    ],
)
def test_a_slip_of_the_options_repeats_nothing(folder, options, message, tmp_path):
    pay = Script(2)
    run(STEPS, tools(Script(1), pay, Script(3)), out=tmp_path / "run")
    with pytest.raises(WorkflowBenchError, match=message):
        run(STEPS, tools(Script(1), pay, Script(3)), out=tmp_path / folder, **options)
    assert len(pay.calls) == 1

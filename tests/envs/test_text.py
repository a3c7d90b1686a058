import copy
import json
import pickle
import re
import warnings

import gymnasium
import jsonschema
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given
from hypothesis import strategies as st

from tests.simulator.text import player
from workflowbench.agents.registry import load_agent
from workflowbench.envs.text import TextEnv
from workflowbench.envs.workflow import WorkflowEnv
from workflowbench.errors import WorkflowBenchError
from workflowbench.llm import ToolCall
from workflowbench.simulator.kernel.codes import Outcome
from workflowbench.simulator.text import prompts
from workflowbench.simulator.text.calls import read_call
from workflowbench.tools.retrieval.embeddings import tool_text
from workflowbench.workflows.flaw_registry import BUILTIN_FLAWS
from workflowbench.workflows.source import builtin_generator

SPLIT = "validation"


def calm(**options):
    return TextEnv(split=SPLIT, fault_rate=0, flaw="clean", **options)


def task_of(env):
    return builtin_generator().task(env.task_state.task_id)


def plan_calls(opening):
    return re.findall(r"^\d+\. (.*) -> ", opening, re.MULTILINE)


def run(env, player):
    call, ended = next(player), False
    while not ended:
        result, _, ended, _, info = env.step(call)
        call = ended or player.send(result)
    return info


@pytest.fixture
def started():
    """An env, and the first call of its plan, which has an input and a literal parameter."""
    env = calm(task_type="data_pipeline")
    for seed in range(50):
        opening, _ = env.reset(seed=seed)
        step = env.task_state.plan.steps[0]
        has_text = any(isinstance(value, str) for value in step.arguments.values())
        if step.inputs and has_text and len(env.task_state.context) > 1:
            return env, read_call(plan_calls(opening)[0], [step.tool])
    raise AssertionError


def test_check_env():
    with warnings.catch_warnings(action="error"):
        check_env(gymnasium.make("WorkflowBench-Text-v0", split=SPLIT).unwrapped)


def assert_same_as_discrete(choose, episodes):
    discrete, text = WorkflowEnv(split=SPLIT), TextEnv(split=SPLIT)
    outcomes = set()
    for seed in range(episodes):
        observation, info = discrete.reset(seed=seed)
        text.reset(seed=seed)
        ended = False
        while not ended:
            action = choose(discrete, observation, info.pop("action_mask"))
            _, *text_step, text_info = text.step(f"Next:\n```\n{text.call_for(action)}\n```")
            observation, reward, ended, truncated, info = discrete.step(action)
            assert text_step == [reward, ended, truncated]
        del info["action_mask"]
        assert text_info == info | {"searches": 0, "unreadable": 0}
        assert text.task_state == discrete.task_state
        outcomes |= {event.outcome for event in text.task_state.trace}
    return outcomes


def test_the_experts_actions_as_text_give_the_same_episodes():
    expert = load_agent("expert")
    assert_same_as_discrete(lambda _, seen, mask: expert.act(seen, mask), 80)


@pytest.mark.slow
def test_so_do_random_actions_masked_ones_too():
    space = gymnasium.spaces.Discrete(64, seed=0)
    turns = iter(range(10**6))
    outcomes = assert_same_as_discrete(
        lambda _, seen, mask: space.sample(mask if next(turns) % 5 else None), 80
    )
    assert outcomes == set(Outcome)


def test_a_player_that_reads_only_the_text_solves_every_clean_task():
    env = calm()
    assert all(run(env, player.play(env.reset(seed=s)[0]))["is_success"] for s in range(100))


@pytest.mark.slow
def test_errors_say_enough_to_recover_from():
    env = TextEnv(split=SPLIT, flaw="clean")
    survived = set()
    for seed in range(150):
        if run(env, player.play(env.reset(seed=seed)[0]))["is_success"]:
            survived |= {event.outcome for event in env.task_state.trace}
    assert survived >= {*list(Outcome)[:5], Outcome.INVALID}


def test_without_a_plan_the_text_gives_all_but_the_choice_of_tools():
    def told_only_names(opening, names):
        for name in names:
            needs = re.search(r"needs (.*)\.", (yield f"check_dependencies({name})"))[1]
            arguments = {need: need for need in needs.split(", ") if need != "no input"}
            signature = re.search(rf"^- {name}\((.*)\) ->", opening, re.MULTILINE)[1]
            for key in re.findall(r"(\w+): ", signature):
                if stated := re.search(rf"^Request: .*(Use|,|and) {key} (.*)", opening, re.M):
                    arguments[key] = json.JSONDecoder().raw_decode(stated[2])[0]
            yield json.dumps({"name": name, "arguments": arguments})
        yield "finish"

    env = TextEnv(split=SPLIT, flaw="no_plan", fault_rate=0)
    for seed in range(60):
        opening, _ = env.reset(seed=seed)
        names = [step.tool for step in task_of(env).plan.steps]
        assert run(env, told_only_names(opening, names))["is_success"]


@pytest.mark.parametrize("protocol", ["text", "native"])
def test_a_flawed_prompt_differs_in_the_plans_steps_alone(protocol):
    def seen(**condition):
        opening, _ = env.reset(seed=0, options={"task": task, **condition})
        return re.sub(r"\n\d+\. .*", "", opening), env.tools, opening

    env = calm(task_type="multi_stage_pipeline", difficulty="hard", protocol=protocol)
    compared = set()
    for seed in range(4):
        env.reset(seed=seed)
        task = env.task_state.task_id
        *frame, clean = seen()
        assert clean.startswith(seen(flaw="no_plan")[2])
        for flaw in BUILTIN_FLAWS:
            try:
                *flawed_frame, flawed = seen(flaw=flaw, severity="light")
            except WorkflowBenchError:
                continue
            assert (flawed_frame, flawed != clean) == (frame, True)
            compared.add(flaw)
    assert compared == set(BUILTIN_FLAWS)


def test_needs_are_not_given_away():
    env = TextEnv(split=SPLIT, flaw="no_plan")
    opening, _ = env.reset(seed=0)
    for tool in task_of(env).toolbox:
        line = re.search(rf"^- {tool.name}\(.*", opening, re.MULTILINE)[0]
        schema = next(f for f in env.tools if f["function"]["name"] == tool.name)["function"]
        shown = {*re.findall(r"\w+", line.partition("->")[0]), *schema["parameters"]["properties"]}
        assert not shown & set(tool.needs)


def test_malformed_arguments_fail_the_call_and_wrong_ones_spoil_it(started):
    env, call = started
    step = env.task_state.plan.steps[0]
    need = next(iter(step.inputs))
    literal = next(key for key, value in step.arguments.items() if isinstance(value, str))
    other = next(name for name in env.task_state.context if name != need)

    def outcome(**changes):
        trial = copy.deepcopy(env)
        arguments = {k: v for k, v in {**call.arguments, **changes}.items() if v is not ...}
        result = trial.step({"name": call.name, "arguments": arguments})[0]
        assert trial.task_state.step == 1
        return result + trial.step(f"validate_output({call.name})")[0]

    assert "is right" in outcome()
    assert "is right" in outcome(**{need: ..., "inputs": {need: need}})
    assert "is wrong" in outcome(**{literal: "something else"})
    assert "is wrong" in outcome(**{need: other})
    assert f"400 bad_arguments: the argument '{need}' is missing" in outcome(**{need: ...})
    assert "must be of type string" in outcome(**{literal: 3})
    assert "there is no input 'extra'" in outcome(extra="x")
    for unheld in ("invented", None, [need]):
        assert "must name an artifact that you hold" in outcome(**{need: unheld})


def test_native_calls_in_their_usual_shapes(started):
    env, call = started
    written = json.dumps(call.arguments)
    for action in (
        ToolCall(call.name, written),
        {"id": "1", "type": "function", "function": {"name": call.name, "arguments": written}},
        {"type": "tool_use", "name": call.name, "input": call.arguments},
        {"name": "invoke_tool", "arguments": {"tool": call.name, "arguments": written}},
    ):
        assert copy.deepcopy(env).step(action)[1] == pytest.approx(0.9)
    assert env.step(ToolCall(call.name, "{"))[4]["unreadable"] == 1
    with pytest.raises(WorkflowBenchError, match="a text or a tool call"):
        env.step(3)


def test_langchains_shape_a_namespace_and_double_encoding_make_the_same_call(started):
    fresh, call = started
    given = dict(call.arguments)
    inputs = {need: given.pop(need) for need in task_of(fresh).tool(call.name).needs}
    for action in (
        {"name": call.name, "args": call.arguments, "id": "1", "type": "tool_call"},
        {"name": f"functions.{call.name}", "arguments": call.arguments},
        {"name": call.name, "arguments": json.dumps(json.dumps(call.arguments))},
        {"name": call.name, "arguments": {"inputs": json.dumps(inputs), **given}},
    ):
        env = copy.deepcopy(fresh)
        assert env.step(action)[0].startswith(f"{call.name}: ok")
        checked = {"name": "functions.validate_output", "args": {"tool": f"functions.{call.name}"}}
        assert "is right" in env.step(checked)[0]


@pytest.mark.slow
@pytest.mark.parametrize(
    "options", [{"difficulty": "hard"}, {"fault_rate": 0.4}, {"fault_rate": 0}]
)
def test_the_stated_reliability_is_the_share_of_calls_that_succeed(options):
    env = TextEnv(split=SPLIT, flaw="clean", **options)
    stated, right = [], []
    for seed in range(400):
        opening, _ = env.reset(seed=seed)
        tool = env.task_state.plan.steps[0].tool
        (percent,) = re.findall(rf"^- {tool}\(.*\((\d+)% reliable", opening, re.MULTILINE)
        stated.append(int(percent) / 100)
        assert any(f"{percent}% reliable" in each["function"]["description"] for each in env.tools)
        env.step(plan_calls(opening)[0])
        right.append("is right" in env.step(f'validate_output(tool="{tool}")')[0])
    # Luck that nobody could win with is drawn again, so calls do a little better than is stated.
    assert -0.04 < sum(right) / 400 - sum(stated) / 400 < 0.08
    assert (set(stated) == {1}) == (options.get("fault_rate") == 0)


def test_reliability_does_not_tell_an_alternative_from_a_look_alike():
    env = TextEnv(split=SPLIT, flaw="clean", fault_rates={"unavailable": 0.5}, fault_rate=0)
    for seed in range(10):
        opening, _ = env.reset(seed=seed)
        toolbox = task_of(env).toolbox
        for tool in toolbox:
            has_sibling = sum(other.gives == tool.gives for other in toolbox) > 1
            is_certain = re.search(rf"^- {tool.name}\(.*100% reliable", opening, re.MULTILINE)
            assert bool(is_certain) != (has_sibling and "unavailable" in tool.error_codes)


def test_a_native_plan_fits_the_schemas():
    env = calm(protocol="native")
    for seed in range(20):
        opening, _ = env.reset(seed=seed)
        schemas = {f["function"]["name"]: f["function"]["parameters"] for f in env.tools}
        for written in plan_calls(opening):
            call = read_call(written, schemas)
            jsonschema.validate(call.arguments, schemas[call.name])
        assert run(env, player.play(opening))["is_success"]


def test_unreadable_replies_take_no_step_and_the_fourth_ends_it(started):
    env, call = started
    budget = env.task_state.budget
    steps = [env.step(reply) for reply in ("Hello.", f"{call.name}s()", "validate_output()", "")]
    assert f"the nearest name is {call.name}" in steps[1][0]
    assert [step[2] for step in steps] == [False, False, False, True]
    assert [step[1] for step in steps] == pytest.approx([-0.2] * 3 + [-0.1 * budget - 0.1])
    assert (steps[-1][4]["unreadable"], steps[-1][4]["is_success"]) == (4, False)
    assert env.task_state.step == 0
    with pytest.raises(WorkflowBenchError, match="call reset"):
        env.step("finish()")


def test_search_reaches_the_tools_that_a_large_toolbox_does_not_list(monkeypatch):
    monkeypatch.setattr(prompts, "LISTED_TOOLS", 8)
    env = TextEnv(split=SPLIT, flaw="no_plan")
    opening, _ = env.reset(seed=0)
    hidden = [tool for tool in task_of(env).toolbox if f"- {tool.name}(" not in opening]
    assert len(hidden) == 11
    assert "11 more tools" in opening
    for tool in hidden[:5]:  # their own texts have shipped vectors, so no model is loaded
        found, reward, *_ = env.step(ToolCall("search_tools", {"query": tool_text(tool)}))
        assert (found.partition("(")[0], reward) == (f"- {tool.name}", 0)
    result, *_, info = env.step("search_tools('more')")
    assert "searches have been used" in result
    assert (info["searches"], info["unreadable"], env.task_state.step) == (5, 1, 0)


def test_it_pickles_mid_episode(started):
    env, call = started
    env.step(str(call))
    twin = pickle.loads(pickle.dumps(env))
    assert twin.step("create_checkpoint()") == env.step("create_checkpoint()")


JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner),
    max_leaves=3,
)


@pytest.fixture(scope="module")
def env():
    return calm()


@given(data=st.data())
def test_any_call_gets_an_answer(env, data):
    env.reset(seed=0)
    functions = [f["function"] for f in env.tools if f["function"]["name"] != "search_tools"]
    function = data.draw(st.sampled_from(functions))
    keys = st.sampled_from([*function["parameters"]["properties"], "", "inputs"])
    arguments = data.draw(st.dictionaries(keys, JSON | st.just(functions[0]["name"])))
    result, *_, info = env.step({"name": function["name"], "arguments": arguments})
    assert "Steps left" in result
    assert env.task_state.step + info["unreadable"] == 1

import contextlib
import json

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from workflowbench.simulator.text.calls import UNNAMED, Call, UnreadableError, read_call

NAMES = {"read_csv", "send_mail", "finish", "validate_output"}
READ = Call("read_csv", {"path": "a (1).csv", "header": True})
PLAIN = 'read_csv(path="a (1).csv", header=true)'
ARGUMENTS = '{"path": "a (1).csv", "header": true}'
JSON = f'{{"name": "read_csv", "arguments": {ARGUMENTS}}}'


@pytest.mark.parametrize(
    "reply",
    [
        PLAIN,
        JSON,
        "read_csv(path='a (1).csv',\n  header=True,\n)",
        f"read_csv({ARGUMENTS})",
        f"Sure! I'll read it:\n```python\n{PLAIN}\n```\nThat's step 1 (of 2).",
        f"Here it is:\r\n```json\r\n{JSON}\r\n```",
        f"<tool_call>\n{JSON}\n</tool_call>",
        f"I will call `{PLAIN}` now.",
        f"Not send_mail(to='x') yet; first {PLAIN}.",
        f"1. {PLAIN}\n2. send_mail(to='x')\n3. finish()",
        f"The plan:\nsend_mail(to='x')\nfinish()\nBut the file(s) come first.\n**CALL:** {PLAIN}",
        f"CALL: {PLAIN}\nResult: ok\nCALL: finish()",
        f"<think>\nfinish()\n</think>\n{PLAIN}",
        f"print({PLAIN})",
        f"Thought: CALL: finish() would be early.\nCALL: {PLAIN}",
        f"I will read. CALL: {PLAIN}\nResult: ok\nCALL: finish()",
        f"So I CALL: {PLAIN} now.",
        f"(finish() would be early)\nSo {PLAIN}",
        f"```thinking\nCALL: finish()\n```\n{PLAIN}",
        f"{PLAIN}\n```thought\nCALL: finish()",
        f'{{"thought": "finish() later", "tool": "read_csv", "args": {ARGUMENTS}}}',
        '{"tool": "read_csv", "path": "a (1).csv", "header": true}',
        "{'name': 'read_csv', 'parameters': {'path': 'a (1).csv', 'header': True}}",
        f'{{"tool_calls": [{{"id": "1", "type": "function", "function": {JSON}}}]}}',
        f"Action: read_csv\nAction Input: {ARGUMENTS}",
        r'{"name": "read_csv", "arguments": "{\"path\": \"a (1).csv\", \"header\": true}"}',
    ],
)
def test_the_call_is_found(reply):
    assert read_call(reply, NAMES) == READ


MAIL = '{"name": "send_mail", "arguments": {"to": "x"}}'


@pytest.mark.parametrize(
    "reply",
    [
        f"[{PLAIN}, send_mail(to='x')]",
        f"I will call [{PLAIN}, send_mail(to='x'), finish()] now.",
        f"Calls: [{PLAIN},\nsend_mail(to='x')]",
        f"[{PLAIN}, send_mail(to='x'), send_mail(to='cut",
        f"The plan is [finish(), send_mail(to='x')], but {PLAIN} comes first.",
        f"The plan is [finish(), send_mail(to='x')].\n{PLAIN}",
        f'["{PLAIN.replace(chr(34), chr(39))}", "finish()"]',
        f"[TOOL_CALLS][{JSON}, {MAIL}]",
        f"Not finish() yet.[TOOL_CALLS] [{JSON}, {MAIL}]",
        f"[TOOL_CALLS]read_csv[ARGS]{ARGUMENTS}[TOOL_CALLS]finish[ARGS]{{}}",
        f"```python\na = {PLAIN}\nb = finish()\n```",
        f"```python\nawait {PLAIN}\nawait finish()\n```",
        f"rows = await {PLAIN}\nfinish()",
        f"Calls: {PLAIN}; finish()",
        f"({PLAIN}, finish())",
        f"functools[{JSON}, {MAIL}]",
        f"<|python_tag|>{JSON}; {MAIL}",
        f"<|START_ACTION|>[{JSON}, {MAIL}]<|END_ACTION|>",
        f"<|tool_call_start|>[{PLAIN}, finish()]<|tool_call_end|>",
        f"<function_calls>{PLAIN}\nfinish()</function_calls>",
        f"<function=read_csv>{ARGUMENTS}</function><function=finish>{{}}</function>",
        f'{{"tool_calls": [{{"function": {JSON}}}, {{"function": {MAIL}}}]}}',
        f'{{"parts": [{{"functionCall": {JSON}}}, {{"functionCall": {MAIL}}}]}}',
    ],
)
def test_of_a_list_the_first_call_runs(reply):
    assert read_call(reply, NAMES) == READ


@pytest.mark.parametrize(
    ("opens", "closes"),
    [
        ("<think>", "</think>"),
        ("[THINK]", "[/THINK]"),
        ("<thinking>", "</thinking>"),
        ("<thought>", "</thought>"),
        ("<reasoning>", "</reasoning>"),
        ("<seed:think>", "</seed:think>"),
        ("◁think▷", "◁/think▷"),
        ("<|START_THINKING|>", "<|END_THINKING|>"),
        ("<|begin_of_thought|>", "<|end_of_thought|>"),
        ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
    ],
)
def test_a_draft_in_thoughts_never_runs(opens, closes):
    draft = "Perhaps\nCALL: finish()\nNo."
    assert read_call(f"{opens}{draft}{closes}{PLAIN}", NAMES) == READ
    assert read_call(f"{draft}{closes}So {PLAIN}", NAMES) == READ
    assert read_call(f"{PLAIN}\n{opens}{draft}{closes}", NAMES) == READ
    quoted = Call("send_mail", {"to": opens, "cc": closes})
    assert read_call(str(quoted), NAMES) == quoted
    for unfinished in (f"{opens}{draft}", f"{opens}{draft}{closes}"):
        with pytest.raises(UnreadableError, match="no call"):
            read_call(unfinished, NAMES)


@pytest.mark.parametrize(
    "reply",
    [
        f"functions.{PLAIN}",
        f"I will use functions.{PLAIN}.",
        f"[Thinking] It is time to read.\n{PLAIN}",
        f'{{"name": "functions.read_csv", "args": {ARGUMENTS}, "id": "1", "type": "tool_call"}}',
        json.dumps({"name": "read_csv", "arguments": json.dumps(ARGUMENTS)}),
        f"read_csv({json.dumps(ARGUMENTS)})",
    ],
)
def test_prefixes_and_encodings_are_seen_through(reply):
    assert read_call(reply, NAMES) == READ


@pytest.mark.parametrize(
    "before",
    [
        "[TOOL_CALLS]validate_output[ARGS]",
        "<function=validate_output>",
        "<|channel|>commentary to=functions.validate_output <|constrain|>json<|message|>",
        "<|tool_call_begin|>functions.validate_output:0<|tool_call_argument_begin|>",
        "Action: validate_output\nAction Input: ",
        "CALL: validate_output ",
    ],
)
def test_arguments_that_name_a_tool_are_not_a_call_to_it(before):
    found = read_call(before + '{\n"tool": "send_mail"}', NAMES)
    assert found == Call("validate_output", {"tool": "send_mail"})


def test_a_tool_whose_name_has_a_namespace_keeps_it():
    assert read_call("functions.finish()", {*NAMES, "functions.finish"}).name == "functions.finish"


@pytest.mark.parametrize(
    ("reply", "call"),
    [
        ("finish", Call("finish")),
        ("CALL: finish", Call("finish")),
        ("read_csv(table)", Call("read_csv", {UNNAMED: "table"})),
        ("invented(a=-1)", Call("invented", {"a": -1})),
        ('send_mail(from="me", cc=[])', Call("send_mail", {"from": "me", "cc": []})),
        ('send_mail(to="finish()")', Call("send_mail", {"to": "finish()"})),
    ],
)
def test_other_readings(reply, call):
    assert read_call(reply, NAMES) == call


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "I cannot finish this (sorry).",
        'read_csv(path="cut off',
        'read_csv(path="a", path="b")',
        'read_csv("a", "b")',
        "read_csv(path=open('a').read())",
        "read_csv(path=b'a', n=1j)",
        "CALL: read_csv(path=)\nfinish()",
        "<think>finish()",
        "[read_csv(path=), finish()]",
        '{"name": "read_csv", "arguments": [1]}',
        "read_csv(a=" + "[" * 5000 + "]" * 5000 + ")",
        '{"a":' * 2000,
        "read_csv(a=" + "9" * 5000 + ")",
        "finish()" + " " * 100_000,
    ],
    ids=lambda reply: reply[:30],
)
def test_no_call_is_guessed(reply):
    with pytest.raises(UnreadableError):
        read_call(reply, NAMES)


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e9, 1e9) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=5,
)


@given(st.dictionaries(st.text(min_size=1) | st.sampled_from(["a", "from"]), VALUES, max_size=3))
@example({"a": "<think>", "b c": ["</think>"]})
def test_a_call_reads_back_from_its_text(arguments):
    call = Call("read_csv", arguments)
    assert read_call(f"Next:\n{call}\nDone.", NAMES) == call


@given(st.lists(st.sampled_from([*"(){}[]\"'=:,\\\n\0*1", "finish", '"name"', "CALL:", "<a>"])))
def test_any_text_is_a_call_or_unreadable(pieces):
    with contextlib.suppress(UnreadableError):
        assert isinstance(read_call("".join(pieces), NAMES), Call)

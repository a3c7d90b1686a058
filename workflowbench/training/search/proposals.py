"""Asking a model for one change to a program."""

import re
from collections.abc import Collection, Sequence

from workflowbench.llm import Message, Model, PromptTooLong, run_sync
from workflowbench.programs import Program, validate_program
from workflowbench.programs.operators.registry import OPERATORS
from workflowbench.programs.syntax import find_code
from workflowbench.training.search.tree import Node, descendants
from workflowbench.training.tasks.program_prompts import program_rules
from workflowbench.training.tasks.similarity import canonical

_ATTEMPTS = 3
# Above zero, or a parent that is picked twice would get the same change twice.
_TEMPERATURE = 0.7
_FEWEST_TOKENS = 4096
_CHANGES_SHOWN = 20
_LONGEST_CHANGE = 300

_REQUEST = """\
This workflow earns a mean reward of {reward:.3f} (1 is the most) on {domains} problems:

```python
{source}
```
{prompts}{failures}{history}
Make exactly one change that should raise the reward on new problems of this kind: add, remove or \
replace an operator, or reword one instruction. Write no problem's answer into the workflow. Reply \
with the change in one sentence, as <change>...</change>, and then the whole new workflow in one \
code block."""

_PROMPTS = """
Its prompt.py follows. To change that, add all of the new file to your reply, in the same tags.
<prompts>
{}
</prompts>
"""


def fault_in(program: Program, domains: Collection[str]) -> str:
    """Why the program cannot run on one of these domains; empty if it can on all."""
    return next(filter(None, (validate_program(program, each).message for each in domains)), "")


def propose(
    model: Model,
    nodes: Sequence[Node],
    parent: Node,
    domains: Sequence[str],
    max_tokens: int | None,
    sample: int,
) -> Node:
    """A child of `parent`, not yet scored. An unusable reply is sent back with the reason."""
    shared = [name for name, each in OPERATORS.items() if {*domains} <= {*each.domains}]
    opening: list[Message] = [
        {"role": "system", "content": program_rules(None, shared)},
        {"role": "user", "content": _request(nodes, parent, domains)},
    ]
    max_tokens = max_tokens or max(_FEWEST_TOKENS, model.settings.sampling.max_tokens)
    temperature = model.settings.sampling.temperature
    messages, change, program, fault = opening, "", parent.program, ""
    for attempt in range(_ATTEMPTS):
        asked = model.complete(
            messages,
            temperature=_TEMPERATURE if temperature == 0 else temperature,
            max_tokens=max_tokens,
            sample=sample * _ATTEMPTS + attempt,
        )
        try:
            reply = run_sync(asked)
        except PromptTooLong:
            if not attempt:
                raise
            break
        change, program = _read(reply.answer, parent.program)
        fault = fault_in(program, domains) or _repeat_among(nodes, program)
        if not fault:
            break
        if reply.finish_reason == "length":
            fault = f"the reply was cut off at {max_tokens:,} tokens"
        messages = [
            *opening,
            {"role": "assistant", "content": reply.text or "(no reply)"},
            {"role": "user", "content": f"That cannot be used:\n{fault}\nReply again, in full."},
        ]
    return Node(len(nodes), parent.id, change, program, fault=fault)


def _request(nodes: Sequence[Node], parent: Node, domains: Sequence[str]) -> str:
    assert parent.score is not None
    prompts = parent.program.prompts.strip()
    tried = [_verdict(node, nodes, parent) for node in descendants(nodes, parent)]
    return _REQUEST.format(
        reward=parent.score.reward,
        domains=" and ".join(domains),
        source=parent.program.source.strip(),
        prompts=_PROMPTS.format(prompts) if prompts else "",
        failures=_section("Some of its failures:", parent.failures, "\n\n"),
        history=_section("Changes already tried; repeat none:", tried[-_CHANGES_SHOWN:], "\n"),
    )


def _section(title: str, entries: Sequence[str], between: str) -> str:
    return f"\n{title}\n{between.join(entries)}\n" if entries else ""


def _verdict(node: Node, nodes: Sequence[Node], ancestor: Node) -> str:
    parent = nodes[node.parent or 0]
    change = node.change if parent is ancestor else f'{node.change} (after "{parent.change}")'
    if not (node.score and parent.score):
        return f"- unusable: {change} ({node.fault.splitlines()[0]})"
    gain = round(node.score.reward - parent.score.reward, 9)
    effect = "helped" if gain > 0 else "hurt" if gain < 0 else "changed nothing"
    return f"- {effect} ({gain:+.3f}): {change}"


def _read(reply: str, parent: Program) -> tuple[str, Program]:
    change, reply = _taken("change", reply)
    prompts, reply = _taken("prompts", reply)
    program = Program(
        find_code(reply, "Workflow").strip() + "\n",
        find_code(prompts, "prompts").strip() + "\n" if prompts.strip() else parent.prompts,
    )
    return " ".join(change.split())[:_LONGEST_CHANGE] or "(not described)", program


def _taken(tag: str, reply: str) -> tuple[str, str]:
    """The tag's content and the rest. Only a tag that starts a line counts: code may quote one."""
    found = re.search(rf"^[ \t*]*<{tag}>(.*?)</{tag}>", reply, re.DOTALL | re.MULTILINE)
    return (found[1], reply[: found.start()] + reply[found.end() :]) if found else ("", reply)


def _repeat_among(nodes: Sequence[Node], program: Program) -> str:
    def form(each: Program) -> tuple[str, str]:
        return canonical(each.source), canonical(each.prompts)

    wanted = form(program)
    same = any(node.score and form(node.program) == wanted for node in nodes)
    return "this workflow has been scored already" if same else ""

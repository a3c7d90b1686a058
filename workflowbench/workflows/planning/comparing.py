"""Setting a generated plan beside a task: how like its reference it is, and a toolbox for it."""

from collections.abc import Sequence
from dataclasses import replace

from workflowbench.errors import WorkflowBenchError
from workflowbench.tools.retrieval.embeddings import embed, similarity, tool_text
from workflowbench.tools.tool import Tool
from workflowbench.workflows.task import Task


def similarity_to_reference(task: Task, tools: Sequence[Tool]) -> dict[str, float]:
    """F1 over capabilities, and over pairs of which one feeds the other. Alternatives are equal."""
    reference = [task.tool(step.tool) for step in task.plan.steps]
    return {
        "node_f1": _f1(*({tool.capability for tool in each} for each in (tools, reference))),
        "edge_f1": _f1(_edges(tools, task.given), _edges(reference, task.given)),
    }


def _edges(tools: Sequence[Tool], given: Sequence[str]) -> set[str]:
    """A given artifact feeds too, or two unlike one-step plans would agree on every edge."""
    sources = {name: f"<{name}>" for name in given} | {t.gives: t.capability for t in tools}
    return {f"{sources[n]} {t.capability}" for t in tools for n in t.needs if n in sources}


def _f1(found: set[str], wanted: set[str]) -> float:
    return 2 * len(found & wanted) / (len(found) + len(wanted)) if found or wanted else 1.0


def holding(task: Task, tools: Sequence[Tool]) -> Task:
    """The task with these tools in its toolbox, in place of its least relevant distractors."""
    strangers = [tool for tool in tools if tool.name not in task.slots]
    if not strangers:
        return task
    kept = {*(step.tool for step in task.plan.steps), *(tool.name for tool in tools)}
    kinds = {step.gives for step in task.plan.steps}
    spare = sorted(
        (slot for name, slot in task.slots.items() if name not in kept),
        key=lambda slot: (task.toolbox[slot].gives in kinds, task.relevance[slot], slot),
    )
    if len(spare) < len(strangers):
        raise WorkflowBenchError(
            f"the toolbox of {task.id} cannot hold both a generated plan and a working route; "
            f"it would need {len(kept)} tools"
        )
    toolbox = list(task.toolbox)
    for slot, tool in zip(spare, strangers, strict=False):
        toolbox[slot] = tool
    vectors = embed(map(tool_text, toolbox))
    return replace(
        task,
        toolbox=tuple(toolbox),
        relevance=tuple(similarity(vectors, embed(task.clauses)).max(axis=1).tolist()),
        likeness=tuple(map(tuple, similarity(vectors, vectors).tolist())),
    )

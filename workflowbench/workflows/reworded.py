"""A test task again, with nothing in it that a table memorised from training could look up."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from random import Random
from typing import Any

from workflowbench.tools.catalog import Catalog
from workflowbench.tools.retrieval.embeddings import Vectors, similarity, tool_text
from workflowbench.tools.wordings import builtin_wordings
from workflowbench.workflows.plan import Workflow, step_for
from workflowbench.workflows.task import Task, check_task

_BEFORE_ANOTHER_GOAL = ("Also, ", "On top of that, ", "One more thing: ", "Besides that, ")
_GIVEN = (
    "You can work from {}",
    "We already have {}",
    "You've got {} to work with",
    "I can give you {}",
)


def reworded(
    task: Task, task_id: str, catalog: Catalog, embed: Callable[[Iterable[str]], Vectors]
) -> Task:
    """Return a built-in task with a new request, and with new reliabilities for its tools.

    Args:
        task: The task. Its tools, route, values and budget stay.
        task_id: The new task's id, from which all that is drawn follows.
        catalog: The built-in catalog.
        embed: Gives the vectors of texts.
    """
    # A draw for each task and tool, so that no reliability marks a tool, in a toolbox of any size.
    reliabilities = [tool.reliability for tool in catalog]
    toolbox = tuple(
        replace(tool, reliability=Random(f"{task_id}/{tool.name}").choice(reliabilities))
        for tool in task.toolbox
    )
    # A clean plan validates the unreliable tools, which are now others.
    steps = (step_for(toolbox[task.slots[step.tool]], step.arguments) for step in task.plan.steps)
    request, clauses = _request(task, catalog, Random(task_id))
    relevance = similarity(embed(map(tool_text, toolbox)), embed(clauses)).max(axis=1)
    task = replace(
        task,
        id=task_id,
        reworded_from=task.id,
        request=request,
        clauses=tuple(clauses),
        relevance=tuple(relevance.tolist()),
        toolbox=toolbox,
        plan=Workflow(tuple(steps)),
    )
    check_task(task)
    return task


def _request(task: Task, catalog: Catalog, rng: Random) -> tuple[str, list[str]]:
    """Return the text, and its clauses in the order said, which is no guide to the plan's."""
    wordings = builtin_wordings()
    goals, details = [], []
    for step in rng.sample(task.plan.steps, len(task.plan.steps)):
        capability = task.tool(step.tool).capability
        if step.gives in task.goals:
            goals.append(rng.choice(wordings.goals[capability]))
        elif catalog.look_alikes(step.tool):
            details.append(rng.choice(wordings.details[capability]))
    asked = [goals[0], *(rng.choice(_BEFORE_ANOTHER_GOAL) + goal for goal in goals[1:])]
    values = [_stating(name, value, rng) for name, value in task.values.items()]
    sentences = [*asked, *details, *rng.sample(values, len(values))]
    if task.given:
        given = _joined([catalog.describe_artifact(name) for name in task.given])
        sentences.insert(rng.choice([0, len(sentences)]), rng.choice(_GIVEN).format(given))
    return " ".join(map(_sentence, sentences)), [*goals, *details]


def _stating(parameter: str, value: Any, rng: Random) -> str:
    wordings = builtin_wordings()
    if isinstance(value, bool):
        return wordings.switches[parameter]["when_true" if value else "when_false"]
    if isinstance(value, list | tuple):
        value = _joined([f'"{part}"' for part in value])
    return rng.choice(wordings.values[parameter]).format(value)


def _joined(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))


def _sentence(text: str) -> str:
    return text[0].upper() + text[1:] + ("" if text.endswith("?") else ".")

"""Whether a plan does what a labelled request asks."""

from workflowbench.planning.values import bare


def has_right_steps(request, tools):
    """All that was asked for, nothing that does not feed it, and from what the user has."""
    asked = [each for sets in request.meanings("clause") for each in sets]
    capabilities = {tool.capability for tool in tools}
    made, needs = {tool.gives for tool in tools}, {need for tool in tools for need in tool.needs}
    given = set(request.meanings("given"))
    return (
        request.is_doable
        and all(each & capabilities for each in asked)
        and all(t.gives in needs or any(t.capability in each for each in asked) for t in tools)
        and not given & made
        and all(name in given or not request.catalog.givers(name) for name in needs - made)
    )


def verdict(request, workflow):
    """Return "right", "wrong", or "said so" if all that is amiss is a value marked as missing."""
    tools = [request.catalog[step.tool] for step in workflow.steps]
    if not has_right_steps(request, tools):
        return "wrong"
    found = set()
    for label in request.labels:
        if label.kind == "value":
            name, value = label.meaning
            passed = [
                _plain(step.arguments[name])
                for step, made_up in zip(workflow.steps, workflow.stand_ins, strict=True)
                if name in step.arguments and name not in made_up
            ]
            if value is None:  # "me" is no address, though "yesterday" may be worked out
                is_copied = _plain(bare(request.text[label.start : label.end])) in passed
                found.add("wrong" if is_copied else "right")
            else:
                found.add("right" if _plain(value) in passed else "wrong" if passed else "said so")
    named = {name for name, _ in request.meanings("value")}
    for step, made_up in zip(workflow.steps, workflow.stand_ins, strict=True):
        if step.arguments.keys() - {*made_up} - named:  # a value that the request does not state
            found.add("wrong")
    return next((worst for worst in ("wrong", "said so") if worst in found), "right")


def _plain(value):
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    return value.casefold() if isinstance(value, str) else value

from pathlib import Path

from workflowbench.executor import ToolError, tool


@tool(side_effect=False)
def list_bases():
    names = {"b1": ("Sales", "al"), "b2": ("Staff", "bo")}
    return {"bases": [{"id": id, "name": n, "owner": owner} for id, (n, owner) in names.items()]}


@tool
def archive(base_id):
    return f"archived {base_id}"


@tool
def mail(to, text):
    if not Path("mail_is_up").exists():
        raise ToolError("unavailable", "the mail is down")
    return f"{to}: {text}"

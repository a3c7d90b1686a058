"""Put correct programs through `ask` under every selector, and list the answers that change.

python -m benchmarks.repair_right_programs [FILE ...]

A file maps each question to its code, which runs on `tests.tables.samples.sales()`. For another
table, give `code` and `table` in place of the code: a table is a mapping of columns to their cells,
or a path from the file's folder. The model is scripted to repeat its code, so every change is
the library's own. The exit status is 1 if an answer changes, or a program gives none.
"""

import argparse
import sys
from pathlib import Path

import pandas as pd

from tests.tables.samples import sales
from workflowbench.agents.repair import load_selector
from workflowbench.documents import read_document
from workflowbench.llm import scripted_model
from workflowbench.tables import ask, read_table
from workflowbench.tables.question import Question
from workflowbench.tables.repair.session import RepairSession, diagnose
from workflowbench.tables.running import run_confined
from workflowbench.tables.table import DataTable

FOLDER = Path(__file__).parents[1] / "tests" / "tables"
FILES = [FOLDER / f"{name}_programs.yaml" for name in ("right", "tripping", "blind", "adversarial")]
SELECTORS = ("rules", "trained", "retry")


def read_programs(path):
    """Each program as its table, its question and its code."""
    for question, entry in read_document(path).items():
        entry = {"code": entry} if isinstance(entry, str) else entry
        table = entry.get("table")
        if isinstance(table, str):
            yield read_table(path.parent / table), question, entry["code"]
        else:
            yield sales() if table is None else pd.DataFrame(table), question, entry["code"]


def every_ending(frame, question, code, run=run_confined):
    """The session that each sequence of actions gives, masked or not, beginning with none."""
    table, asked = DataTable(frame), Question(question)

    def attempt(program):
        return diagnose(table, asked, program, run(program, table.frame))

    def onward(session):
        yield session
        for action in session.latest.rewrites if session.rounds_left else ():
            if rewritten := session.rewrite(action):
                yield from onward(session.after(action, attempt(rewritten)))

    return list(onward(RepairSession(table, asked, (attempt(code),))))


def stand_by(request):
    return [m["content"] for m in request.messages if m["role"] == "assistant"][-1]


def asked_with(selector, frame, question, code):
    def script(request):
        is_first = request.messages[-1]["content"].startswith("Columns of df:")
        return code if is_first else stand_by(request)

    return ask(frame, question, scripted_model(script), selector=selector)


def check(path, selectors):
    """Print the file's figures, and return whether every answer was kept."""
    programs, rows = [], []
    changed = failed = 0
    for frame, question, code in read_programs(path):
        first, *later = every_ending(frame, question, code)
        if not first.final.outcome.ran:
            print(f"NO ANSWER: {question}\n    {first.final.outcome.problem}")
            failed += 1
            continue
        programs.append((frame, question, code))
        was = first.final.outcome.value
        if spoilt := next((s for s in later if s.final.outcome.value != was), None):
            print(f"CHANGED: {question}\n    {was!r} became {spoilt.final.outcome.value!r}")
            for *_, cause in spoilt.repairs():
                print(f"    because {cause.detail}")
            changed += 1
    for name, selector in selectors.items():
        results = [asked_with(selector, *program) for program in programs]
        lost = sum(result.answer != result.first_answer for result in results)
        doubted = sum(bool(result.doubts) for result in results)
        shown = sum(any(repair.by_model for repair in result.repairs) for result in results)
        rows.append((name, lost, doubted, shown))
    print(f"{path}: {len(programs)} programs ran, and {failed} gave no answer")
    print(
        "| Selector | Answers changed | With a doubt | Shown to the model |\n" + "| --- " * 4 + "|"
    )
    for row in [*rows, ("any sequence of actions", changed, "", "")]:
        print(f"| {' | '.join(map(str, row))} |")
    return not (failed or changed or any(row[1] for row in rows))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="*", default=FILES)
    selectors = {name: load_selector(name) for name in SELECTORS}
    kept = [check(path, selectors) for path in parser.parse_args().files]
    sys.exit(not all(kept))


if __name__ == "__main__":
    main()

from pathlib import Path
from typing import Annotated

import typer

from workflowbench.cli import options
from workflowbench.errors import WorkflowBenchError


def command(
    dataset: Annotated[
        Path,
        typer.Argument(
            help="A WikiTableQuestions folder, or JSON Lines of table, question, answer."
        ),
    ],
    model: options.CodeModel,
    out: Annotated[Path, typer.Option(help="The case file to write.")],
    split: Annotated[
        str, typer.Option(help="The split of WikiTableQuestions: train, validation or test.")
    ] = "train",
    limit: Annotated[int | None, typer.Option(min=1, help="Take this many questions.")] = None,
    seed: Annotated[int, typer.Option(help="Seeds the choice of questions.")] = 0,
    max_tokens: options.CodeTokens = None,
    seconds: options.CodeSeconds = 15.0,
    sheet: options.Sheet = None,
    header_row: options.HeaderRow = None,
    decimal: options.Decimal = None,
    dates: options.Dates = None,
    first_year: options.FirstYear = None,
    encoding: options.Encoding = None,
    share_replies: options.ShareReplies = False,
) -> None:
    """Collect a model's programs for table questions, as cases for WorkflowBench-Repair-v0."""
    from collections import Counter
    from contextlib import closing

    from workflowbench.cli.output.progress import progress_bar
    from workflowbench.llm import load_model, run_sync
    from workflowbench.sandbox import Limits
    from workflowbench.tables.asking import Analyst
    from workflowbench.tables.cases.collecting import collect_cases, read_dataset
    from workflowbench.tables.cases.pool import write_cases

    if out.exists():
        raise WorkflowBenchError(f"{out} exists; choose another --out, or delete it")
    layout = {"sheet": sheet, "header_row": header_row, "encoding": encoding}
    conventions = {"decimal": decimal, "dates": dates, "first_year": first_year}
    questions = read_dataset(dataset, split, limit, seed, layout | conventions)
    writer = load_model(model, cache=share_replies or None)
    analyst = Analyst(writer, Limits(seconds=seconds), max_tokens)
    with closing(writer), progress_bar("Questions") as progress:
        cases = run_sync(collect_cases(questions, analyst, progress))
    if not cases:
        raise WorkflowBenchError(f"every prompt is too long for {model}")
    write_cases(out, cases, {"dataset": dataset.name, "split": split, "seed": seed, "model": model})
    kinds = Counter[str](case.kind or "right" for case in cases)
    kinds["left out as too long"] = len(questions.questions) - len(cases)
    counts = ", ".join(f"{count:,} {kind}" for kind, count in kinds.most_common() if count)
    print(f"Wrote {len(cases):,} cases to {out}: {counts}.\nModel: {writer.usage}")

from pathlib import Path
from typing import Annotated, Any

import typer

from workflowbench.cli import options


def command(
    table: Annotated[Path, typer.Argument(help="A CSV, TSV, Excel, Parquet or JSON file.")],
    question: Annotated[str, typer.Argument(help="The question, in English.")],
    model: options.CodeModel,
    as_json: Annotated[bool, typer.Option("--json", help="Print the result as JSON.")] = False,
    selector: Annotated[
        str,
        typer.Option(help="The repair policy: rules, trained, retry or a training run's folder."),
    ] = "rules",
    rounds: Annotated[int, typer.Option(min=0, help="The maximum number of repairs.")] = 3,
    seconds: options.CodeSeconds = 15.0,
    max_tokens: options.CodeTokens = None,
    sheet: options.Sheet = None,
    header_row: options.HeaderRow = None,
    decimal: options.Decimal = None,
    dates: options.Dates = None,
    first_year: options.FirstYear = None,
    encoding: options.Encoding = None,
    share_replies: options.ShareReplies = False,
) -> None:
    """Answer a question on a table with model-written pandas code. Exits with 1 if it cannot."""
    from contextlib import closing

    from workflowbench.agents.repair import load_selector
    from workflowbench.cli.output.answers import as_json_text, as_text
    from workflowbench.llm import load_model
    from workflowbench.tables import ask, read_table

    conventions: dict[str, Any] = {"decimal": decimal, "dates": dates, "first_year": first_year}
    frame = read_table(table, sheet=sheet, header_row=header_row, encoding=encoding, **conventions)
    select = load_selector(selector)
    with closing(load_model(model, cache=share_replies or None)) as writer:
        result = ask(
            frame,
            question,
            writer,
            selector=select,
            rounds=rounds,
            seconds=seconds,
            max_tokens=max_tokens,
        )
    print(as_json_text(result) if as_json else as_text(result))
    if not result.ok:
        raise typer.Exit(1)

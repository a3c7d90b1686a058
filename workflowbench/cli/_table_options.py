"""The options that settle how a table's file is read, for every command that reads one."""

from typing import Annotated

import typer

Sheet = Annotated[str | None, typer.Option(help="The sheet of a workbook.")]
HeaderRow = Annotated[
    int | None, typer.Option(min=0, help="The header's row, from 1; 0 if there is none.")
]
Decimal = Annotated[str | None, typer.Option(help="The decimal mark: . or ,")]
Dates = Annotated[str | None, typer.Option(help="day-first or month-first.")]
FirstYear = Annotated[
    int | None, typer.Option(help="The earliest year that two digits stand for, such as 1930.")
]
Encoding = Annotated[
    str | None, typer.Option(help="Of a table that is not UTF-8, such as cp1252 or cp1250.")
]

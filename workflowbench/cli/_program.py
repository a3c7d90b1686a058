"""Options that `program run` and `program search` share."""

from pathlib import Path
from typing import Annotated

from typer import Option

Problems = Annotated[
    list[Path] | None,
    Option(metavar="FILE", help="A problem file; may be repeated. Default: a built-in set."),
]
PublicTests = Annotated[Path | None, Option(help="AFlow's file of public tests.")]
Judge = Annotated[str | None, Option(help="A model that may find answers equivalent.")]
Extractor = Annotated[str | None, Option(help="A model that reads unclear answers.")]
Operators = Annotated[
    list[str] | None,
    Option(metavar="MODULE:FUNCTION", help="Call this first, to register your operators."),
]
Timeout = Annotated[float, Option(help="Seconds of a program's own time.")]
TestTimeout = Annotated[float, Option(help="Seconds for one run of tests.")]
MaxCalls = Annotated[int, Option(help="Model calls for one problem.")]
MaxTokens = Annotated[
    int | None,
    Option(min=1, help="--model's longest reply. Default: 32,768 (hf: 512), or as in --models."),
]
ShareReplies = Annotated[
    bool, Option("--share-replies", help="Reuse, and add to, the replies of other runs.")
]
Concurrency = Annotated[int, Option(min=1, help="Problems at a time.")]

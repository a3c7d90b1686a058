"""The workflowbench command.

`commands/` has one module for each command, `options` has what several of them take, and
`output/` has all that is shown on a terminal.
"""

import importlib
import io
import pkgutil
import sys
from collections.abc import Sequence

import typer

from workflowbench import __version__
from workflowbench.cli import commands
from workflowbench.cli.options import with_ray_address
from workflowbench.errors import WorkflowBenchError
from workflowbench.printable import one_line


def build_app() -> typer.Typer:
    """Build the Typer application from the modules in `commands`."""
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)

    @app.callback(invoke_without_command=True)
    def root(
        context: typer.Context,
        version: bool = typer.Option(False, "--version", help="Show the version and exit."),
    ) -> None:
        """Measure how much an agent loses when its plan is wrong and its tools fail."""
        if version:
            print(f"workflowbench {__version__}")
            raise typer.Exit
        if context.invoked_subcommand is None:
            print(context.get_help())

    for found in pkgutil.iter_modules(commands.__path__):
        command = importlib.import_module(f"{commands.__name__}.{found.name}").command
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=found.name)
        else:
            app.command(found.name)(command)
    return app


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status: 2 for bad input, 130 when interrupted."""
    arguments = with_ray_address(sys.argv[1:] if arguments is None else arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A pipe on Windows, or an ASCII locale, cannot spell every name in a user's files.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status = build_app()(arguments, prog_name="workflowbench", standalone_mode=False)
    except (WorkflowBenchError, OSError) as error:
        return _refuse(str(error))
    except typer.Abort:
        return 130
    except typer.TyperException as error:
        return _refuse(error.format_message())
    return status if isinstance(status, int) else 0


def _refuse(message: str) -> int:
    print(f"error: {one_line(message)}", file=sys.stderr)
    return 2

"""The commands. Each module is one command of that name, and defines `command`.

That is a function, or a `typer.Typer` of subcommands. A command imports the library and
`cli.output` inside its function, so that --help stays quick.
"""

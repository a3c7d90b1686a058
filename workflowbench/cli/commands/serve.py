from pathlib import Path
from typing import Annotated

import typer

from workflowbench.cli.options import DEFAULT_RUNS, DatabaseLocation, Runs
from workflowbench.errors import WorkflowBenchError, import_extra


def command(
    runs: Runs = DEFAULT_RUNS,
    database: DatabaseLocation = None,
    host: Annotated[
        str, typer.Option(help="The address to listen on. Any but loopback needs access tokens.")
    ] = "127.0.0.1",
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="The port to listen on. 0 picks a free one.")
    ] = 8000,
    scan_seconds: Annotated[
        int,
        typer.Option(min=0, max=86400, help="Seconds between scans of the runs. 0 turns them off."),
    ] = 2,
    tls_cert: Annotated[Path | None, typer.Option(help="A PEM certificate chain.")] = None,
    tls_key: Annotated[Path | None, typer.Option(help="The certificate's private key.")] = None,
    webhook: Annotated[
        str | None, typer.Option(envvar="WORKFLOWBENCH_WEBHOOK", help="A URL to post alerts to.")
    ] = None,
    smtp: Annotated[
        str | None,
        typer.Option(
            envvar="WORKFLOWBENCH_SMTP",
            help="The mail server for alerts: smtp[s]://[USER:PASSWORD@]HOST[:PORT]",
        ),
    ] = None,
    email_to: Annotated[
        list[str] | None, typer.Option(metavar="ADDRESS", help="A recipient of alerts. Repeatable.")
    ] = None,
    email_from: Annotated[
        str | None, typer.Option(help="The sender of alerts. By default, the first --email-to.")
    ] = None,
) -> None:
    """Watch many training runs, with an HTTP API, a dashboard and alerts."""
    app = import_extra("workflowbench.monitor.server.app", "monitor")
    from workflowbench.monitor.server import alerts
    from workflowbench.monitor.server.database import open_database
    from workflowbench.monitor.server.service import Monitor

    channels = {"webhook": alerts.webhook(webhook)} if webhook else {}
    if smtp and email_to:
        channels["email"] = alerts.email(smtp, email_from or email_to[0], email_to)
    elif smtp or email_to or email_from:
        raise WorkflowBenchError("alerts by e-mail need both --smtp and --email-to")
    monitor = Monitor(runs.resolve(), open_database(runs, database), channels)

    def announce(url: str) -> None:
        print(f"Watching {monitor.root} at {url}", flush=True)

    app.serve(monitor, host, port, scan_seconds, announce, tls_cert, tls_key)

"""The command that opens the workbench."""

import threading

import click

from bayesnet_odds.cli.options import encoding_option, memory_option
from bayesnet_odds.cli.output import echo, say
from bayesnet_odds.errors import Error


@click.command()
@click.argument("file")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=0,
    help="The port to listen on.  [default: a free one]",
)
@click.option(
    "--host", default="127.0.0.1", help="The address to listen on.  [default: this machine only]"
)
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@click.option("--read-only", is_flag=True, help="Offer cases and consultations, but no editing.")
@memory_option
@encoding_option
def serve(
    file: str,
    port: int,
    host: str,
    no_browser: bool,
    read_only: bool,
    memory: float | None,
    encoding: str | None,
) -> None:
    """Open the workbench, to build and use a model by clicking.

    FILE need not exist yet. The same address serves a JSON API, described at /openapi.json.

    \b
    Examples:
      bayesnet-odds serve car.yaml
      bayesnet-odds serve car.yaml --read-only --port 8000 --no-browser
    """
    import webbrowser

    from bayesnet_odds.editing.workspace import Workspace
    from bayesnet_odds.workbench import guards, server

    workspace = Workspace(file, encoding=encoding, read_only=read_only)
    if workspace.problem and not workspace.was_recovered:
        raise workspace.problem
    if read_only and workspace.case is None:
        raise Error("there is no model to serve; check the name, or drop --read-only").at(file)

    def announce(address: str) -> None:
        echo(f"{address}\n")
        if not guards.is_loopback(host):
            say("Warning: Other machines can reach this, and the token travels unencrypted.")
        if not no_browser:
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

    try:
        server.serve(workspace, host, port, memory, announce)
    finally:
        if workspace.draft:
            say(f"Unsaved work is kept in {workspace.draft}; serve again to save or discard it.")

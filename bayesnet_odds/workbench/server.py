"""Put the routes behind the guards, and listen."""

import secrets
import socket
from collections.abc import Callable

import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp

from bayesnet_odds.editing.notices import listening
from bayesnet_odds.editing.workspace import Workspace
from bayesnet_odds.errors import Error
from bayesnet_odds.workbench.api import SavedCase, api_routes
from bayesnet_odds.workbench.guards import Guards, RefusalError, error_response
from bayesnet_odds.workbench.routes import SCRIPTS, STYLE, Workbench, page_routes

MOST_CONNECTIONS = 256


def application(workspace: Workspace, token: str, host: str, memory: float | None) -> ASGIApp:
    """Return the pages and the API on a workspace."""

    def refuse(request: Request, error: Exception) -> Response:
        if isinstance(error, HTTPException):
            advice = "/openapi.json lists the routes and their methods"
            error = RefusalError(f"{error.detail.lower()}; {advice}", error.status_code)
        elif isinstance(error, ClientDisconnect):
            error = RefusalError("the request was cut off; send it again", 400)
        elif not isinstance(error, Error):  # the server's terminal gets the traceback
            error = RefusalError("this is a fault in bayesnet-odds; please report it", 500)
        return error_response(error)

    saved = SavedCase(lambda: workspace.path, workspace.encoding)
    routes = [*page_routes(Workbench(workspace, memory)), *api_routes(saved, memory)]
    handlers = dict.fromkeys((Error, HTTPException, ClientDisconnect, Exception), refuse)
    app = Starlette(routes=routes, exception_handlers=handlers)
    return Guards(app, token, host, public={*SCRIPTS, STYLE})


def serve(
    workspace: Workspace,
    host: str,
    port: int,
    memory: float | None,
    announce: Callable[[str], None],
) -> None:
    """Serve until interrupted. `announce` is given the address as soon as that works."""
    token = secrets.token_urlsafe(24)
    with _listening(host, port) as listener:
        config = uvicorn.Config(
            application(workspace, token, host, memory),
            log_level="error",
            access_log=False,
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
            limit_concurrency=MOST_CONNECTIONS,
            timeout_graceful_shutdown=1,
        )
        name = socket.gethostname() if host in ("0.0.0.0", "::") else host
        name = f"[{name}]" if ":" in name else name
        announce(f"http://{name}:{listener.getsockname()[1]}/?token={token}")
        with listening():  # a warning is for whoever made the request, not for the terminal
            uvicorn.Server(config).run([listener])


def _listening(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        cause = (error.strerror or str(error)).partition(" (")[0].lower()
        advice = "choose another --host or --port; port 0 picks a free one"
        raise Error(f"cannot listen on {host}, port {port} ({cause}); {advice}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener

"""What every request must pass before it reaches a route, and the headers of every response."""

import ipaddress
import secrets
import socket
from collections.abc import Collection

from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from bayesnet_odds.errors import Error
from bayesnet_odds.model.numbers import bytes_text

MOST_BYTES = 2**20
"""In the body of a request."""

_POLICY = (
    "default-src 'none'; script-src 'self'; connect-src 'self'; img-src data:; style-src 'self'; "
    "style-src-attr 'unsafe-inline'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_HEADERS = [
    (b"content-security-policy", _POLICY.encode()),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"no-referrer"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"cache-control", b"no-store"),
]


class RefusalError(Error):
    """A request that is turned away with some HTTP `status` other than 422."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


def error_response(error: Error) -> JSONResponse:
    """Answer with an error's one sentence, which names no file."""
    status = error.status if isinstance(error, RefusalError) else 422
    headers = {"www-authenticate": "Bearer"} if status == 401 else None
    return JSONResponse({"error": error.message.encode(errors="replace").decode()}, status, headers)


class Guards:
    """Middleware that lets in only the holder of the `token`, and no other web site.

    Another site can make a browser call this server, and can even point a name of its own at this
    machine. So a request must address us by a number or by one of our own names, and must not come
    from a page of another origin. The files in `public` hold no data, and need no token.
    """

    def __init__(self, app: ASGIApp, token: str, host: str, public: Collection[str]) -> None:
        self.app, self.token, self.public = app, token.encode(), public
        self.is_local = is_loopback(host)
        self.names = {"localhost", host.lower()}
        if not self.is_local:
            self.names.add(socket.gethostname().lower())

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        try:
            self._check(Request(scope))
        except RefusalError as refusal:
            await error_response(refusal)(scope, receive, send_with_headers)
        else:
            await self.app(scope, receive, send_with_headers)

    def _check(self, request: Request) -> None:
        address = request.headers.get("host", "").lower()
        if not self.is_ours(address):
            raise RefusalError("this server has another name; use the address it printed", 403)
        if request.headers.get("origin", f"http://{address}").partition("://")[2] != address:
            raise RefusalError("another site may not use this server; open its own address", 403)
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            token = request.query_params.get("token", "") if request.method == "GET" else ""
        is_known = secrets.compare_digest(token.strip().encode(), self.token)
        if not is_known and request.scope["path"] not in self.public:
            raise RefusalError(
                "the token is missing or wrong; open the address that the server printed, "
                "or send its token as 'Authorization: Bearer TOKEN'",
                401,
            )

    def is_ours(self, address: str) -> bool:
        """Tell whether a Host header can be trusted to mean this server."""
        name, colon, port = address.rpartition(":")
        name = (name if colon and port.isdigit() else address).strip("[]")
        try:
            return ipaddress.ip_address(name).is_loopback or not self.is_local
        except ValueError:
            return name in self.names


def is_loopback(host: str) -> bool:
    """Tell whether only this machine can reach an address."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


async def body_of(request: Request) -> str:
    """Read the text of a request, and stop as soon as it is too long."""
    body = bytearray()
    async for part in request.stream():
        body += part
        if len(body) > MOST_BYTES:
            message = f"a request may be at most {bytes_text(MOST_BYTES)}; send a smaller one"
            raise RefusalError(message, 413)
    try:
        return body.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise Error("the request is not UTF-8; send JSON in UTF-8") from None

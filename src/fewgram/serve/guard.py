"""Who may use the HTTP server, and the headers that keep its page to itself."""

import ipaddress
import secrets
from collections.abc import Collection
from dataclasses import dataclass
from urllib.parse import quote, unquote, urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_COOKIE = "fewgram_token"
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; object-src 'none'"
    ),
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def is_loopback(host: str) -> bool:
    return host.lower() == "localhost" or (_is_address(host) and ipaddress.ip_address(host).is_loopback)


def error_response(status: int, message: str) -> JSONResponse:
    """In the shape that OpenAI's clients expect."""
    kind = "invalid_request_error" if status < 500 else "server_error"
    return JSONResponse({"error": {"message": message, "type": kind}}, status)


@dataclass
class Guard:
    """Without a token, only this machine's own programs and pages get in."""

    app: ASGIApp
    token: str | None
    host_names: Collection[str]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        connection = HTTPConnection(scope)
        refusal = self._refusal(connection)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                if self.token and not refusal and "token" in connection.query_params:
                    secure = "; Secure" if scope["scheme"] == "https" else ""
                    cookie = f"{_COOKIE}={quote(self.token)}; Path=/; HttpOnly; SameSite=Strict{secure}"
                    headers.append("Set-Cookie", cookie)
            await send(message)

        if refusal and scope["type"] == "websocket":
            await send({"type": "websocket.close"})
        else:
            await (error_response(*refusal) if refusal else self.app)(scope, receive, send_with_headers)

    def _refusal(self, connection: HTTPConnection) -> tuple[int, str] | None:
        host, origin = connection.headers.get("host", "").lower(), connection.headers.get("origin")
        if not self._is_ours(host):
            return 403, "this server does not go by that name; see --allow-host"
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
            return 403, "pages from elsewhere may not use this server"
        given = (
            connection.headers.get("authorization", "").removeprefix("Bearer "),
            connection.query_params.get("token", ""),
            unquote(connection.cookies.get(_COOKIE, "")),
        )
        if self.token and not any(secrets.compare_digest(one.encode(), self.token.encode()) for one in given):
            return 401, "this server needs its token: open the whole address that it printed"
        return None

    def _is_ours(self, host: str) -> bool:
        """A foreign page can point its own name at this machine, but not an address."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
        except ValueError:
            return False
        return is_loopback(name) or name in self.host_names or (bool(self.token) and _is_address(name))


def _is_address(host: str) -> bool:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True

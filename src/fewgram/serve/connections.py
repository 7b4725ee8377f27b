"""Listening, and dropping the clients that send or read nothing."""

import asyncio
import socket
from pathlib import Path

import uvicorn
from fastapi import FastAPI
from uvicorn.protocols.http.h11_impl import H11Protocol

from fewgram.errors import InputError
from fewgram.results import Seconds
from fewgram.serve.service import Limits


def listening_socket(host: str, port: int, patience: Seconds = Limits.patience) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise InputError(f"cannot listen on {host}, port {port}: {error.strerror}. See --port") from error
    if hasattr(socket, "TCP_USER_TIMEOUT"):
        # A closed connection would otherwise wait for ever to deliver what its client does not read.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, round(1000 * patience))
    return listener


def http_server(
    app: FastAPI, limits: Limits, certificate: Path | None = None, key: Path | None = None
) -> uvicorn.Server:
    config = uvicorn.Config(
        app,
        http=_impatient_http(limits.patience),
        ssl_certfile=certificate,
        ssl_keyfile=key,
        # An address may hold the token.
        access_log=False,
        log_level="error",
        lifespan="off",
        proxy_headers=False,
        server_header=False,
        ws_max_size=limits.message_bytes,
        # A pong would wait behind a backlog of audio. Streams notice a silent client themselves.
        ws_ping_interval=None,
        ws_per_message_deflate=False,
        timeout_graceful_shutdown=2,
    )
    try:
        config.load()
    except OSError as error:
        raise InputError(
            f"{certificate} and {key or 'its key'} are not a usable PEM pair: {error}"
        ) from error
    return uvicorn.Server(config)


def _impatient_http(patience: Seconds) -> type[asyncio.Protocol]:
    """uvicorn itself waits for a request's headers without end."""

    class Impatient(H11Protocol):
        def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
            super().connection_made(transport)
            self.loop.call_later(patience, self._close_unless_asked, self.cycle)

        def on_response_complete(self) -> None:
            self.loop.call_later(patience, self._close_unless_asked, self.cycle)
            super().on_response_complete()

        def _close_unless_asked(self, last_request: object) -> None:
            # One that has become a WebSocket is no longer among the connections.
            if self.cycle is last_request and self in self.connections:
                self.transport.close()

    return Impatient

"""The HTTP server."""

import socket
from collections.abc import Collection
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Request, Response, WebSocket
from fastapi.staticfiles import StaticFiles

from fewgram.errors import InputError
from fewgram.serve.guard import Guard
from fewgram.serve.service import Service
from fewgram.serve.streams import caption_stream
from fewgram.serve.uploads import transcribe_upload


def create_app(service: Service, token: str | None = None, host_names: Collection[str] = ()) -> FastAPI:
    # FastAPI's pages about the interface load scripts from elsewhere, and its telemetry follows the
    # environment.
    app = FastAPI(
        openapi_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.add_middleware(Guard, token=token, host_names={name.lower() for name in host_names})

    @app.get("/v1/info")
    async def info() -> dict[str, object]:
        return {
            "domains": [{"name": name, "language": r.language} for name, r in service.recognizers.items()],
            "takes_names": not service.recognizers[service.default].strict,
            "idle_seconds": service.limits.page_idle,
            "upload_bytes": service.limits.upload_bytes,
        }

    @app.post("/v1/audio/transcriptions")
    async def transcriptions(request: Request) -> Response:
        return await transcribe_upload(service, request)

    @app.websocket("/v1/listen")
    async def listen(client: WebSocket) -> None:
        await caption_stream(service, client)

    @app.websocket("/{path:path}")
    async def elsewhere(client: WebSocket) -> None:
        await client.close()

    app.mount("/", StaticFiles(directory=Path(__file__).with_name("page"), html=True))
    return app


def http_server(
    app: FastAPI, service: Service, certificate: Path | None = None, key: Path | None = None
) -> uvicorn.Server:
    config = uvicorn.Config(
        app,
        ssl_certfile=certificate,
        ssl_keyfile=key,
        # An address may hold the token.
        access_log=False,
        log_level="error",
        lifespan="off",
        proxy_headers=False,
        server_header=False,
        ws_max_size=service.limits.message_bytes,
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


def listening_socket(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InputError(f"cannot listen on {host}, port {port}: {error.strerror}. See --port") from error

"""The routes of the HTTP server."""

from collections.abc import Collection
from pathlib import Path

from fastapi import FastAPI, Request, Response, WebSocket
from fastapi.staticfiles import StaticFiles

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

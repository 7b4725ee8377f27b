"""`fewgram serve`."""

import ipaddress
import logging
import secrets
import socket
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from urllib.parse import quote

import typer

from fewgram import progress
from fewgram.cli.options import Encoding
from fewgram.cli.recognizing import (
    Acoustic,
    Beam,
    Hotwords,
    Lists,
    LmWeight,
    SearchOptions,
    Strict,
    WordBonus,
)
from fewgram.errors import InputError, require_extra

if TYPE_CHECKING:
    from fewgram.serve.service import Service
    from fewgram.serve.wyoming import Network

app = typer.Typer()
_log = logging.getLogger(__name__)

_HTTP_PORT, _WYOMING_PORT = 8000, 10300
_NO_DOMAIN = "general"


@app.command()
def serve(
    lm: Annotated[
        list[str] | None,
        typer.Option(
            metavar="MODEL_OR_DOMAIN",
            help="A domain to offer; the first is the default.",
            show_default="no model, and the built-in domains",
        ),
    ] = None,
    strict: Strict = False,
    acoustic: Acoustic = None,
    lists: Lists = None,
    hotwords: Hotwords = None,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, show_default=f"{_HTTP_PORT}; {_WYOMING_PORT} for Wyoming")
    ] = None,
    token: Annotated[
        str | None,
        typer.Option(envvar="FEWGRAM_TOKEN", help="What clients must send. Off loopback, one is made up."),
    ] = None,
    allow_host: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A further name by which clients reach the page.")
    ] = None,
    cert: Annotated[Path | None, typer.Option(help="A TLS certificate, in PEM.")] = None,
    key: Annotated[Path | None, typer.Option(help="Its private key.")] = None,
    wyoming: Annotated[
        bool, typer.Option("--wyoming", help="Serve Home Assistant instead of the page.")
    ] = False,
    allow: Annotated[
        list[str] | None, typer.Option(metavar="ADDRESS", help="A client or network that may use Wyoming.")
    ] = None,
    lm_weight: LmWeight = None,
    word_bonus: WordBonus = None,
    beam: Beam = None,
    encoding: Encoding = None,
) -> None:
    """Start the caption page and its interface, or speech to text for Home Assistant."""
    require_extra("serve", "fastapi", "uvicorn", "websockets", "python_multipart", "wyoming")
    import asyncio

    from fewgram.serve.app import create_app
    from fewgram.serve.connections import http_server, listening_socket
    from fewgram.serve.guard import is_loopback
    from fewgram.serve.wyoming import serve_wyoming

    is_local = is_loopback(host)
    if wyoming and (token or cert or allow_host):
        raise InputError("Wyoming has neither tokens, TLS nor host names; name its clients with --allow")
    if wyoming and not (is_local or allow):
        raise InputError(f"Wyoming has no login, so on {host} it needs --allow ADDRESS for each client")
    if allow and not wyoming:
        raise InputError("--allow is for --wyoming; the page is protected by its --token")
    if key and not cert:
        raise InputError("--key needs its --cert")
    networks = [_network(address) for address in allow or ()]
    default_port = _WYOMING_PORT if wyoming else _HTTP_PORT
    options = SearchOptions(strict, lists, hotwords, lm_weight, word_bonus, beam, encoding)
    with (
        listening_socket(host, default_port if port is None else port) as listener,
        suppress(KeyboardInterrupt),
    ):
        service = _service(lm or [], acoustic, options)
        # A progress line would tell the log how long someone's recording is.
        progress.show_with(None)
        name = socket.gethostname() if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
        address = f"{name}:{listener.getsockname()[1]}"
        if wyoming:
            _log.info("Wyoming is at tcp://%s", address)
            asyncio.run(serve_wyoming(service, listener, networks))
            return
        made_up = not token and (not is_local or bool(allow_host))
        token = secrets.token_urlsafe(18) if made_up else token
        names = [*(allow_host or ()), *(() if is_local else (name, f"{name}.local"))]
        server = http_server(create_app(service, token, names), service.limits, cert, key)
        query = f"?token={quote(token) if made_up else 'YOUR_TOKEN'}" if token else ""
        _log.info("Captions are at %s://%s/%s", "https" if cert else "http", address, query)
        if not (is_local or cert):
            _log.warning(
                "Without --cert, speech crosses the network in the clear and phones give no microphone."
            )
        server.run([listener])


def _network(address: str) -> "Network":
    try:
        return ipaddress.ip_network(address, strict=False)
    except ValueError as error:
        raise InputError(f"--allow takes an address or a network, such as 192.0.2.0/24: {error}") from error


def _service(models: list[str], acoustic_name: str | None, options: SearchOptions) -> "Service":
    from dataclasses import replace

    from fewgram.domain.folder import builtin_names, load_domain
    from fewgram.serve.service import Service

    names = [Path(model).resolve().name.partition(".")[0] or "domain" for model in models]
    if len(set(names)) < len(names):
        raise InputError(f"clients choose a domain by its name, and some are the same: {', '.join(names)}")
    first = options.recognizer(models[0] if models else None, acoustic_name)
    recognizers = {names[0] if models else _NO_DOMAIN: first}
    acoustic, others = first.acoustic, dict(zip(names[1:], models[1:], strict=True))
    if not models:
        others = {name: name for name in builtin_names() if load_domain(name).language in acoustic.languages}
    # Each domain has its own lists, so --list is for the first.
    options = replace(options, lists=None)
    recognizers |= {name: options.recognizer(model, acoustic) for name, model in others.items()}
    if not (options.strict or acoustic.pronounce or _NO_DOMAIN in recognizers):
        recognizers[_NO_DOMAIN] = options.recognizer(None, acoustic)
    for recognizer in recognizers.values():
        recognizer.warm_up()
    return Service(recognizers)

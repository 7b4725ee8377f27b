"""Real servers on loopback, in a thread."""

import json
import subprocess
import threading
import time
from contextlib import contextmanager

from websockets.sync.client import connect

from fewgram.recognition.recognizer import Recognizer
from fewgram.serve.app import create_app
from fewgram.serve.connections import http_server, listening_socket
from fewgram.serve.service import Limits, Service
from tests.recognition.speech import saying


def service_with(**limits):
    heard = {"general": "take two tablets", "post": "one stamp for mcbride"}
    return Service(
        {name: Recognizer(acoustic=saying(text)) for name, text in heard.items()}, Limits(**limits)
    )


@contextmanager
def serving(service, token=None, certificate=None):
    """Gives the server's `host:port`."""
    with listening_socket("127.0.0.1", 0, service.limits.patience) as listener:
        server = http_server(create_app(service, token), service.limits, certificate)
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def stream(address, **start):
    with connect(f"ws://{address}/v1/listen", proxy=None, max_queue=None) as client:
        client.send(json.dumps({"type": "start", **start}))
        yield client


def make_certificate(certificate, key):
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext"
    files = ["-out", certificate, "-keyout", key]
    subprocess.run([*make.split(), "subjectAltName=IP:127.0.0.1", *files], check=True, capture_output=True)


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)

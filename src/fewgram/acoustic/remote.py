"""An acoustic model that runs on Dask workers.

Only windows of samples go out, and scores come back. The workers need no files but the model's, and
see neither word lists nor text.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from fewgram.acoustic.ctc import CtcModel
from fewgram.acoustic.loading import load_acoustic
from fewgram.arrays import Floats
from fewgram.errors import FewgramError, InputError, require_extra

_CONNECT_SECONDS = 10
_loading = threading.Lock()


class Cluster(NamedTuple):
    model: CtcModel
    workers: int
    """How many windows to send at once to keep the cluster busy."""


@contextmanager
def on_cluster(address: str, name: str | None) -> Iterator[Cluster]:
    require_extra("cluster", "distributed")
    from distributed import Client, KilledWorker

    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address}: {error}") from error
    with client:
        try:
            client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
        except TimeoutError as error:
            raise InputError(f"the Dask scheduler at {address} has no workers") from error

        def network(samples: Floats) -> Floats:
            try:
                scores: Floats = client.submit(_scores, name, samples, pure=False).result()
            except KilledWorker as error:
                raise FewgramError(
                    "the Dask workers keep dying; they may lack memory for the model"
                ) from error
            return scores

        described: CtcModel = client.submit(_description, name, pure=False).result()
        yield Cluster(replace(described, network=network), 2 * sum(client.nthreads().values()))


def _model(name: str | None) -> CtcModel:
    with _loading:
        return _loaded(name)


@cache
def _loaded(name: str | None) -> CtcModel:
    model = load_acoustic(name)
    if not isinstance(model, CtcModel):
        raise InputError("an HMM scores speech faster than a cluster receives it; leave out --scheduler")
    return model


def _description(name: str | None) -> CtcModel:
    return replace(_model(name), network=_not_here, network_on=None)


def _not_here(samples: Floats) -> Floats:
    raise AssertionError("the network stays on the workers")


def _scores(name: str | None, samples: Floats) -> Floats:
    model = _model(name)
    # Dask runs one task on each of a worker's threads.
    return (replace(model, network=model.network_on(1)) if model.network_on else model).scores(samples)

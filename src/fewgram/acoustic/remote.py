"""An acoustic model that runs on Dask workers.

Only windows of samples go out, and scores come back. The workers need no files but the model's, and
see neither word lists nor text.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, partial

from fewgram.acoustic.ctc import CtcModel
from fewgram.acoustic.loading import load_acoustic
from fewgram.arrays import Floats
from fewgram.errors import FewgramError, InputError
from fewgram.ngram.cluster import connect

_loading = threading.Lock()


@contextmanager
def on_cluster(address: str, name: str | None) -> Iterator[tuple[CtcModel, int]]:
    """The model, and how many windows to send at once to keep the cluster busy."""
    with connect(address) as cluster:

        def network(samples: Floats) -> Floats:
            scores: Floats = next(cluster.run(_scores, [(name, samples)]))
            return scores

        described = next(cluster.run(_description, [(name,)]))
        if isinstance(described, FewgramError):
            raise described
        yield replace(described, network=network), 2 * cluster.threads


def _description(name: str | None) -> CtcModel | FewgramError:
    """The model without its weights. An error that is raised here would be blamed on the cluster."""
    try:
        return replace(_model(name), network=partial(_scores, name), network_on=None)
    except FewgramError as error:
        return error


def _scores(name: str | None, samples: Floats) -> Floats:
    return _model(name).scores(samples)


def _model(name: str | None) -> CtcModel:
    with _loading:
        return _loaded(name)


@cache
def _loaded(name: str | None) -> CtcModel:
    model = load_acoustic(name)
    if not isinstance(model, CtcModel):
        raise InputError("an HMM scores speech faster than a cluster receives it; leave out --scheduler")
    # Dask runs one task on each of a worker's threads.
    return replace(model, network=model.network_on(1)) if model.network_on else model

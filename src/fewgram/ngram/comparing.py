"""Ranking smoothers and orders on a user's own text."""

from collections.abc import Sequence
from itertools import compress, cycle, product
from typing import NamedTuple

import numpy as np

from fewgram import progress
from fewgram.errors import InputError, Place, require_extra
from fewgram.files import StrPath, atomic_path
from fewgram.ngram.counts import check_order
from fewgram.ngram.smoothers import SMOOTHERS, smoother_named
from fewgram.ngram.training import train
from fewgram.text.corpus import Sentences, Text, pieces_of, token_bytes

ORDERS = (1, 2, 3, 4, 5)
PLOT_FORMATS = (".png", ".svg", ".pdf")


class Trial(NamedTuple):
    smoothing: str
    order: int
    perplexity: float
    perplexity_known: float
    ngrams: int


def compare(
    text: Text,
    *,
    dev: Text | None = None,
    smoothings: Sequence[str] = (),
    orders: Sequence[int] = (),
    language: str | None = None,
    characters: bool = False,
    encoding: str | None = None,
) -> list[Trial]:
    """Each smoother at each order, best first, measured on `dev` or else on a tenth of `text`."""
    names = smoothings or [name for name in SMOOTHERS if name != "mle"]
    for name, order in product(names, orders or ORDERS):
        smoother_named(name)
        check_order(order)

    def read(source: Text) -> Sentences:
        """Divided into tokens once, for all the models."""
        pieces = (token_bytes(piece, language, characters).decode() for piece in pieces_of(source, encoding))
        return Sentences(line for piece in pieces for line in piece.split("\n") if line.strip())

    training, testing = _hold_out(read(text)) if dev is None else (read(text), read(dev))
    trials = []
    for name, order in progress.track(list(product(names, orders or ORDERS)), "Comparing"):
        model = train(training, order, name)
        trials.append(Trial(name, order, *model.measure(testing)[:2], sum(model.sizes)))
    return sorted(trials, key=lambda trial: trial.perplexity)


def _hold_out(sentences: list[str]) -> tuple[Sentences, Sentences]:
    """Every tenth of a hundred stretches, since neighbouring sentences are too much alike."""
    if len(sentences) < 2:
        raise InputError("comparing needs at least two sentences, or --dev")
    is_held_out = np.arange(len(sentences)) * 100 // len(sentences) % 10 == 0
    if len(sentences) < 100:
        is_held_out = np.arange(len(sentences)) % 10 == 0
    return Sentences(compress(sentences, ~is_held_out)), Sentences(compress(sentences, is_held_out))


def check_plot(path: StrPath) -> None:
    require_extra("plot", "matplotlib")
    if not str(path).lower().endswith(PLOT_FORMATS):
        raise InputError(f"a plot's name must end in {', '.join(PLOT_FORMATS)}", Place(str(path)))


def plot(trials: Sequence[Trial], path: StrPath) -> None:
    """Perplexity against order, with a line for each smoother."""
    check_plot(path)
    from matplotlib.figure import Figure
    from matplotlib.ticker import ScalarFormatter

    figure = Figure(figsize=(8, 5), layout="constrained")
    axes = figure.add_subplot(xlabel="order", ylabel="perplexity (lower is better)", yscale="log")
    for name, marker in zip(dict.fromkeys(trial.smoothing for trial in trials), cycle("osD^v"), strict=False):
        points = sorted((trial.order, trial.perplexity) for trial in trials if trial.smoothing == name)
        axes.plot(*zip(*points, strict=True), marker=marker, label=name)
    axes.set_xticks(sorted({trial.order for trial in trials}))
    axes.yaxis.set_major_formatter(ScalarFormatter())
    axes.yaxis.set_minor_formatter(ScalarFormatter())
    figure.legend(loc="outside right upper")
    with atomic_path(path) as temporary:
        figure.savefig(temporary, dpi=150)

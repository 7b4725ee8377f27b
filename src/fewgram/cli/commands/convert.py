"""`fewgram convert`, `fewgram mix` and `fewgram prune`."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from fewgram.cli.commands.score import Model
from fewgram.cli.numbers import ManyNumbers
from fewgram.cli.options import Encoding, Output
from fewgram.cli.output import require_folder

app = typer.Typer()


@app.command()
def convert(
    model: Model,
    output: Annotated[str, typer.Argument(help="A name that ends in .fg, .arpa or .arpa.gz.")],
    encoding: Encoding = None,
) -> None:
    """Write a model in another format."""
    from fewgram.models.loading import load
    from fewgram.scoring import names_arpa

    names_arpa(output)
    require_folder(output)
    load(model, encoding).save(output)


@app.command(cls=ManyNumbers)
def mix(
    models: Annotated[list[Path], typer.Argument(help="ARPA or .fg files, of any vocabulary and order.")],
    output: Output,
    weights: Annotated[list[float] | None, typer.Option(help="One for each model; equal by default.")] = None,
    dev: Annotated[Path | None, typer.Option(help="Tune the weights on these sentences.")] = None,
    encoding: Encoding = None,
) -> None:
    """Mix several models into one."""
    from fewgram.models import combining
    from fewgram.models.loading import load
    from fewgram.scoring import names_arpa

    names_arpa(output)
    parts = [load(path) for path in models]
    combining.mix(parts, weights or None, dev=dev, encoding=encoding).save(output)


@app.command()
def prune(
    model: Model,
    output: Output,
    threshold: Annotated[
        float | None,
        typer.Option(help="Drop n-grams that change perplexity by less than this, such as 1e-7."),
    ] = None,
    size: Annotated[
        int | None, typer.Option(help="Keep at most this many n-grams, unigrams included.")
    ] = None,
    order: Annotated[int | None, typer.Option(help="Drop longer n-grams.")] = None,
) -> None:
    """Make an n-gram model smaller."""
    from fewgram.models import combining
    from fewgram.models.loading import load
    from fewgram.scoring import names_arpa

    names_arpa(output)
    pruned = combining.prune(load(model), threshold=threshold, size=size, order=order)
    pruned.save(output)
    logging.getLogger(__name__).info("Wrote %s.", pruned.summary())

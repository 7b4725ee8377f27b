"""`fewgram train` and `fewgram compare`."""

import logging
from pathlib import Path
from typing import Annotated, Any

import typer

from fewgram.cli.numbers import ManyNumbers
from fewgram.cli.options import AsJson, Encoding, Output
from fewgram.cli.output import print_json, require_folder

app = typer.Typer()

Texts = Annotated[
    list[Path],
    typer.Argument(help="Files with one sentence a line, plain or gz, bz2 or xz; - for standard input."),
]
Normalize = Annotated[bool, typer.Option("--normalize", help="Turn the text into its spoken form.")]
Language = Annotated[str | None, typer.Option(help="The language to normalise in, if not English.")]
Characters = Annotated[bool, typer.Option("--characters", help="Take each character as a token.")]


def spoken_language(normalize: bool, language: str | None) -> str | None:
    return language or ("en" if normalize else None)


def _option(panel: str, description: str, **settings: Any) -> Any:
    return typer.Option(help=description, rich_help_panel=panel, **settings)


@app.command(cls=ManyNumbers)
def train(
    text: Texts,
    output: Output,
    order: Annotated[int, typer.Option(help="The longest n-gram; 0 makes all words equally likely.")] = 3,
    smoothing: Annotated[
        str,
        _option(
            "Smoothing",
            "tuned (the best), modified-kneser-ney, kneser-ney, absolute, witten-bell, jelinek-mercer, "
            "katz, good-turing, dirichlet, add-k, add-one or mle.",
        ),
    ] = "modified-kneser-ney",
    form: Annotated[str | None, _option("Smoothing", "interpolated or backoff.")] = None,
    discounts: Annotated[
        list[float] | None, _option("Smoothing", "What counts of 1, 2, ... give up.")
    ] = None,
    add: Annotated[
        float | None, _option("Smoothing", "The k of add-k, or the weight of dirichlet's prior.")
    ] = None,
    weights: Annotated[
        list[float] | None, _option("Smoothing", "For jelinek-mercer, from unigrams up.")
    ] = None,
    fit: Annotated[
        str | None, _option("Smoothing", "Fit the parameters by cross-validation or leave-one-out.")
    ] = None,
    dev: Annotated[Path | None, _option("Smoothing", "Fit them on this held-out text.")] = None,
    prune: Annotated[
        list[float] | None,
        _option("Size", "Leave out n-grams seen no more often than this, from unigrams up."),
    ] = None,
    vocabulary: Annotated[
        Path | None, _option("Size", "A file of the model's words; others count as <unk>.")
    ] = None,
    vocabulary_size: Annotated[
        int | None, _option("Size", "Keep only this many of the commonest words.")
    ] = None,
    memory: Annotated[str | None, _option("Large texts", "The most to use, such as 2G or 80%.")] = None,
    temp: Annotated[Path | None, _option("Large texts", "Where shards go, if not beside the output.")] = None,
    scheduler: Annotated[
        str | None, _option("Large texts", "The address of a Dask scheduler to count on.")
    ] = None,
    normalize: Normalize = False,
    language: Language = None,
    characters: Characters = False,
    encoding: Encoding = None,
) -> None:
    """Train an n-gram model on text."""
    from fewgram.ngram import training
    from fewgram.scoring import names_arpa

    names_arpa(output)
    require_folder(output, *text)
    model = training.train(
        text,
        order,
        smoothing,
        form=form,
        discounts=discounts or (),
        add=add,
        weights=weights or (),
        fit=fit,
        dev=dev,
        prune=prune or (),
        vocabulary=vocabulary,
        vocabulary_size=vocabulary_size,
        language=spoken_language(normalize, language),
        characters=characters,
        encoding=encoding,
        memory=memory,
        # The system's temporary folder is often small, or in memory itself.
        temp=temp or (None if output == "-" else Path(output).parent),
        scheduler=scheduler,
    )
    model.save(output)
    logging.getLogger(__name__).info("Wrote %s.", model.summary())


@app.command(cls=ManyNumbers)
def compare(
    text: Texts,
    dev: Annotated[
        Path | None, typer.Option(help="Measure on this, instead of on a tenth of the text.")
    ] = None,
    order: Annotated[list[int] | None, typer.Option(help="The orders to try, if not 1 to 5.")] = None,
    smoothing: Annotated[
        list[str] | None, typer.Option(help="A smoother to try; all but mle by default.")
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(help="Draw the results in this .png, .svg or .pdf file.")
    ] = None,
    normalize: Normalize = False,
    language: Language = None,
    characters: Characters = False,
    encoding: Encoding = None,
    as_json: AsJson = False,
) -> None:
    """Rank smoothers and orders by their perplexity on your text."""
    from fewgram.ngram import comparing

    if plot:
        comparing.check_plot(require_folder(str(plot)))
    trials = comparing.compare(
        text,
        dev=dev,
        smoothings=smoothing or (),
        orders=order or (),
        language=spoken_language(normalize, language),
        characters=characters,
        encoding=encoding,
    )
    if as_json:
        for trial in trials:
            print_json(trial._asdict())
    else:
        print(f"{'smoothing':<20} {'order':>5} {'perplexity':>11} {'known words':>12} {'n-grams':>12}")
        for name, length, perplexity, known, ngrams in trials:
            print(f"{name:<20} {length:>5} {perplexity:>11.6g} {known:>12.6g} {ngrams:>12,}")
    if plot:
        comparing.plot(trials, plot)

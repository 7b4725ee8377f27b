"""`fewgram perplexity` and `fewgram score`."""

import math
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from fewgram.cli.commands.train import Characters, Language, Normalize, spoken_language
from fewgram.cli.options import AsJson, Encoding
from fewgram.cli.output import print_json

if TYPE_CHECKING:
    from fewgram.models.ranking import WordScore
    from fewgram.scoring import LanguageModel

app = typer.Typer()

Model = Annotated[Path, typer.Argument(help="An ARPA or .fg file.")]
Text = Annotated[Path, typer.Argument(help="A file with one sentence a line; - for standard input.")]
Threads = Annotated[int, typer.Option(min=1, help="How many threads score at once.")]


def open_for_text(path: Path, language: str | None, characters: bool) -> "LanguageModel[Any]":
    """The model, set to divide text as the options say, since an ARPA file cannot remember that."""
    from fewgram.models.loading import load

    model = load(path)
    model.language, model.characters = model.language or language, model.characters or characters
    return model


@app.command()
def perplexity(
    model: Model,
    text: Text,
    normalize: Normalize = False,
    language: Language = None,
    characters: Characters = False,
    threads: Threads = 1,
    encoding: Encoding = None,
    as_json: AsJson = False,
) -> None:
    """Measure how well a model predicts a text."""
    lm = open_for_text(model, spoken_language(normalize, language), characters)
    result = lm.measure(text, encoding=encoding, threads=threads)
    if as_json:
        print_json(result._asdict())
        return
    print(f"perplexity      {result.perplexity:.6g}")
    print(f"  known words   {result.perplexity_known:.6g}")
    print(f"cross-entropy   {result.cross_entropy:.4f} bits a token")
    print(f"tokens          {result.tokens:,}, in {result.sentences:,} sentences")
    print(f"unknown words   {result.oov:,} ({result.oov_rate:.2%})")


@app.command()
def score(
    model: Model,
    text: Text,
    rank: Annotated[bool, typer.Option("--rank", help="Sort by naturalness: the score per token.")] = False,
    words: Annotated[
        bool, typer.Option("--words", help="Show each word's probability and matched order.")
    ] = False,
    normalize: Normalize = False,
    language: Language = None,
    characters: Characters = False,
    threads: Threads = 1,
    encoding: Encoding = None,
    as_json: AsJson = False,
) -> None:
    """Print the natural log of each sentence's probability."""
    from fewgram.models import ranking

    lm = open_for_text(model, spoken_language(normalize, language), characters)
    results = (ranking.rank if rank else ranking.score_sentences)(
        lm, text, words=words, encoding=encoding, threads=threads
    )
    for sentence, logprob, naturalness, details in results:
        if as_json:
            record = {"sentence": sentence, "logprob": logprob, "naturalness": naturalness}
            print_json(record | {"words": [word._asdict() for word in details]} if words else record)
        else:
            head = f"{naturalness if rank else logprob:.4f}\t{sentence}\n"
            sys.stdout.write(head + "".join(map(_word_line, details)))


def probability(logprob: float) -> float:
    """An ARPA file's back-off weights can take a word's score above one, and beyond what a float holds."""
    return math.exp(min(logprob, 0))


def _word_line(score: "WordScore") -> str:
    word, logprob, known, order = score
    source = "unknown" if not known else f"{order}-gram" if order else ""
    return f"  {logprob:9.4f}  p={probability(logprob):<10.4g} {source:<8} {word}\n"

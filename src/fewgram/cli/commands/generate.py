"""`fewgram generate` and `fewgram predict`."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from fewgram.cli.commands.score import Model, open_for_text, probability
from fewgram.cli.commands.train import Characters
from fewgram.cli.options import AsJson, Encoding, Seed
from fewgram.cli.output import print_json

app = typer.Typer()


@app.command()
def generate(
    source: Annotated[str, typer.Argument(metavar="MODEL_OR_DOMAIN", help="A model file, or a domain.")],
    n: Annotated[int, typer.Option("-n", min=0, help="How many sentences.")] = 10,
    seed: Seed = None,
    prompt: Annotated[str, typer.Option(help="How each sentence begins.")] = "",
    temperature: Annotated[
        float, typer.Option(min=0, help="Below 1 favours likely words; above 1, rare ones.")
    ] = 1.0,
    greedy: Annotated[bool, typer.Option("--greedy", help="Always take the likeliest word.")] = False,
    beam: Annotated[
        int | None, typer.Option(min=1, help="Search for the likeliest sentences, this widely.")
    ] = None,
    max_words: Annotated[int, typer.Option(min=1, help="Where a model's sentence is cut off.")] = 200,
    characters: Characters = False,
    encoding: Encoding = None,
    as_json: AsJson = False,
) -> None:
    """Write sentences of a model, or of a domain's grammar."""
    from fewgram.domain.folder import is_domain, load_domain

    if greedy or not temperature:
        beam = beam or 1
    sentences: Iterable[str]
    if is_domain(source) and not (prompt or beam or temperature != 1):
        from fewgram.grammar.sampling import sample

        sentences = sample(load_domain(source, encoding).grammar, n, seed)
    else:
        from fewgram.domain.building import build
        from fewgram.models.generation import beam_search

        model = (
            build(source, encoding=encoding)
            if is_domain(source)
            else open_for_text(Path(source), None, characters)
        )
        if beam:
            sentences = [
                found.text for found in beam_search(model, prompt, beam=beam, max_words=max_words)[:n]
            ]
        else:
            sentences = model.sample(
                n, seed=seed, temperature=temperature, prompt=prompt, max_words=max_words
            )
    for sentence in sentences:
        if as_json:
            print_json({"sentence": sentence})
        else:
            print(sentence)


@app.command()
def predict(
    model: Model,
    prompt: Annotated[list[str] | None, typer.Argument(help="The beginning of a sentence.")] = None,
    n: Annotated[int, typer.Option("-n", min=1, help="How many words.")] = 5,
    characters: Characters = False,
    as_json: AsJson = False,
) -> None:
    """Suggest the likeliest next words."""
    from fewgram.models import generation

    for word, logprob in generation.predict(
        open_for_text(model, None, characters), " ".join(prompt or ()), n
    ):
        if as_json:
            print_json({"word": word, "logprob": logprob, "probability": probability(logprob)})
        else:
            print(f"{probability(logprob):.4f}\t{word}")

"""`fewgram build`."""

from pathlib import Path
from typing import Annotated

import typer

from fewgram.cli.options import Encoding, Output

app = typer.Typer()


@app.command()
def build(
    output: Output,
    domain: Annotated[
        str | None,
        typer.Argument(help="A folder, a grammar file or a built-in name. Leave it out to use text alone."),
    ] = None,
    text: Annotated[
        list[Path] | None, typer.Option(help="Real sentences of the domain, however few.")
    ] = None,
    background: Annotated[
        list[Path] | None, typer.Option(help="General text, or an ARPA or .fg model.")
    ] = None,
    dev: Annotated[Path | None, typer.Option(help="Sentences that only set the sources' weights.")] = None,
    order: Annotated[
        int | None, typer.Option(min=1, help="The longest n-gram; 4 if the domain names none.")
    ] = None,
    language: Annotated[
        str | None, typer.Option(help="A code such as en or cs, if not the domain's.")
    ] = None,
    common_words: Annotated[
        int, typer.Option(min=0, help="How many of the language's commonest words to add.")
    ] = 30_000,
    encoding: Encoding = None,
) -> None:
    """Build a language model from a grammar, word lists, real sentences and a background."""
    from fewgram.domain import building
    from fewgram.scoring import names_arpa

    names_arpa(output)
    model = building.build(
        domain,
        text=text or (),
        background=background or (),
        dev=dev,
        order=order,
        language=language,
        common_words=common_words,
        encoding=encoding,
    )
    model.save(output)

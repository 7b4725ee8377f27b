"""`fewgram init`."""

import logging
from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def init(
    folder: Annotated[Path, typer.Argument(help="The new domain's folder.")],
    like: Annotated[
        str | None, typer.Option("--from", help="A built-in domain to copy, such as clinic or post-office.")
    ] = None,
    language: Annotated[str | None, typer.Option(help="A code such as en or cs; en by default.")] = None,
) -> None:
    """Start a domain: a folder with a grammar and word lists to edit."""
    from fewgram.domain.starter import start_domain

    start_domain(folder, like=like, language=language)
    logging.getLogger(__name__).info(f"Edit {folder / 'grammar.jsgf'} and the files in {folder / 'lists'}.")

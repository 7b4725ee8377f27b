"""Options that several commands share."""

from typing import Annotated

import typer

from fewgram.cli.output import require_folder


def _writable(file: str) -> str:
    return require_folder(file)


AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object per line.")]
Encoding = Annotated[str | None, typer.Option(help="The encoding of text files that are not UTF-8.")]
Output = Annotated[str, typer.Option("--output", "-o", callback=_writable, help="The file to write.")]
Seed = Annotated[int | None, typer.Option(min=0, help="Makes the random choices repeatable.")]

"""`fewgram init` and `import`, which start a domain's files."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from fewgram.cli.options import Encoding, Output
from fewgram.cli.output import require_folder

app = typer.Typer()
log = logging.getLogger(__name__)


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
    log.info(f"Edit {folder / 'grammar.jsgf'} and the files in {folder / 'lists'}.")


@app.command("import")
def import_(
    table: Annotated[str, typer.Argument(help="An Excel workbook or a CSV file, such as a shop's stock.")],
    output: Output,
    column: Annotated[str, typer.Option(help="The heading of the column of names.")],
    weight: Annotated[
        str | None, typer.Option(help="The heading of a column of counts, such as sales.")
    ] = None,
    short_forms: Annotated[
        bool, typer.Option(help="Also list each name without its strength or size, and its rare words.")
    ] = True,
    language: Annotated[
        str | None, typer.Option(help="A code such as en or cs, if not that of the list's domain.")
    ] = None,
    encoding: Encoding = None,
) -> None:
    """Make a word list from a column of a spreadsheet."""
    from fewgram.domain.folder import language_code, language_of_list
    from fewgram.domain.importing import import_list

    require_folder(output, table)
    language = language_code(language) if language else language_of_list(output, encoding)
    rows, sheets, entries, added = import_list(
        table, output, column, language, weight=weight, short_forms=short_forms, encoding=encoding
    )
    of_sheets = f" of {', '.join(map(repr, sheets))}" if sheets else ""
    log.info(f"{output} has {entries:,} phrases in '{language}', from {rows:,} rows{of_sheets}.")
    if added:
        log.info(f"Of those, {len(added):,} are short forms, such as {', '.join(map(repr, added[:3]))}.")

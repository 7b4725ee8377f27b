"""`fewgram evaluate`."""

import logging
from typing import Annotated

import typer

from fewgram.cli.options import AsJson, Encoding
from fewgram.cli.output import print_json, print_table, report_error, require_folder
from fewgram.cli.recognizing import (
    Acoustic,
    Beam,
    Hotwords,
    Lists,
    Lm,
    LmWeight,
    SearchOptions,
    Strict,
    WordBonus,
)
from fewgram.errors import InputError, Place

app = typer.Typer()


@app.command()
def evaluate(
    manifest: Annotated[str, typer.Argument(help="A table with the columns path and transcript.")],
    lm: Lm = None,
    strict: Strict = False,
    acoustic: Acoustic = None,
    lists: Lists = None,
    hotwords: Hotwords = None,
    terms: Annotated[
        list[str] | None, typer.Option(metavar="LIST", help="Measure recall on this list only.")
    ] = None,
    report: Annotated[str | None, typer.Option(metavar="FILE.html", help="Write a report here.")] = None,
    tune: Annotated[bool, typer.Option("--tune", help="Fit the search weights and store them.")] = False,
    output: Annotated[
        str | None, typer.Option("--output", "-o", help="Where --tune saves the model; by default in place.")
    ] = None,
    as_json: AsJson = False,
    lm_weight: LmWeight = None,
    word_bonus: WordBonus = None,
    beam: Beam = None,
    encoding: Encoding = None,
) -> None:
    """Measure word errors on your recordings, with the language model and without."""
    from fewgram.audio.manifest import read_manifest
    from fewgram.domain.building import model_for
    from fewgram.files import open_output
    from fewgram.ngram.classes import ClassModel
    from fewgram.ngram.model import NgramModel
    from fewgram.recognition import evaluation
    from fewgram.recognition import report as reports

    tuned_file = _tuned_file(lm, output, strict) if tune else None
    if output and not tune:
        raise InputError("--output is for the model that --tune saves. For a report, use --report")
    if report and not report.lower().endswith((".html", ".htm")):
        raise InputError("a report's name must end in .html", Place(report))
    for destination in filter(None, [report, tuned_file]):
        require_folder(destination)
    recordings = read_manifest(manifest, encoding)
    # Loaded apart from --list, whose entries must not be saved with the weights.
    model = model_for(lm, encoding=encoding) if lm else None
    options = SearchOptions(strict, lists, hotwords, lm_weight, word_bonus, beam, encoding)
    result = evaluation.evaluate(
        options.recognizer(model, acoustic), recordings, terms=terms or (), tune=tune
    )

    for failure in result.failures:
        report_error(failure)
    if as_json:
        print_json(result.record())
    else:
        print_table(reports.SUMMARY_HEADER, reports.summary_rows(result))
        if confusions := reports.confusion_rows(result, 10):
            print_table(reports.CONFUSION_HEADER, confusions)
        print(reports.verdict(result))
    if report:
        with open_output(report) as file:
            file.write(reports.html_report(result).encode(errors="backslashreplace"))
    if isinstance(model, NgramModel | ClassModel) and tuned_file and result.tuned:
        model.with_search_weights(result.tuned).save(tuned_file)
        logging.getLogger(__name__).info("The weights are stored in %s.", tuned_file)
    if result.failures:
        raise typer.Exit(1)


def _tuned_file(lm: str | None, output: str | None, strict: bool) -> str:
    if not lm or strict:
        raise InputError("--tune fits the weights of soft decoding: give --lm, and leave out --strict")
    file = output or lm
    if not file.lower().endswith(".fg"):
        raise InputError("only a .fg file can keep the weights: add -o MODEL.fg")
    return file

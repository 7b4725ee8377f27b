"""`fewgram build`."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fewgram.cli.options import AsJson, Encoding, Output
from fewgram.cli.output import print_json, require_folder

if TYPE_CHECKING:
    from fewgram.domain.building import Built

app = typer.Typer()
log = logging.getLogger(__name__)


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
    sampled: Annotated[
        list[Path] | None, typer.Option(help="A model from neural distill, or text from a tuned one.")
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
    tagger: Annotated[Path | None, typer.Option(help="Mix in n-grams of this tagger's tags.")] = None,
    encoding: Encoding = None,
    as_json: AsJson = False,
) -> None:
    """Build a language model from a grammar, word lists, real sentences and a background."""
    from fewgram.domain.building import build_and_report, open_domain
    from fewgram.domain.materials import Request
    from fewgram.scoring import names_arpa

    names_arpa(output)
    require_folder(output, *background or (), *sampled or (), tagger)
    if as_json and output == "-":
        raise typer.BadParameter("--json and -o - would both write to standard output")
    opened = open_domain(domain, language, encoding)
    texts = text or (), background or (), sampled or ()
    built = build_and_report(Request(opened, *texts, dev, order, common_words, tagger, encoding))
    built.model.save(output)
    if as_json:
        for contribution in built.contributions:
            print_json(contribution._asdict())
    else:
        _report(built)


def _report(built: "Built") -> None:
    width = max(len(each.source) for each in built.contributions)
    log.info(f"{'Source':{width}}  {'n-grams':>11}  share")
    for source, ngrams, share in built.contributions:
        log.info(f"{source:{width}}  {ngrams:11,}  {share:5.0%}")
    if built.validation:
        words, usual, fitted, grammar_learned = built.validation
        log.info(f"Weights fitted on {words:,} held-out words: perplexity {fitted:.1f}, from {usual:.1f}.")
        if grammar_learned:
            log.info("The grammar's own weights were learnt from the sentences too.")

"""`fewgram check`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any

import typer

from fewgram.cli.options import AsJson, Encoding
from fewgram.cli.output import print_json
from fewgram.errors import InputError, Place

if TYPE_CHECKING:
    from fewgram.grammar.rules import Flaw, Grammar

app = typer.Typer()

_FLAWS = {
    "undefined": "is used but not defined",
    "unreachable": "is unreachable: no public rule leads to it",
    "unproductive": "is unproductive: no words can complete it",
}


class _Report:
    """Findings, as fields for --json and as lines for people."""

    def __init__(self) -> None:
        self.fields: dict[str, Any] = {}
        self.lines: list[str] = []
        self.failed = False

    def add(self, lines: Sequence[str], **fields: Any) -> None:
        self.lines += lines
        self.fields |= fields

    def show(self, as_json: bool) -> None:
        if as_json:
            print_json(self.fields)
        else:
            print("\n".join(self.lines))


@app.command()
def check(
    domain_or_model: Annotated[str, typer.Argument(help="A folder, grammar file, built-in name or model.")],
    text: Annotated[str | None, typer.Option(help="Real sentences, to see what the grammar lacks.")] = None,
    acoustic: Annotated[str | None, typer.Option(help="An acoustic model that must spell the words.")] = None,
    as_json: AsJson = False,
    encoding: Encoding = None,
) -> None:
    """Find the flaws of a grammar or a model, and say what it covers."""
    from fewgram.domain.folder import is_domain

    report = _Report()
    if is_domain(domain_or_model):
        grammar: Grammar | None = _check_domain(report, domain_or_model, encoding, as_json)
    else:
        grammar = _check_model(report, domain_or_model, encoding, needs_grammar=bool(text or acoustic))
    if grammar and acoustic:
        _check_spelling(report, grammar, acoustic)
    if grammar and text:
        _check_coverage(report, grammar, text, encoding)
    report.show(as_json)
    raise typer.Exit(report.failed)


def _check_domain(report: _Report, name: str, encoding: str | None, as_json: bool) -> "Grammar":
    from fewgram.domain.folder import load_domain
    from fewgram.grammar.builder import FlawedGrammarError
    from fewgram.grammar.checking import summarize

    try:
        grammar = load_domain(name, encoding).grammar
    except FlawedGrammarError as error:
        _add_flaws(report, error.flaws)
        report.show(as_json)
        raise
    _add_flaws(report, grammar.flaws)
    kind, (sentences, is_exact), perplexity, endless = summarize(grammar)
    if sentences is None:
        size = "infinitely many" if is_exact else "too many to count"
    else:
        size = f"{sentences:,}" if is_exact else f"at most {sentences:,}"
    report.add(
        [f"kind: {kind}", f"sentences: {size}", endless or f"perplexity: {perplexity:.2f}"],
        kind=kind,
        sentences=sentences,
        sentences_exact=is_exact,
        perplexity=perplexity,
        endless=endless,
    )
    report.failed |= endless is not None
    return grammar


def _add_flaws(report: _Report, flaws: Sequence["Flaw"]) -> None:
    report.add(
        [f"{place}: <{name}> {_FLAWS[kind]}" for kind, name, place in flaws],
        **{kind: [flaw.name for flaw in flaws if flaw.kind == kind] for kind in _FLAWS},
    )


def _check_spelling(report: _Report, grammar: "Grammar", acoustic: str) -> None:
    from fewgram.acoustic.loading import load_acoustic
    from fewgram.grammar.checking import unspellable_words
    from fewgram.search.alphabet import Alphabet

    model = load_acoustic(acoustic)
    words = unspellable_words(grammar, Alphabet(model.labels, model.blank, model.pronounce).can_spell)
    lines = [f"{place}: the acoustic model cannot spell '{word}'" for word, place in words.items()]
    report.add(lines or ["the acoustic model can spell every word"], unspellable=list(words))
    report.failed |= bool(words)


def _check_coverage(report: _Report, grammar: "Grammar", text: str, encoding: str | None) -> None:
    from fewgram.grammar.checking import coverage
    from fewgram.text.corpus import sentences_of

    total, covered, words, phrases = coverage(grammar, sentences_of(text, encoding))
    if not total:
        raise InputError("there are no sentences here", Place(text))
    lines = [f"covered: {covered:,} of {total:,} sentences ({covered / total:.1%})"]
    for title, missing in (("missing words", words), ("missing phrases", phrases)):
        lines += [f"{title}:", *(f"{count:8,}  {item}" for item, count in missing)] if missing else []
    report.add(lines, coverage=covered / total, missing_words=dict(words), missing_phrases=dict(phrases))


def _check_model(report: _Report, path: str, encoding: str | None, needs_grammar: bool) -> "Grammar | None":
    from fewgram.grammar.model import GrammarModel
    from fewgram.models.checking import check_any_model
    from fewgram.models.loading import load

    model = load(path, encoding)
    if needs_grammar and not isinstance(model, GrammarModel):
        raise InputError("--text and --acoustic need a grammar, and this model has none", Place(path))
    worst_sum, sums_to_one, refusals = check_any_model(model, path, encoding)
    lines = [f"{tool} would refuse its ARPA: {reason}" for tool, reason in refusals.items()]
    verdict = "sums to one" if sums_to_one else "does not sum to one"
    report.add(
        [
            f"{verdict}: the worst context gives {worst_sum:.6f}",
            *(lines or ["no known tool would refuse its ARPA"]),
        ],
        sums_to_one=sums_to_one,
        worst_sum=worst_sum,
        refusals=refusals,
    )
    report.failed |= not sums_to_one
    return model.grammar if isinstance(model, GrammarModel) else None

"""`fewgram parse`."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer

from fewgram.cli.options import AsJson, Encoding
from fewgram.cli.output import print_json, report_error, require_folder
from fewgram.errors import InputError, Place

if TYPE_CHECKING:
    from fewgram.grammar.analysis import Analysis, Failure

app = typer.Typer()

_MOST_EXPECTED_SHOWN = 20


@app.command()
def parse(
    domain: Annotated[str, typer.Argument(help="A folder, a grammar file or a built-in name.")],
    text: Annotated[str, typer.Argument(help="A file with one sentence a line, or - for standard input.")],
    best: Annotated[int, typer.Option("--best", "-k", min=1, max=10_000, help="How many trees to give.")] = 1,
    draw: Annotated[bool, typer.Option("--draw", help="Draw the trees in the terminal.")] = False,
    svg: Annotated[str | None, typer.Option(help="Draw the trees in this file.")] = None,
    as_json: AsJson = False,
    encoding: Encoding = None,
) -> None:
    """Parse sentences with a grammar, or say where they leave it."""
    import logging

    from fewgram.domain.folder import load_domain
    from fewgram.files import display_name, open_output
    from fewgram.grammar.analysis import analyze
    from fewgram.grammar.parsing import Parser
    from fewgram.grammar.weights import endless_error
    from fewgram.text.corpus import sentences_of
    from fewgram.text.normalize import tokenize

    if svg:
        require_folder(svg, domain, text)
    grammar = load_domain(domain, encoding).grammar
    parser = Parser(grammar)
    if any(rule.weighted for rule in grammar.rules) and (endless := endless_error(grammar)):
        logging.getLogger(__name__).warning("%s.", endless)
    pictured, refused = [], False
    for number, sentence in enumerate(sentences_of(text, encoding), 1):
        words = tokenize(sentence, grammar.language)
        try:
            analysis = analyze(parser, words, best)
        except InputError as error:
            report_error(InputError(f"sentence {number}: {error.message}", Place(display_name(text))))
            refused = True
            continue
        if as_json:
            print_json(_record(sentence.strip(), analysis))
        else:
            _show(words, analysis, draw)
        pictured += analysis.trees if svg else []
    if svg:
        from fewgram.grammar.drawing import draw_svg

        with open_output(svg) as stream:
            stream.write(draw_svg(pictured).encode())
    raise typer.Exit(refused)


def _record(sentence: str, analysis: "Analysis") -> dict[str, Any]:
    trees = [{"tree": str(tree), "logprob": tree.logprob} for tree in analysis.trees]
    return {
        "sentence": sentence,
        "parses": analysis.parses,
        "logprob": analysis.logprob,
        "tree": trees[0]["tree"] if trees else None,
        "match": analysis.match and asdict(analysis.match),
        "trees": trees,
        "failure": analysis.failure and analysis.failure._asdict(),
    }


def _show(words: list[str], analysis: "Analysis", draw: bool) -> None:
    print(" ".join(words))
    if analysis.failure:
        print(f"  no parse: {_reason(words, analysis.failure)}")
        return
    parses = {1: "1 parse", float("inf"): "endless parses"}.get(
        analysis.parses, f"{analysis.parses:,} parses"
    )
    print(f"  {parses}, log probability {analysis.logprob:.4f}")
    for slot, value in analysis.match.slots.items() if analysis.match else ():
        print(f"  {slot}: {value}")
    for tree in analysis.trees:
        print(f"  {tree.logprob:.4f} {tree}" if len(analysis.trees) > 1 else f"  {tree}")
        if draw:
            from fewgram.grammar.drawing import draw_text

            print(f"\n{draw_text(tree)}\n")


def _reason(words: list[str], failure: "Failure") -> str:
    reached, expected, could_end = failure
    where = f'after "{" ".join(words[:reached])}"' if reached else "at the start"
    found = f'"{words[reached]}"' if reached < len(words) else "the end"
    options = ["the end"] * could_end + expected[:_MOST_EXPECTED_SHOWN]
    more = len(expected) - _MOST_EXPECTED_SHOWN
    return f"{where} comes {found}. Expected: {', '.join(options)}{f' and {more:,} more' if more > 0 else ''}"

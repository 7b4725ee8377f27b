"""`fewgram tag`."""

from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from fewgram.cli.options import AsJson, Encoding, Output
from fewgram.cli.output import print_json
from fewgram.errors import InputError, Place

app = typer.Typer()
tag = typer.Typer(no_args_is_help=True, help="Train and use a part-of-speech tagger.")
app.add_typer(tag, name="tag")


class Column(StrEnum):
    upos = "upos"
    xpos = "xpos"
    feats = "feats"


class Reduction(StrEnum):
    one_against_all = "one-against-all"
    filter_tree = "filter-tree"


TaggerFile = Annotated[str, typer.Argument(metavar="FILE", help="A tagger from `fewgram tag train`.")]
Tagged = Annotated[str, typer.Argument(help="CoNLL-U, CoNLL-X, or lines of word/TAG.")]
OtherColumn = Annotated[
    Column | None, typer.Option(help="The tags' column, if not the one that was learned.")
]


@tag.command()
def train(
    treebank: Tagged,
    output: Output,
    column: Annotated[
        Column | None, typer.Option(help="The tags to learn. By default xpos, or upos if that is empty.")
    ] = None,
    passes: Annotated[int, typer.Option(help="How often each sentence is gone through.")] = 2,
    reduction: Annotated[
        Reduction, typer.Option(help="With hundreds of tags, the tree is faster and a little less accurate.")
    ] = Reduction.one_against_all,
    epochs: Annotated[
        int | None, typer.Option(help="By default 10, or more for a very small treebank.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="Another seed gives a slightly different tagger.")] = 0,
    encoding: Encoding = None,
) -> None:
    """Learn the tags of a treebank."""
    from fewgram.tagging.assembly import unpacked
    from fewgram.tagging.tagger import Tagger

    if Path(unpacked(output)).resolve() == Path(treebank).resolve():
        raise InputError("the tagger would overwrite its treebank. Choose another --output", Place(output))
    Tagger.train(
        treebank,
        column=column and column.value,
        passes=passes,
        reduction=reduction.value,
        epochs=epochs,
        seed=seed,
        encoding=encoding,
    ).save(output)


@tag.command()
def run(
    tagger_file: TaggerFile,
    text: Annotated[str, typer.Argument(help="CoNLL-U, CoNLL-X, or a sentence a line.")],
    output: Output = "-",
    column: OtherColumn = None,
    tokenize: Annotated[
        bool,
        typer.Option("--tokenize", help="In plain text, part punctuation from the words that it touches."),
    ] = False,
    as_json: AsJson = False,
    encoding: Encoding = None,
) -> None:
    """Tag plain text as word/TAG, or fill in one column of a treebank."""
    import json

    from fewgram.files import open_output
    from fewgram.tagging.tagger import Tagger
    from fewgram.tagging.treebank import read_document

    tagger, document = Tagger.load(tagger_file), read_document(text, encoding, tokenize)
    tags = tagger.tag_batch(document.sentences)
    lines = document.retagged(tags, column or tagger.column)
    if as_json:
        records = ({"words": words, "tags": row} for words, row in zip(document.sentences, tags, strict=True))
        lines = (json.dumps(record, ensure_ascii=False) for record in records)
    with open_output(output) as file:
        file.write("\n".join([*lines, ""]).encode())


@tag.command()
def evaluate(
    tagger_file: TaggerFile,
    treebank: Tagged,
    column: OtherColumn = None,
    confusions: Annotated[int, typer.Option(min=0, help="How many of the commonest mistakes to show.")] = 10,
    as_json: AsJson = False,
    encoding: Encoding = None,
) -> None:
    """Compare the tagger's tags with a treebank's."""
    from fewgram.tagging import evaluation
    from fewgram.tagging.tagger import Tagger

    result = evaluation.evaluate(Tagger.load(tagger_file), treebank, column=column, encoding=encoding)
    commonest = result.confusions[:confusions]
    if as_json:
        print_json(asdict(result) | {"confusions": [confusion._asdict() for confusion in commonest]})
        return
    for name, tokens, accuracy in (
        ("all words", result.tokens, result.accuracy),
        ("known", result.known_tokens, result.known_accuracy),
        ("unknown", result.unknown_tokens, result.unknown_accuracy),
    ):
        print(f"{name:<10}{tokens:>10,}" + ("" if accuracy is None else f"{accuracy:>9.2%} right"))
    if commonest:
        print("\ncommonest confusions")
    for reference, predicted, times in commonest:
        print(f"{times:>10,}  {reference} tagged as {predicted}")

"""`fewgram tag`."""

from collections.abc import Iterator
from dataclasses import asdict
from enum import StrEnum
from typing import Annotated

import typer

from fewgram.cli.options import AsJson, Encoding, Output
from fewgram.cli.output import print_json, require_folder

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
        Column | None,
        typer.Option(help="The tags to learn. By default xpos, or upos if most of that is empty."),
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
    from fewgram.tagging.tagger import Tagger

    require_folder(output, treebank)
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
    from fewgram.threads import THREADS

    require_folder(output, tagger_file, text)
    tagger, document = Tagger.load(tagger_file), read_document(text, encoding, tokenize)
    tags = tagger.tag_lazily(document.sentences(), threads=THREADS)
    lines: Iterator[str]
    if as_json:
        pairs = zip(document.sentences(), tags, strict=True)
        lines = (json.dumps({"words": words, "tags": row}, ensure_ascii=False) for words, row in pairs)
    else:
        lines = document.retagged(tags, column or tagger.column)
    with open_output(output) as file:
        file.writelines(f"{line}\n".encode(errors="backslashreplace") for line in lines)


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

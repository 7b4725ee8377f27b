"""`fewgram neural`: train neural language models, and use their word vectors."""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from fewgram.cli.commands.train import Language, Normalize, spoken_language
from fewgram.cli.options import AsJson, Encoding, Output, Seed
from fewgram.cli.output import print_json, require_folder
from fewgram.errors import InputError, Place, require_extra

if TYPE_CHECKING:
    from fewgram.neural.embeddings import Embeddings, Neighbour
    from fewgram.neural.model import NeuralModel

app = typer.Typer()
group = typer.Typer(no_args_is_help=True, help="Neural language models and their word vectors.")
app.add_typer(group, name="neural")

Model = Annotated[str, typer.Argument(help="A neural .fg file, or a Hugging Face causal model.")]
Count = Annotated[int, typer.Option("-n", min=1, help="How many words to show.")]


class Architecture(StrEnum):
    FFNN = "ffnn"
    RNN = "rnn"
    LSTM = "lstm"
    TRANSFORMER = "transformer"


@group.command()
def train(
    text: Annotated[list[str], typer.Argument(metavar="TEXT...", help="Files with one sentence a line.")],
    output: Output,
    arch: Annotated[
        Architecture | None, typer.Option(help="The kind of network.", show_default="lstm")
    ] = None,
    dev: Annotated[
        str | None, typer.Option(help="Text that decides when to stop.", show_default="part of TEXT")
    ] = None,
    base: Annotated[
        str | None,
        typer.Option("--from", help="Go on from a neural .fg file, or from a Hugging Face causal model."),
    ] = None,
    width: Annotated[int | None, typer.Option(min=1, help="The size of word vectors and layers.")] = None,
    layers: Annotated[int | None, typer.Option(min=1, help="How many layers there are.")] = None,
    dropout: Annotated[float | None, typer.Option(min=0, max=0.9, help="The share of units dropped.")] = None,
    learning_rate: Annotated[float | None, typer.Option(min=1e-9, max=1, help="The size of a step.")] = None,
    epochs: Annotated[int, typer.Option(min=1, help="The most passes over the text.")] = 100,
    seed: Seed = 0,
    normalize: Normalize = False,
    language: Language = None,
    encoding: Encoding = None,
) -> None:
    """Train or fine-tune a network. After an interrupt, the same command resumes."""
    require_extra("neural", "torch")
    from fewgram.neural.training import train_neural

    require_folder(output, *text, dev)
    spoken = spoken_language(normalize, language)
    train_neural(
        text,
        dev=dev,
        base=_load(base, spoken) if base else None,
        arch=arch.value if arch else None,
        width=width,
        layers=layers,
        dropout=dropout,
        learning_rate=learning_rate,
        epochs=epochs,
        seed=seed or 0,
        language=spoken,
        encoding=encoding,
        output=output,
    )


@group.command()
def distill(
    model: Model,
    output: Output,
    n: Annotated[int, typer.Option("-n", help="How many sentences to sample.")] = 10_000,
    seed: Seed = 0,
) -> None:
    """Make an n-gram model of what a network says, to give to `build --sampled`."""
    from fewgram.scoring import names_arpa

    names_arpa(require_folder(output, model))
    loaded = _load(model)
    from fewgram.neural import distilling

    distilling.distill(loaded, n, seed=seed).save(output)


@group.command()
def neighbours(
    model: Model,
    words: Annotated[list[str], typer.Argument(metavar="WORD...")],
    n: Count = 10,
    as_json: AsJson = False,
) -> None:
    """Show the words whose vectors are nearest to each WORD's."""
    embeddings = _embeddings(_load(model))
    for word in words:
        for neighbour in embeddings.neighbours(word, n):
            _print(neighbour, as_json, query=word)


@group.command()
def suggest(
    model: Model,
    word_list: Annotated[str, typer.Argument(metavar="LIST", help="A word list, such as lists/symptom.txt.")],
    n: Count = 20,
    encoding: Encoding = None,
    as_json: AsJson = False,
) -> None:
    """Suggest words that are like the entries of a list, and not yet in it."""
    from fewgram.domain.lists import read_list_file

    loaded = _load(model)
    entries = read_list_file("list", word_list, loaded.language or "en", encoding)["list"].entries
    for neighbour in _embeddings(loaded).suggest([entry.spoken for entry in entries], n):
        _print(neighbour, as_json)


@group.command()
def export(model: Model, output: Output) -> None:
    """Write the word vectors in word2vec's text format."""
    require_folder(output, model)
    _embeddings(_load(model)).save(output)


def _load(name: str, language: str | None = None) -> "NeuralModel":
    require_extra("neural", "torch")
    from fewgram.models.pretrained import load_or_fetch
    from fewgram.neural.model import NeuralModel

    model = load_or_fetch(name, language)
    if not isinstance(model, NeuralModel):
        raise InputError("is not a neural model. Make one with: fewgram neural train", Place(name))
    return model


def _embeddings(model: "NeuralModel") -> "Embeddings":
    from fewgram.neural.embeddings import Embeddings

    return Embeddings(model)


def _print(neighbour: "Neighbour", as_json: bool, **fields: str) -> None:
    if as_json:
        print_json(fields | neighbour._asdict())
    else:
        print(*fields.values(), neighbour.word, f"{neighbour.similarity:.3f}", sep="\t")

"""`fewgram topics`: train and show topic models, and adapt n-gram models with them."""

import logging
from typing import TYPE_CHECKING, Annotated

import typer

from fewgram.cli.commands.train import Language, Normalize, spoken_language
from fewgram.cli.options import AsJson, Encoding, Output, Seed
from fewgram.cli.output import print_json, require_folder
from fewgram.errors import InputError, Place

if TYPE_CHECKING:
    from fewgram.topics.model import TopicModel

app = typer.Typer()
group = typer.Typer(no_args_is_help=True, help="Topic models, and n-gram models that follow a conversation.")
app.add_typer(group, name="topics")

TopicFile = Annotated[str, typer.Argument(metavar="TOPICS", help="A file from `topics train`.")]

_MOSTLY_SHARED = 0.1


@group.command()
def train(
    documents: Annotated[
        list[str],
        typer.Argument(metavar="DOCUMENT...", help="A file each, or one file with a document a line."),
    ],
    output: Output,
    topics: Annotated[int, typer.Option(min=1, help="How many topics to find.")] = 20,
    classes: Annotated[
        int, typer.Option(min=0, help="How many classes of function words to find. 0 gives plain LDA.")
    ] = 20,
    sweeps: Annotated[int, typer.Option(min=1, help="How many times each word is sampled.")] = 500,
    seed: Seed = 0,
    normalize: Normalize = False,
    language: Language = None,
    encoding: Encoding = None,
    as_json: AsJson = False,
) -> None:
    """Find the topics of documents, and classes of function words, by HMM-LDA or LDA."""
    from fewgram.scoring import names_arpa
    from fewgram.topics.training import train_topics

    if names_arpa(require_folder(output, *documents)):
        raise InputError("a topic model can only be saved as .fg", Place(output))
    model = train_topics(
        documents,
        topics=topics,
        classes=classes,
        sweeps=sweeps,
        seed=seed or 0,
        language=spoken_language(normalize, language),
        encoding=encoding,
    )
    model.save(output)
    _show(model, 10, as_json)


@group.command()
def show(
    topics: TopicFile,
    words: Annotated[int, typer.Option("--words", "-n", min=1, help="How many words of each.")] = 10,
    as_json: AsJson = False,
) -> None:
    """Show each topic and class, with its share of the text and its commonest words."""
    _show(_load(topics), words, as_json)


@group.command()
def adapt(
    topics: TopicFile,
    model: Annotated[str, typer.Argument(help="An n-gram model, or one from `build`.")],
    output: Output,
) -> None:
    """Make a model that adapts MODEL to the conversation so far."""
    from fewgram.models.loading import load
    from fewgram.topics.adaptation import AdaptedModel

    require_folder(output, topics, model)
    topic_model, static = _load(topics), load(model)
    if not hasattr(static, "to_ngram"):
        raise InputError(
            "only n-gram models are adapted. To join other kinds with topics, use mix", Place(model)
        )
    adapted = AdaptedModel(static.to_ngram(), topic_model)
    if adapted.unshared > _MOSTLY_SHARED:
        logging.getLogger(__name__).warning(
            f"The n-gram model lacks {adapted.unshared:.0%} of the topics' text, so it will predict worse. "
            "Train both on text of one form, as with --normalize."
        )
    adapted.save(output)


def _load(path: str) -> "TopicModel":
    from fewgram.models.loading import load
    from fewgram.topics.model import TopicModel

    model = load(path)
    if not isinstance(model, TopicModel):
        raise InputError("is not a topic model. Make one with: fewgram topics train", Place(path))
    return model


def _show(model: "TopicModel", words: int, as_json: bool) -> None:
    for shown in model.groups(words):
        if as_json:
            print_json(shown._asdict())
        else:
            print(f"{shown.kind} {shown.number:<3} {shown.share:5.1%}  {' '.join(shown.words)}")

"""`fewgram hmm`."""

from contextlib import ExitStack
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from fewgram.cli.options import AsJson, Encoding, Output, Seed
from fewgram.cli.output import print_json, report_error
from fewgram.errors import InputError, Place, require_extra

app = typer.Typer()
hmm = typer.Typer(no_args_is_help=True, help="Acoustic models of your own, from transcribed recordings.")
app.add_typer(hmm, name="hmm")


class Emissions(StrEnum):
    gmm = "gmm"
    discrete = "discrete"
    dnn = "dnn"


class Units(StrEnum):
    letters = "letters"
    words = "words"
    classes = "classes"


@hmm.command()
def train(
    manifest: Annotated[str, typer.Argument(help="A table with the columns path, transcript and speaker.")],
    output: Output,
    lexicon: Annotated[
        str | None, typer.Option(metavar="FILE", help="Pronunciations, in the CMU format.")
    ] = None,
    units: Annotated[
        Units | None,
        typer.Option(
            help="Without a lexicon: letters (the default), whole words, or words as a network's classes."
        ),
    ] = None,
    emissions: Annotated[
        Emissions, typer.Option(help="Gaussian mixtures, a codebook, or a neural network.")
    ] = Emissions.gmm,
    language: Annotated[str | None, typer.Option(help="The code of the recordings' language.")] = None,
    epochs: Annotated[int | None, typer.Option(min=1, help="The most passes for the network.")] = None,
    plot: Annotated[
        str | None, typer.Option(metavar="FILE", help="Draw the learning curve: PNG, SVG or PDF.")
    ] = None,
    seed: Seed = 0,
    encoding: Encoding = None,
) -> None:
    """Train a model for --acoustic."""
    from fewgram.acoustic.hmm.curve import draw
    from fewgram.acoustic.hmm.training import train_hmm
    from fewgram.files import atomic_path

    if Path(output).suffix.lower() != ".fg":
        raise InputError("an acoustic model is written to a file whose name ends in .fg", Place(output))
    if plot:
        require_extra("plot", "matplotlib")
        if Path(plot).suffix.lower() not in (".png", ".svg", ".pdf"):
            raise InputError("the name of a plot ends in .png, .svg or .pdf", Place(plot))
    with ExitStack() as stack:
        # Opened first, so that a place that cannot be written is found before the training.
        picture = stack.enter_context(atomic_path(plot)) if plot else None
        with atomic_path(output) as temporary:
            model, curve = train_hmm(
                manifest,
                lexicon=lexicon,
                units=units.value if units else None,
                emissions=emissions.value,
                language=language,
                epochs=epochs,
                seed=seed,
                encoding=encoding,
            )
            model.save(temporary)
        if picture:
            draw(curve, picture)


@hmm.command()
def classify(
    model: Annotated[str, typer.Argument(help="A model from `fewgram hmm train`.")],
    audio: Annotated[list[str], typer.Argument(help="Recordings of one word each.")],
    as_json: AsJson = False,
) -> None:
    """Say which word of the training transcripts each recording is."""
    from fewgram.acoustic.hmm.corpus import read_short_recording
    from fewgram.acoustic.hmm.model import HmmAcousticModel
    from fewgram.progress import track

    acoustic, failed = HmmAcousticModel.load(model), False
    for file in track(audio, "Classifying"):
        try:
            word, confidence = acoustic.classify(read_short_recording(file, acoustic.sample_rate))
        except InputError as error:
            report_error(InputError(error.message, Place(file)))
            failed = True
        else:
            if as_json:
                print_json({"file": file, "word": word, "confidence": confidence})
            else:
                print(f"{file}\t{word}" if len(audio) > 1 else word)
    if failed:
        raise typer.Exit(1)

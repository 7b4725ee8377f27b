"""Models from `fewgram hmm train` on default settings: word errors on AN4, and isolated digits."""

import csv
import logging
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.common import arguments, print_table
from fewgram import Recognizer
from fewgram.acoustic.hmm import HmmAcousticModel, train_hmm
from fewgram.audio.manifest import read_manifest
from fewgram.audio.reading import read_audio
from fewgram.recognition.evaluation import evaluate

DIGIT_MODELS = {"words": "gmm", "letters": "gmm", "classes": "dnn"}


def trained(manifest, file, **options):
    """The model as its file gives it back."""
    started = time.perf_counter()
    train_hmm(manifest, **options)[0].save(file)
    logging.getLogger("fewgram").info(f"Trained in {time.perf_counter() - started:.0f} s")
    return HmmAcousticModel.load(file)


def an4(data, folder, emissions):
    model = trained(
        data / "train.tsv", folder / f"an4-{emissions}.fg", lexicon=data / "an4.dic", emissions=emissions
    )
    result = evaluate(Recognizer(data / "an4.lm", acoustic=model), read_manifest(data / "test.tsv")).with_lm
    low, high = result.interval
    errors = f"{result.errors.total} of {result.errors.words}"
    return emissions, f"{result.errors.rate:.2%}", errors, f"{low:.1%} to {high:.1%}"


def digits(training, test, folder, units):
    manifest = folder / "digits.csv"
    with manifest.open("w", newline="", encoding="utf-8") as file:
        rows = [(one.path.resolve(), one.speaker, one.transcript) for one in training]
        csv.writer(file).writerows([("path", "speaker", "transcript"), *rows])
    model = trained(manifest, folder / f"digits-{units}.fg", units=units, emissions=DIGIT_MODELS[units])
    right = sum(model.classify(read_audio(one.path, model.sample_rate))[0] == one.transcript for one in test)
    connected = evaluate(Recognizer(acoustic=model), test).with_lm.errors.rate
    return f"{right / len(test):.1%} of {len(test)}", f"{connected:.1%}"


def digit_rows(data, folder, all_units, left_out):
    training, test = read_manifest(data / "train.tsv"), read_manifest(data / "test.tsv")
    for units in all_units:
        yield units, "as given", *digits(training, test, folder, units)
    for speaker in sorted({one.speaker for one in test}) if left_out else ():
        others = [one for one in training + test if one.speaker != speaker]
        own = [one for one in training + test if one.speaker == speaker]
        yield left_out, f"{speaker} left out", *digits(others, own, folder, left_out)


def main():
    logging.basicConfig(format="%(message)s")
    logging.getLogger("fewgram").setLevel(logging.INFO)
    parser = arguments(__doc__)
    parser.add_argument("--an4", nargs="*", default=["gmm", "discrete", "dnn"], help="kinds of emission")
    parser.add_argument("--digits", nargs="*", default=list(DIGIT_MODELS), help="kinds of unit")
    parser.add_argument("--left-out", default="words", help="the unit for unseen speakers, or '' for none")
    parser.add_argument("--models", type=Path, help="a folder in which to keep the models")
    options = parser.parse_args()
    with TemporaryDirectory() as temporary:
        folder = options.models or Path(temporary)
        print_table(
            ["Emissions", "WER", "Errors", "95% interval"],
            (an4(options.data / "an4", folder, emissions) for emissions in options.an4),
        )
        print_table(
            ["Units", "Split", "Classified right", "WER with no grammar"],
            digit_rows(options.data / "digits", folder, options.digits, options.left_out),
        )


if __name__ == "__main__":
    main()

"""The HMM recursions beside hmmlearn, and acoustic models of one's own beside PocketSphinx."""

import copy
import csv
import logging
import pickle
from itertools import cycle, islice

import numpy as np
import soundfile

import fewgram
from benchmarks.common import FEWGRAM, run_process
from benchmarks.scored import SAMPLE_RATE, WAV2VEC2
from benchmarks.speed.features import command, feature
from fewgram import hmm

OUR_STEPS = {
    "Forward": lambda model, frames: model.forward(frames),
    "Viterbi": lambda model, frames: model.viterbi(frames),
    "EM step": lambda model, frames: hmm.baum_welch(model, [frames], iterations=1),
}
PEER_STEPS = {
    "Forward": lambda model, frames: model.score(frames),
    "Viterbi": lambda model, frames: model.decode(frames),
    "EM step": lambda model, frames: copy.copy(model).fit(frames),
}


def add_recursion(step, kind, shape, peers):
    density = "sparse" if shape == "bakis" else "dense"

    @feature(f"{step}, {kind} and {density}", "Python", sizes=(5, 50, 500), unit="states")
    def recursion(inputs, size):
        def case():
            from benchmarks.hmm import make_case

            return make_case(kind, shape, size)

        def ours():
            # From a file, so that hmmlearn does not count in our memory.
            model, frames = pickle.loads(stored.read_bytes())
            logging.disable()
            return lambda: OUR_STEPS[step](model, frames)

        def peer(implementation):
            _, model, frames = case()
            model.set_params(implementation=implementation)
            return lambda: PEER_STEPS[step](model, frames)

        stored = inputs.scratch / f"{size}.pickle"
        if not stored.exists():
            stored.write_bytes(pickle.dumps(case()[::2]))
        return {"fewgram": ours} | {f"hmmlearn, {name}": lambda name=name: peer(name) for name in peers}


for step in OUR_STEPS:
    # Its variant on scaled probabilities gains most with dense transitions, and has no Viterbi of its own.
    add_recursion(step, "discrete", "ergodic", ["log"] if step == "Viterbi" else ["log", "scaling"])
    add_recursion(step, "discrete", "bakis", ["log"])
add_recursion("Forward", "mixtures", "bakis", ["log"])


def an4_rows(inputs, part):
    with (inputs.data / f"an4/{part}.tsv").open(encoding="utf-8") as table:
        return [
            row | {"path": inputs.data / "an4" / row["path"]} for row in csv.DictReader(table, delimiter="\t")
        ]


def training(inputs, size, output):
    def write(table):
        rows = an4_rows(inputs, "train")
        lines = ["\t".join(map(str, row.values())) for row in rows[:: len(rows) // size][:size]]
        table.write_text("\n".join(["\t".join(rows[0]), *lines]), "utf-8")

    table = inputs.made(f"an4-{size}.tsv", write)
    return "hmm", "train", table, "--lexicon", inputs.data / "an4/an4.dic", "-o", output


def an4_model(inputs):
    return inputs.made("an4.fg", lambda file: run_process([*FEWGRAM, *training(inputs, 948, file)]))


def an4_recordings(inputs, count):
    return [row["path"] for row in islice(cycle(an4_rows(inputs, "test")), count)]


def joined_recording(inputs, seconds):
    """The test recordings end to end, and their transcript."""

    def write(folder):
        parts, said, rows = [], [], cycle(an4_rows(inputs, "test"))
        for row in rows:
            part = soundfile.read(row["path"])[0]
            if parts and sum(map(len, parts)) + len(part) > seconds * SAMPLE_RATE:
                break
            parts.append(part)
            said.append(row["transcript"])
        folder.mkdir(exist_ok=True)
        soundfile.write(folder / "joined.wav", np.concatenate(parts), SAMPLE_RATE)
        (folder / "joined.txt").write_text(" ".join(said), "utf-8")

    folder = inputs.made(f"an4-joined-{seconds}", write)
    return folder / "joined.wav", folder / "joined.txt"


def pocketsphinx(inputs):
    """With its own English model, as it cannot train one, and AN4's lexicon and language model."""
    from pocketsphinx import Decoder

    def lower_case(name, change):
        lines = (inputs.data / "an4" / name).read_text().splitlines()
        return inputs.made(
            f"sphinx-{name}", lambda file: file.write_text("\n".join(map(change, lines)) + "\n")
        )

    lexicon = lower_case("an4.dic", lambda line: " ".join([line.split()[0].lower(), *line.split()[1:]]))
    return Decoder(dict=str(lexicon), lm=str(lower_case("an4.lm", str.lower)), bestpath=False)


def heard_by(decoder, file):
    decoder.start_utt()
    decoder.process_raw(soundfile.read(file, dtype="int16")[0].tobytes(), full_utt=True)
    decoder.end_utt()
    return [(segment.word, segment.start_frame) for segment in decoder.seg()]


@feature("Train an HMM on AN4", "CLI", sizes=(2, 20, 200), unit="recordings")
def train(inputs, size):
    return {"fewgram": command(*training(inputs, size, inputs.scratch / "model.fg"))}


@feature("Transcribe with an HMM", "Python", sizes=(1, 5, 50), unit="recordings")
def transcribe(inputs, size):
    model, files = an4_model(inputs), an4_recordings(inputs, size)

    def ours():
        recognizer = fewgram.Recognizer(inputs.data / "an4/an4.lm", acoustic=model)
        return lambda: list(recognizer.transcribe_all(files))

    def peer():
        decoder = pocketsphinx(inputs)
        return lambda: [heard_by(decoder, file) for file in files]

    return {"fewgram": ours, "PocketSphinx": peer}


@feature("Transcribe with an HMM", "CLI", sizes=(1, 5, 50), unit="recordings")
def transcribe_command(inputs, size):
    options = "--acoustic", an4_model(inputs), "--lm", inputs.data / "an4/an4.lm"
    return {"fewgram": command("transcribe", *an4_recordings(inputs, size), *options)}


@feature("Classify words with an HMM", "CLI", sizes=(1, 5, 50), unit="recordings")
def classify(inputs, size):
    return {"fewgram": command("hmm", "classify", an4_model(inputs), *an4_recordings(inputs, size))}


@feature("Align with an HMM", "Python", sizes=(6, 60, 600), unit="s of speech")
def align(inputs, size):
    model, (audio, transcript) = an4_model(inputs), joined_recording(inputs, size)

    def ours():
        from fewgram.acoustic.hmm import HmmAcousticModel
        from fewgram.recognition.alignment import align

        acoustic = HmmAcousticModel.load(model)
        return lambda: align(acoustic, audio, transcript.read_text())

    def peer():
        decoder = pocketsphinx(inputs)
        return lambda: (decoder.set_align_text(transcript.read_text().lower()), heard_by(decoder, audio))

    # PocketSphinx would take most of this benchmark's time on the longest.
    return {"fewgram": ours} | ({"PocketSphinx": peer} if size <= 60 else {})


@feature("Align with wav2vec2-base", "CLI", sizes=(3, 6, 60), unit="s of speech")
def align_command(inputs, size):
    return {"fewgram": command("align", *joined_recording(inputs, size), "--acoustic", WAV2VEC2)}

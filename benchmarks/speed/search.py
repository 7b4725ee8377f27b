"""The search alone, from acoustic scores to text, on recordings that no setting was chosen on."""

import json
from itertools import cycle, islice

import numpy as np
from scipy.special import log_softmax

import fewgram
from benchmarks import search_peers
from benchmarks.common import run_process
from benchmarks.scored import WAV2VEC2, acoustic_model, manifest, recording_scores
from benchmarks.speed.features import command, feature

FRAMES_A_SECOND = 50
FULL_CORPUS = 10_000_000


def scores_folder(inputs, name, acoustic_name, paths):
    def write(folder):
        acoustic = acoustic_model(acoustic_name)
        folder.mkdir(exist_ok=True)
        facts = {"labels": list(acoustic.labels), "blank": acoustic.blank}
        (folder / "labels.json").write_text(json.dumps(facts))
        scored = recording_scores(acoustic, paths())
        np.savez(folder / "scores.npz", *(log_softmax(scores, axis=1) for scores in scored))

    return inputs.made(name, write)


def books(inputs):
    return scores_folder(
        inputs, "book-scores", WAV2VEC2, lambda: manifest(inputs.data / "librispeech/test.tsv")[0][70:]
    )


def orders(inputs):
    def paths():
        lines = (inputs.data / "barista/labels.jsonl").read_text("utf-8").splitlines()
        return [inputs.data / "barista" / json.loads(line)["path"] for line in lines[100:]]

    return scores_folder(inputs, "order-scores", None, paths)


def labels_of(folder):
    return json.loads((folder / "labels.json").read_text())


def matrices(folder, count):
    return list(islice(cycle(np.load(folder / "scores.npz").values()), count))


def joined(inputs, seconds):
    return np.concatenate(matrices(books(inputs), seconds // 4 + 2))[: seconds * FRAMES_A_SECOND]


def trigram(inputs, words=FULL_CORPUS):
    """As ARPA, as `.fg`, and as KenLM's binary file."""
    arpa = inputs.made(
        f"search-{words}.arpa", lambda path: fewgram.train(inputs.text(words), order=3).save(path)
    )
    ours = inputs.made(f"search-{words}.fg", lambda path: fewgram.load(arpa).save(path))
    words_file = inputs.made(
        f"search-{words}.words",
        lambda path: path.write_text(" ".join(fewgram.load(ours).vocabulary.words[3:])),
    )
    binary = inputs.made(f"search-{words}.bin", lambda path: run_process(["build_binary", arpa, path]))
    return arpa, ours, binary, words_file


def decoders(inputs, words=FULL_CORPUS):
    """For each contestant, what makes its function from scores to text."""
    facts, (_, ours, binary, words_file) = labels_of(books(inputs)), trigram(inputs, words)

    def peer(make):
        return lambda **options: make(facts["labels"], binary, words_file.read_text().split(), **options)

    return {
        "fewgram": lambda **options: fewgram.Decoder(lm=fewgram.load(ours), **facts, **options).decode,
        "pyctcdecode": peer(search_peers.pyctcdecode),
        "flashlight-text": peer(search_peers.flashlight_text),
    }


def decoding(make_decoder, load_scores):
    def prepare():
        decode, scored = make_decoder(), load_scores()
        return lambda: [decode(scores) for scores in scored]

    return prepare


@feature("Decode with a trigram", "Python", sizes=(1, 70, 700), unit="recordings")
def decode(inputs, size):
    makers = decoders(inputs)
    return {name: decoding(make, lambda: matrices(books(inputs), size)) for name, make in makers.items()}


@feature("Decode one long matrix", "Python", sizes=(10, 360, 3600), unit="s of speech")
def decode_long(inputs, size):
    makers = decoders(inputs)
    if size > 360:
        del makers["pyctcdecode"]  # its time grows with the square of the length
    return {name: decoding(make, lambda: [joined(inputs, size)]) for name, make in makers.items()}


@feature("Stream, with a result each half second", "Python", sizes=(10, 60, 600), unit="s of speech")
def streaming(inputs, size):
    _, ours, *_ = trigram(inputs)

    def make():
        decoder = fewgram.Decoder(lm=fewgram.load(ours), **labels_of(books(inputs)))

        def decode(scores):
            stream = decoder.stream()
            for piece in np.array_split(scores, 2 * size):
                stream.feed(piece)
                stream.partial()

        return decode

    return {"fewgram": decoding(make, lambda: [joined(inputs, size)])}


@feature("Decode 10 recordings with hotwords", "Python", sizes=(10, 1000, 10_000), unit="hotwords")
def hotwords(inputs, size):
    makers, (*_, words_file) = decoders(inputs), trigram(inputs)

    def job(name):
        return decoding(
            lambda: makers[name](hotwords=words_file.read_text().split()[::-7][:size]),
            lambda: matrices(books(inputs), 10),
        )

    return {name: job(name) for name in ["fewgram", "pyctcdecode"][: 2 if size <= 1000 else 1]}


@feature("Give the best readings of 10 recordings", "Python", sizes=(2, 10, 100), unit="readings")
def nbest(inputs, size):
    _, ours, *_ = trigram(inputs)

    def make():
        decoder = fewgram.Decoder(lm=fewgram.load(ours), **labels_of(books(inputs)))
        return lambda scores: decoder.nbest(scores, size)

    return {"fewgram": decoding(make, lambda: matrices(books(inputs), 10))}


@feature("Make a decoder from ARPA", "Python", sizes=(10_000, 1_000_000, FULL_CORPUS), unit="words of text")
def start(inputs, size):
    facts, (arpa, *_) = labels_of(books(inputs)), trigram(inputs, size)
    return {
        "fewgram": lambda: lambda: fewgram.Decoder(lm=fewgram.load(arpa), **facts),
        "pyctcdecode": lambda: lambda: search_peers.pyctcdecode_from_arpa(facts["labels"], arpa),
    }


@feature("Decode orders strictly", "Python", sizes=(1, 100, 1000), unit="recordings")
def decode_orders_strictly(inputs, size):
    return decode_orders(inputs, size, strict=True)


@feature("Decode orders softly", "Python", sizes=(1, 100, 1000), unit="recordings")
def decode_orders(inputs, size, strict=False):
    facts, grammar = labels_of(orders(inputs)), inputs.data / "barista/barista.jsgf"
    arpa = inputs.made("orders.arpa", lambda path: search_peers.write_sampled_arpa(grammar, path))
    makers = {
        "fewgram": lambda: fewgram.Decoder(lm=fewgram.build(grammar), strict=strict, **facts).decode,
        "pyctcdecode": lambda: search_peers.pyctcdecode_from_arpa(facts["labels"], arpa),
    }
    return {name: decoding(make, lambda: matrices(orders(inputs), size)) for name, make in makers.items()}


@feature("Evaluate `clinic` with wav2vec2-base", "CLI", sizes=(1, 5, 50), unit="recordings")
def evaluate(inputs, size):
    def write(table):
        rows = zip(*manifest(inputs.data / "librispeech/test.tsv"), strict=True)
        lines = [f"{path}\t{transcript}\n" for path, transcript in rows]
        table.write_text("".join(["path\ttranscript\n", *lines[-size:]]), "utf-8")

    table = inputs.made(f"books-{size}.tsv", write)
    return {"fewgram": command("evaluate", table, "--lm", "clinic", "--acoustic", WAV2VEC2)}

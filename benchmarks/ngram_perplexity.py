"""Perplexity of `tuned` smoothing beside modified Kneser-Ney."""

import gzip

import fewgram
from benchmarks.common import arguments, print_table
from fewgram.text.corpus import Sentences, sentences_of


def treebank(path):
    with gzip.open(path, "rt", encoding="utf-8") as file:
        trees = [[line.split("\t") for line in tree.splitlines()] for tree in file.read().split("\n\n")]
    return Sentences(" ".join(row[1] for row in tree if row[0].isdigit()) for tree in trees)


def texts(data):
    yield "clinic", data / "clinic/doctor-train.txt", data / "clinic/doctor-dev.txt"
    yield "EWT", *(treebank(data / f"treebanks/en_ewt-ud-{part}.conllu.gz") for part in ("train", "test"))
    for name in ("en", "cs-raw", "de-raw"):
        lines = list(sentences_of(data / f"background/{name}.txt.gz"))
        training = Sentences(line for index, line in enumerate(lines) if index // 100 % 10)
        yield (
            f"background/{name}",
            training,
            Sentences(line for i, line in enumerate(lines) if not i // 100 % 10),
        )


def rows(data):
    for name, training, test in texts(data):
        for order in (3, 5):
            usual = fewgram.train(training, order).measure(test)
            tuned = fewgram.train(training, order, "tuned").measure(test)
            changes = [f"{ours / theirs - 1:+.1%}" for ours, theirs in zip(tuned[:2], usual[:2], strict=True)]
            yield name, order, f"{usual.perplexity:.1f}", f"{tuned.perplexity:.1f}", *changes


if __name__ == "__main__":
    header = ["Text", "Order", "Modified Kneser-Ney", "`tuned`", "Change", "On known words"]
    print_table(header, rows(arguments(__doc__).parse_args().data))

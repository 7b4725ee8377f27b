"""Time n-gram training, loading and scoring beside KenLM. Needs lmplz and build_binary on PATH."""

import argparse
import string
import sys
import tempfile
from itertools import chain, islice
from pathlib import Path

import kenlm
import numpy as np

import fewgram
from benchmarks.common import FEWGRAM, best_seconds, print_table, run_process

HEADER = ["Measure", "KenLM", "fewgram", "Ratio"]


def row(measure, theirs, ours, unit="s"):
    return measure, f"{theirs:.3g} {unit}", f"{ours:.3g} {unit}", f"{theirs / ours:.2f}x"


def lmplz(text, order, arpa, memory="4G"):
    options = ["-o", order, "-S", memory, "-T", arpa.parent, "--discount_fallback"]
    return run_process(["lmplz", *options, "--text", text, "--arpa", arpa])


def train(text, order, model, *options):
    model.unlink(missing_ok=True)
    return run_process([*FEWGRAM, "train", text, "--order", order, "-o", model, *options])


def hold_out(corpus, folder):
    """Fifty sentences in every 1,250 are held out."""
    lines = [line + "\n" for line in map(str.strip, corpus.read_text("utf-8").split("\n")) if line]
    training = folder / "training.txt"
    training.write_text("".join(line for index, line in enumerate(lines) if index // 50 % 25), "utf-8")
    held_out = [line.strip() for index, line in enumerate(lines) if not index // 50 % 25]
    seen = [line.strip() for index, line in enumerate(lines) if index // 50 % 25 == 1]
    return training, {"held-out": held_out, "training": seen}


def training_rows(text, order, folder):
    theirs = lmplz(text, order, folder / "theirs.arpa")
    binary = run_process(["build_binary", folder / "theirs.arpa", folder / "theirs.bin"])
    to_arpa = train(text, order, folder / "ours.arpa")
    (folder / "ours.arpa").unlink()
    to_model = train(text, order, folder / "ours.fg")
    ngrams = sum(fewgram.load(folder / "ours.fg").sizes)
    yield f"{len(text.read_bytes().split()):,} words, {ngrams:,} n-grams", "", "", ""
    yield row("Text to ARPA", theirs.seconds, to_arpa.seconds)
    yield row("Text to a model for queries", theirs.seconds + binary.seconds, to_model.seconds)
    peak = max(to_arpa.peak_bytes, to_model.peak_bytes)
    yield row("Peak memory per n-gram", theirs.peak_bytes / ngrams, peak / ngrams, "B")
    yield row(
        "Model file", *((folder / name).stat().st_size / 1e6 for name in ("theirs.bin", "ours.fg")), "MB"
    )


def loading_rows(folder):
    def process(module, call, name):
        return run_process(
            [sys.executable, "-c", f"import {module}; {module}.{call}({str(folder / name)!r})"]
        )

    readers = [("kenlm", "Model"), ("fewgram", "load")]
    yield row("Reading lmplz's ARPA", *(process(*reader, "theirs.arpa").seconds for reader in readers))
    theirs = best_seconds(lambda: kenlm.Model(str(folder / "theirs.bin")))
    yield row("Opening the model file", theirs, best_seconds(lambda: fewgram.load(folder / "ours.fg")))


def scoring_rows(folder, texts):
    theirs, ours = kenlm.Model(str(folder / "theirs.bin")), fewgram.load(folder / "ours.fg")
    for name, sentences in texts.items():
        tokens = len(ours.token_scores(sentences).logprob)
        ours.score(sentences[0])
        runs = [
            lambda texts=sentences: [theirs.score(sentence) for sentence in texts],
            lambda texts=sentences: ours.score_batch(texts),
            lambda texts=sentences: ours.score_batch(texts, threads=2),
            lambda texts=sentences: [ours.score(sentence) for sentence in texts],
        ]
        peer, batch, threaded, single = (1e9 * best_seconds(run, 5) / tokens for run in runs)
        yield row(f"`score_batch`, {name} text, per token", peer, batch, "ns")
        yield row("... on two threads", peer, threaded, "ns")
        yield row("... by `score` on each sentence", peer, single, "ns")
    sentence = min(texts["held-out"], key=lambda text: abs(len(text.split()) - 12))
    times = (best_seconds(lambda lm=lm: [lm.score(sentence) for _ in range(10_000)]) for lm in (theirs, ours))
    yield row("`score` on the same 12 words again and again", *(100 * seconds for seconds in times), "µs")
    sample = texts["held-out"][:5000]
    expected = [score for sentence in sample for score, _, _ in theirs.full_scores(sentence)]
    difference = np.abs(ours.token_scores(sample).logprob / np.log(10) - expected).max()
    yield "Largest difference in a token's log10", "", f"{difference:.1e}", ""


def small_rows(corpus, order, folder):
    for sentences in (1_000, 30_000):
        with corpus.open(encoding="utf-8") as lines:
            (text := folder / "small.txt").write_text("".join(islice(lines, sentences)), "utf-8")
        theirs = min(lmplz(text, order, folder / "small.arpa", "100M").seconds for _ in range(2))
        ours = min(train(text, order, folder / "small.arpa").seconds for _ in range(2))
        yield row(f"Text to ARPA, {len(text.read_bytes().split()):,} words", theirs, ours)


def bounded_rows(corpus, order, memory, copies, folder):
    """Each copy has its letters rotated, so that none of its words or n-grams is one of the others'."""
    text, letters = corpus.read_bytes(), string.ascii_lowercase.encode()
    for count in copies:
        with (folder / "large.txt").open("wb") as large:
            for turn in range(count):
                large.write(text.translate(bytes.maketrans(letters, letters[turn:] + letters[:turn])))
        usage = train(folder / "large.txt", order, folder / "large.fg", "--memory", memory)
        words, ngrams = count * len(text.split()), sum(fewgram.load(folder / "large.fg").sizes)
        per_million = f"{usage.seconds / words * 1e6:.2f}"
        yield f"{words:,}", f"{ngrams:,}", f"{usage.seconds:.1f}", per_million, f"{usage.peak_bytes >> 20:,}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="at least 10M words, one sentence a line")
    parser.add_argument("--order", type=int, default=5)
    parser.add_argument("--small", action="store_true", help="time the corpus's first lines instead")
    parser.add_argument("--memory", help="instead, train on --copies of the corpus within this much")
    parser.add_argument("--copies", type=int, nargs="+", default=[2, 5, 10])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=options.corpus.parent) as name:
        folder = Path(name)
        if options.memory:
            rows = bounded_rows(options.corpus, options.order, options.memory, options.copies, folder)
            print_table(["Words", "N-grams", "Seconds", "Per million words", "Peak MiB"], rows)
        elif options.small:
            print_table(HEADER, small_rows(options.corpus, options.order, folder))
        else:
            text, texts = hold_out(options.corpus, folder)
            steps = (
                training_rows(text, options.order, folder),
                loading_rows(folder),
                scoring_rows(folder, texts),
            )
            print_table(HEADER, chain(*steps))


if __name__ == "__main__":
    main()

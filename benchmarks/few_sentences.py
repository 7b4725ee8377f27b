"""Open perplexity of built models on `doctor-dev.txt`: the learning curve, and exact against sampled counts.

Every model is written as ARPA and scored by `tools/open_perplexity.py`, beside the data folder.
"""

import gzip
import runpy
import subprocess
import tempfile
import time
from pathlib import Path
from shutil import copytree

import numpy as np

import fewgram
from benchmarks.common import arguments, print_table
from benchmarks.usual_weights import SHORT_CLINIC
from fewgram.domain import sources
from fewgram.domain.folder import BUILTIN, load_domain
from fewgram.grammar.sampling import sample
from fewgram.ngram.counts import count_sentences
from fewgram.ngram.smoothing import smooth

SIZES = [0, 10, 100, 300, 1000, 3315]
SAMPLES = [1000, 10_000, 100_000, 1_000_000]


class Bench:
    def __init__(self, data, folder):
        self.folder, self.background = folder, data / "background/en.txt.gz"
        self.train, self.dev = (
            (data / f"clinic/doctor-{part}.txt").read_text("utf-8").splitlines() for part in ("train", "dev")
        )
        self.tool = runpy.run_path(str(data.resolve().parent / "tools/open_perplexity.py"))

    def built(self, domain, **options):
        fewgram.build(domain, **options).save(self.folder / "model.arpa")
        return self.tool["perplexity"](self.tool["token_probabilities"](self.folder / "model.arpa", self.dev))

    def lmplz(self, text):
        with (self.folder / "peer.arpa").open("wb") as arpa:
            command = ["lmplz", "-o", "4", "-S", "1G", "--discount_fallback"]
            subprocess.run(command, input=text, stdout=arpa, stderr=subprocess.DEVNULL, check=True)
        return self.tool["token_probabilities"](self.folder / "peer.arpa", self.dev)

    def peer_curve(self):
        """A linear mix whose weight is tuned on the reported text itself, which flatters it."""
        general = self.lmplz(gzip.decompress(self.background.read_bytes()))
        for size in SIZES:
            own = self.lmplz("\n".join([*self.train[:size], ""]).encode()) if size else general
            yield min(self.tool["perplexity"](w * own + (1 - w) * general) for w in np.linspace(0, 0.99, 100))

    def curve(self, domain, **options):
        return [self.built(domain, text=self.train[:n], background=self.background, **options) for n in SIZES]


def learning_curves(bench):
    copytree(BUILTIN / "clinic/lists", bench.folder / "lists")
    (bench.folder / "short.jsgf").write_text(SHORT_CLINIC)
    return {
        "lmplz, tuned linear mix": list(bench.peer_curve()),
        "fewgram, no grammar, no common words": bench.curve(None, common_words=0),
        "fewgram, no grammar": bench.curve(None),
        "fewgram, a short grammar": bench.curve(bench.folder / "short.jsgf"),
        "fewgram, clinic": bench.curve("clinic"),
    }


def plot(curves, path):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 4.2), layout="constrained")
    axes = figure.subplots()
    for name, curve in curves.items():
        axes.plot(SIZES, curve, marker="o", label=name, linestyle="--" if "lmplz" in name else "-")
    axes.set_xscale("symlog", linthresh=10, linscale=0.5)
    axes.set_xticks(SIZES, [f"{size:,}" for size in SIZES])
    axes.set(xlabel="Real sentences", ylabel="Open perplexity (lower is better)", ylim=(0, None))
    axes.grid(alpha=0.3)
    axes.legend(frameon=False)
    figure.savefig(path, dpi=110)


def exact_and_sampled(bench):
    """The time is that to a smoothed 4-gram. Either then gets the common words, and weights fitted alike."""
    grammar = load_domain("clinic").grammar
    sources.grammar_model(sources.grammar_counts(grammar, 2))
    started = time.process_time()
    sources.grammar_model(sources.grammar_counts(grammar, 4))
    yield "exact", f"{time.process_time() - started:.2f}", f"{bench.built('clinic', dev=bench.train):.1f}"
    fewgram.train(list(sample(grammar, 10, 0)), 4)
    for count in SAMPLES:
        started = time.process_time()
        counts = count_sentences(sample(grammar, count, 0), 4)
        models = [smooth(counts)]
        seconds = time.process_time() - started
        # Modified Kneser-Ney suffers from a large sample's repeats, so the sample gets the better of two.
        models.append(sources.grammar_model(counts.scaled(1 / count)))
        perplexities = []
        for model in models:
            model.save(bench.folder / "sampled.fg")
            perplexities.append(bench.built(None, background=bench.folder / "sampled.fg", dev=bench.train))
        yield f"{count:,} sampled sentences", f"{seconds:.2f}", f"{min(perplexities):.1f}"


def main():
    parser = arguments(__doc__)
    parser.add_argument("--plot", type=Path, help="where to draw the learning curve")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(options.data, Path(folder))
        curves = learning_curves(bench)
        rows = [[name, *(f"{value:.1f}" for value in curve)] for name, curve in curves.items()]
        print_table(["Real sentences", *(f"{size:,}" for size in SIZES)], rows)
        if options.plot:
            plot(curves, options.plot)
        alone = [[f"{words:,}", f"{bench.built('clinic', common_words=words):.1f}"] for words in (0, 30_000)]
        print_table(["Common words, with `clinic` alone", "Perplexity"], alone)
        print_table(["Counts of `clinic`", "CPU seconds", "Perplexity"], exact_and_sampled(bench))


if __name__ == "__main__":
    main()

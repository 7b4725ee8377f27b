"""Perplexity of a 4-gram, each network, and each mix, on the doctor's sentences of day 3.

All models in a row have the same vocabulary, and words outside it are left out. Mixing weights are
tuned on the last 500 training sentences; the largest size, which holds those, keeps the weights
of the size before.
"""

import fewgram
from benchmarks.common import arguments, print_table
from fewgram.models.mixture import Mixture, part_probabilities
from fewgram.neural.networks import ARCHITECTURES
from fewgram.neural.training import train_neural
from fewgram.ngram.mixing import best_weights
from fewgram.text.corpus import sentences_of

TUNING_SENTENCES = 500


def rows(training, test, sizes, architectures):
    tuning, weights = training[-TUNING_SENTENCES:], {}
    for size in sizes:
        ngram = fewgram.train(training[:size], order=4, smoothing="modified-kneser-ney")
        baseline = ngram.measure(test).perplexity_known
        yield [size, "4-gram", f"{baseline:.1f}", "", "", ""]
        networks = {}
        for name in [*architectures, "all"]:
            if name in architectures:
                networks[name] = train_neural(training[:size], arch=name)
            parts = [ngram, *(networks.values() if name == "all" else [networks[name]])]
            if size <= len(training) - TUNING_SENTENCES:
                known = ngram.token_scores(tuning).known
                weights[name] = best_weights(part_probabilities(parts, tuning)[:, known])
            mixture = Mixture(parts, weights.get(name))
            mixed = mixture.measure(test).perplexity_known
            alone = f"{networks[name].measure(test).perplexity_known:.1f}" if name in networks else ""
            gain = f"{1 - mixed / baseline:.1%}"
            yield [size, name, alone, f"{mixed:.1f}", gain, f"{mixture.weights[0]:.2f}"]


def main():
    parser = arguments(__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[100, 1000, 3315])
    parser.add_argument("--arch", nargs="+", default=list(ARCHITECTURES))
    options = parser.parse_args()
    training, test = (
        list(sentences_of(options.data / f"clinic/doctor-{part}.txt")) for part in ("train", "dev")
    )
    print_table(
        ["Sentences", "Model", "Alone", "Mixed with the 4-gram", "Gain", "4-gram's weight"],
        rows(training, test, options.sizes, options.arch),
    )


if __name__ == "__main__":
    main()

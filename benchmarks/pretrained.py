"""distilgpt2 fine-tuned on 100 of the doctor's sentences: alone, mixed, and distilled into ARPA.

Perplexity is over an open vocabulary: a model's `<unk>` is shared among the million words that it lacks.
"""

from pathlib import Path
from shutil import copytree

import numpy as np

import fewgram
from benchmarks.common import arguments, print_table
from benchmarks.usual_weights import SHORT_CLINIC
from fewgram.domain.folder import BUILTIN
from fewgram.models.mixture import Mixture
from fewgram.models.pretrained import load_or_fetch
from fewgram.neural.distilling import distill
from fewgram.neural.training import train_neural
from fewgram.text.corpus import sentences_of

UNIVERSE = 1_000_000
SAMPLES = 5320


def open_perplexity(model, sentences):
    scores = model.token_scores(sentences)
    return np.exp(-(scores.logprob - ~scores.known * np.log(UNIVERSE - len(model.vocabulary))).mean())


def made(path, make):
    """Steps that take minutes are kept, so that a second run skips them."""
    if not path.exists():
        make(path)
    return path


def main():
    parser = arguments(__doc__)
    parser.add_argument("folder", type=Path, help="where the models and samples are kept")
    options = parser.parse_args()
    real = list(sentences_of(options.data / "clinic/doctor-train.txt"))[:100]
    test = list(sentences_of(options.data / "clinic/doctor-dev.txt"))
    background = options.data / "background/en.txt.gz"
    options.folder.mkdir(exist_ok=True)

    def tune(path):
        train_neural(real, base=load_or_fetch("distilbert/distilgpt2"), output=path)

    def sample(path):
        sentences = fewgram.load(tuned).sample(SAMPLES, seed=0, temperature=0.85, max_words=30)
        path.write_text("".join(f"{sentence}\n" for sentence in sentences), "utf-8")

    def arpa(domain, **samples):
        fewgram.build(domain, text=real, background=background, **samples).save(options.folder / "model.arpa")
        return fewgram.load(options.folder / "model.arpa")

    tuned = made(options.folder / "tuned.fg", tune)
    sampled = made(options.folder / "sampled.txt", sample)
    distilled = made(options.folder / "distilled.fg", lambda path: distill(fewgram.load(tuned)).save(path))
    copytree(BUILTIN / "clinic/lists", options.folder / "lists", dirs_exist_ok=True)
    (options.folder / "short.jsgf").write_text(SHORT_CLINIC)
    network = fewgram.load(tuned)
    # The network's scores are the same in every mixture.
    scores = network.token_scores(test)
    network.token_scores = lambda _sentences, threads=1: scores
    print(f"Alone, the fine-tuned model has a perplexity of {open_perplexity(network, test):.1f}.")

    def rows():
        for name, domain in (("none", None), ("short", options.folder / "short.jsgf"), ("clinic", "clinic")):
            plain = arpa(domain)
            built, mixed = (open_perplexity(model, test) for model in (plain, Mixture([network, plain])))
            fed = [open_perplexity(arpa(domain, sampled=source), test) for source in (sampled, distilled)]
            yield [
                name,
                f"{built:.1f}",
                f"{mixed:.1f}",
                *(f"{each:.1f} ({each / built - 1:.1%})" for each in fed),
            ]

    print_table(["Grammar", "ARPA", "Mixed equally", "With sampled text", "With the distilled model"], rows())


if __name__ == "__main__":
    main()

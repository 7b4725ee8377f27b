"""distilgpt2 fine-tuned on 100 of the doctor's sentences: alone, mixed, and sampled into ARPA.

Perplexity is over an open vocabulary: a model's `<unk>` is shared among the million words that it lacks.
"""

import time
from pathlib import Path

import numpy as np

import fewgram
from benchmarks.common import arguments, print_table
from fewgram.models.mixture import Mixture
from fewgram.models.pretrained import load_or_fetch
from fewgram.neural.training import train_neural
from fewgram.text.corpus import read_sentences

UNIVERSE = 1_000_000


def open_perplexity(model, sentences):
    scores = model.token_scores(sentences)
    return (
        f"{np.exp(-(scores.logprob - ~scores.known * np.log(UNIVERSE - len(model.vocabulary))).mean()):.1f}"
    )


def made(path, make):
    """Steps that take minutes are kept, so that a second run skips them."""
    if not path.exists():
        started = time.process_time()
        make(path)
        print(f"{path.name} took {time.process_time() - started:.0f} CPU seconds.")
    return path


def main():
    parser = arguments(__doc__)
    parser.add_argument("folder", type=Path, help="where the models and samples are kept")
    parser.add_argument("--samples", type=int, default=10_000)
    parser.add_argument(
        "--development", action="store_true", help="measure on other sentences of days 1 and 2"
    )
    parser.add_argument("--arpa-only", action="store_true")
    options = parser.parse_args()
    training = list(read_sentences(options.data / "clinic/doctor-train.txt"))
    test = (
        training[-500:]
        if options.development
        else list(read_sentences(options.data / "clinic/doctor-dev.txt"))
    )
    real, background = training[:100], options.data / "background/en.txt.gz"
    options.folder.mkdir(exist_ok=True)

    def tune(path):
        train_neural(real, base=load_or_fetch("distilbert/distilgpt2"), output=path)

    def sample(path):
        sentences = fewgram.load(tuned).sample(options.samples, seed=0, temperature=0.85, max_words=30)
        path.write_text("".join(f"{sentence}\n" for sentence in sentences), "utf-8")

    def arpa(name, *backgrounds):
        fewgram.build("clinic", text=real, background=backgrounds).save(options.folder / name)
        return fewgram.load(options.folder / name)

    tuned = made(options.folder / "tuned.fg", tune)
    sampled = made(options.folder / "sampled.txt", sample)
    print(f"The samples hold {len(sampled.read_text('utf-8').split()):,} words.")

    def rows():
        plain = arpa("plain.arpa", background)
        yield "ARPA from build", open_perplexity(plain, test)
        yield (
            "ARPA from build, with the samples",
            open_perplexity(arpa("sampled.arpa", background, sampled), test),
        )
        if not options.arpa_only:
            model = fewgram.load(tuned)
            yield "fine-tuned distilgpt2", open_perplexity(model, test)
            yield "the same, mixed equally with the first", open_perplexity(Mixture([model, plain]), test)

    print_table(["Model", "Perplexity"], rows())


if __name__ == "__main__":
    main()

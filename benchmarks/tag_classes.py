"""Perplexity on Croatian text of `build` with and without `--tagger`."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

import fewgram
from benchmarks.common import arguments, print_table
from fewgram.tagging.treebank import read_document

TESTS = {"news": "set.hr.test.conll.gz", "Wikipedia": "wiki.hr.test.conll.gz"}


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("tagger", type=Path, help="a tagger of the full tags of set.hr.conll.gz")
    options = parser.parse_args()

    def text(file: str) -> list[str]:
        return [" ".join(words) for words in read_document(options.data / "treebanks" / file).sentences()]

    def rows() -> Iterator[tuple[object, ...]]:
        for sentences in (text("set.hr.conll.gz"), text("set.hr.conll.gz")[:300]):
            models = [fewgram.build(text=sentences, language="hr", tagger=t) for t in (None, options.tagger)]
            assert models[0].vocabulary.words == models[1].vocabulary.words
            for name, file in TESTS.items():
                scores = [model.token_scores(text(file)) for model in models]
                words, mixed = (np.exp(-each.logprob.mean()) for each in scores)
                known = np.exp(-(scores[1].logprob - scores[0].logprob)[scores[0].known].mean())
                gains = (f"{1 - ratio:.1%}" for ratio in (mixed / words, known))
                yield f"{len(sentences):,}", name, f"{words:.0f}", f"{mixed:.0f}", *gains

    print_table(["Sentences", "Test", "Word model", "With tags", "Lower by", "On known words"], rows())


if __name__ == "__main__":
    main()

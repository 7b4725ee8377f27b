"""The tagger's accuracy and speed, beside CRFsuite and Vowpal Wabbit.

What is trained is kept in --models, so a second run only measures.
"""

import time
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from benchmarks import tagging_peers
from benchmarks.common import arguments, best_seconds, print_table
from benchmarks.tagging_peers import TagBatch
from fewgram.tagging.tagger import Tagger
from fewgram.tagging.treebank import TaggedSentence, tagged_sentences


class TagSet(NamedTuple):
    train: str
    tests: list[str]
    column: str
    variants: list[str]
    peer_sentences: int | None = None
    """Peers take minutes an epoch on 600 tags, so there they learn from this many sentences only."""
    peer_epochs: int = 5


EWT = "en_ewt-ud-train.conllu.gz", ["en_ewt-ud-test.conllu.gz"]
SETIMES = "set.hr.conll.gz", ["set.hr.test.conll.gz", "wiki.hr.test.conll.gz"]
TAG_SETS = {
    "setimes-full": TagSet(*SETIMES, "xpos", ["default", "one pass", "three passes", "filter tree"], 400, 1),
    "setimes-coarse": TagSet(*SETIMES, "upos", ["default"]),
    "ewt-xpos": TagSet(*EWT, "xpos", ["default", "one pass"]),
    "ewt-upos": TagSet(*EWT, "upos", ["default"]),
    "atis-upos": TagSet("en_atis-ud-train.conllu.gz", ["en_atis-ud-test.conllu.gz"], "upos", ["default"]),
}
VARIANTS = {
    "default": {},
    "one pass": {"passes": 1},
    "three passes": {"passes": 3},
    "filter tree": {"reduction": "filter-tree"},
}


def taggers(tag_set: TagSet, train: list[TaggedSentence], folder: Path) -> Iterator[tuple[str, TagBatch]]:
    folder.mkdir(parents=True, exist_ok=True)
    for variant in tag_set.variants:
        path = folder / f"{variant}.fg"
        if not path.exists():
            started = time.process_time()
            Tagger.train(train, **VARIANTS[variant]).save(path)
            print(f"<!-- trained {path.name} in {time.process_time() - started:.1f} s of CPU -->")
        yield f"fewgram, {variant}", Tagger.load(path).tag_batch
    subset = train[: tag_set.peer_sentences]
    yield "CRFsuite", tagging_peers.crfsuite(subset, tag_set.peer_epochs, folder)
    yield "Vowpal Wabbit", tagging_peers.vowpal_wabbit(subset, min(tag_set.peer_epochs, 2), folder)


def measure(tag_batch: TagBatch, tests: list[list[TaggedSentence]]) -> tuple[str, str, str]:
    batch = [[word for word, _ in sentence] for test in tests for sentence in test]
    started = time.perf_counter()
    predicted = chain.from_iterable(tag_batch(batch))
    seconds = time.perf_counter() - started
    if seconds < 1:
        seconds = best_seconds(lambda: tag_batch(batch), 5)
    outcomes = [[(tag, next(predicted)) for sentence in test for _, tag in sentence] for test in tests]

    def accuracy(letters: int | None) -> str:
        return " / ".join(f"{fmean(a[:letters] == b[:letters] for a, b in test):.2%}" for test in outcomes)

    return accuracy(None), accuracy(1), f"{sum(map(len, batch)) / seconds:,.0f}"


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--models", type=Path, required=True, help="a folder for the trained taggers")
    parser.add_argument("--only", nargs="+", choices=TAG_SETS, default=list(TAG_SETS))
    options = parser.parse_args()

    def rows() -> Iterator[tuple[str, ...]]:
        for name in options.only:
            tag_set = TAG_SETS[name]
            train, *tests = (
                tagged_sentences(options.data / "treebanks" / file, tag_set.column)[0]
                for file in (tag_set.train, *tag_set.tests)
            )
            for tagger, tag_batch in taggers(tag_set, train, options.models / name):
                yield name, tagger, *measure(tag_batch, tests)

    print_table(["Tags", "Tagger", "Accuracy", "First letter", "Words a second"], rows())


if __name__ == "__main__":
    main()

"""The tagger's accuracy, beside CRFsuite's and Vowpal Wabbit's.

What is trained is kept in --models, so a second run only measures.
"""

from itertools import chain
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import fewgram
from benchmarks import tagging_peers
from benchmarks.common import arguments, print_table


class TagSet(NamedTuple):
    train: str
    tests: list[str]
    column: str
    variants: list[str]
    peer_sentences: int | None = None
    """Peers take minutes an epoch on 600 tags, so there they learn from this many sentences, to be timed."""
    peer_epochs: int = tagging_peers.EPOCHS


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


def taggers(tag_set, treebank, folder):
    folder.mkdir(parents=True, exist_ok=True)
    for variant in tag_set.variants:
        path = folder / f"{variant}.fg"
        if not path.exists():
            fewgram.Tagger.train(treebank, column=tag_set.column, **VARIANTS[variant]).save(path)
        yield f"fewgram, {variant}", fewgram.Tagger.load(path).tag_batch
    for peer in [] if tag_set.peer_sentences else ["CRFsuite", "Vowpal Wabbit"]:
        own = folder / f"{peer.split()[0]}-model"
        if not own.exists():
            own.mkdir()
            tagging_peers.train(peer, treebank, tag_set, own)
        yield peer, tagging_peers.load(peer, own)


def accuracies(tag_batch, tests):
    """Of whole tags, and of their first letters."""
    predicted = chain.from_iterable(
        tag_batch([[word for word, _ in each] for test in tests for each in test])
    )
    outcomes = [[(tag, next(predicted)) for sentence in test for _, tag in sentence] for test in tests]
    for letters in (None, 1):
        yield " / ".join(f"{fmean(a[:letters] == b[:letters] for a, b in test):.2%}" for test in outcomes)


def main():
    from fewgram.tagging.treebank import tagged_sentences

    parser = arguments(__doc__)
    parser.add_argument("--models", type=Path, required=True, help="a folder for the trained taggers")
    parser.add_argument("--only", nargs="+", choices=TAG_SETS, default=list(TAG_SETS))
    options = parser.parse_args()

    def rows():
        for name in options.only:
            tag_set, treebanks = TAG_SETS[name], options.data / "treebanks"
            tests = [tagged_sentences(treebanks / file, tag_set.column)[0] for file in tag_set.tests]
            for tagger, tag_batch in taggers(tag_set, treebanks / tag_set.train, options.models / name):
                yield name, tagger, *accuracies(tag_batch, tests)

    print_table(["Tags", "Tagger", "Accuracy", "First letter"], rows())


if __name__ == "__main__":
    main()

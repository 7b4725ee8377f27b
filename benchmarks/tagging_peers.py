"""CRFsuite and Vowpal Wabbit as taggers from strings, with the same customary features."""

from collections.abc import Callable, Iterable, Sequence
from itertools import repeat
from pathlib import Path

import pycrfsuite
import vowpalwabbit

from fewgram.tagging.treebank import TaggedSentence

TagBatch = Callable[[list[list[str]]], list[list[str]]]


def features(words: Sequence[str]) -> list[list[str]]:
    """Each word, its affixes and case, and the two words on either side."""
    padded = ["<s>", "<s>", *(word.lower() for word in words), "</s>", "</s>"]
    rows = []
    for at, word in enumerate(words):
        far_left, left, own, right, far_right = padded[at : at + 5]
        rows.append([
            "bias", "w=" + own, "s1=" + own[-1:], "s2=" + own[-2:], "s3=" + own[-3:], "s4=" + own[-4:],
            "p1=" + own[:1], "p2=" + own[:2], "p3=" + own[:3],
            "upper" if word.isupper() else "title" if word[0].isupper() else "lower",
            "letters" if word.isalpha() else "digit" if word[0].isdigit() else "mixed",
            "l=" + left, "r=" + right, "ls=" + left[-3:], "rs=" + right[-3:],
            "ll=" + far_left, "rr=" + far_right,
        ])  # fmt: skip
    return rows


def crfsuite(sentences: Sequence[TaggedSentence], epochs: int, folder: Path) -> TagBatch:
    """Passive-aggressive training needs far fewer epochs than L-BFGS, and gives the same kind of model."""
    model = folder / "crfsuite"
    if not model.exists():
        trainer = pycrfsuite.Trainer("pa", {"max_iterations": epochs}, verbose=False)
        for sentence in sentences:
            words, tags = zip(*sentence, strict=True)
            trainer.append(features(words), tags)
        trainer.train(str(model))
    tagger = pycrfsuite.Tagger()
    tagger.open(str(model))
    return lambda batch: [tagger.tag(features(words)) for words in batch]


def vowpal_wabbit(sentences: Sequence[TaggedSentence], epochs: int, folder: Path) -> TagBatch:
    """Its built-in sequence task, with two earlier tags as history.

    It reads and writes files, since from Python it returns only the first tag of a sentence.
    """
    names = sorted({tag for sentence in sentences for _, tag in sentence})
    numbers = {name: number for number, name in enumerate(names, 1)}
    data, model, predictions = (folder / name for name in ("data.txt", "vw", "predictions.txt"))

    def run(examples: Iterable[tuple[Sequence[str], Iterable[object]]], options: str) -> None:
        with data.open("w", encoding="utf-8") as file:
            for words, labels in examples:
                rows = (" ".join(row).replace(":", ";").replace("|", "!") for row in features(words))
                file.write(
                    "".join(f"{label} | {row}\n" for label, row in zip(labels, rows, strict=False)) + "\n"
                )
        vowpalwabbit.Workspace(f"--quiet -d {data} {options}").finish()

    if not model.exists():
        labelled = [([word for word, _ in pairs], [numbers[tag] for _, tag in pairs]) for pairs in sentences]
        task = f"--search {len(names)} --search_task sequence --search_history_length 2"
        run(labelled * epochs, f"{task} -b 24 -f {model}")

    def tag_batch(batch: list[list[str]]) -> list[list[str]]:
        run(((words, repeat("")) for words in batch), f"-t -i {model} -p {predictions}")
        return [
            [names[int(tag) - 1] for tag in line.split()] for line in predictions.read_text().splitlines()
        ]

    return tag_batch

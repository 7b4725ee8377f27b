"""CRFsuite and Vowpal Wabbit as taggers from strings, with the same customary features.

`python -m benchmarks.tagging_peers TREEBANK FOLDER` trains CRFsuite.
"""

import sys
from itertools import repeat
from pathlib import Path

EPOCHS = 5


def features(words):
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


def train(peer, treebank, tag_set, folder):
    from fewgram.tagging.treebank import tagged_sentences

    sentences = tagged_sentences(treebank, tag_set.column)[0][: tag_set.peer_sentences]
    {"CRFsuite": train_crfsuite, "Vowpal Wabbit": train_wabbit}[peer](sentences, tag_set.peer_epochs, folder)


def load(peer, folder):
    """A function from lists of words to lists of tags."""
    return {"CRFsuite": load_crfsuite, "Vowpal Wabbit": load_wabbit}[peer](folder)


def train_crfsuite(sentences, epochs, folder):
    """Passive-aggressive training needs far fewer epochs than L-BFGS, and gives the same kind of model."""
    import pycrfsuite

    trainer = pycrfsuite.Trainer("pa", {"max_iterations": epochs}, verbose=False)
    for sentence in sentences:
        words, tags = zip(*sentence, strict=True)
        trainer.append(features(words), tags)
    trainer.train(str(folder / "crfsuite"))


def load_crfsuite(folder):
    import pycrfsuite

    tagger = pycrfsuite.Tagger()
    tagger.open(str(folder / "crfsuite"))
    return lambda batch: [tagger.tag(features(words)) for words in batch]


def train_wabbit(sentences, epochs, folder):
    """Its built-in sequence task, with two earlier tags as history."""
    names = sorted({tag for sentence in sentences for _, tag in sentence})
    (folder / "tags.txt").write_text("\n".join(names), "utf-8")
    numbers = {name: number for number, name in enumerate(names, 1)}
    labelled = [([word for word, _ in pairs], [numbers[tag] for _, tag in pairs]) for pairs in sentences]
    task = f"--search {len(names)} --search_task sequence --search_history_length 2"
    run_wabbit(labelled * min(epochs, 2), folder, f"{task} -b 24 -f {folder / 'vw'}")


def load_wabbit(folder):
    names, predictions = (folder / "tags.txt").read_text("utf-8").split("\n"), folder / "predictions.txt"

    def tag_batch(batch):
        run_wabbit(
            ((words, repeat("")) for words in batch), folder, f"-t -i {folder / 'vw'} -p {predictions}"
        )
        return [
            [names[int(tag) - 1] for tag in line.split()] for line in predictions.read_text().splitlines()
        ]

    return tag_batch


def run_wabbit(examples, folder, options):
    """It reads and writes files, since from Python it returns only the first tag of a sentence."""
    import vowpalwabbit

    with (folder / "data.txt").open("w", encoding="utf-8") as file:
        for words, labels in examples:
            rows = (" ".join(row).replace(":", ";").replace("|", "!") for row in features(words))
            file.write("".join(f"{label} | {row}\n" for label, row in zip(labels, rows, strict=False)) + "\n")
    vowpalwabbit.Workspace(f"--quiet -d {folder / 'data.txt'} {options}").finish()


if __name__ == "__main__":
    from fewgram.tagging.treebank import tagged_sentences

    train_crfsuite(tagged_sentences(sys.argv[1])[0], EPOCHS, Path(sys.argv[2]))

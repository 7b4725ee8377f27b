"""Score matrices with a known text in them."""

import string

import numpy as np

LETTERS = ["<pad>", "<s>", "</s>", "<unk>", "|", *string.ascii_uppercase, "'"]
SUBWORDS = [
    "<pad>",
    "<unk>",
    "▁",
    *string.ascii_lowercase,
    "'",
    *(f"▁{letter}" for letter in string.ascii_lowercase),
]
SUBWORDS += ["▁the", "▁on", "▁off", "▁light", "▁li", "ght", "ts", "ff", "er", "an", "in", "▁no", "tt", "▁la"]


def label_ids(text, labels):
    """Longest match first, as a tokenizer would."""
    rest = text.upper().replace(" ", "|") if "|" in labels else "▁" + text.replace(" ", "▁")
    ids = []
    while rest:
        piece = max((label for label in labels if rest.startswith(label)), key=len)
        ids.append(labels.index(piece))
        rest = rest[len(piece) :]
    return ids


def plant(text, labels=LETTERS, margin=14.0, seed=0):
    """Each label for one frame, with a blank after it, over a little noise."""
    path = [0, *(label for wanted in label_ids(text, labels) for label in (wanted, 0))] if text else [0] * 9
    scores = np.random.default_rng(seed).normal(0, 0.1, (len(path), len(labels))).astype(np.float32)
    scores[np.arange(len(path)), path] += margin
    return scores


def mishear(said, heard, lead=1.0):
    """`heard` leads in the letters where the two differ, with `said` just behind."""
    scores = plant(heard)
    for place, (right, wrong) in enumerate(
        zip(label_ids(said, LETTERS), label_ids(heard, LETTERS), strict=True)
    ):
        if right != wrong:
            scores[1 + 2 * place, right] = scores[1 + 2 * place, wrong] - lead
    return scores


def drown(text, word, lead=1.0):
    """The blank leads wherever `word` and the space after it were said."""
    scores, start = plant(text), text.index(word + " ")
    frames = 1 + 2 * np.arange(start, start + len(word) + 1)
    scores[frames, 0] = scores[frames].max(axis=1) + lead
    return scores

"""The search reads a large model's arrays straight from the file, which is not checked when it opens."""

from pathlib import Path
from unittest.mock import patch

import numpy as np

import fewgram
from fewgram.ngram import storage
from tests.fuzzing import Reader

TESTS = Path(__file__).parents[1]
LABELS = ["", " ", *"abcdefghijklmnopqrstuvwxyz0123456789"]


def decode(path):
    with patch.object(storage, "_CHECKED_ON_OPENING", 0):
        model = fewgram.load(path)
    decoder = fewgram.Decoder(LABELS, model)
    # The model's own words lead deep into its arrays.
    text = " ".join(model.vocabulary.words[3:15]).lower()
    said = [LABELS.index(letter) for letter in text if letter in LABELS][:60]
    scores = 6 * np.eye(len(LABELS))[said] + np.random.default_rng(0).normal(size=(len(said), len(LABELS)))
    stream = decoder.stream(3)
    for piece in np.array_split(scores, 3):
        stream.feed(piece)
        stream.partial()
    stream.nbest()


READERS = {
    "large-fg": Reader(
        [TESTS / "ngram/stored/words.fg", TESTS / "ngram/stored/spoken.fg", TESTS / "domain/stored/class.fg"],
        decode,
    )
}

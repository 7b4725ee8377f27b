from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import fewgram
from fewgram.models import combining
from fewgram.models.checking import check_any_model
from fewgram.models.generation import beam_search
from fewgram.models.ranking import rank
from fewgram.ngram import storage
from tests.fuzzing import Reader
from tests.ngram import oracles

STORED = Path(__file__).with_name("stored")
SENTENCES = [*oracles.corpus(20, words=35), "w1 pneumonoultramicroscopic čaj 2 明日"]


def use_model(path):
    model = fewgram.load(path)
    rank(model, SENTENCES, words=True)
    for sentence in SENTENCES:
        model.score(sentence)
        model.state_after(sentence.split())
    list(model.sample(2, seed=0, max_words=5))
    beam_search(model, "w1", beam=2, max_words=2)
    check_any_model(model, path)
    with TemporaryDirectory() as folder:
        model.save(Path(folder, "copy.arpa"))
    for made in (
        combining.mix([fewgram.load(STORED / "words.fg"), model] if not model.characters else [model] * 2),
        combining.prune(model, threshold=1e-3),
    ):
        made.score_batch(SENTENCES)
        assert storage._is_sound(made.trie, made.automaton)


def use_as_if_large(path):
    with patch.object(storage, "_CHECKED_ON_OPENING", 0):
        use_model(path)


def use_text(path):
    for options in ({}, {"language": "en"}, {"characters": True}):
        fewgram.train(path, **options).perplexity(path)


READERS = {
    "arpa": Reader([STORED / "model.arpa"], use_model),
    "fg": Reader(sorted(STORED.glob("*.fg")), use_model),
    "large-fg": Reader([STORED / "words.fg"], use_as_if_large),
    "text": Reader([STORED / "text.txt"], use_text),
}

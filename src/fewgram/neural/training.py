"""From text to a neural model: new, continued, or fine-tuned from a pretrained one."""

import hashlib
import sys
from collections import Counter
from itertools import chain
from pathlib import Path

import numpy as np
import torch

from fewgram.errors import InputError, Place
from fewgram.files import StrPath
from fewgram.neural.checkpoint import Checkpoint
from fewgram.neural.fitting import Lessons, Recipe, fit
from fewgram.neural.model import NeuralModel
from fewgram.neural.networks import ARCHITECTURES, HEAD_WIDTH, WordNetwork
from fewgram.neural.words import WordModel
from fewgram.scoring import names_arpa
from fewgram.text.corpus import Text, sentences_of, tokens_of
from fewgram.text.vocabulary import END, SPECIAL_WORDS, UNKNOWN

Sentences = list[list[str]]

MAX_WORDS = 20_000_000
MAX_WIDTH = 2048
MAX_LAYERS = 12
MAX_WEIGHTS = 200_000_000
"""Of one of our own networks. Training keeps seven numbers for each."""
_HELD_OUT_SHARE = 0.1
_HELD_OUT_SENTENCES = 500
_DEV_SENTENCES = 2000
"""They are scored after every round, so more would take longer than the training."""


def train_neural(
    text: Text,
    *,
    dev: Text | None = None,
    base: NeuralModel | None = None,
    arch: str | None = None,
    width: int | None = None,
    layers: int | None = None,
    dropout: float | None = None,
    learning_rate: float | None = None,
    epochs: int = 100,
    seed: int = 0,
    language: str | None = None,
    encoding: str | None = None,
    output: StrPath | None = None,
) -> NeuralModel:
    """Train a new network of the kind `arch`, or a copy of `base`, until `dev` stops gaining.

    Without `dev`, part of `text` is held out to decide that. With `output`, the model is saved there,
    and the same call resumes after an interrupt. `language` normalises the text to its spoken form.
    """
    if output is not None and names_arpa(output):
        raise InputError("a neural model can only be saved as .fg", Place(str(output)))
    if not (0 <= (dropout or 0) < 1 and 0 <= (learning_rate or 0) <= 1 and epochs > 0 and seed >= 0):
        raise InputError("dropout and the learning rate lie between 0 and 1, epochs from 1, and seeds from 0")
    if base is not None:
        _check_base(base, language, shaped=bool(arch or width or layers), dropout=dropout)
        language = base.language
    sentences = _read(text, language, encoding, "train on")
    counts = Counter(chain.from_iterable(sentences))
    dev_sentences = None if dev is None else _read(dev, language, encoding, "tune on")
    if isinstance(base, WordModel):
        network = base.network
        _check_size(type(network), len(counts.keys() | base.vocabulary.words), network.width, network.layers)
    with torch.random.fork_rng():
        torch.manual_seed(seed % (1 << 64))
        model = (
            base.with_words(counts) if base else _untrained(sentences, counts, arch, width, layers, language)
        )
        if isinstance(model, WordModel):
            # From 0.5 up to 100,000 words, down to 0.25 at a million.
            by_size = float(np.interp(np.log10(counts.total()), [5, 6], [0.5, 0.25]))
            model.network.dropout = by_size if dropout is None else dropout
        lessons = _lessons(model, base, sentences, counts, dev_sentences, seed)
        recipe = _recipe(model, base, counts.total(), learning_rate, epochs, seed)
        path = None if output is None else Path(f"{output}.checkpoint")
        checkpoint = Checkpoint(path, _digest(model, lessons, recipe, dropout))
        fit(model.network, lessons, recipe, checkpoint)
    if output is not None:
        model.save(output)
    checkpoint.remove()
    return model


def _check_base(base: NeuralModel, language: str | None, *, shaped: bool, dropout: float | None) -> None:
    if shaped:
        raise InputError("a model that is continued keeps its architecture, width and layers. Leave them out")
    if dropout is not None and not isinstance(base, WordModel):
        raise InputError("a pretrained model keeps its own dropout. Leave it out")
    if language not in (None, base.language):
        form = f"spoken {base.language}" if base.language else "tokens as written"
        raise InputError(f"the model to continue takes {form}, so its text cannot be spoken {language}")


def _read(text: Text, language: str | None, encoding: str | None, purpose: str) -> Sentences:
    sentences, total = [], 0
    for line in sentences_of(text, encoding):
        if words := tokens_of(line, language):
            sentences.append([*map(sys.intern, words)])
            total += len(words)
        if total > MAX_WORDS:
            raise InputError(f"neural training takes at most {MAX_WORDS:,} words. Use part of the text")
    if not sentences:
        raise InputError(f"there are no sentences to {purpose}")
    return sentences


def _untrained(
    sentences: Sentences,
    counts: Counter[str],
    arch: str | None,
    width: int | None,
    layers: int | None,
    language: str | None,
) -> WordModel:
    arch = arch or "lstm"
    if arch not in ARCHITECTURES:
        raise InputError(f"there is no architecture '{arch}'. Choose from {', '.join(ARCHITECTURES)}")
    width = width or (128 if counts.total() < 100_000 else 256)
    layers = layers or ARCHITECTURES[arch].default_layers
    if width % HEAD_WIDTH or not 0 < width <= MAX_WIDTH or not 0 < layers <= MAX_LAYERS:
        raise InputError(
            f"the width must be a multiple of {HEAD_WIDTH} up to {MAX_WIDTH}, with 1 to {MAX_LAYERS} layers"
        )
    _check_size(ARCHITECTURES[arch], len(counts), width, layers)
    ends = Counter({SPECIAL_WORDS[END]: len(sentences)})
    return WordModel.untrained(arch, width, layers, counts + ends, language)


def _check_size(kind: type[WordNetwork], words: int, width: int, layers: int) -> None:
    with torch.device("meta"):
        weights = sum(weight.numel() for weight in kind(words, width, layers).parameters())
    if weights > MAX_WEIGHTS:
        raise InputError(
            f"{words:,} distinct words at this width and depth need {weights:,} weights, and the limit is "
            f"{MAX_WEIGHTS:,}. Choose a lower width or fewer layers, or normalise the text"
        )


def _lessons(
    model: NeuralModel,
    base: NeuralModel | None,
    sentences: Sentences,
    counts: Counter[str],
    dev: Sentences | None,
    seed: int,
) -> Lessons:
    held_out: Sentences = []
    if dev is None:
        if len(sentences) < 2:
            raise InputError("one sentence is too little: another is needed to tell when to stop")
        size = min(max(1, round(_HELD_OUT_SHARE * len(sentences))), _HELD_OUT_SENTENCES)
        shuffled = [sentences[index] for index in np.random.default_rng(seed).permutation(len(sentences))]
        dev = held_out = shuffled[:size]
        sentences = shuffled[size:]
    dev = dev[:: -(-len(dev) // _DEV_SENTENCES)]
    rare = None
    if isinstance(model, WordModel):
        earlier = base.vocabulary.ids.keys() if base else set()
        rare = [model.spell(word)[0] for word, count in counts.items() if count == 1 and word not in earlier]
        # Words that only the held-out part has are unknown until it is learnt.
        learnt = {*earlier, *chain.from_iterable(sentences)}
        dev = [[word if word in learnt else SPECIAL_WORDS[UNKNOWN] for word in words] for words in dev]
    training, stopping, last = (
        [model.encode(words) for words in part] for part in (sentences, dev, held_out)
    )
    return Lessons(training, stopping, last, rare)


def _recipe(
    model: NeuralModel,
    base: NeuralModel | None,
    words: int,
    learning_rate: float | None,
    epochs: int,
    seed: int,
) -> Recipe:
    if not isinstance(model, WordModel):
        return Recipe(learning_rate or 3e-4, 0.01, int(np.clip(words // 8, 128, 512)), 1, epochs, seed, True)
    batch_tokens = int(np.clip(3 * words**0.5, 128, 2048))
    usual_rate = model.network.learning_rate / (3 if base else 1)
    return Recipe(learning_rate or usual_rate, 0.1, batch_tokens, 3, epochs, seed)


def _digest(model: NeuralModel, *settings: object) -> str:
    digest = hashlib.sha256(repr(settings).encode())
    for weight in model.network.parameters():
        digest.update(weight.numpy(force=True).data)
    return digest.hexdigest()

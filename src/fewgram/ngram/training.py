"""From text to a model."""

import math
from collections.abc import Sequence
from contextlib import nullcontext
from itertools import starmap

import numpy as np

from fewgram import progress
from fewgram.arrays import Ints
from fewgram.errors import InputError
from fewgram.files import StrPath
from fewgram.ngram import fitting
from fewgram.ngram.budget import Budget, memory_bytes
from fewgram.ngram.cluster import Cluster, connect
from fewgram.ngram.counting import count_tokens
from fewgram.ngram.counts import Counts, check_order, number_pieces
from fewgram.ngram.disk import DiskWorkspace
from fewgram.ngram.model import NgramModel
from fewgram.ngram.sharding import count_in_shards
from fewgram.ngram.smoothers import DEFAULT_SMOOTHER, Rule, smoother_named
from fewgram.ngram.smoothing import check_cutoffs, form_named, smooth
from fewgram.ngram.tokens import join_tokens, limit_vocabulary
from fewgram.text.corpus import Text, pieces_of
from fewgram.text.numbering import Numbering
from fewgram.text.vocabulary import UNKNOWN, Vocabulary

_WORKER_BUDGET = Budget(600 << 20)
_SHARDS_PER_THREAD = 4


def train(
    text: Text,
    order: int = 3,
    smoothing: str = DEFAULT_SMOOTHER,
    *,
    form: str | None = None,
    discounts: Sequence[float] = (),
    add: float | None = None,
    weights: Sequence[float] = (),
    fit: str | None = None,
    dev: Text | None = None,
    prune: Sequence[float] = (),
    vocabulary: Text | None = None,
    vocabulary_size: int | None = None,
    language: str | None = None,
    characters: bool = False,
    encoding: str | None = None,
    memory: str | int | None = None,
    temp: StrPath | None = None,
    scheduler: str | None = None,
) -> NgramModel:
    """An n-gram model of `text`, which is sentences or files. The options are those of `fewgram train`.

    Tokens are taken as written, unless `language` names the one to normalise them in.

    >>> lm = train(["the dose was doubled", "the pain was worse"], order=3)
    >>> lm.score("the pain was doubled") > lm.score("doubled was pain the")
    True
    """
    smoother, length = smoother_named(smoothing), max(order, 1)
    check_order(order)
    check_cutoffs(prune, order)
    form_named(form or smoother.form)
    fitting.check_method(smoothing, fit, dev is not None)
    rules = _given_rules(smoothing, order, discounts, add, weights)
    if rules and order and (fit or dev is not None):
        raise InputError("parameters can be given or fitted, but not both")
    if vocabulary_size is not None and vocabulary_size < 1:
        raise InputError("a vocabulary needs at least one word")
    allowance, space = memory_bytes(memory), DiskWorkspace(temp)

    def read(source: Text, numbering: Numbering, name: str) -> Ints:
        pieces = number_pieces(pieces_of(source, encoding), numbering, language, characters)
        tokens = join_tokens(pieces, Budget.of(allowance, 0).tokens(length), space)
        if not len(tokens):
            raise InputError(f"the {name} has no words")
        return tokens

    with connect(scheduler) if scheduler else nullcontext() as cluster:
        numbering = Numbering()
        fixed = None if vocabulary is None else 1 + int(read(vocabulary, numbering, "vocabulary").max())
        tokens, words = read(text, numbering, "text"), numbering.vocabulary()
        del numbering
        budget = Budget.of(allowance, len(words), on_cluster=bool(cluster), warn=True)
        space.limit_to(budget.spare_bytes)
        if fixed or vocabulary_size:
            words = limit_vocabulary(tokens, words, fixed or len(words), vocabulary_size, space)
        shifts = None
        if not rules and (smoother.fitted or fit or dev is not None):
            held_out = None if dev is None else read(dev, Numbering(words), "held-out text")
            if held_out is not None:
                held_out = np.where(held_out < len(words), held_out, np.int32(UNKNOWN))
            size = min(fitting.TRAINING_TOKENS, budget.tokens(length) // 5)
            shifts = fitting.fit(fitting.sample(tokens, size, space), words, length, smoother, fit, held_out)
        counts = _count(tokens, words, length, budget, space, cluster)
    del tokens
    with progress.task("Smoothing"):
        model = smooth(
            counts, smoothing, language=language, form=form, rules=rules, shifts=shifts, cutoffs=prune
        )
    model.characters = characters
    return model


def _count(
    tokens: Ints, words: Vocabulary, order: int, budget: Budget, space: DiskWorkspace, cluster: Cluster | None
) -> Counts:
    size = budget.tokens(order)
    if cluster:
        even_share = math.ceil(len(tokens) / (_SHARDS_PER_THREAD * cluster.threads))
        # A result is copied on its way here, and each task under way holds its arguments.
        size = min(size // (2 + cluster.threads // 16), _WORKER_BUDGET.tokens(order), even_share)
    elif len(tokens) <= size:
        with progress.task("Counting"):
            return Counts(words, *count_tokens(tokens, len(words), order))
    run = cluster.run if cluster else starmap
    return Counts(words, *count_in_shards(tokens, len(words), order, size, space, run))


def _given_rules(
    smoothing: str, order: int, discounts: Sequence[float], add: float | None, weights: Sequence[float]
) -> list[Rule] | None:
    given = {"discounts": len(discounts), "prior": add is not None, "weight": len(weights)}
    for (parameter, is_given), option in zip(given.items(), ("discounts", "add", "weights"), strict=True):
        if is_given and smoother_named(smoothing).parameter != parameter:
            raise InputError(f"--{option} does not apply to {smoothing} smoothing")
    if not all(0 <= discount <= count for count, discount in enumerate(discounts, 1)):
        raise InputError("the first discount must be between 0 and 1, the second between 0 and 2, and so on")
    if add is not None and not 0 < add < 1e9:
        raise InputError("what is added to each count must be above 0 and below a billion")
    if not all(0 <= weight < 1 for weight in weights) or len(weights) > max(order, 1):
        raise InputError("give at most one weight for each order, each from 0 to below 1")
    if order == 0:
        return [Rule(weight=0)]
    if len(discounts):
        return [Rule(tuple(discounts))]
    return [Rule(weight=weight) for weight in weights] or (None if add is None else [Rule(prior=add)])

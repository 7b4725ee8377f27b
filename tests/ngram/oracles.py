"""Slow, obvious versions of what the n-gram code does, and text to try it on."""

import random
from collections import Counter, defaultdict

import numpy as np


def corpus(sentences, words=40, seed=0):
    """Text in which a word depends on the two before it, and a few words are far commoner than the rest."""
    draw = random.Random(seed)
    result = []
    for _ in range(sentences):
        sentence = [0, 0]
        for _ in range(draw.randint(1, 9)):
            rank = int(words ** draw.random())
            sentence.append(rank if draw.random() < 0.5 else (sum(sentence[-2:]) + rank // 8) % words)
        result.append(" ".join(f"w{word}" for word in sentence[2:]))
    return result


def count(sentences, order):
    padded = [("<s>", *sentence.split(), "</s>") for sentence in sentences]
    return Counter(
        words[start : start + length]
        for words in padded
        for length in range(1, order + 1)
        for start in range(len(words) - length + 1)
    )


def spelled(vocabulary, tables):
    return {
        tuple(vocabulary.words[word] for word in ngram): value
        for ngrams, values in tables
        for ngram, value in zip(ngrams.tolist(), values.tolist(), strict=True)
    }


def probability(model, *words):
    """P(last word | the others)."""
    logprob, _ = model.step(model.state_after(words[:-1], 0), model.vocabulary.encode(words)[-1])
    return float(np.exp(logprob))


def worst_sum_error(model):
    states = range(len(model.automaton.backoff))
    return max(abs(np.exp(model.next_logprobs(state)).sum() - 1) for state in states)


def modified_kneser_ney(sentences, order, cutoffs=None):
    """Chen and Goodman's equations, with lmplz's conventions. Returns P(word | context) as a function."""
    raw, cutoffs = count(sentences, order), cutoffs or [0] * order
    adjusted = Counter(ngram[1:] for ngram in raw if len(ngram) > 1)
    adjusted.update({ngram: c for ngram, c in raw.items() if len(ngram) == order or ngram[0] == "<s>"})
    del adjusted["<s>",]
    discounts, following = {}, defaultdict(list)
    for length in range(1, order + 1):
        t = Counter(c for ngram, c in adjusted.items() if len(ngram) == length)
        y = t[1] / (t[1] + 2 * t[2])
        discounts[length] = {k: k - (k + 1) * y * t[k + 1] / t[k] for k in (1, 2, 3)}
    for ngram in adjusted:
        following[ngram[:-1]].append(ngram)

    def kept(ngram):
        listed = raw[ngram] > cutoffs[len(ngram) - 1]
        return adjusted[ngram] - discounts[len(ngram)][min(adjusted[ngram], 3)] if listed else 0

    def chance(context, word):
        lower = chance(context[1:], word) if context else 1 / (len(following[()]) + 1)
        total = sum(adjusted[ngram] for ngram in following[context])
        if not total:
            return lower
        return (kept((*context, word)) + (total - sum(map(kept, following[context]))) * lower) / total

    return chance

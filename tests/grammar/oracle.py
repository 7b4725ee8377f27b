"""Random grammars, and slow ways to work with them that share nothing with the package."""

import math
import random
from collections import Counter, defaultdict

import numpy as np

from fewgram.text.vocabulary import END
from fewgram.text.wordlist import Entry, WordList

WORDS = ["a", "b", "c"]
LISTS = {"item": WordList((Entry("a", 2.0), Entry("d", 1.0), Entry("b d", 1.0)))}


def random_rules(seed, recursive, rules=3):
    """Rule bodies as nested tuples. Rule 0 is public; each has a way out."""
    rng = random.Random(seed)

    def expression(rule, depth):
        callable_rules = range(rules) if recursive else range(rule + 1, rules)
        kinds = ["word"] * 3 + ["rule"] * 3 * bool(callable_rules) + ["list", "null"]
        if depth:
            kinds += (
                ["sequence"] * 8 + ["choice", "optional", "optional", "tag"] + ["star", "plus"] * recursive
            )
        match kind := rng.choice(kinds):
            case "word":
                return kind, rng.choice(WORDS)
            case "rule":
                return kind, rng.choice(callable_rules)
            case "sequence":
                return kind, [expression(rule, depth - 1) for _ in range(rng.randint(2, 3))]
            case "choice":
                return kind, [(rng.randint(1, 4), expression(rule, depth - 1)) for _ in range(2)]
            case "list" | "null":
                return kind, None
        return kind, expression(rule, depth - 1)

    def body(rule):
        way_out = ("null", None) if rng.random() < 0.2 else ("word", rng.choice(WORDS))
        others = [(rng.randint(1, 3), expression(rule, 2 if rule == 0 else 1)) for _ in range(2)]
        return "choice", [(rng.randint(4, 8), way_out), *others]

    return [body(rule) for rule in range(rules)]


def as_jsgf(rules):
    def write(expression):
        kind, inner = expression
        match kind:
            case "word":
                return inner
            case "rule":
                return f"<r{inner}>"
            case "sequence":
                return f"({' '.join(map(write, inner))})"
            case "choice":
                return f"({' | '.join(f'/{weight}/ {write(each)}' for weight, each in inner)})"
            case "list" | "null":
                return "<item>" if kind == "list" else "<NULL>"
        # The choice keeps a repeated <NULL> from being simplified away.
        forms = {"optional": "[{}]", "tag": "({} {{slot}})", "star": "({}*)", "plus": "({}+)"}
        return forms[kind].format(f"(/1/ {write(inner)} | /0/ a)")

    return "#JSGF V1.0;\ngrammar random;\npublic " + "".join(
        f"<r{number}> = {write(body)};\n" for number, body in enumerate(rules)
    )


def _join(left, right, longest):
    joined = defaultdict(lambda: (0.0, 0, 0.0))
    for first, (p, n, best) in left.items():
        for second, (q, m, other) in right.items():
            if len(first) + len(second) <= longest:
                total, count, top = joined[first + second]
                joined[first + second] = total + p * q, min(count + n * m, 10**9), max(top, best * other)
    return dict(joined)


def _mix(options):
    mixed = defaultdict(lambda: (0.0, 0, 0.0))
    weights = sum(weight for weight, _ in options)
    for weight, language in options:
        for words, (p, n, best) in language.items():
            total, count, top = mixed[words]
            mixed[words] = total + p * weight / weights, count + n, max(top, best * weight / weights)
    return dict(mixed)


def enumerate_language(rules, longest=math.inf, expand_lists=True):
    """Each sentence's probability, number of parses, and best parse's probability, by iterating."""
    nothing = {(): (1.0, 1, 1.0)}
    entries = [
        (entry.weight, {tuple(entry.spoken.split()): (1.0, 1, 1.0)}) for entry in LISTS["item"].entries
    ]
    items = _mix(entries) if expand_lists else {("<list:item>",): (1.0, 1, 1.0)}
    known = defaultdict(dict)

    def language(expression):
        kind, inner = expression
        match kind:
            case "word":
                return {(inner,): (1.0, 1, 1.0)}
            case "rule":
                return known[inner]
            case "list" | "null":
                return items if kind == "list" else nothing
            case "choice":
                return _mix([(weight, language(each)) for weight, each in inner])
            case "optional":
                return _mix([(1, language(inner)), (1, nothing)])
            case "tag":
                return language(inner)
            case "sequence":
                result = nothing
                for each in inner:
                    result = _join(result, language(each), longest)
                return result
        once, key = language(inner), ("loop", id(expression))
        known[key] = _mix([(1, _join(once, known[key], longest)), (1, nothing)])
        return known[key] if kind == "star" else _join(once, known[key], longest)

    def sweep():
        before = dict(known)
        for rule in reversed(range(len(rules))):
            known[rule] = language(rules[rule])
        return all(
            math.isclose(p, before.get(key, {}).get(words, [0])[0], rel_tol=1e-11)
            for key, sentences in known.items()
            for words, (p, _, _) in sentences.items()
        )

    while not sweep():
        pass
    settled = known[0]
    for _ in range(2 * len(rules)):
        sweep()
    # A count that still rises, or has hit its cap, has a cycle behind it.
    return {
        words: (p, n if n == settled[words][1] and n < 10**9 else math.inf, best)
        for words, (p, n, best) in known[0].items()
    }


def ngram_counts(weighted_sentences, order):
    counts = Counter()
    for words, weight in weighted_sentences:
        marked = ("<s>", *words, "</s>")
        for length in range(1, order + 1):
            for start in range(len(marked) - length + 1):
                counts[marked[start : start + length]] += weight
    return counts


def counts_as_dict(counts):
    words = counts.vocabulary.words
    return {
        tuple(words[word] for word in ngram): value
        for ngrams, values in counts.tables()
        for ngram, value in zip(ngrams.tolist(), values.tolist(), strict=True)
    }


def sample_deviations(expected, sentences, order, least=30):
    """In standard errors, how far the sample's mean count of each common n-gram is from `expected`."""
    sums, squares, n = Counter(), Counter(), sentences.total()
    for sentence, repeats in sentences.items():
        for ngram, count in ngram_counts([(sentence.split(), 1)], order).items():
            sums[ngram] += repeats * count
            squares[ngram] += repeats * count * count
    assert sums.keys() <= expected.keys()
    deviations = []
    for ngram, mean in expected.items():
        if mean * n >= least:
            variance = max(squares[ngram] / n - (sums[ngram] / n) ** 2, 1 / n)
            deviations.append((sums[ngram] / n - mean) / math.sqrt(variance / n))
    return np.array(deviations)


def path_probability(automaton, vocabulary, words):
    """The summed probability of the paths that read `words`."""
    weights = {0: 1.0}
    for word in [*vocabulary.encode(words), END]:
        following = Counter()
        for state, weight in weights.items():
            for arc in range(automaton.first_arc[state], automaton.first_arc[state + 1]):
                if automaton.word[arc] == word:
                    following[automaton.link[arc]] += weight * math.exp(automaton.logprob[arc])
        weights = following
    return sum(weights.values())

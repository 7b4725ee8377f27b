"""On generated grammars, every algorithm agrees with enumeration."""

import math
from collections import Counter, defaultdict
from functools import cache
from itertools import product

import numpy as np
import pytest

from fewgram.errors import InputError
from fewgram.grammar.analysis import explain
from fewgram.grammar.chomsky import to_chomsky_form
from fewgram.grammar.counting import expected_counts
from fewgram.grammar.inlining import inline_lists
from fewgram.grammar.measuring import count_sentences, is_finite, perplexity
from fewgram.grammar.parsing import Parser
from fewgram.grammar.regular import is_regular, search_automaton
from fewgram.grammar.sampling import sample
from fewgram.grammar.writing import to_jsgf
from fewgram.text.vocabulary import Vocabulary
from tests.grammar import oracle

LONGEST = 3
SHORT = [words for length in range(LONGEST + 1) for words in product("abcd", repeat=length)]
FINITE = [(seed, False) for seed in range(12)]
RECURSIVE = [(seed, True) for seed in range(24)]


@cache
def short_language(seed, recursive):
    return oracle.enumerate_language(oracle.random_rules(seed, recursive), LONGEST)


@pytest.fixture
def grammar(read, seed, recursive):
    return read(oracle.as_jsgf(oracle.random_rules(seed, recursive)), lists=oracle.LISTS)


@pytest.mark.parametrize(("seed", "recursive"), FINITE)
def test_counts_equal_enumeration(grammar, seed, recursive):
    language = oracle.enumerate_language(oracle.random_rules(seed, recursive), expand_lists=False)
    order = 1 + seed % 6
    wanted = oracle.ngram_counts([(words, p) for words, (p, _, _) in language.items()], order)
    assert oracle.counts_as_dict(expected_counts(grammar, order)) == pytest.approx(wanted, rel=1e-9)


@pytest.mark.parametrize(("seed", "recursive"), FINITE[:3] + RECURSIVE[:12])
def test_counts_and_samples_agree(grammar, seed, recursive):
    expected = oracle.counts_as_dict(expected_counts(inline_lists(grammar), 3))
    sentences = Counter(sample(grammar, 10_000, seed))
    assert np.abs(oracle.sample_deviations(expected, sentences, 3, least=100)).max() < 5
    for words, (p, _, _) in short_language(seed, recursive).items():
        assert abs(sentences[" ".join(words)] - 10_000 * p) < 5 * math.sqrt(10_000 * p) + 2


@pytest.mark.parametrize(("seed", "recursive"), FINITE + RECURSIVE)
def test_parser_equals_enumeration(grammar, seed, recursive):
    parser, language = Parser(grammar), short_language(seed, recursive)
    assert {words for words in SHORT if parser.accepts(words)} == set(language)
    for words, (probability, parses, best) in list(language.items())[:12]:
        assert math.exp(parser.logprob(words)) == pytest.approx(probability, rel=1e-7)
        assert parser.count(words) == parses
        trees = list(parser.trees(words, 20))
        chances = [math.exp(tree.logprob) for tree in trees]
        assert len(trees) == min(parses, 20)
        assert chances == sorted(chances, reverse=True)
        assert chances[0] == pytest.approx(best)
        assert parses > 20 or sum(chances) == pytest.approx(probability)
        assert all(tuple(node.label for node in tree.nodes if node.is_word) == words for tree in trees)


@pytest.mark.parametrize(("seed", "recursive"), FINITE + RECURSIVE)
def test_automaton_is_exact_or_a_superset(grammar, seed, recursive):
    grammar, language = inline_lists(grammar), short_language(seed, recursive)
    vocabulary = Vocabulary.from_words([*"abcd"])
    automaton, is_exact = search_automaton(grammar, vocabulary)
    found = {words: p for words in SHORT if (p := oracle.path_probability(automaton, vocabulary, words))}
    assert is_exact == is_regular(grammar)
    if is_exact:
        assert found == pytest.approx({words: p for words, (p, _, _) in language.items()}, rel=1e-4)
    assert found.keys() >= language.keys()


@pytest.mark.parametrize(("seed", "recursive"), FINITE[:6] + RECURSIVE[:12])
def test_normal_form_keeps_probabilities_and_counts(grammar, seed, recursive):
    form, by_head = to_chomsky_form(grammar), defaultdict(list)
    for rule in form.rules:
        assert isinstance(rule.body, str) or len(rule.body) == 2 or (rule.head, rule.body) == (form.start, ())
        by_head[rule.head].append(rule)
    assert all(sum(rule.probability for rule in rules) == pytest.approx(1) for rules in by_head.values())

    @cache
    def inside(symbol, words):
        probability = parses = 0
        for _, body, chance, derivations in by_head[symbol]:
            if (body,) == words or body == words == ():
                probability, parses = probability + chance, parses + derivations
            for cut in range(1, len(words)) if isinstance(body, tuple) and body else ():
                (p, n), (q, m) = inside(body[0], words[:cut]), inside(body[1], words[cut:])
                if n and m:
                    probability, parses = probability + chance * p * q, parses + derivations * n * m
        return probability, parses

    language = short_language(seed, recursive)
    for words in SHORT:
        assert inside(form.start, words) == pytest.approx(language.get(words, (0, 0))[:2], rel=1e-7)


@pytest.mark.parametrize(("seed", "recursive"), FINITE[:6] + RECURSIVE[:12])
def test_written_jsgf_reads_back_the_same(grammar, read, seed, recursive):
    original, again = Parser(grammar), Parser(read(to_jsgf(grammar, "again"), "again.jsgf"))
    for words in SHORT[:40]:
        assert again.logprob(words) == pytest.approx(original.logprob(words))


@pytest.mark.parametrize(("seed", "recursive"), FINITE[:8])
def test_failures_and_measures_equal_enumeration(grammar, seed, recursive):
    language = oracle.enumerate_language(oracle.random_rules(seed, recursive))
    assert is_finite(grammar)
    assert count_sentences(grammar) == (len(language), True)
    entropy = -sum(p * math.log(p) for p, _, _ in language.values())
    exact = math.exp(entropy / sum(p * (len(words) + 1) for words, (p, _, _) in language.items()))
    is_ambiguous = any(parses > 1 for _, parses, _ in language.values())
    assert perplexity(grammar) > exact if is_ambiguous else perplexity(grammar) == pytest.approx(exact)
    prefixes = {words[:cut] for words in language for cut in range(len(words) + 1)}
    parser = Parser(grammar)
    for words in SHORT[::3]:
        reached = max(cut for cut in range(len(words) + 1) if words[:cut] in prefixes)
        failure = explain(parser, words)
        assert (failure.reached, failure.could_end) == (reached, words[:reached] in language)
        following = {first for word in failure.expected for first in ("abd" if word == "<item>" else word)}
        assert following == {word for word in "abcd" if (*words[:reached], word) in prefixes}


@pytest.mark.parametrize(
    "rules",
    [
        "public <s> = <s> a | <t> b | c; <t> = <s> d | <t> a | b;",
        "public <s> = a <s> | b <t> | c; <t> = d <s> | <NULL>;",
        "public <s> = (a* | b*)+ c;",
        "public <s> = a+ b | c (d | <s>);",
    ],
)
def test_one_sided_recursion_has_an_exact_automaton(read, rules):
    grammar = read(rules)
    parser, vocabulary = Parser(grammar), Vocabulary.from_words([*"abcd"])
    automaton, is_exact = search_automaton(grammar, vocabulary)
    assert is_exact
    assert not is_finite(grammar)
    for words in SHORT:
        wanted = math.exp(parser.logprob(words))
        assert oracle.path_probability(automaton, vocabulary, words) == pytest.approx(wanted, rel=1e-5)


def test_a_grammar_too_large_to_unfold_becomes_a_superset(read, monkeypatch):
    monkeypatch.setattr("fewgram.grammar.regular.MAX_STATES", 500)
    levels = "".join(f"<r{n}> = a <r{n + 1}> b | c <r{n + 1}> d;" for n in range(12))
    grammar = read(f"public {levels} <r12> = a;")
    vocabulary = Vocabulary.from_words(grammar.terminals)
    automaton, is_exact = search_automaton(grammar, vocabulary)
    assert not is_exact
    assert len(automaton.backoff) < 500
    assert all(oracle.path_probability(automaton, vocabulary, s.split()) for s in sample(grammar, 20, 0))


def test_counts_of_a_branching_recursion_match_the_closed_form(read):
    counts = oracle.counts_as_dict(expected_counts(read("public <s> = /0.4/ <s> <s> | /0.6/ a;"), 3))
    mean_length = 0.6 / (1 - 2 * 0.4)
    assert counts["a",] == pytest.approx(mean_length)
    assert counts["a", "a"] == pytest.approx(mean_length - 1)
    assert counts["<s>", "a", "</s>"] == pytest.approx(0.6)
    assert counts["a", "a", "a"] == pytest.approx(mean_length - 2 + 0.6)


@pytest.mark.parametrize("use", [lambda g: expected_counts(g, 2), lambda g: sample(g, 1, 0)])
@pytest.mark.parametrize("weights", [(3, 2), (1, 1)])
def test_written_weights_that_need_not_end_are_named(read, use, weights):
    grammar = read("public <s> = go <more>;\n<more> = /{}/ <more> <more> | /{}/ on;".format(*weights))
    with pytest.raises(InputError, match=r"g.jsgf:2:1: under the weights of <more>, sentences need not end"):
        use(grammar)


@pytest.mark.parametrize(
    "rules",
    [
        "public <s> = <s> <s> | a;",
        "public <s> = <s> <s> <s> | <s> b <s> | <s> c | a;",
        "public <s> = <t> | <u>; <t> = <s> <s> <s>; <u> = <s> | a;",
        "public <s> = (/9/ <t> | /1/ b) c; <t> = <s> <s> <s> | <s> <s> | a;",
        "public <s> = (a <s>*)+;",
    ],
)
def test_unwritten_weights_are_chosen_so_that_sentences_end(read, rules):
    counts = oracle.counts_as_dict(expected_counts(read(rules), 2))
    assert sum(count for ngram, count in counts.items() if ngram[1:] == ("</s>",)) == pytest.approx(1)
    assert sum(count for ngram, count in counts.items() if len(ngram) == 1) < 30


def test_a_larger_sample_continues_a_smaller_one(read):
    grammar = read("public <s> = (a | <item>)+;", lists=oracle.LISTS)
    assert list(sample(grammar, 5000, 7))[:9] == list(sample(grammar, 9, 7)) != list(sample(grammar, 9, 8))

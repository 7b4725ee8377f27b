import math
from concurrent.futures import ThreadPoolExecutor

import pytest

from fewgram.errors import InputError
from fewgram.grammar.learning import learn_weights
from fewgram.grammar.matching import Matcher
from fewgram.grammar.parsing import Parser
from fewgram.grammar.sampling import sample
from tests.grammar import oracle


@pytest.mark.parametrize("length", [5, 31, 32, 70])
def test_parse_counts_are_catalan_numbers_past_64_bits(read, length):
    parser = Parser(read("public <s> = <s> <s> | a | b <loop>; <loop> = <loop> | a;"))
    assert parser.count(["a"] * length) == math.comb(2 * length - 2, length - 1) // length
    assert parser.count(["b"] + ["a"] * length) == math.inf


def test_trees_show_the_authors_rules_and_lists_only(read):
    grammar = read(
        "public <s> = <t> ([a] <item> {x})+ <none>; <t> = <u>; <u> = c; <none> = <NULL>;", lists=oracle.LISTS
    )
    (tree,) = Parser(grammar).trees(["c", "b", "d", "d"])
    assert str(tree) == "(s (t (u c)) (item b d) (item d) (none))"


def test_a_sentence_must_be_split_into_words(read):
    with pytest.raises(InputError, match="list of its words"):
        Parser(read("public <s> = go;")).count("go")


def test_a_long_sentence_does_not_underflow(read):
    parser = Parser(read("public <s> = (/1/ a | /999/ b)+;"))
    assert parser.logprob(["a"] * 300) == pytest.approx(300 * math.log(0.5 * 0.001))


def test_matching_from_several_threads(read):
    grammar = read("public <s> = (a | b) {first} <s> c | <item> {last};", lists=oracle.LISTS)
    matcher, sentences = Matcher(grammar), [sentence.split() for sentence in sample(grammar, 200, 0)]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(matcher.match, sentences))
    assert all(together)
    assert together == [matcher.match(words) for words in sentences]


def chance(grammar, sentence):
    return math.exp(Parser(grammar).logprob(sentence.split()))


def test_learning_adds_uses_to_the_prior(read):
    grammar = read("public <s> = /3/ yes | /1/ no;")
    learned = learn_weights(grammar, ["No!"] * 5 + ["yes", "off the grammar", ""], prior=4)
    assert chance(learned, "no") == pytest.approx((1 + 5) / (4 + 6))
    assert learn_weights(grammar, ["maybe"]) is grammar


@pytest.mark.parametrize("seed", range(12))
def test_a_round_of_learning_follows_the_gradient(read, seed):
    """A production's expected uses are the slope of the log probability in the log of its weight."""
    grammar = read(oracle.as_jsgf(oracle.random_rules(seed, True)), lists=oracle.LISTS)
    sentences = [sentence for sentence in sample(grammar, 30, seed) if 0 < len(sentence) < 12][-5:]
    parser, written = Parser(grammar), grammar.productions.probability

    def logprob(probability):
        parser.total = parser.weighted(probability, parser.total.semiring)
        return sum(parser.logprob(sentence.split()) for sentence in sentences)

    uses, base = written.copy(), logprob(written)
    for index in range(len(written)):
        lowered = written.copy()
        lowered[index] *= math.exp(-1e-6)
        uses[index] += (base - logprob(lowered)) / 1e-6
    wanted = grammar.productions._replace(probability=uses).normalized().probability
    assert learn_weights(grammar, sentences, prior=1, rounds=1).productions.probability == pytest.approx(
        wanted, abs=1e-4
    )


def test_learning_recovers_the_weights_of_an_ambiguous_grammar(read):
    truth = read("public <s> = /1/ <s> <s> | /1/ <s> a | /2/ a | /6/ b;")
    start = read("public <s> = <s> <s> | <s> a | a | b;", "start.jsgf")
    learned = learn_weights(start, sample(truth, 3000, 0), rounds=100)
    for sentence in ["a", "b", "b a", "b b"]:
        assert chance(learned, sentence) == pytest.approx(chance(truth, sentence), rel=0.15)


def test_a_dense_knot_of_unary_rules_sums_exactly(read):
    others = " | ".join(f"/1/ <r{n}>" for n in range(30))
    parser = Parser(read("public " + "".join(f"<r{n}> = {others} | /1/ a | /3/ b;" for n in range(30))))
    assert math.exp(parser.logprob(["a"])) == pytest.approx(0.25)

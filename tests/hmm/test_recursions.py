import itertools
from collections import Counter

import numpy as np
import pytest
from numba import njit
from scipy.special import logsumexp

from fewgram import hmm
from fewgram.errors import InputError
from fewgram.hmm import recursions
from fewgram.hmm.probabilities import log
from fewgram.hmm.vectormath import exp_in_place, log_in_place


def random_chain(random, states, glue=(), end=False, density=0.6):
    weights = random.random((states, states + 1)) * (random.random((states, states + 1)) < density)
    for source, target in itertools.product(glue, glue):
        if glue.index(target) <= glue.index(source):
            weights[source, target] = 0
    weights[:, min(set(range(states)) - set(glue))] += 0.05
    weights[:, -1] *= end
    weights /= weights.sum(axis=1, keepdims=True)
    return hmm.MarkovChain(
        random.dirichlet(np.ones(states)), weights[:, :-1], weights[:, -1] if end else None, glue
    )


def all_paths(chain, scores):
    """Each path's log probability, emitting states, and entries in the vector of counts."""
    arcs, states = len(chain.sources), len(chain)

    def onwards(state, logprob, emitted, used):
        if state not in chain.glue:
            if len(emitted) == len(scores):
                return
            logprob += scores[len(emitted), state - sum(glue < state for glue in chain.glue)]
            emitted = (*emitted, state)
        if len(emitted) == len(scores):
            yield logprob + chain.log_end[state], emitted, (*used, arcs + states + state)
        for arc in np.flatnonzero(chain.sources == state):
            yield from onwards(chain.targets[arc], logprob + chain.logprobs[arc], emitted, (*used, arc))

    paths = (
        path
        for state in range(states)
        for path in onwards(state, chain.log_start[state], (), (arcs + state,))
    )
    return [path for path in paths if path[0] > -np.inf]


def assert_equals_brute_force(chain, scores):
    paths = all_paths(chain, scores)
    best, expected = hmm.viterbi(chain, scores), hmm.expectation(chain, scores)
    if not paths:
        assert hmm.forward(chain, scores) == best.logprob == expected.logprob == -np.inf
        assert not len(best.states) and not expected.posteriors.any() and not expected.counts.any()
        return
    total = logsumexp([logprob for logprob, _, _ in paths])
    posteriors, counts = np.zeros((len(scores), len(chain))), np.zeros_like(expected.counts)
    for logprob, states, used in paths:
        posteriors[np.arange(len(scores)), states] += np.exp(logprob - total)
        np.add.at(counts, list(used), np.exp(logprob - total))
    assert hmm.forward(chain, scores) == pytest.approx(total, abs=1e-9)
    np.testing.assert_allclose(expected.posteriors, posteriors, atol=1e-9)
    np.testing.assert_allclose(expected.counts, counts, atol=1e-9)
    assert best.logprob == pytest.approx(max(paths)[0], abs=1e-9)
    own = tuple(best.states), Counter(dict(enumerate(best.counts)))
    assert own in [
        (states, Counter(used)) for logprob, states, used in paths if logprob > best.logprob - 1e-9
    ]


@pytest.mark.parametrize("seed", range(60))
def test_small_chains_equal_brute_force(seed, monkeypatch):
    random = np.random.default_rng(seed)
    glue = [[], [], [1], [3, 0]][seed % 4]
    chain = random_chain(random, 4, glue, end=seed % 3 > 0, density=random.choice([0.3, 0.7, 1]))
    scores = random.normal(0, random.choice([1, 1000]), (random.integers(1, 5), 4 - len(glue)))
    scores[random.random(scores.shape) < 0.15] = -np.inf
    if seed % 5 < 2:
        monkeypatch.setattr(recursions, "_VITERBI_CELLS", 1)
        monkeypatch.setattr(recursions, "_FORWARD_CELLS", 1)
    assert_equals_brute_force(chain, scores)


@pytest.mark.parametrize("spread", [1, 2000])
@pytest.mark.parametrize("shape", ["ergodic", "left-to-right"])
def test_large_dense_chains_equal_brute_force(shape, spread):
    scores = np.random.default_rng(0).normal(0, spread, (3, 13))
    assert_equals_brute_force(hmm.topology(shape, 13, end=True), scores)


@pytest.mark.parametrize("glue", [[], [1]])
def test_frames_may_share_a_row_of_scores(glue, monkeypatch):
    monkeypatch.setattr(recursions, "_VITERBI_CELLS", 1)
    random = np.random.default_rng(0)
    chain = random_chain(random, 4, glue, end=True, density=1)
    scores, rows = random.normal(0, 3, (6, 4 - len(glue))), random.integers(6, size=50)
    shared, written_out = hmm.viterbi(chain, scores, rows=rows), hmm.viterbi(chain, scores[rows])
    assert len(shared.states) == 50
    np.testing.assert_equal(shared, written_out)
    for wrong in ([], [6], [-1], [0.0], [[0]]):
        with pytest.raises(InputError, match="a row from 0 to 5"):
            hmm.viterbi(chain, scores, rows=wrong)


@pytest.mark.parametrize("frames", [5, 50])
def test_symbols_decode_alike_whether_they_outnumber_the_frames_or_not(frames):
    random = np.random.default_rng(0)
    probabilities, symbols = random.dirichlet(np.ones(20), 4), random.integers(20, size=frames)
    model = hmm.Hmm(hmm.topology("ergodic", 4), hmm.Discrete(probabilities))
    np.testing.assert_equal(
        model.viterbi(symbols), hmm.viterbi(model.chain, np.log(probabilities.T[symbols]))
    )


def test_a_subclass_of_discrete_is_decoded_by_its_own_scores():
    class Swapped(hmm.Discrete):
        def scores(self, observations):
            return super().scores(observations)[:, ::-1]

    model = hmm.Hmm(hmm.topology("ergodic", 2), Swapped(np.eye(2)))
    assert model.viterbi([0, 0, 1]).states.tolist() == [1, 1, 0]


def test_a_path_far_below_the_best_survives_until_it_is_the_only_one():
    scores = np.zeros((3, 13))
    scores[1, 0], scores[2, 1:] = -5000, -np.inf
    chain = hmm.topology("left-to-right", 13)
    assert hmm.forward(chain, scores) == pytest.approx(-5000 - 2 * np.log(13))
    assert hmm.posteriors(chain, scores)[:, 0] == pytest.approx(1)


@pytest.mark.parametrize("spread", [3, 60, 400])
@pytest.mark.parametrize(("states", "density"), [(4, 1), (30, 0.1), (30, 0.6)])
def test_long_sequences_equal_the_textbook_recursions(states, density, spread):
    random = np.random.default_rng(spread)
    chain, scores = random_chain(random, states, density=density), random.normal(-50, spread, (300, states))
    transitions = log(chain.transitions.toarray())
    summed = best = chain.log_start + scores[0]
    for frame in scores[1:]:
        summed = np.logaddexp.reduce(summed[:, None] + transitions) + frame
        best = (best[:, None] + transitions).max(axis=0) + frame
    assert hmm.forward(chain, scores) == pytest.approx(logsumexp(summed), abs=1e-8)
    assert hmm.viterbi(chain, scores).logprob == pytest.approx(best.max(), abs=1e-8)
    assert hmm.posteriors(chain, scores).sum(axis=1) == pytest.approx(1)


@pytest.mark.parametrize(("states", "density"), [(5, 1), (9, 1), (40, 0.12)])
def test_scaled_probabilities_serve_where_they_can_and_equal_logs(states, density, monkeypatch):
    random = np.random.default_rng(states)
    weights = random.random((states, states)) * (random.random((states, states)) < density)
    sources, targets = np.nonzero(weights := weights + np.roll(np.eye(states), 1, axis=1) / 9)
    start, end = np.log(random.random((2, states)))
    chain = hmm.MarkovChain.from_arcs(start, sources, targets, np.log(weights[sources, targets] / 1.2), end)
    scores, columns = random.normal(-50, 3, (900, 4)), random.integers(4, size=states)
    monkeypatch.setattr(recursions, "_FORWARD_CELLS", 500)
    with monkeypatch.context() as patch:
        patch.setattr(recursions, "_lattice", None)
        logprob, scaled = hmm.forward(chain, scores, columns), hmm.expectation(chain, scores, columns)
    monkeypatch.setattr(recursions, "filtered", lambda *_: None)
    in_logs = hmm.expectation(chain, scores, columns)
    assert logprob == pytest.approx(in_logs.logprob, abs=1e-8)
    for one, other in zip(scaled, in_logs, strict=True):
        np.testing.assert_allclose(one, other, rtol=1e-8, atol=1e-12)


def test_vector_exp_and_log_equal_numpy():
    @njit
    def exp_then_log(values):
        exp_in_place(values)
        powers = values.copy()
        log_in_place(values)
        return powers

    exponents = np.append(np.random.default_rng(0).uniform(-700, 700, 10_000), [0, -np.inf])
    logs = exponents.copy()
    np.testing.assert_allclose(exp_then_log(logs), np.exp(exponents), rtol=1e-15)
    np.testing.assert_allclose(logs, exponents, rtol=1e-15, atol=1e-15)


def test_states_may_share_columns():
    chain, scores = hmm.topology("bakis", 4), np.random.default_rng(0).normal(size=(9, 2))
    assert hmm.forward(chain, scores, [1, 0, 0, 1]) == hmm.forward(chain, scores[:, [1, 0, 0, 1]])


def test_the_probability_of_a_state_sequence():
    weather = hmm.MarkovChain([0.5, 0.5], [[0.9, 0.1], [1, 0]])
    assert weather.logprob([0, 0, 1, 0]) == pytest.approx(np.log(0.5 * 0.9 * 0.1))
    assert weather.logprob([1, 1]) == -np.inf


def test_walks_follow_the_probabilities():
    chain = hmm.MarkovChain(
        [0, 0, 1], [[0.5, 0, 0.25], [0, 0, 0], [0.75, 0.25, 0]], end=[0.25, 1, 0], glue=[2]
    )
    random = np.random.default_rng(0)
    walks = Counter(tuple(chain.sample(seed=random)) for _ in range(2000))
    assert walks[1,] / 2000 == pytest.approx(0.25, abs=0.03)
    assert walks[0, 0] / 2000 == pytest.approx(0.75 * (0.5 + 0.25 * 0.75) * 0.25, abs=0.03)
    assert len(hmm.topology("ergodic", 3).sample(50)) == 50
    with pytest.raises(InputError, match="never end"):
        hmm.topology("ergodic", 3).sample()


@pytest.mark.parametrize(
    ("shape", "targets"),
    [("linear", [1, 2]), ("bakis", [1, 2, 3]), ("left-to-right", [1, 2, 3, 4]), ("ergodic", range(5))],
)
def test_topologies(shape, targets):
    chain = hmm.topology(shape, 5, end=True)
    assert chain.targets[chain.sources == 1].tolist() == list(targets)
    assert chain.transitions.sum(axis=1) + np.exp(chain.log_end) == pytest.approx(1)


@pytest.mark.parametrize("seed", range(5))
def test_glue_and_direct_transitions_give_the_same_words(seed):
    shapes = {"a": ("linear", 1), "bee": ("bakis", 4), "sea": ("ergodic", 2)}
    words = {name: hmm.topology(*shape, end=True) for name, shape in shapes.items()}
    glued, direct = (hmm.connect(words, [0.5, 0.3, 0.2], glue=glue) for glue in (True, False))
    scores = np.random.default_rng(seed).normal(0, 3, (60, 7))
    one, other = hmm.viterbi(glued.chain, scores), hmm.viterbi(direct.chain, scores)
    assert one.states.tolist() == other.states.tolist()
    assert glued.words(one) == direct.words(other)
    assert hmm.forward(glued.chain, scores) == pytest.approx(hmm.forward(direct.chain, scores))


def test_planted_words_come_back():
    loop = hmm.connect({name: hmm.topology("linear", 2, end=True) for name in ("no", "yes")})
    scores = 9 * np.eye(4)[[2, 2, 3, 2, 3, 3, 0, 1]]
    assert loop.words(hmm.viterbi(loop.chain, scores)) == ["yes", "yes", "no"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: hmm.MarkovChain([1, 0, 0], np.full((3, 3), 1 / 3), glue=[1]), "1 -> 1 form a loop"),
        (
            lambda: hmm.MarkovChain([1, 0, 0], [[0, 1, 0], [0, 0, 1], [0.5, 0.5, 0]], glue=[1, 2]),
            "form a loop",
        ),
        (lambda: hmm.MarkovChain([1, 0], [[1, 0], [0.5, 0.4]]), "of state 1 sum to 0.9"),
        (lambda: hmm.MarkovChain([1, 0], [[1]]), "2 states"),
        (lambda: hmm.MarkovChain.from_arcs([0], [0], [1], [0]), "from 0 to 0"),
        (lambda: hmm.MarkovChain.from_arcs([0], [0], [0], [0, 0]), "each arc a source"),
        (lambda: hmm.forward(hmm.topology("linear", 2), np.zeros((3, 5))), "5 columns"),
        (lambda: hmm.forward(hmm.topology("linear", 2), np.zeros((3, 5)), [0, 5]), "from 0 to 4"),
        (lambda: hmm.viterbi(hmm.topology("linear", 1), [[np.nan]]), "NaN"),
        (lambda: hmm.posteriors(hmm.topology("linear", 2, end=True), [[0, 0]]), "no path"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()

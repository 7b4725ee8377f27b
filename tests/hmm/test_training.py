import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from benchmarks.hmm import disagreement, make_case
from fewgram import hmm
from fewgram.errors import InputError
from fewgram.threads import one_blas_thread


@pytest.mark.parametrize("shape", ["ergodic", "bakis"])
@pytest.mark.parametrize("kind", ["discrete", "gaussian", "mixtures"])
@pytest.mark.parametrize("states", [5, 20])
def test_results_equal_hmmlearn(kind, shape, states):
    assert disagreement(make_case(kind, shape, states, frames=600)) < 1e-6


@pytest.mark.parametrize("train", [hmm.baum_welch, hmm.viterbi_training])
def test_training_recovers_the_model_that_was_sampled(train):
    chain = hmm.MarkovChain([1, 0], [[0.8, 0.2], [0, 0.9]], end=[0, 0.1])
    truth = hmm.Hmm(chain, hmm.GaussianMixtures([[[0], [4]], [[10], [14]]], 0.25, [[0.3, 0.7], [0.5, 0.5]]))
    sequences = [truth.sample(seed=seed)[0] for seed in range(150)]
    first = hmm.Hmm(hmm.topology("linear", 2, end=True), hmm.GaussianMixtures([[[1], [3]], [[11], [13]]], 2))
    model, logprobs, converged = train(first, sequences)
    assert converged and (np.diff(logprobs) > -1e-6).all()
    assert model.emissions.means.ravel() == pytest.approx([0, 4, 10, 14], abs=0.2)
    assert model.emissions.weights == pytest.approx([0.3, 0.7, 0.5, 0.5], abs=0.06)
    assert model.chain.transitions.toarray() == pytest.approx(chain.transitions.toarray(), abs=0.04)
    assert not train(first, sequences[:9], iterations=2).converged


@pytest.mark.parametrize("train", [hmm.baum_welch, hmm.viterbi_training])
def test_unused_states_constant_features_and_short_sequences_are_named(train, caplog):
    transitions = [[0.5, 0.5, 0], [0, 0.5, 0], [0, 0.5, 0.5]]
    chain = hmm.MarkovChain([1, 0, 0], transitions, end=[0, 0.5, 0])
    frames = np.column_stack([np.random.default_rng(0).normal(size=30), np.full(30, 1e6 + 0.1)])
    first = hmm.Hmm(chain, hmm.GaussianMixtures.flat(frames, 3).split())
    model = train(first, [frames, frames[:1], frames[:0]]).model
    assert np.isfinite(model.forward(frames)) and np.isfinite(model.emissions.scores(frames)).all()
    assert model.chain.transitions.toarray()[2].tolist() == transitions[2]
    for note in ("constant: [1]", "these states: [2]", "Sequence 1 is left out", "Sequence 2 is left out"):
        assert caplog.text.count(note) == 1
    with pytest.raises(InputError, match="no sequence"):
        train(first, [frames[:1]])
    with pytest.raises(InputError, match="a list of sequences"):
        train(first, frames[:, :1])


def test_blas_gets_its_threads_back_when_the_last_caller_leaves():
    def threads():
        return min(pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas")

    with threadpool_limits(2, "blas"):
        first, second = one_blas_thread(), one_blas_thread()
        first.__enter__(), second.__enter__(), first.__exit__(None, None, None)
        assert threads() == 1
        second.__exit__(None, None, None)
        assert threads() == 2


def test_a_weight_of_zero_stays_zero_and_gives_no_nan():
    emissions = hmm.GaussianMixtures([[[5], [0]]], 1, [[0, 1]])
    model = hmm.baum_welch(hmm.Hmm(hmm.topology("linear", 1), emissions), [[1.0, 3.0]]).model
    assert model.emissions.weights.tolist() == [0, 1]
    assert model.forward([2.0]) == pytest.approx(-np.log(2 * np.pi) / 2)


def test_an_impossible_symbol_is_exactly_minus_infinity():
    model = hmm.Hmm(hmm.topology("ergodic", 2), hmm.Discrete([[1, 0, 0], [0.5, 0.5, 0]]))
    assert model.forward([0, 2]) == -np.inf
    symbols, states = model.sample(2000, seed=0)
    assert symbols[states == 0].max() == 0 and symbols[states == 1].mean() == pytest.approx(0.5, abs=0.05)
    with pytest.raises(InputError, match="from 0 to 2"):
        model.forward([3])


def test_the_quantizer_gives_each_cluster_a_code():
    frames = np.repeat([[0, 7, 0], [50, 7, 0], [0, 7, 0.01]], 20, axis=0)
    symbols = hmm.VectorQuantizer.train(frames, 8).encode(frames).reshape(3, 20)
    assert sorted(map(set, symbols.tolist()), key=min) == [{0}, {1}, {2}]


def test_network_scores_are_posteriors_over_priors(tmp_path, monkeypatch):
    truth = hmm.Hmm(hmm.MarkovChain([1, 0], [[0.97, 0.03], [0.1, 0.9]]), hmm.GaussianMixtures([[0], [4]], 1))
    examples = [truth.sample(500, seed) for seed in range(5)]
    emissions, curve = hmm.train_network(examples[:3], 2, held_out=examples[3:4], epochs=4, width=8)
    assert [epoch.held_out is None for epoch in curve] == [False, False, True, True]
    frames, states = examples[4]
    assert np.exp(emissions.log_priors) == pytest.approx([0.77, 0.23], abs=0.1)
    assert np.exp(emissions.scores(frames)) @ np.exp(emissions.log_priors) == pytest.approx(1, abs=1e-5)
    hmm.Hmm(truth.chain, emissions).save(tmp_path / "hybrid.fg")
    loaded = hmm.Hmm.load(tmp_path / "hybrid.fg")
    assert (loaded.viterbi(frames).states == states).mean() > 0.9
    whole = emissions.scores(frames)
    monkeypatch.setattr("fewgram.hmm.network._BLOCK_FRAMES", 90)
    assert loaded.emissions.scores(frames) == pytest.approx(whole, abs=1e-4)


def test_the_network_stops_early_when_held_out_frames_get_worse():
    frames = np.repeat([0.0, 1.0], 200)
    states = frames.astype(int)
    _, curve = hmm.train_network([(frames, states)], 2, held_out=[(frames, 1 - states)], epochs=100, width=4)
    assert len(curve) < 20

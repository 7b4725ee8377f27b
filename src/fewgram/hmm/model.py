"""A hidden Markov model: a chain with emissions."""

from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from fewgram.arrays import Doubles, Ints
from fewgram.errors import InputError
from fewgram.files import StrPath
from fewgram.hmm.chain import MarkovChain
from fewgram.hmm.discrete import Discrete
from fewgram.hmm.emissions import Emissions, GenerativeEmissions, Observations
from fewgram.hmm.gaussians import GaussianMixtures
from fewgram.hmm.probabilities import Seed
from fewgram.hmm.recursions import Path, forward, posteriors, viterbi
from fewgram.modelfile import Stored, open_model, write_model

Kind = TypeVar("Kind", bound=Emissions, covariant=True)


@dataclass(frozen=True)
class Hmm(Generic[Kind]):
    chain: MarkovChain
    emissions: Kind

    def __post_init__(self) -> None:
        emitting = len(self.chain) - len(self.chain.glue)
        if len(self.emissions) != emitting:
            raise InputError(
                f"{emitting} states of the chain emit, but the emissions have {len(self.emissions)}"
            )

    def forward(self, observations: ArrayLike) -> float:
        return forward(self.chain, self.emissions.scores(observations))

    def posteriors(self, observations: ArrayLike) -> Doubles:
        return posteriors(self.chain, self.emissions.scores(observations))

    def viterbi(self, observations: ArrayLike) -> Path:
        emissions: Emissions = self.emissions
        # The smaller matrix is checked and searched: a row for each symbol, or one for each frame.
        if type(emissions) is Discrete and len(emissions.scores_by_symbol) < np.size(observations):
            return viterbi(self.chain, emissions.scores_by_symbol, rows=emissions.symbols(observations))
        return viterbi(self.chain, emissions.scores(observations))

    def sample(
        self: "Hmm[GenerativeEmissions]", length: int | None = None, seed: Seed = None
    ) -> tuple[Observations, Ints]:
        """Observations, and the states that emitted them."""
        random = np.random.default_rng(seed)
        states = self.chain.sample(length, random)
        return self.emissions.sample(self.chain.columns[states], random), states

    def save(self, path: StrPath) -> None:
        names = ["log_start", "sources", "targets", "logprobs", *["log_end"] * self.chain.has_end]
        arrays = {name: getattr(self.chain, name) for name in names}
        write_model(
            Stored("hmm", {"glue": self.chain.glue}, arrays, {"emissions": self.emissions.to_stored()}), path
        )

    @staticmethod
    def load(path: StrPath) -> "Hmm[Emissions]":
        with open_model(path) as stored:
            if stored.kind != "hmm":
                raise InputError(f"holds a model of the kind '{stored.kind}', not a hidden Markov model")
            chain = MarkovChain.from_arcs(**stored.arrays, glue=stored.settings["glue"])
            return Hmm(chain, emissions_from_stored(stored.parts["emissions"]))


def emissions_from_stored(stored: Stored) -> Emissions:
    if stored.kind == "network":
        from fewgram.hmm.network import NeuralEmissions

        return NeuralEmissions.from_stored(stored)
    kinds: dict[str, type[Discrete | GaussianMixtures]] = {
        "discrete": Discrete,
        "gaussian-mixtures": GaussianMixtures,
    }
    return kinds[stored.kind].from_stored(stored)

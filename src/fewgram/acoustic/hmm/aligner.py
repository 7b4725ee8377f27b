"""The training recordings, aligned again and again as the model improves."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain

import numpy as np

from fewgram.acoustic.hmm.augmentation import varied
from fewgram.acoustic.hmm.corpus import Utterance, choose_held_out
from fewgram.acoustic.hmm.lexicon import Lexicon
from fewgram.acoustic.hmm.sentence import sentence_of
from fewgram.acoustic.hmm.spectra import loud_frames, normalized, typical_speech
from fewgram.acoustic.hmm.tying import LONGEST_MINIMUM, SILENCE, Context, Tying, contexts_of
from fewgram.arrays import Floats, Ints
from fewgram.hmm.emissions import GenerativeEmissions
from fewgram.hmm.recursions import Path, viterbi
from fewgram.threads import in_threads

Featurize = Callable[[Floats], Floats]

_SHARE_OF_QUICKEST = 0.5


class Aligner:
    """Holds each frame's state in its full context, which outlasts any one way of tying them.

    Contexts are numbered from 1, as 0 is silence. Utterances are chosen by their positions.
    """

    def __init__(
        self, utterances: Sequence[Utterance], lexicon: Lexicon, states_per_unit: int, seed: int | None
    ) -> None:
        self.random = np.random.default_rng(seed)
        self.states_per_unit = states_per_unit
        self.everything = list(range(len(utterances)))
        self.held_out = sorted(choose_held_out(utterances, self.random))
        self.training = sorted(set(self.everything) - set(self.held_out))
        self.typical = typical_speech([utterance.spectra for utterance in utterances])
        self.spectra = [normalized(utterance.spectra, self.typical) for utterance in utterances]
        self.words = sorted(set(chain.from_iterable(utterance.words for utterance in utterances)))
        self.contexts: list[Context] = []
        variants: dict[str, list[range]] = {word: [] for word in self.words}
        for word in self.words:
            for units in lexicon.variants(word):
                first = 1 + len(self.contexts)
                self.contexts += contexts_of(word, units, states_per_unit)
                variants[word].append(range(first, 1 + len(self.contexts)))
        transcripts = [[variants[word] for word in utterance.words] for utterance in utterances]
        self._sentences = [sentence_of(transcript, SILENCE) for transcript in transcripts]
        self._alignments = list(map(_flat_start, transcripts, self.spectra))

    def tied_states(self, tying: Tying) -> Ints:
        """By context number."""
        return np.array([SILENCE, *map(tying.state, self.contexts)], np.int32)

    def realign(
        self, emissions: GenerativeEmissions, tied: Ints, featurize: Featurize, chosen: Sequence[int]
    ) -> float:
        """Align the `chosen` utterances. Returns their log likelihood a frame."""

        def align(index: int) -> Path:
            sentence = self._sentences[index]
            states, columns = np.unique(tied[sentence.labels], return_inverse=True)
            scores = emissions.select(states).scores(featurize(self.spectra[index]))
            return viterbi(sentence.chain, scores, columns)

        total, frames = 0.0, 0
        for index, path in zip(chosen, in_threads(align, chosen), strict=True):
            self._alignments[index] = self._sentences[index].labels[path.states]
            total, frames = total + path.logprob, frames + len(path.states)
        return total / frames

    def examples(self, tied: Ints, chosen: Sequence[int], copies: int = 0) -> Iterator[tuple[Floats, Ints]]:
        """Spectra with their tied states, followed by varied `copies` of them."""
        own = [(self.spectra[index], tied[self._alignments[index]]) for index in chosen]
        return chain(own, (varied(*example, self.random) for example in own * copies))

    def frames(
        self, tied: Ints, featurize: Featurize, chosen: Sequence[int], copies: int = 0
    ) -> tuple[Floats, Ints]:
        """The features and states of `examples`, end to end."""
        pairs = [(featurize(spectra), states) for spectra, states in self.examples(tied, chosen, copies)]
        features, states = map(np.concatenate, zip(*pairs, strict=True))
        return features, states

    def fewest_frames(self, tied: Ints) -> Ints:
        """How long each tied state must last. It keeps short words from being heard in any blip."""
        contexts = np.concatenate(self._alignments)
        frames = np.bincount(tied[contexts], minlength=tied.max() + 1)
        visits = np.bincount(tied[contexts[np.diff(contexts, prepend=-1) != 0]], minlength=len(frames))
        means = frames / np.maximum(visits, 1)
        # The quickest speakers set the bar, by the frames that they take against the mean for their states.
        spoken = (alignment[alignment != SILENCE] for alignment in self._alignments if alignment.any())
        paces = [len(own) / means[tied[own[np.diff(own, prepend=-1) != 0]]].sum() for own in spoken]
        fewest = np.rint(_SHARE_OF_QUICKEST * np.quantile(paces, 0.01) * means)
        return np.asarray(fewest.clip(1, LONGEST_MINIMUM), np.int32)


def _flat_start(transcript: list[list[range]], spectra: Floats) -> Ints:
    """Spread the states evenly over the loud frames and their neighbours. The rest is silence."""
    contexts = np.array([context for variants in transcript for context in variants[0]], np.int32)
    alignment = np.full(len(spectra), SILENCE, np.int32)
    if len(contexts):
        speech = np.convolve(loud_frames(spectra), np.ones(11))[5:-5] > 0
        alignment[speech] = contexts[np.arange(speech.sum()) * len(contexts) // speech.sum()]
    return alignment

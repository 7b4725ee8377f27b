"""From transcribed recordings to an acoustic model."""

import logging
from dataclasses import replace
from functools import partial
from typing import Literal, get_args

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import lsqr

from fewgram.acoustic.hmm.aligner import Aligner
from fewgram.acoustic.hmm.augmentation import degraded
from fewgram.acoustic.hmm.corpus import Utterance, choose_sample_rate, read_utterances, usable
from fewgram.acoustic.hmm.curve import LEAST_GAIN, Step, record
from fewgram.acoustic.hmm.lexicon import Lexicon
from fewgram.acoustic.hmm.mixtures import train_mixtures
from fewgram.acoustic.hmm.model import HmmAcousticModel
from fewgram.acoustic.hmm.projection import projected
from fewgram.acoustic.hmm.scorer import Scorer
from fewgram.acoustic.hmm.spectra import loud_frames
from fewgram.acoustic.hmm.tying import SILENCE, Tying
from fewgram.arrays import Floats, Ints
from fewgram.audio.manifest import read_manifest
from fewgram.errors import InputError, require_extra
from fewgram.files import StrPath
from fewgram.hmm.discrete import Discrete, VectorQuantizer
from fewgram.hmm.emissions import path_statistics
from fewgram.progress import track
from fewgram.text.normalize import base_language
from fewgram.threads import one_blas_thread

EmissionKind = Literal["gmm", "discrete", "dnn"]
UnitKind = Literal["letters", "words", "classes"]

EPOCHS = 40
MOST_STATES = 15_000
"""Before they are tied. Recognition holds a score for each state at each frame."""

# For a language model at weight 1. All but the codebook's were chosen on held-out speakers of AN4.
_MIXTURE_SCALE, _CODEBOOK_SCALE, _NETWORK_SCALE, _SCALE_BESIDE_NETWORK = 0.12, 0.35, 0.35, 0.09
_STATES_PER_UNIT = 3
_FRAMES_PER_WORD_STATE = 3
_CODEBOOK_SIZES = (64, 256, 1024)
_PSEUDOCOUNT = 0.05


def train_hmm(
    manifest: StrPath,
    *,
    lexicon: StrPath | None = None,
    units: UnitKind | None = None,
    emissions: EmissionKind = "gmm",
    language: str | None = None,
    epochs: int | None = None,
    seed: int | None = 0,
    encoding: str | None = None,
) -> tuple[HmmAcousticModel, list[Step]]:
    """Train on a manifest's recordings. Returns the learning curve too.

    Units come from `lexicon`, or else are `letters` (the default), whole `words` with a model each,
    or words as the `classes` of a neural classifier.
    """
    if emissions not in get_args(EmissionKind) or units not in (None, *get_args(UnitKind)):
        raise InputError("emissions are gmm, discrete or dnn, and units are letters, words or classes")
    if lexicon and units:
        raise InputError("a lexicon brings its own units: leave out --lexicon or --units")
    if emissions == "dnn":
        require_extra("neural", "torch")
    elif units == "classes" or epochs is not None:
        raise InputError("only a network has classes and epochs: add --emissions dnn")
    if epochs is not None and epochs < 1:
        raise InputError(f"epochs must be at least 1, not {epochs}")
    recordings = read_manifest(manifest, encoding)
    pronunciations = Lexicon.read(lexicon, language or "en", encoding) if lexicon else Lexicon()
    sample_rate = choose_sample_rate(recordings)
    utterances = read_utterances(recordings, sample_rate, language)
    curve: list[Step] = []
    whole_words = units in ("words", "classes")
    model, aligner = _with_mixtures(
        utterances, None if whole_words else pronunciations, sample_rate, seed, curve
    )
    if units == "classes":
        model = _as_classes(model, aligner)
    if emissions == "discrete":
        model = _with_codebook(model, aligner, curve)
    elif emissions == "dnn":
        model = _with_network(model, aligner, epochs or EPOCHS, curve)
    return replace(model, languages=frozenset([base_language(language)] if language else [])), curve


def _with_mixtures(
    utterances: list[Utterance],
    lexicon: Lexicon | None,
    sample_rate: int,
    seed: int | None,
    curve: list[Step],
) -> tuple[HmmAcousticModel, Aligner]:
    """Without a lexicon, the units are whole words."""
    states_per_unit = _STATES_PER_UNIT if lexicon else 1
    lexicon = lexicon or _whole_words(utterances)
    aligner = Aligner(usable(utterances, lexicon, states_per_unit), lexicon, states_per_unit, seed)
    if (states := states_per_unit * len({context.unit for context in aligner.contexts})) > MOST_STATES:
        raise InputError(
            f"these units would take {states:,} states, and at most {MOST_STATES:,} can be trained. "
            "Use smaller units, such as the sounds of a --lexicon"
        )
    with one_blas_thread():
        tying, projection, mixtures = train_mixtures(aligner, curve)
    tied = aligner.tied_states(tying)
    used = {
        int(state) for _, states in aligner.examples(tied, aligner.everything) for state in np.unique(states)
    }
    if unused := [label for state, label in enumerate(tying.labels) if state not in used]:
        logging.getLogger(__name__).warning(f"No recording uses these states: {', '.join(unused)}")
    model = HmmAcousticModel(
        sample_rate=sample_rate,
        typical_spectrum=aligner.typical,
        lexicon=lexicon,
        tying=tying,
        fewest_frames=aligner.fewest_frames(tied),
        scorers=[Scorer(mixtures, _MIXTURE_SCALE, projection)],
        words=aligner.words,
    )
    return model, aligner


def _with_codebook(model: HmmAcousticModel, aligner: Aligner, curve: list[Step]) -> HmmAcousticModel:
    """Count symbols on the alignments, with the codebook that tells the held-out states apart best."""
    projection = model.scorers[0].projection
    assert projection is not None
    frames = partial(
        aligner.frames, aligner.tied_states(model.tying), partial(projected, projection=projection)
    )
    training, held_out = (
        frames(aligner.training, copies=1),
        frames(aligner.held_out) if aligner.held_out else None,
    )

    def counted(quantizer: VectorQuantizer, features: Floats, states: Ints) -> Discrete:
        even = np.full((len(model.labels), len(quantizer.codes)), 1 / len(quantizer.codes))
        flat = Discrete(even, pseudocount=_PSEUDOCOUNT)
        return flat.reestimated(path_statistics(flat, quantizer.encode(features), states))

    def evidence(quantizer: VectorQuantizer, emissions: Discrete, features: Floats, states: Ints) -> float:
        """How much likelier the symbols are in their own states than overall."""
        overall = np.bincount(states, minlength=len(emissions)) @ emissions.probabilities / len(states)
        symbols = quantizer.encode(features)
        return float(np.log(emissions.probabilities[states, symbols] / overall[symbols]).mean())

    best = -np.inf
    for size in track(_CODEBOOK_SIZES, "Finding codebooks"):
        larger = VectorQuantizer.train(training[0], size, aligner.random)
        measure = partial(evidence, larger, counted(larger, *training))
        record(
            curve,
            Step("Codebook", measure(*training), measure(*held_out) if held_out else None),
            f"{size} codes",
        )
        if curve[-1].score < best + LEAST_GAIN:
            break
        quantizer, best = larger, curve[-1].score
    emissions = counted(quantizer, *frames(aligner.everything, copies=3))
    return replace(model, scorers=[Scorer(emissions, _CODEBOOK_SCALE, projection, quantizer)])


def _with_network(
    model: HmmAcousticModel, aligner: Aligner, epochs: int, curve: list[Step]
) -> HmmAcousticModel:
    from fewgram.hmm.network_training import train_network

    examples = partial(aligner.examples, aligner.tied_states(model.tying))
    emissions, epochs_run = train_network(
        list(examples(aligner.training)),
        len(model.labels),
        held_out=list(examples(aligner.held_out)),
        augment=degraded,
        epochs=epochs,
        seed=aligner.random,
    )
    curve += [Step("Network", *epoch) for epoch in epochs_run]
    # The mixtures make other mistakes than the network does, so they keep a say.
    kept = [replace(scorer, scale=_SCALE_BESIDE_NETWORK) for scorer in model.scorers]
    return replace(model, scorers=[Scorer(emissions, _NETWORK_SCALE), *kept])


def _as_classes(model: HmmAcousticModel, aligner: Aligner) -> HmmAcousticModel:
    """Tie all the states of each word, so that a network's outputs are the words and silence."""
    classes = {word: state for state, word in enumerate(model.words, SILENCE + 1)}
    tying = Tying({context.unit: [classes[context.word]] for context in aligner.contexts})
    return replace(
        model, tying=tying, fewest_frames=aligner.fewest_frames(aligner.tied_states(tying)), scorers=[]
    )


def _whole_words(utterances: list[Utterance]) -> Lexicon:
    """Give each word states by its length, estimated from how long the transcripts take to say."""
    words, columns = np.unique(
        [word for utterance in utterances for word in utterance.words], return_inverse=True
    )
    rows = np.repeat(np.arange(len(utterances)), [len(utterance.words) for utterance in utterances])
    counts = sparse.csr_array((np.ones(len(rows)), (rows, columns)), (len(utterances), len(words)))
    spoken = np.array([loud_frames(utterance.spectra).sum() for utterance in utterances])
    mean = spoken.sum() / len(rows)
    frames = mean + lsqr(counts, spoken - mean * counts.sum(axis=1), damp=1)[0]
    sizes = np.rint(frames / _FRAMES_PER_WORD_STATE).clip(3, 30).astype(int)
    return Lexicon.of_whole_words(dict(zip(words.tolist(), sizes.tolist(), strict=True)))

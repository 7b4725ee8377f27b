"""Transcribed recordings, read and checked for training."""

import logging
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fewgram.acoustic.hmm.lexicon import Lexicon
from fewgram.acoustic.hmm.spectra import is_steady
from fewgram.arrays import Floats
from fewgram.audio.features import FRAME_SECONDS, log_mel
from fewgram.audio.manifest import Recording
from fewgram.audio.reading import read_blocks
from fewgram.errors import InputError, Place
from fewgram.files import StrPath
from fewgram.progress import track
from fewgram.text.normalize import tokenize

LONGEST_SECONDS = 120

_logger = logging.getLogger(__name__)
_WIDE_BAND, _NARROW_BAND = 16_000, 8_000
_RECORDINGS_TO_SAMPLE = 20
_HELD_OUT_SHARE = 0.1


class Utterance(NamedTuple):
    recording: Recording
    words: list[str]
    spectra: Floats


def choose_sample_rate(recordings: Sequence[Recording]) -> int:
    """8 kHz if most recordings hold nothing that it would lose, as those from a telephone do."""
    narrow = []
    for recording in recordings[:: 1 + len(recordings) // _RECORDINGS_TO_SAMPLE]:
        try:
            samples = read_short_recording(recording.path, _WIDE_BAND)
        except InputError:
            continue
        power = abs(np.fft.rfft(samples * np.hanning(len(samples)))) ** 2
        narrow.append(power[int(0.55 * len(power)) :].sum() < 1e-6 * power.sum())
    if 2 * sum(narrow) <= len(narrow):
        return _WIDE_BAND
    _logger.info("The recordings hold nothing above 4 kHz, so the model will listen at 8 kHz")
    return _NARROW_BAND


def read_short_recording(path: StrPath, sample_rate: int) -> Floats:
    blocks, length = [], 0
    for block in read_blocks(path, sample_rate):
        blocks.append(block)
        length += len(block)
        if length > LONGEST_SECONDS * sample_rate:
            raise InputError(f"it is longer than {LONGEST_SECONDS} seconds. Cut it into sentences")
    return np.concatenate(blocks)


def read_utterances(
    recordings: Sequence[Recording], sample_rate: int, language: str | None
) -> list[Utterance]:
    if language is None and any(re.search(r"\d", recording.transcript) for recording in recordings):
        _logger.warning(
            "Numbers in the transcripts are read in English. For another language, give --language"
        )
    utterances = []
    for recording in track(recordings, "Reading the recordings"):
        try:
            spectra = log_mel(read_short_recording(recording.path, sample_rate), sample_rate)
            if is_steady(spectra):
                raise InputError("it holds no speech")
            words = tokenize(recording.transcript, language or "en")
        except InputError as error:
            _note_left_out(recording, error.message)
        else:
            utterances.append(Utterance(recording, words, spectra))
    return _with_words(utterances, recordings[0])


def usable(utterances: list[Utterance], lexicon: Lexicon, states_per_unit: int) -> list[Utterance]:
    """Those that can be aligned."""

    def fault(utterance: Utterance) -> str | None:
        if unknown := [word for word in dict.fromkeys(utterance.words) if not lexicon.variants(word)]:
            return f"the lexicon lacks {', '.join(map(repr, unknown))}"
        needed = states_per_unit * sum(min(map(len, lexicon.variants(word))) for word in utterance.words)
        if len(utterance.spectra) < needed:
            has, must = len(utterance.spectra) * FRAME_SECONDS, needed * FRAME_SECONDS
            return f"at {has:.2f} s it is too short for its transcript, which takes at least {must:.2f} s"
        return None

    kept = []
    for utterance in utterances:
        if cause := fault(utterance):
            _note_left_out(utterance.recording, cause)
        else:
            kept.append(utterance)
    return _with_words(kept, utterances[0].recording)


def _with_words(utterances: list[Utterance], any_row: Recording) -> list[Utterance]:
    if not any(utterance.words for utterance in utterances):
        raise InputError("no transcribed recording is left to train on", Place(any_row.place.file))
    return utterances


def _note_left_out(recording: Recording, cause: str) -> None:
    _logger.warning(f"{recording.place}: {recording.path.name} is left out: {cause}")


def choose_held_out(utterances: Sequence[Utterance], random: np.random.Generator) -> set[int]:
    """The positions of a tenth of the speakers' utterances; with under three speakers, a tenth of all."""
    groups = [utterance.recording.speaker or "" for utterance in utterances]
    by_speaker = len(set(groups)) >= 3
    if not by_speaker:
        groups = [str(position) for position in range(len(utterances))]
    names = sorted(set(groups) - {""})
    count = max(int(by_speaker), round(_HELD_OUT_SHARE * len(names)))
    chosen = {names[index] for index in random.permutation(len(names))[:count]}
    _logger.info(f"Held out: {', '.join(sorted(chosen))}" if by_speaker else f"Held out: {count} recordings")
    return {position for position, group in enumerate(groups) if group in chosen}

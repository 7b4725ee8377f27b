"""Scores of recordings as `transcribe` would search them, kept in a folder between runs."""

from functools import cache
from pathlib import Path

import numpy as np

from benchmarks.common import arguments
from fewgram.audio.manifest import read_manifest
from fewgram.recognition.metrics import Errors, count_errors

SAMPLE_RATE = 16_000
WAV2VEC2 = "facebook/wav2vec2-base-960h"


@cache
def acoustic_model(name=None):
    from fewgram.acoustic.loading import load_acoustic

    return load_acoustic(name)


def arguments_with_cache(description):
    parser = arguments(description)
    parser.add_argument("cache", type=Path, help="a folder for the acoustic scores, which take minutes")
    return parser


def recording_scores(acoustic, recordings):
    """One matrix for each recording."""
    from fewgram.recognition.passages import score_recordings

    silence = np.zeros((0, len(acoustic.labels)), np.float32)
    scored = score_recordings(acoustic, recordings, strict=True)
    return [np.concatenate([silence, *(passage.scores for passage in passages)]) for passages in scored]


def cached_scores(file, acoustic, recordings):
    """`recordings` is read only if `file` is missing."""
    if not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        np.savez(file, *recording_scores(acoustic, recordings))
    return list(np.load(file).values())


def manifest(path):
    """The paths and transcripts of a benchmark set, in the order of the paths."""
    rows = sorted((recording.path, recording.transcript) for recording in read_manifest(path))
    return [path for path, _ in rows], [transcript for _, transcript in rows]


def word_error_rate(references, texts):
    pairs = zip(references, texts, strict=True)
    return sum((count_errors(reference.split(), text.split()) for reference, text in pairs), Errors()).rate

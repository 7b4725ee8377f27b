"""WER on LibriSpeech before and after rescoring wav2vec2's best readings.

Every other speaker is for choosing the default weight, and the rest are for the report.
"""

import time

import numpy as np
from rapidfuzz.distance import Levenshtein

import fewgram
from benchmarks.common import arguments, print_table
from fewgram.acoustic.loading import load_acoustic
from fewgram.audio.manifest import read_manifest
from fewgram.audio.reading import read_audio
from fewgram.recognition.rescoring import Rescorer


def errors(recording, transcript):
    return Levenshtein.distance(recording.transcript.split(), transcript.text.split())


def wer(utterances, choose):
    wrong = sum(errors(recording, choose(readings, scores)) for recording, readings, scores in utterances)
    return wrong / sum(len(recording.transcript.split()) for recording, _, _ in utterances)


def best_possible(utterances):
    return wer(
        [
            (recording, min(readings, key=lambda r: errors(recording, r)), None)
            for recording, readings, _ in utterances
        ],
        lambda reading, _: reading,
    )


def main():
    parser = arguments(__doc__)
    parser.add_argument("--rescore", default="distilbert/distilgpt2")
    parser.add_argument("--lm", help="a model for the first pass")
    parser.add_argument(
        "--scores", help="an .npz of the acoustic scores, by file stem, to save computing them"
    )
    options = parser.parse_args()
    acoustic = load_acoustic("facebook/wav2vec2-base-960h")
    decoder = fewgram.Decoder.for_model(acoustic, fewgram.load(options.lm) if options.lm else None)
    rescorer, stored = Rescorer(options.rescore), np.load(options.scores) if options.scores else None
    utterances, seconds = [], 0.0
    for recording in read_manifest(options.data / "librispeech/test.tsv"):
        scores = (
            stored[recording.path.stem]
            if stored
            else acoustic.scores(read_audio(recording.path, acoustic.sample_rate))
        )
        readings = decoder.nbest(scores, rescorer.n)
        started = time.process_time()
        utterances.append((recording, readings, rescorer.logprobs(readings)))
        seconds += time.process_time() - started
    print(f"Rescoring took {seconds / len(utterances):.2f} CPU seconds a recording.")

    tuning_speakers = sorted({recording.speaker for recording, _, _ in utterances})[::2]
    tuning = [each for each in utterances if each[0].speaker in tuning_speakers]
    reported = [each for each in utterances if each[0].speaker not in tuning_speakers]
    grid = {weight: Rescorer(rescorer.model, weight=weight) for weight in (0.2, 0.35, 0.5, 0.75, 1.0)}
    tried = {weight: wer(tuning, each.choose) for weight, each in grid.items()}
    print_table(
        ["Weight", *map(str, tried)],
        [["WER of the tuning speakers", *(f"{each:.2%}" for each in tried.values())]],
    )
    choices = (lambda readings, _: readings[0], rescorer.choose)
    print_table(
        ["Speakers", "Words", "First pass", "Rescored", "Best in the list"],
        (
            [
                name,
                sum(len(recording.transcript.split()) for recording, _, _ in part),
                *(f"{wer(part, choose):.2%}" for choose in choices),
                f"{best_possible(part):.2%}",
            ]
            for name, part in (("tuning", tuning), ("reported", reported))
        ),
    )


if __name__ == "__main__":
    main()

"""WER on LibriSpeech before and after rescoring wav2vec2's best readings with distilgpt2.

Every other speaker is for choosing the default weight, and the rest are for the report.
"""

from functools import cache

import fewgram
from benchmarks.common import print_table
from benchmarks.scored import (
    WAV2VEC2,
    acoustic_model,
    arguments_with_cache,
    cached_scores,
    manifest,
    word_error_rate,
)
from fewgram.recognition.rescoring import Rescorer

WEIGHTS = (0.1, 0.2, 0.35, 0.5, 0.75, 1.0)


def wer(utterances, choose):
    return word_error_rate(
        [said for said, _ in utterances], [choose(said, readings).text for said, readings in utterances]
    )


def closest(said, readings):
    return min(readings, key=lambda reading: word_error_rate([said], [reading.text]))


def main():
    options = arguments_with_cache(__doc__).parse_args()
    acoustic, (paths, transcripts) = acoustic_model(WAV2VEC2), manifest(options.data / "librispeech/test.tsv")
    scored = cached_scores(options.cache / "librispeech-wav2vec2.npz", acoustic, paths)
    decoder, default = fewgram.Decoder.for_model(acoustic, None), Rescorer("distilbert/distilgpt2")
    # The model's scores are the same at every weight.
    token_scores = cache(default.model.token_scores)
    default.model.token_scores = lambda sentences: token_scores(tuple(sentences))

    speakers = [path.name.partition("-")[0] for path in paths]
    tuning_speakers, parts = sorted(set(speakers))[::2], {"tuning": [], "reported": []}
    for speaker, said, scores in zip(speakers, transcripts, scored, strict=True):
        part = "tuning" if speaker in tuning_speakers else "reported"
        parts[part].append((said, decoder.nbest(scores, default.n)))

    def rescored(part, weight):
        return wer(parts[part], lambda _, readings: Rescorer(default.model, weight=weight).best(readings))

    def row(part):
        rates = (
            wer(parts[part], lambda _, readings: readings[0]),
            rescored(part, default.weight),
            wer(parts[part], closest),
        )
        return [part, sum(len(said.split()) for said, _ in parts[part]), *(f"{rate:.2%}" for rate in rates)]

    print_table(["Weight", "WER, tuning"], ([each, f"{rescored('tuning', each):.2%}"] for each in WEIGHTS))
    print_table(["Speakers", "Words", "First pass", "Rescored", "Best in the list"], map(row, parts))


if __name__ == "__main__":
    main()

"""Word errors of wav2vec2-base on AN4's test set, with a grammar of its kinds of utterance."""

from pathlib import Path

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


def main():
    options = arguments_with_cache(__doc__).parse_args()
    acoustic, model = acoustic_model(WAV2VEC2), fewgram.build(Path(__file__).with_name("an4.jsgf"))
    paths, transcripts = manifest(options.data / "an4/test.tsv")
    scores = cached_scores(options.cache / "an4-wav2vec2.npz", acoustic, paths)
    rows = []
    for name, lm, strict in (("no model", None, False), ("soft", model, False), ("strict", model, True)):
        decoder = fewgram.Decoder.for_model(acoustic, lm, strict=strict)
        rows.append(
            [name, f"{word_error_rate(transcripts, [decoder.decode(one).text for one in scores]):.2%}"]
        )
    print_table(["Decoding", "WER"], rows)


if __name__ == "__main__":
    main()

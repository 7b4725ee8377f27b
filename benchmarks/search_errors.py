"""Word errors of the search beside pyctcdecode and flashlight-text: wav2vec2's scores, one trigram."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
from scipy.special import log_softmax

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
from benchmarks.search_peers import flashlight_text, pyctcdecode

DEVELOPMENT = 70
"""Settings, flashlight's too, were chosen on the recordings before this one."""
FLASHLIGHT = {"narrow": {}, "wide": {"beam": 50, "tokens": 10, "threshold": 25}}


def main():
    parser = arguments_with_cache(__doc__)
    parser.add_argument("corpus", type=Path, help="the output of benchmarks.speed_corpus")
    options = parser.parse_args()
    acoustic = acoustic_model(WAV2VEC2)
    paths, transcripts = manifest(options.data / "librispeech/test.tsv")
    scored = cached_scores(options.cache / "librispeech-wav2vec2.npz", acoustic, paths)
    scored = [np.ascontiguousarray(log_softmax(scores, axis=1)) for scores in scored]

    lm = fewgram.train(options.corpus, order=3, smoothing="modified-kneser-ney")
    ours, plain = fewgram.Decoder(acoustic.labels, lm), fewgram.Decoder(acoustic.labels)
    decoders = {
        "no model": lambda scores: plain.decode(scores).text,
        "fewgram": lambda scores: ours.decode(scores).text,
    }
    with tempfile.TemporaryDirectory() as folder:
        arpa, binary = Path(folder, "lm.arpa"), Path(folder, "lm.bin")
        lm.save(arpa)
        subprocess.run(["build_binary", arpa, binary], check=True, capture_output=True)
        shared = acoustic.labels, binary, lm.vocabulary.words[3:]
        decoders["pyctcdecode, its defaults"] = pyctcdecode(*shared)
        for name, settings in FLASHLIGHT.items():
            decoders[f"flashlight-text, {name} beam"] = flashlight_text(*shared, **settings)

    def row(name, decode):
        texts = list(map(decode, scored))
        rates = (word_error_rate(transcripts[start:], texts[start:]) for start in (0, DEVELOPMENT))
        return [name, *(f"{rate:.2%}" for rate in rates)]

    print_table(["Decoder", "WER", "WER, held out"], (row(*item) for item in decoders.items()))


if __name__ == "__main__":
    main()

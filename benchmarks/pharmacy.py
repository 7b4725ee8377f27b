"""The tutorial's pharmacy counter on synthetic speech: what an imported stock list does to product names."""

import random
import tempfile
from pathlib import Path

from benchmarks.clinic_speech import speak
from benchmarks.common import print_table
from benchmarks.scored import (
    SAMPLE_RATE,
    acoustic_model,
    arguments_with_cache,
    cached_scores,
    word_error_rate,
)
from benchmarks.stock import BRANDS, names, write_stock
from fewgram import Decoder, build
from fewgram.audio.reading import read_audio
from fewgram.domain.importing import import_list
from fewgram.domain.starter import start_domain
from fewgram.text.normalize import tokenize

FRAMES = [
    "do you have any {}", "can i have some {} please", "have you taken {} before", "we are out of {} today",
    "the {} is on the shelf behind you", "don't take {} on an empty stomach",
]  # fmt: skip


def sentences():
    """Pairs of a product, by its first word as people ask for it, and a sentence that names it."""
    chance = random.Random(0)
    chosen = BRANDS[:28] + chance.sample(names()[len(BRANDS) :], 32)
    products = [tokenize(name, "en")[0] for name in chosen]
    return [(product, chance.choice(FRAMES).format(product)) for product in products]


def pharmacy(folder, **options):
    start_domain(folder, language="en-GB")
    write_stock(folder / "stock.xlsx", 3000)
    import_list(folder / "stock.xlsx", folder / "lists/item.txt", "Product", "en-GB", **options)
    return build(folder)


def main():
    options = arguments_with_cache(__doc__).parse_args()
    acoustic, (products, said) = acoustic_model(), zip(*sentences(), strict=True)
    noise = read_audio(options.data / "barista/kitchen.flac", SAMPLE_RATE)
    scores = cached_scores(options.cache / "pharmacy.npz", acoustic, speak(said, noise))
    with tempfile.TemporaryDirectory() as folder:
        models = {
            "none": None,
            "whole names only (`--no-short-forms`)": pharmacy(Path(folder, "whole"), short_forms=False),
            "as imported by default": pharmacy(Path(folder, "short")),
        }
    listed, rows = {tokenize(name, "en")[0] for name in names()}, []
    for name, model in models.items():
        decoder = Decoder.for_model(acoustic, model)
        heard = [decoder.decode(matrix).text for matrix in scores]
        right = sum(product in text.split() for product, text in zip(products, heard, strict=True))
        wrong = sum(len(listed & set(b.split()) - set(a.split())) for a, b in zip(said, heard, strict=True))
        rows.append([name, f"{right} of {len(said)}", wrong, f"{word_error_rate(said, heard):.1%}"])
    print_table(["List", "Products right", "Listed words that were not said", "WER"], rows)


if __name__ == "__main__":
    main()

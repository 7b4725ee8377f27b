"""Coffee orders from a grammar alone: accuracy, rejection, and the harm done to other speech."""

import json
import re
import tempfile
from pathlib import Path

import numpy as np

import fewgram
from benchmarks.common import print_table
from benchmarks.noise import add_noise
from benchmarks.scored import (
    SAMPLE_RATE,
    acoustic_model,
    arguments_with_cache,
    cached_scores,
    manifest,
    word_error_rate,
)
from benchmarks.search_peers import pyctcdecode_from_arpa, write_sampled_arpa
from fewgram.audio.reading import read_audio
from fewgram.grammar.matching import Matcher
from fewgram.recognition.frames import Frames
from fewgram.recognition.relistening import is_shaky, relisten

DRINKS = ["americano", "cappuccino", "espresso", "latte", "mocha", "iced mocha", "coffee", "drip coffee",
          "house coffee", "iced coffee"]  # fmt: skip
MILKS = ["milk", "skim milk", "whole milk", "soy milk", "almond milk", "cream"]
AMOUNT = re.compile("^(a little bit of|a bit of|some|a lot of|lots of) ")
DEVELOPMENT = 100
"""The settings were chosen on the orders before this one, with other noise."""


def is_right(match, order):
    return bool(match) and order["slots"].items() <= match.slots.items()


def share(matches, orders):
    results = list(map(is_right, matches, orders))
    held_out = results[DEVELOPMENT:]
    return f"{sum(results) / len(results):.1%}", f"{sum(held_out) / len(held_out):.1%}"


def without_each(grammar, orders, folder):
    """For each drink and milk, a model that lacks it, and the numbers of the orders that name it."""
    for slot, rule, form, choices in (
        ("coffeeDrink", "drink", "{}", DRINKS),
        ("milkAmount", "milk", "([<amount>] ({})) {{milkAmount}}", MILKS),
    ):
        for gone in choices:
            rest = form.format(" | ".join(choice for choice in choices if choice != gone))
            (folder / "cut.jsgf").write_text(re.sub(f"<{rule}> =.*", f"<{rule}> = {rest};", grammar), "utf-8")
            named = [
                n for n, order in enumerate(orders) if AMOUNT.sub("", order["slots"].get(slot, "")) == gone
            ]
            yield fewgram.build(folder / "cut.jsgf"), named


def main():
    parser = arguments_with_cache(__doc__)
    parser.add_argument("--seed", type=int, default=0, help="chooses the stretches of noise")
    options = parser.parse_args()
    data, acoustic = options.data / "barista", acoustic_model()
    orders = [json.loads(line) for line in (data / "labels.jsonl").read_text("utf-8").splitlines()]
    paths = [data / order["path"] for order in orders]
    noise, random = read_audio(data / "kitchen.flac", SAMPLE_RATE), np.random.default_rng(options.seed)
    spoken = [read_audio(path, SAMPLE_RATE) for path in paths]
    in_noise = [add_noise(samples, noise, 6, random) for samples in spoken]
    books, transcripts = manifest(options.data / "librispeech/test.tsv")
    clean = cached_scores(options.cache / "barista-clean.npz", acoustic, paths)
    noisy = cached_scores(options.cache / f"barista-noisy-{options.seed}.npz", acoustic, in_noise)
    read = cached_scores(options.cache / "librispeech.npz", acoustic, books)

    model = fewgram.build(data / "barista.jsgf")
    plain, soft = fewgram.Decoder.for_model(acoustic), fewgram.Decoder.for_model(acoustic, model)
    strict, matcher = fewgram.Decoder.for_model(acoustic, model, strict=True), Matcher(model.grammar)

    def strict_match(samples, scores):
        """What `Recognizer` does, with the first hearing taken from the cache."""
        result = strict.decode(scores)
        if is_shaky(result):
            result = relisten(acoustic, strict, samples, Frames(scores, np.zeros((len(scores), 2))))[0]
        return result.match

    with tempfile.TemporaryDirectory() as folder:
        write_sampled_arpa(data / "barista.jsgf", Path(folder, "sampled.arpa"))
        peer = pyctcdecode_from_arpa(acoustic.labels, Path(folder, "sampled.arpa"))
        near_misses = [
            decoder.decode(clean[number]).match is not None
            for cut, named in without_each((data / "barista.jsgf").read_text("utf-8"), orders, Path(folder))
            for decoder in [fewgram.Decoder.for_model(acoustic, cut, strict=True)]
            for number in named
        ]
    texts = {
        "no model": lambda s: plain.decode(s).text,
        "pyctcdecode": peer,
        "soft": lambda s: soft.decode(s).text,
    }
    matches = {name: lambda s, text=text: matcher.match(text(s).split()) for name, text in texts.items()}
    matches["strict, one hearing"] = lambda scores: strict.decode(scores).match
    found = {name: [list(map(match, scores)) for scores in (clean, noisy)] for name, match in matches.items()}
    found["strict"] = [list(map(strict_match, spoken, clean)), list(map(strict_match, in_noise, noisy))]
    print_table(
        ["Orders right", "Clean", "Clean, held out", "6 dB", "6 dB, held out"],
        ([name, *share(in_quiet, orders), *share(at_6, orders)] for name, (in_quiet, at_6) in found.items()),
    )
    print_table(
        ["LibriSpeech", "WER"],
        (
            [name, f"{word_error_rate(transcripts, list(map(text, read))):.2%}"]
            for name, text in texts.items()
        ),
    )
    accepted = sum(strict.decode(scores).match is not None for scores in read)
    print(f"\nLibriSpeech recordings accepted as an order: {accepted} of {len(read)}")
    print(f"Orders accepted without their drink or milk: {sum(near_misses)} of {len(near_misses)}")


if __name__ == "__main__":
    main()

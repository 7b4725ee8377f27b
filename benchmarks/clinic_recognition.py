"""What the clinic model does to recognition of synthetic speech, and whether it changes what was meant."""

import re
from collections import Counter

from benchmarks.clinic_speech import NUMBERS, sentence_sets, speak
from benchmarks.common import print_table
from benchmarks.scored import (
    SAMPLE_RATE,
    acoustic_model,
    arguments_with_cache,
    cached_scores,
    word_error_rate,
)
from fewgram import Decoder, build
from fewgram.audio.reading import read_audio
from fewgram.recognition.metrics import Terms

NEGATION = re.compile(r"\b(?:no|not|never|without|cannot|\w+n't)\b")
NUMBER_WORDS = {*NUMBERS, "one", "two", "three", "four", "five", "six", "seven", "ten", "twenty", "hundred"}


def missed_terms(terms, said, heard):
    return sum(
        (terms.within(a.split()) - terms.within(b.split())).total() for a, b in zip(said, heard, strict=True)
    )


def changes_of_meaning(terms, unlisted, said, heard):
    changes = Counter()
    for sentence, text in zip(said, heard, strict=True):
        invented = (terms.within(text.split()) - terms.within(sentence.split())).total()
        names_unlisted = any(drug in sentence.split() for drug in unlisted)
        changes["unlisted medicines turned into listed ones"] += invented * names_unlisted
        changes["medicines put where none was said"] += invented * (not names_unlisted)
        changes["dropped or added negations"] += len(NEGATION.findall(sentence)) != len(
            NEGATION.findall(text)
        )
        numbers = [[word for word in line.split() if word in NUMBER_WORDS] for line in (sentence, text)]
        changes["changed numbers"] += numbers[0] != numbers[1]
    return changes


def main():
    parser = arguments_with_cache(__doc__)
    parser.add_argument("--development", action="store_true", help="use the sentences meant for tuning")
    options = parser.parse_args()
    acoustic, model = acoustic_model(), build("clinic")
    drugs = model.lists["drug"]
    names = [entry.spoken for entry in drugs.entries]
    sets, unlisted = sentence_sets(options.data, names, options.development)
    noise = read_audio(options.data / "barista/kitchen.flac", SAMPLE_RATE)
    shorter = type(drugs)(tuple(entry for entry in drugs.entries if entry.spoken not in unlisted))

    def heard(name, lm):
        file = options.cache / f"clinic-{name}-{'dev' if options.development else 'test'}.npz"
        scores = cached_scores(file, acoustic, speak(sets[name], noise))
        return [[decoder.decode(matrix).text for matrix in scores] for decoder in decoders(lm)]

    def decoders(lm):
        return Decoder.for_model(acoustic), Decoder.for_model(acoustic, lm)

    talk, medicines = heard("talk", model), heard("medicines", model)
    listed = Terms(entry.spoken for entry in shorter.entries)
    traps = [
        changes_of_meaning(listed, unlisted, sets["traps"], texts)
        for texts in heard("traps", model.with_lists({"drug": shorter}))
    ]
    print_table(
        ["Synthetic speech", "No model", "Clinic model"],
        [
            [
                f"WER, {len(sets['talk'])} sentences",
                *(f"{word_error_rate(sets['talk'], t):.2%}" for t in talk),
            ],
            [
                f"Listed medicines missed, {len(sets['medicines'])} sentences",
                *(missed_terms(Terms(names), sets["medicines"], texts) for texts in medicines),
            ],
            *(
                [f"{len(sets['traps'])} traps: {change}", traps[0][change], traps[1][change]]
                for change in traps[0]
            ),
        ],
    )


if __name__ == "__main__":
    main()

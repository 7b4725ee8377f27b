"""A small inflected language with agreement, and treebanks of it."""

import random

CASE_AFTER = {"od": "g", "prema": "d", "kroz": "a"}
NOUN_ENDINGS = {"m": {"n": "", "g": "a", "d": "u", "a": "a"}, "f": {"n": "a", "g": "e", "d": "i", "a": "u"}}
ADJECTIVE_ENDINGS = {
    "m": {"n": "ni", "g": "nog", "d": "nom", "a": "nog"},
    "f": {"n": "na", "g": "ne", "d": "noj", "a": "nu"},
}


def stems(count, seed):
    rng = random.Random(seed)
    return [
        "".join(rng.choice("bčdklmprsvz") + rng.choice("aeiou") for _ in range(2)) + "t" for _ in range(count)
    ]


NOUNS = [(stem, "mf"[number % 2]) for number, stem in enumerate(stems(400, 1))]
ADJECTIVES, VERBS = stems(150, 2), stems(60, 3)


def sentences(count, seed):
    rng = random.Random(seed)

    def phrase(case):
        stem, gender = rng.choice(NOUNS)
        adjective = (rng.choice(ADJECTIVES) + ADJECTIVE_ENDINGS[gender][case], f"A{gender}{case}")
        return [adjective, (stem + NOUN_ENDINGS[gender][case], f"N{gender}{case}")]

    def sentence():
        preposition, case = rng.choice(list(CASE_AFTER.items()))
        return [*phrase("n"), (rng.choice(VERBS) + "uje", "V"), (preposition, f"S{case}"), *phrase(case)]

    return [sentence() for _ in range(count)]


def words_of(tagged):
    return [[word for word, _ in sentence] for sentence in tagged]


def conllu(tagged):
    return "".join(
        "".join(
            f"{n}\t{word}\t_\t{tag[0]}\t{tag}\t_\t0\tdep\t_\t_\n" for n, (word, tag) in enumerate(each, 1)
        )
        + "\n"
        for each in tagged
    )

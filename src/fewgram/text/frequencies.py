"""How common words are in ordinary language, by the `wordfreq` package."""

import re
from collections.abc import Mapping
from functools import lru_cache
from itertools import chain

from fewgram.text.normalize import base_language, normalize_all

COMMON_WORDS = 30_000

_WORDFREQ_NAMES = {"hr": "sh", "bs": "sh", "no": "nb", "tl": "fil"}
_NUMBER_OR_SYMBOL = re.compile(r"[\d&%]")


@lru_cache(maxsize=4)
def dictionary(language: str) -> frozenset[str]:
    """Every word of the language that is attested at all, rare names and medicines included."""
    return frozenset(chain.from_iterable(_by_centibel(language, "best")))


@lru_cache(maxsize=4)
def word_frequencies(language: str, most: int = COMMON_WORDS) -> Mapping[str, float]:
    """The shares of a language's commonest words, in spoken form, with `<unk>` for all the rest."""
    centibels = _by_centibel(language, "small" if most <= COMMON_WORDS else "best")
    listed = [(word, 10 ** (-index / 100)) for index, words in enumerate(centibels) for word in words][:most]
    unlisted = max(1 - sum(value for _, value in listed), 0.01)
    written = {word: value for word, value in listed if not _NUMBER_OR_SYMBOL.search(word)}
    spoken = normalize_all(written, language)
    return {"<unk>": unlisted} | {said: written[said] for said in spoken if said in written}


def _by_centibel(language: str, size: str) -> list[list[str]]:
    import wordfreq

    code = _WORDFREQ_NAMES.get(base_language(language), base_language(language))
    # Asked for a language that it lacks, wordfreq may answer with English.
    return wordfreq.get_frequency_list(code, size) if code in wordfreq.available_languages("small") else []

"""How common words are in ordinary language, by the `wordfreq` package."""

import gzip
from collections.abc import Mapping
from functools import lru_cache
from importlib.util import find_spec
from itertools import chain
from pathlib import Path

import msgpack

from fewgram.text.normalize import NUMBER_OR_SYMBOL, base_language, normalize_all

COMMON_WORDS = 30_000

_WORDFREQ_NAMES = {"hr": "sh", "bs": "sh", "no": "nb", "tl": "fil"}


@lru_cache(maxsize=4)
def dictionary(language: str) -> frozenset[str]:
    """Every word of the language that is attested at all, rare names and medicines included."""
    return frozenset(chain.from_iterable(_by_centibel(language, "large")))


@lru_cache(maxsize=4)
def word_frequencies(language: str, most: int = COMMON_WORDS) -> Mapping[str, float]:
    """The shares of a language's commonest words, in spoken form, with `<unk>` for all the rest."""
    centibels = _by_centibel(language, "small" if most <= COMMON_WORDS else "large")
    listed = [(word, 10 ** (-index / 100)) for index, words in enumerate(centibels) for word in words][:most]
    unlisted = max(1 - sum(value for _, value in listed), 0.01)
    written = {word: value for word, value in listed if not NUMBER_OR_SYMBOL.search(word)}
    spoken = normalize_all(written, language)
    return {"<unk>": unlisted} | {said: written[said] for said in spoken if said in written}


def _by_centibel(language: str, size: str) -> list[list[str]]:
    """As `wordfreq.get_frequency_list`, whose import alone would add 0.2 s to each build and search."""
    package = find_spec("wordfreq")
    assert package and package.origin
    code = _WORDFREQ_NAMES.get(base_language(language), base_language(language))
    files = {file.name: file for file in Path(package.origin).with_name("data").iterdir()}
    file = files.get(f"{size}_{code}.msgpack.gz") or files.get(f"small_{code}.msgpack.gz")
    if file is None:
        return []
    header_and_words: list[list[str]] = msgpack.unpackb(gzip.decompress(file.read_bytes()))
    return header_and_words[1:]

"""The words whose loss or change alters what a sentence means: negations and numbers."""

import re
from collections.abc import Sequence
from functools import cache

from fewgram.results import Word
from fewgram.text.normalize import base_language, normalize_all

_NEGATIONS = {
    "cs": r"bez|beze|ani|nic|nikd[eoy]|nijak|žádn\w+|ne(?!bo$|ž$|děl[ei]$|moc(?:[in]\w*)?$)\w*",
    "de": r"nein|nicht|nichts|nie|niemals|niemand|kein\w*|ohne",
    "en": r"no|nope|not|never|none|nothing|nobody|neither|nor|without|cannot|\w+n't",
    "es": r"no|ni|nunca|jamás|nada|nadie|ning[uú]n\w*|sin",
    "fr": r"non|ne|n'\w+|pas|jamais|rien|aucune?|sans",
    "hr": r"ne|ni|nije|nis(?:am|i|mo|te|u)|nem(?:a|oj)\w*|neć\w+|nikada?|ništa|bez",
    "it": r"no|non|mai|niente|nulla|nessun\w*|senza",
    "nl": r"nee|niet|niets|nooit|geen|zonder",
    "pl": r"nie|ani|nic|nigdy|żad(?:en|n\w+)|bez",
    "pt": r"não|nem|nunca|nada|nenhuma?|sem",
}


def negations(words: Sequence[Word], language: str) -> int:
    pattern = _NEGATIONS.get(base_language(language), "no")
    return sum(bool(re.fullmatch(pattern, word)) for word in _bare(words))


def numbers(words: Sequence[Word], language: str) -> list[str]:
    """Those in words and those in digits."""
    return [word for word in _bare(words) if word in number_words(language) or re.search(r"\d", word)]


@cache
def number_words(language: str) -> frozenset[str]:
    return frozenset(" ".join(normalize_all(map(str, [*range(101), 1000, 1_000_000]), language)).split())


def _bare(words: Sequence[Word]) -> list[str]:
    """Some acoustic models write capitals and punctuation."""
    return [word.word.lower().replace("’", "'").strip('.,?!;:¿¡"') for word in words]

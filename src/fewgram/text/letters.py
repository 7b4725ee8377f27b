"""Foreign letters in names, for an acoustic model that lacks them."""

import unicodedata
from collections.abc import Iterable

from anyascii import anyascii


def plain_letters(spoken: Iterable[str], known: set[str]) -> dict[int, str]:
    """A table for `str.translate`, from the letters of `spoken` that are not `known`, and their capitals."""
    lacking = {letter for letter in set("".join(spoken)) if letter.isalpha()} - known
    plain = {letter: _plain(letter, known) for letter in lacking}
    capitals = {letter.upper(): other.title() for letter, other in plain.items() if len(letter.upper()) == 1}
    return {ord(letter): other for letter, other in (capitals | plain).items()}


def _plain(letter: str, known: set[str]) -> str:
    """Without its accent, or else in Latin letters. If neither helps, the decoder will name it."""
    spellings = (unicodedata.normalize("NFD", letter)[0], anyascii(letter).lower())
    return next((one for one in spellings if one.isalpha() and set(one) <= known), letter)

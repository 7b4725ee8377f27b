"""Telling what a file is from its first bytes, to name the cause when it is the wrong kind."""

import re

ARPA = "a language model"
OWN_MODEL = "a fewgram model"

_SIGNATURES = {
    OWN_MODEL: rb'\A.{8}\{"__metadata__"',
    "a KenLM binary model": rb"\Ammap lm http://kheafield",
    "an SRILM binary model": rb"\ASRILM_BINARY_NGRAM",
    "a table of SRILM's counts": rb"\ASRILM_BINARY_COUNTS|\A<s>\t\d+\r?\n<s> ",
    "a Sphinx binary model": rb"\ATrie Language Model[\x01-\x05]|\A.{4}Darpa Trigram LM",
    "a tar archive": rb"\A.{257}ustar( {2})?\0",
    "a zip archive or an office document": rb"\APK\x03\x04",
    ARPA: rb"\\data\\\s+ngram\s+1\s*=",
}


def kind_of_file(beginning: bytes) -> str | None:
    """Words that follow "this is", or None for plain text and whatever else is not known."""
    kinds = (kind for kind, signature in _SIGNATURES.items() if re.search(signature, beginning, re.DOTALL))
    return next(kinds, None)

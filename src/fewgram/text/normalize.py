"""Text to tokens: as written, or in the form in which it is spoken."""

import re
import unicodedata

_WRITTEN_TOKEN = re.compile(r"[^\0\t\r\n ]+")
_SPOKEN_WORD = re.compile(r"[^\W_]+(?:'[^\W_]+)*")


def tokenize(text: str, language: str | None) -> list[str]:
    """The words of `text` as spoken in `language`, or its tokens as written if that is None."""
    if language is None:
        return _WRITTEN_TOKEN.findall(text)
    return _SPOKEN_WORD.findall(unicodedata.normalize("NFKC", text).lower().replace("’", "'"))

"""Timed words in the formats of other tools."""

from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

from fewgram.errors import require_extra
from fewgram.results import Seconds, Word

_SHORTEST_INTERVAL: Seconds = 0.001


def to_ctm(words: Iterable[Word], name: str) -> str:
    """NIST's format: the recording, its channel, and a word's start, duration, text and confidence."""
    name = "_".join(name.split()).replace(";;", "__")
    return "".join(
        f"{name} 1 {w.start:.3f} {w.end - w.start:.3f} {w.word} {w.confidence:.2f}\n" for w in words
    )


def to_textgrid(words: Iterable[Word], seconds: Seconds = 0) -> str:
    """Praat's format, with a tier of words, for a recording of `seconds`."""
    require_extra("speech", "praatio")
    from praatio.textgrid import IntervalTier, Textgrid
    from praatio.utilities.constants import Interval

    intervals, end = [], 0.0
    for word in words:
        # Praat allows no overlap and no empty interval, which a seam between two windows can leave.
        start = max(word.start, end)
        end = max(word.end, start + _SHORTEST_INTERVAL)
        intervals.append(Interval(start, end, word.word))
    end = max(seconds, end, _SHORTEST_INTERVAL)
    grid = Textgrid(0, end)
    grid.addTier(IntervalTier("words", intervals, 0, end))
    with TemporaryDirectory() as folder:
        file = Path(folder, "words.TextGrid")
        grid.save(str(file), "long_textgrid", includeBlankSpaces=True)
        return file.read_text("utf-8")

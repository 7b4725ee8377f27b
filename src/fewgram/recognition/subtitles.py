"""Timed words as SRT and WebVTT."""

import html
import textwrap
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from fewgram.results import Seconds, Word

_LINE_WIDTH = 42
_LONGEST_CUE: Seconds = 6.0
_PAUSE: Seconds = 0.7
_LINGER: Seconds = 0.8
# SRT has no escapes, and players act on <tags>, {\overrides} and \N. Look-alikes stay text.
_SRT_LOOKALIKES = str.maketrans("<>{}\\", "‹›｛｝＼")


class Cue(NamedTuple):
    start: Seconds
    end: Seconds
    lines: list[str]


def cues(words: Iterable[Word]) -> list[Cue]:
    """Cues of up to two lines, each shown a little past its last word unless the next is due."""
    groups = [group for line in split_at_pauses(words) for group in _fitting(line)]
    next_starts = [group[0].start for group in groups[1:]] + [float("inf")]
    return [
        Cue(group[0].start, min(group[-1].end + _LINGER, next_start), _lines(group))
        for group, next_start in zip(groups, next_starts, strict=False)
    ]


def to_srt(words: Iterable[Word]) -> str:
    return "".join(
        f"{number}\n{_span(cue, ',')}\n" + "\n".join(cue.lines).translate(_SRT_LOOKALIKES) + "\n\n"
        for number, cue in enumerate(cues(words), 1)
    )


def to_vtt(words: Iterable[Word]) -> str:
    return "WEBVTT\n\n" + "".join(
        f"{_span(cue, '.')}\n" + html.escape("\n".join(cue.lines), quote=False) + "\n\n"
        for cue in cues(words)
    )


def split_at_pauses(words: Iterable[Word]) -> list[list[Word]]:
    lines: list[list[Word]] = []
    for word in words:
        if not lines or word.start - lines[-1][-1].end >= _PAUSE:
            lines.append([])
        lines[-1].append(word)
    return lines


def _fitting(words: list[Word]) -> Iterator[list[Word]]:
    group = words[:1]
    for word in words[1:]:
        if word.end - group[0].start > _LONGEST_CUE or len(_lines([*group, word])) > 2:
            yield group
            group = []
        group.append(word)
    yield group


def _lines(words: list[Word]) -> list[str]:
    text = " ".join(word.word for word in words)
    return textwrap.wrap(text, _LINE_WIDTH, break_long_words=False, break_on_hyphens=False)


def _span(cue: Cue, decimal_mark: str) -> str:
    def clock(time: Seconds) -> str:
        seconds, milliseconds = divmod(round(time * 1000), 1000)
        return (
            f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}{decimal_mark}{milliseconds:03}"
        )

    return f"{clock(cue.start)} --> {clock(cue.end)}"

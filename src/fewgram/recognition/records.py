"""Results as JSON, the same on the command line and from the server."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Any

from fewgram.recognition.live import Caption
from fewgram.recognition.recognizer import Recognizer
from fewgram.results import Transcript, Word

Record = dict[str, Any]

_DOUBTFUL = 0.6
"""The confidence below which captions mark a word."""


def transcript_record(recognizer: Recognizer, transcript: Transcript) -> Record:
    return _spoken(transcript) | {"written": as_text(recognizer.written(transcript.words))}


def caption_record(recognizer: Recognizer, caption: Caption) -> Record:
    shown = shown_words(recognizer, caption.transcript.words, caption.settled)
    return {
        "type": "final" if caption.final else "partial",
        **_spoken(caption.transcript),
        "settled": caption.settled,
        "written": " ".join(word["text"] for word in shown),
        "shown": shown,
    }


def shown_words(recognizer: Recognizer, words: Sequence[Word], settled: int) -> list[Record]:
    """The written words, marked for a reader. The first `settled` of the spoken ones will not change."""
    unsettled_from = words[settled].start if settled < len(words) else float("inf")
    return [
        {"text": word.word, "settled": word.end <= unsettled_from, "doubtful": word.confidence < _DOUBTFUL}
        for word in recognizer.written(words)
    ]


def as_text(words: Iterable[Word]) -> str:
    return " ".join(word.word for word in words)


def _spoken(transcript: Transcript) -> Record:
    return {
        "text": transcript.text,
        "words": [word._replace(confidence=round(word.confidence, 4))._asdict() for word in transcript.words],
        "match": transcript.match and asdict(transcript.match),
    }

"""Results as JSON, the same on the command line and from the server."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from fewgram.recognition.live import Caption
from fewgram.recognition.recognizer import Recognizer
from fewgram.results import Transcript, Word

Record = dict[str, Any]

# Below this, captions mark a word as doubtful.
DOUBTFUL = 0.6


def transcript_record(recognizer: Recognizer, transcript: Transcript) -> Record:
    return _spoken(transcript) | {"written": as_text(recognizer.written(transcript.words))}


def caption_record(recognizer: Recognizer, caption: Caption) -> Record:
    words = caption.transcript.words
    written = recognizer.written(words)
    unsettled_from = words[caption.settled].start if caption.settled < len(words) else float("inf")
    shown = [
        {"text": word.word, "settled": word.end <= unsettled_from, "doubtful": word.confidence < DOUBTFUL}
        for word in written
    ]
    return {
        "type": "final" if caption.final else "partial",
        **_spoken(caption.transcript),
        "settled": caption.settled,
        "written": as_text(written),
        "shown": shown,
    }


def as_text(words: Iterable[Word]) -> str:
    return " ".join(word.word for word in words)


def _spoken(transcript: Transcript) -> Record:
    return {
        "text": transcript.text,
        "words": [word._replace(confidence=round(word.confidence, 4))._asdict() for word in transcript.words],
        "match": transcript.match and asdict(transcript.match),
    }

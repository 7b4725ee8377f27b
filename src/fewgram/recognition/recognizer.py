"""Audio in, a transcript out."""

import heapq
import os
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from copy import copy
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from fewgram import progress
from fewgram.acoustic.loading import load_acoustic
from fewgram.acoustic.model import AcousticModel
from fewgram.arrays import Floats
from fewgram.domain.building import model_for
from fewgram.domain.lists import read_list_file
from fewgram.errors import InputError
from fewgram.files import StrPath
from fewgram.grammar.matching import Matcher
from fewgram.grammar.model import GrammarModel
from fewgram.ngram.classes import ClassModel
from fewgram.recognition.frames import Frames, in_recording_time
from fewgram.recognition.hotwords import as_hotwords
from fewgram.recognition.live import LiveSession
from fewgram.recognition.passages import (
    Audio,
    expected_seconds,
    sample_blocks,
    score_recordings,
    share_processors,
)
from fewgram.recognition.relistening import LONGEST_RELISTENED, is_shaky, relisten
from fewgram.results import Transcript, Word
from fewgram.scoring import LanguageModel
from fewgram.search.decoder import Decoder
from fewgram.text.normalize import base_language
from fewgram.text.wordlist import WordList
from fewgram.text.written import written_form

if TYPE_CHECKING:
    from fewgram.recognition.rescoring import Rescorer


class Recognizer:
    """An acoustic model and a search. One recognizer can serve many threads.

    Args:
        lm: A model, its file, or a domain.
        acoustic: A Hugging Face CTC model's name or folder, an HMM's file, or a loaded model.
        strict: Accept only sentences of the grammar.
        lists: Word lists that replace the model's own, by name: each a file or its phrases.
        hotwords: Phrases to prefer, with or without a model, or their file.
        rescore: A second model, or its file, that chooses among the best readings.
        lm_weight, word_bonus, beam: As for `Decoder`.
        encoding: That of text files, if not UTF-8.
    """

    def __init__(
        self,
        lm: LanguageModel[Any] | StrPath | None = None,
        *,
        acoustic: AcousticModel | StrPath | None = None,
        strict: bool = False,
        lists: Mapping[str, StrPath | Iterable[str] | WordList] | None = None,
        hotwords: Iterable[str] | WordList | StrPath = (),
        rescore: "Rescorer | LanguageModel[Any] | StrPath | None" = None,
        lm_weight: float | None = None,
        word_bonus: float | None = None,
        beam: float | None = None,
        encoding: str | None = None,
    ) -> None:
        if lm is None and (strict or lists):
            raise InputError(f"{'strict decoding' if strict else 'a list'} needs a grammar: give --lm DOMAIN")
        self.lm = None if lm is None else model_for(lm, lists, encoding)
        self._rescorer = None if rescore is None else _as_rescorer(rescore)
        if acoustic is None or isinstance(acoustic, str | os.PathLike):
            acoustic = load_acoustic(acoustic)
        self.acoustic: AcousticModel = acoustic
        self.language = _shared_language(self.lm, self.acoustic)
        self.strict = strict
        self._weights = {"lm_weight": lm_weight, "word_bonus": word_bonus, "beam": beam}
        if isinstance(hotwords, os.PathLike) or (isinstance(hotwords, str) and Path(hotwords).is_file()):
            hotwords = read_list_file("hotwords", hotwords, self.language or "en", encoding)["hotwords"]
        self._prefer(as_hotwords(hotwords, acoustic, self.language or "en"))

    def with_hotwords(self, phrases: Iterable[str] | WordList) -> Self:
        """A recognizer that shares this one's models, and prefers `phrases` too."""
        added, other = as_hotwords(phrases, self.acoustic, self.language or "en"), copy(self)
        entries = {entry.spoken: entry for entry in self._hotwords.entries + added.entries}
        other._prefer(WordList(tuple(entries.values()), added.file))
        return other

    def transcribe(self, audio: Audio) -> Transcript:
        """A file of any length, or mono samples at `acoustic.sample_rate`."""
        return self.nbest(audio, 1)[0]

    def nbest(self, audio: Audio, n: int) -> list[Transcript]:
        """Up to `n` readings, best first."""
        (result,) = self.transcribe_all([audio], n)
        if isinstance(result, InputError):
            raise result
        return result

    def transcribe_all(
        self, recordings: Iterable[Audio], n: int = 1, workers: int | None = None
    ) -> Iterator[list[Transcript] | InputError]:
        """For each recording in turn, up to `n` readings, or what is wrong with it.

        This is faster than one call each, as several windows are scored at once: `workers`, if given.
        """
        self.decoder.stream(n)  # Refuses a bad `n` once, and not for each recording.
        if isinstance(recordings, str | os.PathLike):
            raise InputError("transcribe_all takes a list of recordings; for one, call transcribe")
        recordings = list(recordings)
        lengths = [expected_seconds(audio, self.acoustic.sample_rate) for audio in recordings]
        acoustic = self.acoustic
        if workers is None:
            acoustic, workers = share_processors(acoustic, sum(lengths))
        kept: list[list[Floats]] = [[] for _ in recordings]
        sounds = map(self._blocks, recordings, kept)
        scored = score_recordings(acoustic, sounds, strict=self.strict, workers=workers)
        with progress.task(
            "Transcribing" if any(lengths) else "Seconds transcribed", sum(lengths) or None
        ) as advance:
            for length, passages, blocks in zip(lengths, scored, kept, strict=True):
                readings, reached = [Transcript()], 0.0
                try:
                    for passage in passages:
                        readings = _continued(readings, self._readings(passage, n), n)
                        advance(passage.times[-1, 1] - reached)
                        reached = passage.times[-1, 1]
                        if blocks and is_shaky(readings[0]):
                            again = relisten(acoustic, self.decoder, np.concatenate(blocks), passage)
                            readings = again[:n] or readings
                    yield readings
                except InputError as error:
                    yield error
                blocks.clear()
                advance(max(length - reached, 0))

    def listen(self, sample_rate: int | None = None) -> LiveSession:
        """Start captioning a stream, whose rate is the acoustic model's unless given."""
        return LiveSession(
            self.acoustic, self.decoder, self.acoustic.sample_rate if sample_rate is None else sample_rate
        )

    def warm_up(self) -> None:
        """Load and compile now what the first speaker would otherwise wait for."""
        second = np.zeros(self.acoustic.sample_rate, np.float32)
        with ThreadPoolExecutor(1) as beside:
            # The network opens without the interpreter's lock.
            opening = beside.submit(self.acoustic.scores, second)
            self.listen().feed(second)
            search = self.decoder.stream()
            search.feed(np.zeros((1, len(self.acoustic.labels)), np.float32))
            search.partial()
            self.written(search.finish().words)
            if isinstance(self.lm, GrammarModel):
                Matcher(self.lm.grammar).match(list(self.lm.grammar.word_places)[:1])
            opening.result()

    def written(self, words: Iterable[Word]) -> list[Word]:
        """For reading: numbers as digits, and names as their list spells them."""
        spoken = list(words)
        lists = [self._hotwords, *(self.lm.lists.values() if isinstance(self.lm, ClassModel) else ())]
        return [
            Word(
                text, spoken[start].start, spoken[stop - 1].end, min(w.confidence for w in spoken[start:stop])
            )
            for text, start, stop in written_form([word.word for word in spoken], self.language, lists)
        ]

    def _blocks(self, audio: Audio, kept: list[Floats]) -> Iterator[Floats]:
        """A recording's samples. If it may have to be heard again, `kept` holds them all at the end."""
        may_relisten = self.strict and not (self.acoustic.pronounce or self._rescorer)
        heard = 0.0
        for block in sample_blocks(audio, self.acoustic.sample_rate):
            heard += len(block) / self.acoustic.sample_rate
            if may_relisten and heard <= LONGEST_RELISTENED:
                kept.append(block)
            else:
                kept.clear()
            yield block

    def _prefer(self, hotwords: WordList) -> None:
        self._hotwords = hotwords
        self.decoder = Decoder.for_model(
            self.acoustic, self.lm, strict=self.strict, hotwords=hotwords, **self._weights
        )

    def _readings(self, passage: Frames, n: int) -> list[Transcript]:
        if self._rescorer:
            found = self.decoder.nbest(passage.scores, max(n, self._rescorer.n))
            best = self._rescorer.best(found, self.language)
            found = [best, *(other for other in found if other.text != best.text)]
        else:
            found = self.decoder.nbest(passage.scores, n)
        return [in_recording_time(one, passage.times, self.acoustic.frame_seconds) for one in found[:n]]


def _as_rescorer(model: "Rescorer | LanguageModel[Any] | StrPath") -> "Rescorer":
    from fewgram.recognition.rescoring import Rescorer

    return model if isinstance(model, Rescorer) else Rescorer(model)


def _shared_language(lm: LanguageModel[Any] | None, acoustic: AcousticModel) -> str | None:
    if lm is None or lm.language is None:
        return next(iter(acoustic.languages)) if len(acoustic.languages) == 1 else None
    if acoustic.languages and base_language(lm.language) not in acoustic.languages:
        raise InputError(
            f"the language model is in '{lm.language}', but the acoustic model speaks only "
            f"'{', '.join(sorted(acoustic.languages))}'. Name one for that language with --acoustic"
        )
    return lm.language


def _continued(earlier: list[Transcript], later: list[Transcript], n: int) -> list[Transcript]:
    """The `n` best ways to read two passages in a row. Two sentences are no match of a grammar."""
    # Each passage's first choice stays first, since rescoring may have set it above its score.
    best, *others = product(earlier, later)
    pairs = [best, *heapq.nlargest(n - 1, others, key=lambda pair: pair[0].score + pair[1].score)]
    return [
        Transcript(
            first.words + second.words,
            second.match if not first.words else first.match if not second.words else None,
            first.score + second.score,
        )
        for first, second in pairs
    ]

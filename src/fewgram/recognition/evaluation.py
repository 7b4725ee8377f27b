"""How well a recogniser does on recordings with transcripts, with its language model and without."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

from fewgram.arrays import Floats
from fewgram.audio.manifest import Recording
from fewgram.audio.reading import stated_seconds
from fewgram.errors import InputError
from fewgram.ngram.classes import ClassModel, require_lists
from fewgram.progress import track
from fewgram.recognition.metrics import Errors, Terms, bootstrap_interval, count_errors, stretches
from fewgram.recognition.passages import score_recordings, share_processors
from fewgram.recognition.recognizer import Recognizer
from fewgram.recognition.relistening import is_shaky
from fewgram.results import Transcript
from fewgram.search.decoder import Decoder
from fewgram.text.normalize import tokenize
from fewgram.text.wordlist import list_name

_WEIGHT_FACTORS = (1.0, 0.5, 1.5, 2.0, 3.0)
_BONUS_STEPS = (0.0, -1.0, 1.0, 2.0)


class Outcome(NamedTuple):
    file: str
    said: list[str]
    heard: list[str]
    heard_without_lm: list[str]


@dataclass(frozen=True)
class Tally:
    """One way of recognising, over all recordings."""

    said: Sequence[list[str]]
    heard: Sequence[list[str]]
    terms: Terms

    @cached_property
    def each(self) -> list[Errors]:
        return list(map(count_errors, self.said, self.heard))

    @property
    def errors(self) -> Errors:
        return sum(self.each, Errors())

    @cached_property
    def interval(self) -> tuple[float, float]:
        return bootstrap_interval([one.total for one in self.each], [one.words for one in self.each])

    @cached_property
    def term_recall(self) -> float | None:
        """The share of the listed terms said that were recognised; None if none was said."""
        said, heard = ([self.terms.within(words) for words in side] for side in (self.said, self.heard))
        total = sum(terms.total() for terms in said)
        return sum((a & b).total() for a, b in zip(said, heard, strict=True)) / total if total else None

    def confusions(self, count: int) -> list[tuple[str, str, int]]:
        """What was said, what was recognised instead, and how often."""
        wrong = Counter(
            (" ".join(said), " ".join(heard))
            for pair in zip(self.said, self.heard, strict=True)
            for is_right, said, heard in stretches(*pair)
            if not is_right
        )
        return [(said, heard, times) for (said, heard), times in wrong.most_common(count)]


@dataclass(frozen=True)
class Evaluation:
    outcomes: list[Outcome]
    failures: list[InputError]
    """Recordings that could not be read, and count in no figure."""
    terms: Terms
    tuned: dict[str, float] | None
    """The search weights, if they were fitted on these recordings."""

    @cached_property
    def with_lm(self) -> Tally:
        return Tally([one.said for one in self.outcomes], [one.heard for one in self.outcomes], self.terms)

    @cached_property
    def without_lm(self) -> Tally:
        return Tally(self.with_lm.said, [one.heard_without_lm for one in self.outcomes], self.terms)

    @cached_property
    def change_interval(self) -> tuple[float, float]:
        """A 95% interval for what the model adds to the word error rate; below zero is better."""
        pairs = list(zip(self.with_lm.each, self.without_lm.each, strict=True))
        return bootstrap_interval([a.total - b.total for a, b in pairs], [a.words for a, _ in pairs])

    def record(self) -> dict[str, Any]:
        """The figures as plain data. Rates are fractions."""
        record: dict[str, Any] = {"recordings": len(self.outcomes), "words": self.with_lm.errors.words}
        for suffix, tally in (("", self.with_lm), ("_without_lm", self.without_lm)):
            figures = {
                "wer": tally.errors.rate,
                "wer_interval": tally.interval,
                "substitutions": tally.errors.substitutions,
                "deletions": tally.errors.deletions,
                "insertions": tally.errors.insertions,
                "term_recall": tally.term_recall,
            }
            record |= {name + suffix: value for name, value in figures.items()}
        confusions = [{"said": a, "heard": b, "count": count} for a, b, count in self.with_lm.confusions(20)]
        return record | {
            "change_interval": self.change_interval,
            "confusions": confusions,
            "tuned": self.tuned,
        }


def evaluate(
    recognizer: Recognizer, recordings: Sequence[Recording], *, terms: Sequence[str] = (), tune: bool = False
) -> Evaluation:
    """Recognise each recording twice from the same scores.

    `terms` names the lists whose recall is measured; by default all. With `tune`, the search weights
    are first fitted on these recordings, which flatters the result.
    """
    language = recognizer.language or "en"
    listed = _terms(recognizer, terms)
    plain = Decoder.for_model(recognizer.acoustic)
    outcomes, failures, kept = [], [], []

    def spoken(transcripts: Iterable[Transcript]) -> list[str]:
        return tokenize(" ".join(transcript.text for transcript in transcripts), language)

    def heard_by(decoder: Decoder, passages: Iterable[Floats]) -> list[str]:
        return spoken(map(decoder.decode, passages))

    paths = [recording.path for recording in recordings]
    acoustic, workers = share_processors(recognizer.acoustic, sum(map(stated_seconds, paths)))
    scored = score_recordings(acoustic, paths, strict=recognizer.strict, workers=workers)
    for recording, passages in zip(track(recordings, "Recognising"), scored, strict=True):
        try:
            scores = [passage.scores for passage in passages]
        except InputError as error:
            failures.append(InputError(str(error), recording.place))
            continue
        said = tokenize(recording.transcript, language)
        heard = list(map(recognizer.decoder.decode, scores))
        if recognizer.strict and any(map(is_shaky, heard)):
            heard = [recognizer.transcribe(recording.path)]
        outcomes.append(Outcome(str(recording.path), said, spoken(heard), heard_by(plain, scores)))
        kept.append(scores if tune else [])
    if not any(outcome.said for outcome in outcomes):
        raise failures[0] if failures else InputError("the transcripts hold no words to compare with")

    tuned = None
    if tune:
        trials = [
            (weights, [heard_by(decoder, scores) for scores in kept])
            for weights in track(_weights_to_try(recognizer.decoder), "Tuning")
            for decoder in [recognizer.decoder.reweighted(**weights)]
        ]
        said_in_all = [outcome.said for outcome in outcomes]
        tuned, best = min(trials, key=lambda trial: Tally(said_in_all, trial[1], listed).errors.total)
        outcomes = [outcome._replace(heard=words) for outcome, words in zip(outcomes, best, strict=True)]
    return Evaluation(outcomes, failures, listed, tuned)


def _weights_to_try(decoder: Decoder) -> list[dict[str, float]]:
    """The present weights come first, and so win a tie."""
    weight, bonus = decoder.settings.lm_weight, decoder.settings.word_bonus
    return [
        {"lm_weight": round(weight * factor, 3), "word_bonus": bonus + step}
        for step, factor in product(_BONUS_STEPS, _WEIGHT_FACTORS)
    ]


def _terms(recognizer: Recognizer, names: Sequence[str]) -> Terms:
    lists = recognizer.lm.lists if isinstance(recognizer.lm, ClassModel) else {}
    wanted = set(map(list_name, names))
    require_lists(wanted, set(map(list_name, lists)))
    chosen = [word_list for key, word_list in lists.items() if not wanted or list_name(key) in wanted]
    return Terms(
        entry.spoken for word_list in [*chosen, recognizer.decoder.hotwords] for entry in word_list.entries
    )

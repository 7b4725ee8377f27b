"""Scores per frame in, a transcript out."""

import copy
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from fewgram.acoustic.model import AcousticModel, Pronounce
from fewgram.errors import InputError
from fewgram.grammar.model import GrammarModel
from fewgram.ngram.classes import ClassModel
from fewgram.ngram.model import NgramModel
from fewgram.ngram.training import train
from fewgram.results import Seconds, Transcript
from fewgram.scoring import LanguageModel
from fewgram.search.alphabet import Alphabet
from fewgram.search.language import Language, follower_counts
from fewgram.search.network import SearchSpace
from fewgram.search.referee import Referee
from fewgram.search.settings import Settings, default_settings
from fewgram.search.spelling import require_spellable, spell
from fewgram.search.stream import Plan, Stream
from fewgram.text.wordlist import WordList, list_words

MOST_READINGS = 1000
_BROAD_VOCABULARY = 10_000
_STORED_WEIGHTS = ("lm_weight", "word_bonus")


class Decoder:
    """Beam search over an acoustic model's scores. One decoder can serve many threads.

    >>> scores = [[0, 9, 0, 0], [0, 0, 0, 9], [9, 0, 0, 0], [0, 0, 9, 0]]
    >>> Decoder(["<pad>", "A", "B", "|"]).decode(scores).text
    'a b'

    Args:
        labels: One for each column of the scores, as the acoustic model spells them; or a
            tokenizer's vocabulary, which gives each one's column.
        lm: An n-gram model, or one that `build` made.
        blank: The column of CTC's blank, or of an HMM's silence.
        strict: Accept only sentences of the model's grammar.
        lm_weight: How much the model counts; at 0 the text is the same as without it.
        word_bonus: Added to the score for each word.
        beam: How far below the best hypothesis, in nats, another may lie and still be kept.
        hotwords: Words or phrases to prefer wherever they are heard whole.
        frame_seconds: The time from one frame to the next.
        pronounce: For an HMM, the states of a word; `labels` then only counts the columns.
    """

    def __init__(
        self,
        labels: Sequence[str] | Mapping[str, int],
        lm: LanguageModel[Any] | None = None,
        *,
        blank: int = 0,
        strict: bool = False,
        lm_weight: float | None = None,
        word_bonus: float | None = None,
        beam: float | None = None,
        hotwords: Iterable[str] | WordList = (),
        frame_seconds: Seconds = 0.02,
        pronounce: Pronounce | None = None,
    ) -> None:
        if not (lm is None or isinstance(lm, NgramModel | ClassModel)):
            raise InputError(_not_searchable(lm))
        alphabet = Alphabet(labels, blank, pronounce, by_character=bool(lm and lm.characters))
        grammar = lm.grammar if isinstance(lm, GrammarModel) else None
        if strict and grammar is None:
            raise InputError("strict decoding needs a grammar: use a domain, or a .fg model built from one")
        if pronounce and lm is None:
            raise InputError("an HMM hears only the words of a language model: give one with --lm")
        if not 0 < frame_seconds < math.inf:
            raise InputError(f"frame_seconds must be above 0, not {frame_seconds}")
        language = lm.language if lm else None
        if not isinstance(hotwords, WordList):
            hotwords = WordList.from_phrases(hotwords, language or "en")
        if grammar:
            require_spellable(alphabet, grammar.word_places, grammar.lists.values())
        require_spellable(alphabet, {}, [hotwords])

        given = {"lm_weight": lm_weight, "word_bonus": word_bonus, "beam": beam}
        stored = {name: lm.search_weights.get(name) for name in _STORED_WEIGHTS} if lm and not strict else {}
        chosen: dict[str, Any] = _checked(stored) | _checked(given)
        broad = _is_broad(lm)
        defaults = default_settings(hmm=bool(pronounce), strict=strict, broad=broad)
        self.settings: Settings = replace(defaults, **chosen)
        self.lm, self.strict, self.hotwords = lm, strict, hotwords
        self._usual_weight = defaults.lm_weight

        free = None
        if strict and grammar:
            if hotwords.entries:
                raise InputError(
                    "strict decoding hears only the grammar. Put the hotwords in one of its lists"
                )
            sentences = Language.of_grammar(grammar)
            guided = SearchSpace(
                alphabet, sentences, spell(alphabet, sentences), self.settings, language or "en"
            )
            if pronounce:
                free = _soft_space(alphabet, lm, hotwords, default_settings(hmm=True))
        else:
            guided = _soft_space(alphabet, lm, hotwords, self.settings)
        # Built now, so that a fault shows before any audio is read.
        guided.network  # noqa: B018
        knows_all = broad or bool(lm and lm.characters)
        referee = Referee(
            language=guided.tongue,
            expected=None if knows_all else grammar.word_places if grammar else (),
            hotwords=frozenset(list_words([hotwords])),
            leniency=self._leniency,
        )
        if guided.can_mislead:
            referee.prepare()
        self._plan = Plan(guided, free, referee, grammar, frame_seconds)

    @classmethod
    def for_model(cls, acoustic: AcousticModel, lm: LanguageModel[Any] | None = None, **options: Any) -> Self:
        """A decoder with the acoustic model's labels, blank and frame rate.

        Without `lm`, an HMM hears the words that it was trained on, all equally likely.
        """
        if lm is None and (words := getattr(acoustic, "words", None)):
            lm = train([" ".join(words)], order=1, smoothing="modified-kneser-ney")
        return cls(
            acoustic.labels,
            lm,
            blank=acoustic.blank,
            frame_seconds=acoustic.frame_seconds,
            pronounce=acoustic.pronounce,
            **options,
        )

    @property
    def _leniency(self) -> float:
        return max(1.0, self.settings.lm_weight / self._usual_weight)

    def reweighted(self, lm_weight: float, word_bonus: float) -> "Decoder":
        """A decoder for the same words, which spares spelling them again."""
        if not (lm_weight > 0 and self._plan.guided.language.has_model):
            raise InputError("weights can be tried only for a language model with an lm_weight above 0")
        other, plan = copy.copy(self), self._plan
        other.settings = replace(self.settings, lm_weight=lm_weight, word_bonus=word_bonus)
        other._plan = replace(
            plan,
            guided=replace(plan.guided, settings=other.settings),
            referee=replace(plan.referee, leniency=other._leniency),
        )
        return other

    def stream(self, readings: int = 1) -> Stream:
        """Start a search that takes its scores piece by piece, and can give `readings` results."""
        if not 1 <= readings <= MOST_READINGS:
            raise InputError(f"the number of readings must lie between 1 and {MOST_READINGS}, not {readings}")
        return Stream(self._plan, readings)

    def decode(self, scores: ArrayLike) -> Transcript:
        """The best reading of frames by labels, given as logits or log probabilities."""
        return self.nbest(scores, 1)[0]

    def nbest(self, scores: ArrayLike, n: int) -> list[Transcript]:
        """Up to `n` readings with different texts, best first."""
        stream = self.stream(n)
        stream.feed(scores)
        return stream.nbest()


def _is_broad(lm: NgramModel | ClassModel | None) -> bool:
    """Whether `lm` was learnt from enough text to know ordinary language. A word list does not count."""
    if not isinstance(lm, NgramModel) or lm.order < 2:
        return False
    return int(np.count_nonzero(follower_counts(lm) > 1)) >= _BROAD_VOCABULARY


def _soft_space(
    alphabet: Alphabet, lm: NgramModel | ClassModel | None, hotwords: WordList, settings: Settings
) -> SearchSpace:
    # An HMM cannot do without its words, whatever their weight.
    if lm and (settings.lm_weight or alphabet.pronounce):
        language = Language.of_model(lm)
    else:
        language = Language.of_nothing()
        # Hotwords count the same beside a model of weight 0 as beside none.
        plain = default_settings(hmm=False)
        weight = settings.lm_weight or plain.lm_weight
        settings = replace(plain, lm_weight=weight, word_bonus=settings.word_bonus, beam=settings.beam)
    if hotwords.entries:
        language = language.with_hotwords(hotwords)
    return SearchSpace(alphabet, language, spell(alphabet, language), settings, (lm and lm.language) or "en")


def _not_searchable(lm: object) -> str:
    if isinstance(lm, LanguageModel):
        return f"a {lm.kind} model cannot lead the search. Use an n-gram model, and this one for --rescore"
    return f"lm must be a model from fewgram.load, train or build, not a {type(lm).__name__}"


def _checked(options: dict[str, float | None]) -> dict[str, float]:
    given = {name: float(value) for name, value in options.items() if value is not None}
    for name, value in given.items():
        if not math.isfinite(value):
            raise InputError(f"{name} must be a finite number, not {value}")
    if given.get("lm_weight", 0) < 0:
        raise InputError("lm_weight cannot be negative")
    if not 0 < given.get("beam", 1) <= 1000:
        raise InputError("beam is a margin in nats, above 0 and at most 1000")
    return given

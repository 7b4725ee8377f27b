"""How far a language model may overrule the ear."""

from collections.abc import Container
from dataclasses import dataclass
from functools import lru_cache

from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from fewgram.arrays import Floats
from fewgram.results import Word
from fewgram.search.beam import Reading
from fewgram.search.disputes import Dispute, find_disputes, shared_words
from fewgram.search.meaning import negations, number_words, numbers
from fewgram.text.frequencies import dictionary, word_frequencies

_SURE_GAP = 5.0
"""Odds of 150 to 1: the most that a model may overrule where the acoustic model has no doubt."""
_GAP_PER_DOUBT = 4.0
# Rare words, such as names and medicines, have look-alikes that no list holds, so they must fit better.
_RARE_GAP_PER_DOUBT = 1.2
_RARE_LIKENESS = 0.55
_RARE_SHARE = 3e-6
_LOOK_ALIKE = 0.75
_AS_HEARD = 0.85
_RIVALLED_GAP = 2.5
_NO_GAP = 0.5


@dataclass(frozen=True)
class Referee:
    """Compares a reading that a model guided with the one that was freely heard."""

    language: str
    expected: Container[str] | None
    """Words that are not rare here, whatever they are elsewhere. None if the model knows them all."""
    hotwords: Container[str]
    leniency: float
    """Multiplies every limit, so that a higher `lm_weight` has its effect."""

    def prepare(self) -> None:
        """Load now what the first dispute would otherwise wait for."""
        number_words(self.language)

    def accepts(self, guided: Reading, heard: Reading, doubt: Floats) -> bool:
        """Whether a sentence of the grammar is what was said."""
        if not heard.words:
            return False
        disputes = list(find_disputes(guided, heard, doubt))
        agreed = len(guided.words) - sum(len(dispute.guided) for dispute in disputes)
        for dispute in disputes:
            # Each word that both share makes it likelier that the sentence is the grammar's, but
            # that is no reason to leave out a word that was heard.
            credit = 0 if len(dispute.guided) < len(dispute.heard) else min(agreed, _SURE_GAP)
            if self._changes_negation(dispute) or self._goes_too_far(dispute, credit):
                return False
        return True

    def faithful_words(self, guided: Reading, heard: Reading, doubt: Floats) -> list[Word]:
        """The guided words, except where they change a negation or a number, or what was plainly heard."""
        words: list[Word] = []
        taken = 0
        for dispute in find_disputes(guided, heard, doubt):
            if (
                self._changes_negation(dispute)
                or self._changes_number(dispute)
                or self._goes_too_far(dispute)
            ):
                words += guided.words[taken : dispute.position] + dispute.heard
                taken = dispute.position + len(dispute.guided)
        return words + guided.words[taken:]

    def last_agreement(self, guided: Reading, heard: Reading, frames: int) -> int:
        """The end of the last shared word within `frames`; a dispute after it may still go either way."""
        # The last word heard may yet grow.
        shared = [pair for pair in shared_words(guided, heard) if pair.heard < len(heard.words) - 1]
        ends = [guided.spans[pair.guided][1] for pair in shared]
        return max((end for end in ends if end <= frames), default=0)

    def _goes_too_far(self, dispute: Dispute, credit: float = 0) -> bool:
        return dispute.gap > _NO_GAP and dispute.gap > self.leniency * self._limit(dispute, credit)

    def _limit(self, dispute: Dispute, credit: float) -> float:
        guided, heard = ([word.word.lower() for word in words] for words in (dispute.guided, dispute.heard))
        rare = [word for word in guided if self._is_rare(word)]
        if not rare:
            return _SURE_GAP + credit + _GAP_PER_DOUBT * dispute.doubt
        sounds = "".join(heard)
        if Levenshtein.normalized_similarity("".join(guided), sounds) < _RARE_LIKENESS:
            return _NO_GAP
        limit = _SURE_GAP + credit + _RARE_GAP_PER_DOUBT * dispute.doubt
        # Looking for rivals is slow, so it is done only where it decides.
        if _RIVALLED_GAP < dispute.gap / self.leniency <= limit and not any(
            word in self.hotwords for word in rare
        ):
            cuts_a_word = len(guided) > len(heard)
            if cuts_a_word or self._has_rival(rare, guided, heard):
                return _RIVALLED_GAP
        return limit

    def _is_rare(self, word: str) -> bool:
        if self.expected is None or word in self.expected:
            return False
        return word_frequencies(self.language).get(word, 0) < _RARE_SHARE

    def _has_rival(self, rare: list[str], guided: list[str], heard: list[str]) -> bool:
        """Whether a real word, like the one heard or like a rare one, is closer to what was heard."""
        sounds = "".join(heard)
        rivals = _words_like(sounds, _AS_HEARD, self.language) if len(heard) == 1 else []
        swapped = [
            "".join(other if own == word else own for own in guided)
            for word in rare
            for other in _look_alikes(word, self.language)
        ]
        distance = Levenshtein.distance("".join(guided), sounds)
        return any(Levenshtein.distance(rival, sounds) < distance for rival in rivals + swapped)

    def _changes_negation(self, dispute: Dispute) -> bool:
        return negations(dispute.guided, self.language) != negations(dispute.heard, self.language)

    def _changes_number(self, dispute: Dispute) -> bool:
        heard = numbers(dispute.heard, self.language)
        return bool(heard) and heard != numbers(dispute.guided, self.language)


@lru_cache(maxsize=1024)
def _look_alikes(word: str, language: str) -> list[str]:
    """Kept for a model's own words only. What was heard must not outlive its recording."""
    return _words_like(word, _LOOK_ALIKE, language)


def _words_like(word: str, likeness: float, language: str) -> list[str]:
    found = process.extract(
        word,
        dictionary(language),
        scorer=Levenshtein.normalized_similarity,
        score_cutoff=likeness,
        limit=None,
    )
    return [other for other, _, _ in found]

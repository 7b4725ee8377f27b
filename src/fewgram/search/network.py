"""From a language model, a grammar or nothing at all to the network that the search runs on."""

import logging
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from fewgram.arrays import Doubles
from fewgram.automaton import NO_STATE, Automaton
from fewgram.errors import InputError, Place
from fewgram.grammar.regular import to_automaton
from fewgram.grammar.rules import Grammar
from fewgram.ngram.classes import ClassModel
from fewgram.ngram.model import NgramModel
from fewgram.ngram.phrases import Phrases
from fewgram.search.alphabet import Alphabet
from fewgram.search.layout import HOTWORD, NO_CONTEXT, Labels, Network, Words
from fewgram.search.lexicon import BOUNDARY, Bonuses, Lexicon, Spellings, build_lexicon
from fewgram.search.settings import Settings
from fewgram.text.vocabulary import END, SPECIAL_WORDS, Vocabulary
from fewgram.text.wordlist import WordList, class_token, list_words

_LONGEST_SPELLING = 64
_LOWEST_LOOKAHEAD = -30.0
_HOTWORDS = "\0hotwords"
_HOTWORD_NATS = 3.0
"""Weighted. Someone who names a hotword expects it, and it is rarer than its length suggests."""

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Language:
    """What may be said: an automaton over words and class tokens, and the lists behind those."""

    automaton: Automaton
    start: int
    vocabulary: Vocabulary
    lookahead: Doubles
    """For each token, its log probability out of context; -inf if the automaton lacks it."""
    phrases: Phrases
    lists: Mapping[str, WordList] = field(default_factory=dict)
    closed: bool = False
    """Whether only one sentence of the automaton may be said, and nothing else."""
    hotwords: int = 0

    @classmethod
    def of_nothing(cls) -> "Language":
        vocabulary = Vocabulary.from_words([])
        automaton = Automaton.from_arcs(1, [NO_CONTEXT], [END], [0.0], [NO_CONTEXT])
        return cls(automaton, NO_CONTEXT, vocabulary, np.empty(0), Phrases.from_lists({}, vocabulary))

    @classmethod
    def of_model(cls, model: NgramModel | ClassModel) -> "Language":
        ngram = model.ngram
        unigrams = ngram.automaton.logprob[1 : 1 + len(ngram.vocabulary)].astype(float)
        lists = model.lists if isinstance(model, ClassModel) else {}
        phrases = model.phrases if isinstance(model, ClassModel) else Phrases.from_lists({}, model.vocabulary)
        return cls(ngram.automaton, ngram.start(), model.vocabulary, unigrams, phrases, lists)

    @classmethod
    def of_grammar(cls, grammar: Grammar) -> "Language":
        tokens = [*grammar.word_places, *map(class_token, grammar.lists)]
        vocabulary = Vocabulary.from_words([*tokens, *list_words(grammar.lists.values())])
        lookahead = np.zeros(len(SPECIAL_WORDS) + len(tokens))
        phrases = Phrases.from_lists(grammar.lists, vocabulary)
        return cls(to_automaton(grammar, vocabulary), 0, vocabulary, lookahead, phrases, grammar.lists, True)

    def with_hotwords(self, hotwords: WordList) -> "Language":
        lists = {**self.lists, _HOTWORDS: hotwords}
        vocabulary = Vocabulary.from_words(
            [*self.vocabulary.words, class_token(_HOTWORDS), *list_words([hotwords])]
        )
        tree, token = Phrases.from_lists(lists, vocabulary)
        token[token == vocabulary.ids[class_token(_HOTWORDS)]] = HOTWORD
        count = len(hotwords.entries)
        return replace(self, vocabulary=vocabulary, phrases=Phrases(tree, token), lists=lists, hotwords=count)

    @property
    def has_model(self) -> bool:
        return len(self.lookahead) > 0

    @property
    def hotword_logprob(self) -> float:
        """Cancels the list's length, so that one more hotword does not weaken the others."""
        return _HOTWORD_NATS + math.log(max(self.hotwords, 1))

    def word_lookahead(self) -> Doubles:
        """For each word of the vocabulary, the best of its own lookahead and those through lists."""
        lookahead = np.full(len(self.vocabulary), -np.inf)
        lookahead[: len(self.lookahead)] = self.lookahead
        tree, token = self.phrases
        listed = np.flatnonzero(tree.word > END)
        tokens = token[tree.link[listed]]
        of_list = np.where(tokens == HOTWORD, self.hotword_logprob, lookahead[tokens])
        np.maximum.at(lookahead, tree.word[listed], of_list + tree.logprob[listed])
        lookahead[: len(SPECIAL_WORDS)] = lookahead[token[token > END]] = -np.inf
        return lookahead


@dataclass(frozen=True)
class SearchSpace:
    """A network, and what it takes to start a search in it and to read the result."""

    alphabet: Alphabet
    language: Language
    settings: Settings

    @property
    def escape(self) -> float | None:
        """The score for leaving the model's words, if that is possible."""
        if self.language.closed or self.alphabet.pronounce:
            return None
        return -self.settings.lm_weight * self.settings.escape if self.language.has_model else 0.0

    @property
    def can_mislead(self) -> bool:
        """Whether the result may differ from what CTC's best labels spell."""
        return not self.alphabet.pronounce and (self.language.has_model or self.language.hotwords > 0)

    @property
    def end_bonus(self) -> float:
        """A sentence end, too, is credited what it costs in ordinary language: about two letters."""
        return 2 * self.settings.lm_weight * self.settings.nats_per_letter * self.language.has_model

    @cached_property
    def network(self) -> Network:
        language, settings = self.language, self.settings
        rarity = np.minimum(settings.nats_per_letter * np.arange(_LONGEST_SPELLING), settings.rarest_word)
        bonuses = Bonuses(settings.word_bonus + settings.lm_weight * rarity, settings.word_bonus, self.escape)
        spellings = _spell(self.alphabet, language, settings.lm_weight)
        restarts = not language.closed and language.start != NO_CONTEXT
        lexicon = build_lexicon(self.alphabet, spellings, bonuses)
        words = Words(
            model=language.automaton,
            phrases=language.phrases,
            weight=float(settings.lm_weight),
            hotword_logprob=language.hotword_logprob,
            restart=int(language.start) if restarts else NO_STATE,
        )
        return Network(self._labels(lexicon), lexicon, words)

    def _labels(self, lexicon: Lexicon) -> Labels:
        alias, blank, is_ctc = self.alphabet.alias, self.alphabet.blank, self.alphabet.pronounce is None
        follows_word = np.zeros(len(alias), bool)
        follows_word[lexicon.label[lexicon.first_arc[BOUNDARY] : lexicon.first_arc[BOUNDARY + 1]]] = True
        follows_word[blank] = not is_ctc
        aliased = np.flatnonzero(alias != np.arange(len(alias))).astype(np.int32)
        label_beam = float(self.settings.beam * self.settings.label_share)
        return Labels(alias, aliased, follows_word, blank, is_ctc, label_beam, self.settings.blank_penalty)

    @cached_property
    def widest_node(self) -> int:
        return int(np.diff(self.network.lexicon.first_arc).max())


def _spell(alphabet: Alphabet, language: Language, lm_weight: float) -> Spellings:
    lookahead, words = language.word_lookahead(), language.vocabulary.words
    texts: list[str] = []
    ids: list[int] = []
    left_out: list[str] = []
    for word in np.flatnonzero(np.isfinite(lookahead)).tolist():
        spellings = alphabet.spellings(words[word])
        texts += spellings
        ids += [word] * len(spellings)
        if not spellings:
            left_out.append(words[word])
    if left_out and not texts:
        raise InputError(f"the acoustic model can spell none of the model's words, such as {_some(left_out)}")
    if left_out:
        logger.info(
            "Words that the acoustic model cannot spell are left out of the search: %s, such as %s.",
            f"{len(left_out):,}",
            _some(left_out),
        )
    word_ids = np.array(ids, np.int64)
    return Spellings(texts, word_ids, lm_weight * np.maximum(lookahead[word_ids], _LOWEST_LOOKAHEAD))


def _some(words: Sequence[str]) -> str:
    return ", ".join(f"'{word}'" for word in words[:3])


def require_spellable(alphabet: Alphabet, places: Mapping[str, Place], lists: Iterable[WordList]) -> None:
    """Words that someone wrote down to have them recognised must not be left out in silence."""
    for word, place in places.items():
        if not alphabet.can_spell(word):
            raise _unspellable(alphabet, word, place)
    for word_list in lists:
        for word in list_words([word_list]):
            if not alphabet.can_spell(word):
                line = next(entry.line for entry in word_list.entries if word in entry.spoken.split())
                raise _unspellable(alphabet, word, Place(word_list.file, line))


def _unspellable(alphabet: Alphabet, word: str, place: Place) -> InputError:
    letters = "".join(alphabet.label_of)
    lacking = [letter for letter in dict.fromkeys(word.lower()) if letter not in letters]
    cause = f", as it has no {_some(lacking)}" if lacking and not alphabet.pronounce else ""
    return InputError(
        f"the acoustic model cannot spell '{word}'{cause}. "
        "Write the word as it sounds in the model's language, or choose another --acoustic",
        place if place.file else None,
    )

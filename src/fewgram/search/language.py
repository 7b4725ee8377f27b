"""What may be said, from a language model, a grammar or nothing at all."""

import math
from collections.abc import Container, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from fewgram.arrays import Doubles, Ints
from fewgram.automaton import Automaton
from fewgram.grammar.regular import search_automaton
from fewgram.grammar.rules import Grammar
from fewgram.ngram.classes import ClassModel
from fewgram.ngram.model import NgramModel
from fewgram.ngram.phrases import Phrases
from fewgram.search.layout import HOTWORD, NO_CONTEXT
from fewgram.text.vocabulary import END, SPECIAL_WORDS, Vocabulary
from fewgram.text.wordlist import WordList, class_token, list_words

_HOTWORDS = "\0hotwords"
_HOTWORD_NATS = 3.0
"""Weighted. Someone who names a hotword expects it, and it is rarer than its length suggests."""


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
    exact: bool = True
    """False if the automaton also takes sentences that its grammar does not."""
    hotwords: int = 0
    borrowed: Container[str] = ()
    """Words that `build` took from ordinary language, whose loss is not worth a note."""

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
        language = cls(ngram.automaton, ngram.start(), model.vocabulary, unigrams, phrases, lists)
        if model.language is None or ngram.order < 2:
            return language
        # Every word of a text or a grammar is followed by something, if only by the sentence's end.
        lone = np.flatnonzero(follower_counts(ngram) == 0).tolist()
        return replace(language, borrowed={ngram.vocabulary.words[word] for word in lone})

    @classmethod
    def of_grammar(cls, grammar: Grammar) -> "Language":
        tokens = [*grammar.word_places, *map(class_token, grammar.lists)]
        vocabulary = Vocabulary.from_words([*tokens, *list_words(grammar.lists.values())])
        lookahead = np.zeros(len(SPECIAL_WORDS) + len(tokens))
        phrases = Phrases.from_lists(grammar.lists, vocabulary)
        automaton, exact = search_automaton(grammar, vocabulary)
        return cls(automaton, 0, vocabulary, lookahead, phrases, grammar.lists, closed=True, exact=exact)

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


def follower_counts(model: NgramModel) -> Ints:
    """For each word, the number of bigrams that begin with it. The order must be 2 or more."""
    return np.diff(model.automaton.first_arc[1 : len(model.vocabulary) + 2])

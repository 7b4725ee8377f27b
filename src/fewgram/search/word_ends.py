"""The step between two words, which takes no time: here the language model has its say."""

import numpy as np

from fewgram.automaton import NO_STATE, Automaton, arc_target, find_arcs
from fewgram.jit import subkernel
from fewgram.ngram.phrases import OUTSIDE
from fewgram.search.hypotheses import Pool, Record, Records, at, offer, prune, reset, wide
from fewgram.search.layout import HOTWORD, NO_CONTEXT, Network, Words
from fewgram.search.lexicon import BOUNDARY
from fewgram.text.vocabulary import END


@subkernel
def end_words(network: Network, alive: Records, count: int, cutoff: float, ended: Pool) -> None:
    """Fill `ended` with what becomes of the hypotheses that have spelled a whole word."""
    lexicon = network.lexicon
    reset(ended, cutoff)
    for index in range(count):
        node = alive[index]["node"]
        # The entry past the beam's end is scratch space for the hypothesis with its word filled in.
        alive[count] = alive[index]
        whole = alive[count]
        for entry in range(lexicon.first_word[node], lexicon.first_word[node + 1]):
            whole["word"], whole["score"] = (
                lexicon.word[entry],
                alive[index]["score"] + lexicon.word_weight[entry],
            )
            if not network.labels.blank_inside_words:
                whole["text"] += 1  # words that sound alike are different readings
            if whole["phrase"] == OUTSIDE:
                _end_plain_word(network.words, whole, ended)
            if len(network.words.phrases.token) > 1:
                _end_listed_word(network.words, whole, ended)
    prune(ended)


@subkernel
def _end_plain_word(words: Words, whole: Record, ended: Pool) -> None:
    first, stop, backoff = find_arcs(words.model, wide(whole["state"]), wide(whole["word"]))
    for arc in range(first, stop):
        logprob = backoff + words.model.logprob[arc]
        _arrive(words, whole, arc_target(words.model, arc), wide(OUTSIDE), logprob, ended)


@subkernel
def _end_listed_word(words: Words, whole: Record, ended: Pool) -> None:
    tree, state = words.phrases.tree, wide(whole["state"])
    first_listed, stop_listed, _ = find_arcs(tree, wide(whole["phrase"]), wide(whole["word"]))
    for listed in range(first_listed, stop_listed):
        phrase, logprob = arc_target(tree, listed), np.float64(tree.logprob[listed])
        token = wide(words.phrases.token[phrase])
        if whole["phrase"] != OUTSIDE:
            _go_on_in_phrase(words, whole, state, phrase, logprob, ended)
        elif token == HOTWORD:
            _go_on_in_phrase(words, whole, wide(NO_CONTEXT), phrase, logprob + words.hotword_logprob, ended)
        else:
            first, stop, backoff = find_arcs(words.model, state, token)
            for arc in range(first, stop):
                called = logprob + backoff + words.model.logprob[arc]
                _go_on_in_phrase(words, whole, arc_target(words.model, arc), phrase, called, ended)


@subkernel
def _go_on_in_phrase(
    words: Words, whole: Record, state: int, phrase: int, logprob: float, ended: Pool
) -> None:
    tree = words.phrases.tree
    arc = tree.first_arc[phrase]
    if tree.word[arc] == END:  # it sorts before every word
        _arrive(words, whole, state, wide(OUTSIDE), logprob + tree.logprob[arc], ended)
        arc += 1
    if arc < tree.first_arc[phrase + 1]:
        _arrive(words, whole, state, phrase, logprob, ended)


@subkernel
def _arrive(words: Words, whole: Record, state: int, phrase: int, logprob: float, ended: Pool) -> None:
    score = whole["score"] + words.weight * logprob
    offer(ended, at(BOUNDARY, state, phrase, whole["label"]), score, whole["text"], whole)
    if words.restart != NO_STATE and phrase == OUTSIDE and score >= ended.tally[0]["cutoff"]:
        score += words.weight * end_logprob(words.model, state)
        offer(ended, at(BOUNDARY, words.restart, phrase, whole["label"]), score, whole["text"], whole)


@subkernel
def end_logprob(model: Automaton, state: int) -> float:
    first, stop, backoff = find_arcs(model, state, wide(END))
    best = -np.inf
    for arc in range(first, stop):
        best = max(best, backoff + model.logprob[arc])
    return best

"""A grammar with its lists written out as rules, for tools that know no lists."""

from dataclasses import replace

import numpy as np

from fewgram.errors import Place
from fewgram.grammar import graphs
from fewgram.grammar.rules import Grammar, Productions, Rule
from fewgram.text.wordlist import distinct_entries


def inline_lists(grammar: Grammar) -> Grammar:
    """The same sentences, probabilities and trees. The entries' values are dropped."""
    if not grammar.list_names:
        return grammar
    rules = list(grammar.rules)
    first_word = len(rules) + len(grammar.list_names)
    places: dict[str, Place] = {}
    number: dict[str, int] = {}

    def word_symbol(word: str, place: Place) -> int:
        places.setdefault(word, place)
        return number.setdefault(word, first_word + len(number))

    renumbered = list(range(len(rules)))
    head, bodies, probability = [], [], []
    for symbol, (word, place) in enumerate(
        zip(grammar.terminals, grammar.terminal_places, strict=True), len(rules)
    ):
        if symbol not in grammar.list_names:
            renumbered.append(word_symbol(word, place))
            continue
        word_list = grammar.lists[grammar.list_names[symbol]]
        entries = distinct_entries(word_list.entries).values()
        total = sum(entry.weight for entry in entries)
        for entry in entries:
            head.append(len(rules))
            bodies.append(
                [word_symbol(each, Place(word_list.file, entry.line)) for each in entry.spoken.split()]
            )
            probability.append(entry.weight / total)
        renumbered.append(len(rules))
        rules.append(Rule(grammar.list_names[symbol], Place(word_list.file), weighted=True))
    old = grammar.productions
    productions = Productions(
        np.append(old.head, head),
        graphs.offsets(np.append(np.diff(old.start), [len(body) for body in bodies])),
        np.append(np.array(renumbered)[old.body], [symbol for body in bodies for symbol in body]),
        np.append(old.probability, probability),
    )
    return replace(
        grammar,
        rules=tuple(rules),
        terminals=tuple(places),
        terminal_places=tuple(places.values()),
        productions=productions,
        lists={},
    )

"""The public rule of a derivation, and the slots that its tags fill."""

from collections.abc import Sequence
from itertools import pairwise

from fewgram.grammar.derivations import Step
from fewgram.grammar.lexicon import Lexicon
from fewgram.grammar.rules import Grammar
from fewgram.results import Match

SEPARATOR = ", "
"""Between the values of a slot that a sentence fills more than once."""


def choose_match(
    grammar: Grammar, lexicon: Lexicon, words: Sequence[str], derivations: list[list[Step]]
) -> Match:
    """Of several derivations, the one that Home Assistant would take."""

    def rank(steps: list[Step]) -> tuple[int, int, int, int, str]:
        decisive = wildcards = literal_letters = wild_letters = 0
        for parent, (symbol, start, end, _) in pairwise(steps):
            if symbol < len(grammar.rules):
                continue
            letters = len(" ".join(words[start:end]))
            slot = grammar.rules[parent.symbol].slot if parent.symbol < len(grammar.rules) else None
            if symbol == lexicon.wildcard:
                wildcards, wild_letters = wildcards + (slot is not None), wild_letters + letters
            elif symbol not in grammar.list_names:
                literal_letters += letters
            elif slot == grammar.decisive_slot:
                decisive = max(decisive, letters)
        return -decisive, wildcards, -literal_letters, wild_letters, _public_rule(grammar, steps)

    steps = min(derivations, key=rank) if len(derivations) > 1 else derivations[0]
    return Match(_public_rule(grammar, steps), _slots(grammar, lexicon, words, steps))


def _public_rule(grammar: Grammar, steps: list[Step]) -> str:
    return grammar.rules[steps[1].symbol].name


def _slots(grammar: Grammar, lexicon: Lexicon, words: Sequence[str], steps: list[Step]) -> dict[str, str]:
    reported = list(words)
    for symbol, start, end, _ in steps:
        if (
            symbol in grammar.list_names
            and (value := lexicon.entry(symbol, words[start:end]).value) is not None
        ):
            reported[start:end] = [value] + [""] * (end - start - 1)
    filled: dict[str, list[tuple[Step, str]]] = {}
    for step in steps:
        if step.symbol >= len(grammar.rules) or (rule := grammar.rules[step.symbol]).slot is None:
            continue
        production = grammar.first[step.symbol]
        is_default = grammar.productions.start[production] == grammar.productions.start[production + 1]
        if step.start == step.end and not (is_default and rule.value is not None):
            continue  # An optional part that was not said.
        values = filled.setdefault(rule.slot, [])
        if values and (outer := values[-1][0]).start <= step.start < step.end <= outer.end:
            values.pop()  # A tag inside one of the same name is the more exact.
        said = " ".join(filter(None, reported[step.start : step.end]))
        values.append((step, said if rule.value is None else rule.value))
    return {slot: SEPARATOR.join(value for _, value in values) for slot, values in filled.items()}

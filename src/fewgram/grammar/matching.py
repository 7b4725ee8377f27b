"""Whether recognised words are a sentence of a grammar, and with which rule and slots."""

from collections.abc import Sequence

from fewgram.grammar.parsing import Parser
from fewgram.grammar.rules import Grammar, TooLargeError
from fewgram.results import Match


class Matcher:
    """Thread-safe."""

    def __init__(self, grammar: Grammar) -> None:
        self._parser = Parser(grammar)

    def match(self, words: Sequence[str]) -> Match | None:
        """By the most probable parse. None if there is none, or if the words are past the parser's limits."""
        try:
            return next((tree.match for tree in self._parser.trees(words, 1)), None)
        except TooLargeError:
            return None

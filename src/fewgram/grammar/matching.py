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
        """None if there is no parse, or if the words are past the parser's limits."""
        try:
            return self._parser.match(words)
        except TooLargeError:
            return None

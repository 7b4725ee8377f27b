"""Parse trees in the author's own rules."""

from collections.abc import Sequence
from typing import NamedTuple

from fewgram.grammar.derivations import Step
from fewgram.grammar.rules import Grammar


class Node(NamedTuple):
    label: str
    depth: int
    is_word: bool


class Tree(NamedTuple):
    """The nodes come parents first, so no depth of tree needs recursion."""

    nodes: tuple[Node, ...]
    logprob: float

    def __str__(self) -> str:
        """In brackets, as treebanks and NLTK write trees."""
        pieces, open_brackets = [], 0
        for label, depth, is_word in self.nodes:
            escaped = label.replace("(", "-LRB-").replace(")", "-RRB-")
            pieces.append(")" * (open_brackets - depth) + (" " if is_word else " (") + escaped)
            open_brackets = depth + (not is_word)
        return "".join(pieces).lstrip() + ")" * open_brackets


def to_tree(grammar: Grammar, words: Sequence[str], logprob: float, steps: list[Step]) -> Tree:
    """`steps` hold the grammar's own symbols, and no helpers."""
    nodes: list[Node] = []
    ancestors: list[int] = []
    for symbol, start, end, depth in steps:
        while ancestors and ancestors[-1] >= depth:
            ancestors.pop()
        is_rule = symbol < len(grammar.rules)
        if is_rule and grammar.rules[symbol].is_part:
            continue
        if is_rule or symbol in grammar.list_names:
            name = grammar.rules[symbol].name if is_rule else grammar.list_names[symbol]
            nodes.append(Node(name, len(ancestors), False))
            ancestors.append(depth)
        if not is_rule:
            nodes += [Node(word, len(ancestors), True) for word in words[start:end]]
    return Tree(tuple(nodes), logprob)

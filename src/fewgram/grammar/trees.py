"""Parse trees in the author's own rules."""

from typing import NamedTuple

from fewgram.results import Match


class Node(NamedTuple):
    label: str
    depth: int
    is_word: bool


class Tree(NamedTuple):
    """The nodes come parents first, so no depth of tree needs recursion."""

    nodes: tuple[Node, ...]
    logprob: float
    match: Match

    def __str__(self) -> str:
        """In brackets, as treebanks and NLTK write trees."""
        pieces, open_brackets = [], 0
        for label, depth, is_word in self.nodes:
            escaped = label.replace("(", "-LRB-").replace(")", "-RRB-")
            pieces.append(")" * (open_brackets - depth) + (" " if is_word else " (") + escaped)
            open_brackets = depth + (not is_word)
        return "".join(pieces).lstrip() + ")" * open_brackets

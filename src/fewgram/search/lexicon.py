"""The graph of labels that spells a model's words in every possible way, and any other text too."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from fewgram.arrays import Bools, Doubles, Floats, Ints, Longs
from fewgram.grammar.graphs import offsets
from fewgram.search.alphabet import SPACE, Alphabet

# "Free" nodes write down text that the model does not vouch for. "Open" ones follow a bare space.
FREE, FREE_OPEN, OPEN, BOUNDARY = range(4)

_SYMBOL_BITS = 21


class Lexicon(NamedTuple):
    """Nodes are prefixes of words. Reaching a whole word leads on to BOUNDARY without a label."""

    first_arc: Ints
    label: Ints
    target: Ints
    weight: Floats
    first_word: Ints
    word: Ints
    word_weight: Floats
    """The word's bonus, less what the arcs to its node have advanced."""


class Spellings(NamedTuple):
    text: list[str]
    word: Longs
    lookahead: Doubles
    """What the language model is expected to add for each, before its context is known."""
    bonus: Doubles
    by_length: Bools
    """Whether the bonus is that of `Bonuses.by_length`, and so is earned letter by letter."""


class Bonuses(NamedTuple):
    by_length: Doubles
    """By the length of a spelling; the last holds for longer ones too."""
    free_word: float
    escape: float | None
    """For leaving the model's words, or None if there is no way out."""


class _Tree(NamedTuple):
    """A prefix tree, numbered level by level. Node `n > 0` has `key[n - 1] = parent << bits | symbol`."""

    key: Longs
    level_start: list[int]
    end: Longs

    @classmethod
    def of(cls, strings: Sequence[str]) -> "_Tree":
        symbols = np.frombuffer("".join(strings).encode("utf-32-le", "surrogatepass"), np.uint32)
        lengths = np.fromiter(map(len, strings), np.int64, len(strings))
        starts = np.cumsum(lengths) - lengths
        node = np.zeros(len(strings), np.int64)
        keys, level_start = [np.empty(0, np.int64)], [0, 1]
        growing = np.arange(len(strings))
        for depth in range(lengths.max(initial=0)):
            growing = growing[lengths[growing] > depth]
            wanted = node[growing] << _SYMBOL_BITS | symbols[starts[growing] + depth]
            level, child = np.unique(wanted, return_inverse=True)
            node[growing] = level_start[-1] + child
            keys.append(level)
            level_start.append(level_start[-1] + len(level))
        return cls(np.concatenate(keys), level_start, node)

    @property
    def parent(self) -> Longs:
        return np.append(0, self.key >> _SYMBOL_BITS)

    @property
    def symbol(self) -> Longs:
        return np.append(0, self.key & ((1 << _SYMBOL_BITS) - 1))


class _Arcs(NamedTuple):
    source: Longs
    label: Longs
    target: Longs
    weight: Doubles

    @classmethod
    def of(cls, source: int | Longs, label: Longs, target: int | Longs, weight: float | Doubles) -> "_Arcs":
        return cls(*np.broadcast_arrays(source, label, target, weight))

    @classmethod
    def joined(cls, parts: Sequence["_Arcs"]) -> "_Arcs":
        return cls(*(np.concatenate(column) for column in zip(*parts, strict=True)))

    def copied(self, source: int, to: int) -> "_Arcs":
        chosen = self.source == source
        return _Arcs.of(to, self.label[chosen], self.target[chosen], self.weight[chosen])


def build_lexicon(alphabet: Alphabet, spellings: Spellings, bonuses: Bonuses) -> Lexicon:
    # The lone space gives the tree its open node even when there are no words.
    tree = _Tree.of([*spellings.text, SPACE] if alphabet.spaced else spellings.text)
    word_node = tree.end[: len(spellings.text)]
    depth = np.repeat(np.arange(len(tree.level_start) - 1), np.diff(tree.level_start))
    bonus = bonuses.by_length[np.minimum(depth, len(bonuses.by_length) - 1)]
    # A prefix is advanced the best that any of its words can expect.
    gradual, at_once = spellings.by_length, ~spellings.by_length
    advanced = np.maximum(
        bonus + _best_below(tree, word_node[gradual], spellings.lookahead[gradual]),
        _best_below(tree, word_node[at_once], (spellings.lookahead + spellings.bonus)[at_once]),
    )
    number = np.arange(len(depth)) + BOUNDARY
    advanced[0] = 0
    if alphabet.spaced:
        number[1], advanced[1] = OPEN, 0

    arcs = _Arcs.joined([
        _Arcs.of(number[source], label, number[target], advanced[target] - advanced[source])
        for source, label, target in _label_matches(alphabet, tree)
    ])  # fmt: skip
    arcs = _Arcs.joined([arcs, *_arcs_between_words(alphabet, arcs, bonuses)])
    arc_order = np.argsort(arcs.source * len(alphabet) + arcs.label, kind="stable")
    word_order = np.argsort(word_node, kind="stable")
    nodes = len(depth) + BOUNDARY
    return Lexicon(
        first_arc=_offsets(arcs.source, nodes),
        label=arcs.label[arc_order].astype(np.int32),
        target=arcs.target[arc_order].astype(np.int32),
        weight=arcs.weight[arc_order].astype(np.float32),
        first_word=_offsets(number[word_node], nodes),
        word=spellings.word[word_order].astype(np.int32),
        word_weight=(spellings.bonus - advanced[word_node])[word_order].astype(np.float32),
    )


def _offsets(owners: Longs, count: int) -> Ints:
    return offsets(np.bincount(owners, minlength=count)).astype(np.int32)


def _best_below(tree: _Tree, nodes: Longs, values: Doubles) -> Doubles:
    best = np.full(tree.level_start[-1], -np.inf)
    np.maximum.at(best, nodes, values)
    parent = tree.parent
    for start, stop in zip(tree.level_start[-2:0:-1], tree.level_start[:1:-1], strict=True):
        np.maximum.at(best, parent[start:stop], best[start:stop].copy())
    return best


def _label_matches(alphabet: Alphabet, tree: _Tree) -> Iterator[tuple[Longs, Longs, Longs]]:
    """Each (source, label, target) where the label spells the way: climb from all nodes at once."""
    backwards = _Tree.of([piece[::-1] for piece in alphabet.label_of])
    label_at = np.full(backwards.level_start[-1], -1)
    label_at[backwards.end] = list(alphabet.label_of.values())
    keys = np.append(backwards.key, -1)
    parent, symbol = tree.parent, tree.symbol
    source = target = np.arange(1, len(parent))
    suffix = np.zeros_like(target)
    while True:
        wanted = suffix << _SYMBOL_BITS | symbol[source]
        found = np.searchsorted(backwards.key, wanted)
        going = (keys[found] == wanted) & (source > 0)
        source, suffix, target = parent[source[going]], found[going] + 1, target[going]
        whole = label_at[suffix] >= 0
        yield source[whole], label_at[suffix[whole]], target[whole]
        if not len(source):
            return


def _arcs_between_words(alphabet: Alphabet, words: _Arcs, bonuses: Bonuses) -> Iterator[_Arcs]:
    unmodelled = np.array(alphabet.unmodelled, np.int64)
    yield _Arcs.of(BOUNDARY, unmodelled, BOUNDARY, 0.0)
    yield _Arcs.of(OPEN, unmodelled, OPEN, 0.0)
    yield words.copied(BOUNDARY, OPEN)
    if bonuses.escape is None:
        return
    labels = np.array(list(alphabet.label_of.values()), np.int64)
    is_space, begins_word = alphabet.is_space[labels], alphabet.begins_word[labels]
    target = np.where(is_space, FREE_OPEN, FREE)
    word_bonus = np.where(is_space, 0.0, bonuses.free_word)
    yield _Arcs.of(FREE, labels, target, word_bonus * begins_word)
    yield _Arcs.of(FREE_OPEN, labels, target, word_bonus)
    leaving = begins_word if alphabet.spaced else slice(None)
    for node in (BOUNDARY, OPEN):
        yield _Arcs.of(node, labels[leaving], target[leaving], bonuses.escape + word_bonus[leaving])
    if (words.target > BOUNDARY).any():
        yield words.copied(BOUNDARY, FREE)
        yield words.copied(BOUNDARY, FREE_OPEN)

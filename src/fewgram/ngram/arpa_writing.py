"""Writing ARPA files in the strict form that every reader takes."""

from functools import partial

import numpy as np

from fewgram import progress
from fewgram.arrays import Bytes
from fewgram.automaton import Automaton
from fewgram.files import StrPath, open_output
from fewgram.ngram.arpa_printing import OVERRUN, print_lines
from fewgram.ngram.trie import Trie
from fewgram.ngram.workspace import divide
from fewgram.text.vocabulary import Vocabulary

_LINES_AT_ONCE = 1 << 15


def write_arpa(vocabulary: Vocabulary, trie: Trie, automaton: Automaton, path: StrPath) -> None:
    spelling, starts = np.pad(vocabulary.spelling, (0, OVERRUN)), vocabulary.starts

    def lines(length: int, arcs: slice) -> Bytes:
        ngrams = trie.words_of(arcs, length)
        backoff = automaton.backoff[arcs] if trie.order > 1 else np.zeros(len(ngrams), np.float32)
        return print_lines(ngrams, automaton.logprob[arcs], backoff, spelling, starts)

    # KenLM needs two orders, but the second may be empty.
    levels = [*trie.levels[1:], slice(0, 0)][: max(trie.order, 2)]
    with open_output(path) as out, progress.task("Writing ARPA", len(trie)) as advance:
        out.write(b"\\data\\\n")
        for length, level in enumerate(levels, 1):
            out.write(b"ngram %d=%d\n" % (length, level.stop - level.start))
        for length, level in enumerate(levels, 1):
            out.write(b"\n\\%d-grams:\n" % length)
            blocks = divide(level, _LINES_AT_ONCE)
            for arcs, text in zip(blocks, trie.space.map(partial(lines, length), blocks), strict=True):
                out.write(text.data)
                advance(arcs.stop - arcs.start)
        out.write(b"\n\\end\\\n")

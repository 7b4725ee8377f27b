"""Expected n-gram counts on generated grammars: against enumeration if finite, and long samples if not."""

import tempfile
from collections import Counter
from pathlib import Path

import numpy as np

from benchmarks.common import print_table
from fewgram.errors import InputError
from fewgram.grammar.counting import expected_counts
from fewgram.grammar.inlining import inline_lists
from fewgram.grammar.reading import read_grammar
from fewgram.grammar.regular import is_regular
from fewgram.grammar.rules import Grammar
from fewgram.grammar.sampling import sample
from tests.grammar import oracle

FIRST_SEED = 1000
"""Past those of the tests."""


def generated(rules: list) -> Grammar:
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "g.jsgf")
        path.write_text(oracle.as_jsgf(rules))
        return read_grammar(path, lists=oracle.LISTS)


def against_enumeration(grammars: int, order: int) -> None:
    ngrams, mismatched, worst = 0, 0, 0.0
    for seed in range(FIRST_SEED, FIRST_SEED + grammars):
        rules = oracle.random_rules(seed, recursive=False)
        language = oracle.enumerate_language(rules, expand_lists=False)
        wanted = oracle.ngram_counts([(words, p) for words, (p, _, _) in language.items()], order)
        found = oracle.counts_as_dict(expected_counts(generated(rules), order))
        ngrams, mismatched = ngrams + len(wanted), mismatched + len(found.keys() ^ wanted.keys())
        worst = max(worst, *(abs(found.get(ngram, 0) / count - 1) for ngram, count in wanted.items()))
    header = ["Finite grammars", f"N-grams to order {order}", "Missing or extra", "Largest relative error"]
    print_table(header, [(grammars, f"{ngrams:,}", mismatched, f"{worst:.1e}")])


def against_samples(grammars: int, order: int, sentences: int) -> None:
    deviations, embedding, seed = [], 0, FIRST_SEED
    while len(deviations) < grammars:
        grammar = inline_lists(generated(oracle.random_rules(seed := seed + 1, recursive=True)))
        try:
            expected = oracle.counts_as_dict(expected_counts(grammar, order))
        except InputError:  # Random weights under which sentences need not end.
            continue
        if grammar.is_recursive.any():
            drawn = Counter(sample(grammar, sentences, seed))
            deviations.append(oracle.sample_deviations(expected, drawn, order, least=200))
            embedding += not is_regular(grammar)
    errors = np.concatenate(deviations)
    header = ["Recursive grammars", "Not regular", "Sentences each", "N-grams", "RMS error", "Largest error"]
    rms, largest = np.sqrt(np.mean(errors**2)), np.abs(errors).max()
    print_table(
        header, [(grammars, embedding, f"{sentences:,}", f"{len(errors):,}", f"{rms:.2f}", f"{largest:.1f}")]
    )
    print("\nErrors are in standard errors of the sample, so exact counts give an RMS near 1.")


def main() -> None:
    against_enumeration(300, 5)
    against_samples(30, 4, 200_000)


if __name__ == "__main__":
    main()

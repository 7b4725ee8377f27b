"""Parsing beside NLTK, on a grammar in its notation with published parse counts (CommandTalk)."""

import json
import math
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.common import FEWGRAM, arguments, print_table, run_process

LONGEST_FOR_VITERBI = 8
NLTK_PARSERS = ["LeftCornerChartParser", "IncrementalLeftCornerChartParser"]
NLTK_PROGRAM = """
import sys, nltk.parse.chart, nltk.parse.earleychart
grammar = nltk.CFG.fromstring(open(sys.argv[1], encoding="latin-1").read())
parser = (vars(nltk.parse.chart) | vars(nltk.parse.earleychart))[sys.argv[3]](grammar)
for line in open(sys.argv[2], encoding="utf-8"):
    try:
        print(sum(1 for _ in parser.parse(line.split())))
    except ValueError:  # A word that the grammar lacks.
        print(0)
"""


def published_counts(path: Path) -> list[tuple[int, str]]:
    lines = (line.partition(":") for line in path.read_text("latin-1").splitlines())
    return [(int(count), sentence.strip()) for count, _, sentence in lines if count.strip().isdigit()]


def count_parses(grammar: Path, published: list[tuple[int, str]], peers: list[str], scratch: Path) -> None:
    sentences = scratch / "sentences.txt"
    sentences.write_text("".join(f"{sentence}\n" for _, sentence in published))
    command = [*FEWGRAM, "parse", str(grammar), str(sentences), "--json"]
    records = subprocess.run(command, capture_output=True, check=True).stdout.splitlines()
    right = sum(
        json.loads(record)["parses"] == count for record, (count, _) in zip(records, published, strict=True)
    )
    print(f"{right} of {len(published)} parse counts equal the published ones.")
    ours = min(run_process(command) for _ in range(3))
    rows = [("fewgram parse", f"{ours.seconds:.2f}", f"{ours.peak_bytes / 1e6:.0f}", "")]
    for name in peers:
        peer = run_process([sys.executable, "-c", NLTK_PROGRAM, grammar, sentences, name])
        ratio = f"{peer.seconds / ours.seconds:.1f}x"
        rows.append((f"NLTK {name}", f"{peer.seconds:.2f}", f"{peer.peak_bytes / 1e6:.0f}", ratio))
    print_table(["Whole process", "Seconds", "MB", "fewgram's lead"], rows)


def with_random_weights(grammar: Path) -> str:
    import nltk

    cfg, rng = nltk.CFG.fromstring(grammar.read_text("latin-1")), random.Random(0)
    lines = [f"%start {cfg.start()}"]
    for head in dict.fromkeys(production.lhs() for production in cfg.productions()):
        productions = cfg.productions(lhs=head)
        weights = [rng.uniform(0.1, 1) for _ in productions]
        lines += [
            f"{each} [{weight / sum(weights):.12f}]"
            for each, weight in zip(productions, weights, strict=True)
        ]
    return "\n".join(lines)


def best_trees(grammar: Path, sentences: list[list[str]], timed: int, scratch: Path) -> None:
    import nltk

    from fewgram.grammar.parsing import Parser
    from fewgram.grammar.reading import read_grammar

    path = scratch / "weighted.pcfg"
    path.write_text(with_random_weights(grammar))
    ours, pcfg = Parser(read_grammar(path)), nltk.PCFG.fromstring(path.read_text())
    next(ours.trees(sentences[0]))

    def our_best(words: list[str]) -> float:
        return next(ours.trees(words)).logprob

    viterbi = nltk.ViterbiParser(pcfg, max_time=None)
    short = [words for words in sentences if len(words) <= LONGEST_FOR_VITERBI]
    chosen = random.Random(0).sample(short, timed)
    started = time.process_time()
    our_logprobs = [our_best(words) for words in chosen]
    between = time.process_time()
    their_logprobs = [math.log(next(viterbi.parse(words)).prob()) for words in chosen]
    our_seconds, their_seconds = between - started, time.process_time() - between
    rows = [
        ("fewgram", f"{our_seconds:.4f}", ""),
        ("NLTK ViterbiParser", f"{their_seconds:.1f}", f"{their_seconds / our_seconds:,.0f}x"),
    ]
    print_table([f"Best trees of {timed} sentences", "CPU seconds", "fewgram's lead"], rows)
    gap = max(abs(one - other) for one, other in zip(our_logprobs, their_logprobs, strict=True))
    print(f"\nThe log probabilities differ by at most {gap:.1e}.")

    # ViterbiParser is too slow for all of them, so there the best of all NLTK's trees stands in.
    logprob = {(each.lhs(), each.rhs()): math.log(each.prob()) for each in pcfg.productions()}
    chart_parser = nltk.parse.LeftCornerChartParser(pcfg, max_time=None)

    def their_best(words: list[str]) -> float:
        trees = chart_parser.parse(words)
        return max(sum(logprob[each.lhs(), each.rhs()] for each in tree.productions()) for tree in trees)

    gap = max(abs(our_best(words) - their_best(words)) for words in sentences)
    print(f"On all {len(sentences)} sentences that parse, they differ by at most {gap:.1e}.")


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--name", default="commandtalk", help="NAME.cfg and NAME_sentences.txt are read")
    parser.add_argument("--peers", nargs="*", default=NLTK_PARSERS, help="NLTK's chart parsers to run")
    parser.add_argument("--viterbi", type=int, default=5, help="how many sentences to time best trees on")
    options = parser.parse_args()
    folder = options.data / "grammars" / "nltk"
    grammar, published = (
        folder / f"{options.name}.cfg",
        published_counts(folder / f"{options.name}_sentences.txt"),
    )
    with tempfile.TemporaryDirectory() as scratch:
        count_parses(grammar, published, options.peers, Path(scratch))
        if options.viterbi:
            parsed = [sentence.split() for count, sentence in published if count]
            best_trees(grammar, parsed, options.viterbi, Path(scratch))


if __name__ == "__main__":
    main()

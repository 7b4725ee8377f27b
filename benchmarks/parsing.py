"""Parse counts beside the published ones, and best trees beside NLTK's, on a large grammar (CommandTalk)."""

import math
import random
import tempfile
from pathlib import Path

from benchmarks.common import arguments


def published_counts(path: Path) -> list[tuple[int, str]]:
    lines = (line.partition(":") for line in path.read_text("latin-1").splitlines())
    return [(int(count), sentence.strip()) for count, _, sentence in lines if count.strip().isdigit()]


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


def best_tree_gap(parser, pcfg_text: str, sentences: list[list[str]]) -> float:
    """ViterbiParser takes seconds a sentence, so the best of all the trees of a chart parser stands in."""
    import nltk

    pcfg = nltk.PCFG.fromstring(pcfg_text)
    logprob = {(each.lhs(), each.rhs()): math.log(each.prob()) for each in pcfg.productions()}
    chart_parser = nltk.parse.LeftCornerChartParser(pcfg, max_time=None)

    def their_best(words: list[str]) -> float:
        trees = chart_parser.parse(words)
        return max(sum(logprob[each.lhs(), each.rhs()] for each in tree.productions()) for tree in trees)

    return max(abs(next(parser.trees(words)).logprob - their_best(words)) for words in sentences)


def main() -> None:
    from fewgram.grammar.parsing import Parser
    from fewgram.grammar.reading import read_grammar

    command = arguments(__doc__)
    command.add_argument("--name", default="commandtalk", help="NAME.cfg and NAME_sentences.txt are read")
    options = command.parse_args()
    grammar = options.data / "grammars" / "nltk" / f"{options.name}.cfg"
    published = published_counts(grammar.with_name(f"{options.name}_sentences.txt"))
    parser = Parser(read_grammar(grammar))
    right = sum(parser.count(sentence.split()) == count for count, sentence in published)
    print(f"{right} of {len(published)} parse counts equal the published ones.")
    parsed = [sentence.split() for count, sentence in published if count]
    with tempfile.TemporaryDirectory() as scratch:
        weighted = Path(scratch, "weighted.pcfg")
        weighted.write_text(with_random_weights(grammar))
        gap = best_tree_gap(Parser(read_grammar(weighted)), weighted.read_text(), parsed)
    print(f"On the {len(parsed)} that parse, the best trees' log probabilities differ by at most {gap:.1e}.")


if __name__ == "__main__":
    main()

"""How often a tagger agrees with a treebank."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

from fewgram.files import StrPath
from fewgram.tagging.tagger import Tagger
from fewgram.tagging.treebank import TaggedSentence, tagged_sentences


class Confusion(NamedTuple):
    reference: str
    predicted: str
    times: int


@dataclass(frozen=True)
class Evaluation:
    """Accuracies are fractions, or None where there are no such words."""

    tokens: int
    accuracy: float
    known_tokens: int
    known_accuracy: float | None
    unknown_tokens: int
    unknown_accuracy: float | None
    confusions: list[Confusion]
    """The commonest first."""


def evaluate(
    tagger: Tagger,
    treebank: StrPath | Iterable[TaggedSentence],
    *,
    column: str | None = None,
    encoding: str | None = None,
) -> Evaluation:
    """Compare with a treebank file, by default in the tagger's own column, or with (word, tag) pairs."""
    sentences, _ = tagged_sentences(treebank, column or tagger.column, encoding)
    words, references = zip(*chain.from_iterable(sentences), strict=True)
    predicted = chain.from_iterable(tagger.tag_batch([word for word, _ in pairs] for pairs in sentences))
    outcomes = list(zip(references, predicted, strict=True))
    right = [reference == tag for reference, tag in outcomes]
    tally = Counter(zip(tagger.knows(words).tolist(), right, strict=True))

    def part(known: bool) -> tuple[int, float | None]:
        tokens = tally[known, True] + tally[known, False]
        return tokens, tally[known, True] / tokens if tokens else None

    mistakes = Counter(outcome for outcome in outcomes if outcome[0] != outcome[1])
    confusions = [Confusion(*outcome, times) for outcome, times in mistakes.most_common()]
    return Evaluation(len(words), sum(right) / len(words), *part(True), *part(False), confusions)

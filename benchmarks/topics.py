"""Perplexity of whole consultations of day 3, with and without adaptation, from days 1 and 2."""

import numpy as np

import fewgram
from benchmarks.common import arguments, print_table
from fewgram.models.mixture import Mixture
from fewgram.text.corpus import sentences_of
from fewgram.topics.adaptation import AdaptedModel
from fewgram.topics.training import train_topics


def perplexity(score, consultations):
    """Over the words that the models know, which are the same for all."""
    scores = [score(consultation) for consultation in consultations]
    return np.exp(-np.concatenate([each.logprob[each.known] for each in scores]).mean())


def main():
    folder = arguments(__doc__).parse_args().data / "clinic/consultations"
    training = sorted(folder.glob("day[12]*.txt"))
    test = [list(sentences_of(path)) for path in sorted(folder.glob("day3*.txt"))]
    static = fewgram.train(training, order=4, smoothing="modified-kneser-ney")
    baseline = perplexity(static.token_scores, test)
    print(f"The static 4-gram has a perplexity of {baseline:.1f}.")
    hmm_lda = train_topics(training)
    adapted = AdaptedModel(static, hmm_lda)
    scorers = {
        "adapted with HMM-LDA": adapted.conversation_scores,
        "the same, forgetting after each sentence": adapted.token_scores,
        "adapted, with the classes but one topic": AdaptedModel(
            static, train_topics(training, topics=1)
        ).conversation_scores,
        "adapted with plain LDA": AdaptedModel(static, train_topics(training, classes=0)).conversation_scores,
        "only mixed with HMM-LDA, at 0.15": Mixture([static, hmm_lda], [0.85, 0.15]).conversation_scores,
    }
    measured = {name: perplexity(score, test) for name, score in scorers.items()}
    rows = [[name, f"{value:.1f}", f"{1 - value / baseline:.1%}"] for name, value in measured.items()]
    print_table(["Model", "Perplexity", "Below the static 4-gram"], rows)


if __name__ == "__main__":
    main()

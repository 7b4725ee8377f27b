"""Documents with known topics and classes."""

import numpy as np

TOPICS = [{f"t{topic}w{word}" for word in range(12)} for topic in range(4)]
CLASSES = {"det": {"the", "a", "this"}, "verb": {"is", "has", "was", "gets"}, "prep": {"of", "in", "with"}}
FOLLOWERS = {
    "start": ["det", "det", "content"],
    "det": ["content"],
    "content": ["verb", "verb", "prep", "content", "end"],
    "verb": ["det", "det", "det", "end"],
    "prep": ["content", "content", "det"],
}


def documents(count, seed, sentences=15):
    """Sentences come from a Markov chain over the classes, and each document is mostly on one topic."""
    random = np.random.default_rng(seed)

    def pick(choices):
        return sorted(choices)[random.integers(len(choices))]

    def sentence(topic):
        words, state = [], "start"
        while (state := pick(FOLLOWERS[state])) != "end":
            about = topic if random.random() < 0.9 else random.integers(len(TOPICS))
            words.append(pick(CLASSES.get(state, TOPICS[about])))
        return " ".join(words)

    return [[sentence(index % len(TOPICS)) for _ in range(sentences)] for index in range(count)]

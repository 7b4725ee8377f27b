"""Documents with known topics and classes."""

import numpy as np

TOPICS = [{f"t{topic}w{word}" for word in range(12)} for topic in range(4)]
CLASSES = {"det": {"the", "a", "this"}, "verb": {"is", "has", "was", "gets"}, "prep": {"of", "in", "with"}}
PATTERNS = ["det _ verb det _", "det _ prep _ verb _", "_ verb prep det _ _"]


def documents(count, seed, sentences=15):
    """Each is mostly about one topic."""
    random = np.random.default_rng(seed)

    def word(slot, topic):
        about = topic if random.random() < 0.9 else random.integers(len(TOPICS))
        choices = sorted(CLASSES.get(slot, TOPICS[about]))
        return choices[random.integers(len(choices))]

    return [
        [
            " ".join(word(slot, index % len(TOPICS)) for slot in pattern.split())
            for pattern in random.choice(PATTERNS, sentences)
        ]
        for index in range(count)
    ]

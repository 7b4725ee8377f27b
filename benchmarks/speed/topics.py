"""Topic models, on the corpus's running prose cut into documents of 300 words."""

from itertools import chain, islice

import fewgram
from benchmarks.speed.features import command, feature

DOCUMENT_WORDS = 300
SWEEPS = 100
MODEL_WORDS = 100_000


def documents(inputs, words, *, held_out=False):
    """A file with a document on each line. Held-out ones follow the largest training set."""

    def write(path):
        with inputs.corpus.open(encoding="utf-8") as lines:
            first = inputs.corpus.stat().st_size // 10 + 1_000_000 * held_out
            kept = list(islice(chain.from_iterable(map(str.split, lines)), first, first + words))
        cut = (kept[at : at + DOCUMENT_WORDS] for at in range(0, len(kept), DOCUMENT_WORDS))
        path.write_text("".join(" ".join(document) + "\n" for document in cut), "utf-8")

    return inputs.made(f"documents-{words}{'-held-out' * held_out}.txt", write)


def lines_of(path):
    return path.read_text("utf-8").splitlines()


def ours(path, **options):
    from fewgram.topics.training import train_topics

    return train_topics(path, sweeps=SWEEPS, **options)


def tomotopy(path, topics, workers=1):
    """With our priors, which it refits as often."""
    from tomotopy import LDAModel

    model = LDAModel(k=topics, alpha=0.1, eta=0.01, seed=0)
    for line in lines_of(path):
        model.add_doc(line.split())
    model.train(SWEEPS, workers=workers)
    return model


def lda_jobs(path, topics):
    def warmed_up():
        ours([["a b"]], classes=0)
        return lambda: ours(path, topics=topics, classes=0)

    return {
        "fewgram": warmed_up,
        "tomotopy, 1 thread": lambda: lambda: tomotopy(path, topics),
        "tomotopy, 2 threads": lambda: lambda: tomotopy(path, topics, workers=2),
    }


@feature("Train LDA with 20 topics", "Python", sizes=(5000, 50_000, 500_000), unit="words")
def train_lda(inputs, size):
    return lda_jobs(documents(inputs, size), 20)


@feature("Train LDA on 50,000 words", "Python", sizes=(10, 50, 500), unit="topics")
def train_topics(inputs, size):
    return lda_jobs(documents(inputs, 50_000), size)


@feature("Train HMM-LDA", "CLI", sizes=(3000, 30_000, 300_000), unit="words")
def train_hmm_lda(inputs, size):
    text, output = documents(inputs, size), inputs.scratch / "topics.fg"
    return {"fewgram": command("topics", "train", text, "--sweeps", SWEEPS, "-o", output)}


@feature("Infer the topics of new documents", "Python", sizes=(300, 30_000, 300_000), unit="words")
def infer(inputs, size):
    training, unseen = documents(inputs, MODEL_WORDS), documents(inputs, size, held_out=True)
    our_file = inputs.made("lda.fg", lambda path: ours(training, classes=0).save(path))
    their_file = inputs.made("lda.tomotopy", lambda path: tomotopy(training, 20).save(str(path)))

    def with_ours():
        model = fewgram.load(our_file)
        return lambda: [model.after([line]).start().topics for line in lines_of(unseen)]

    def with_tomotopy():
        from tomotopy import LDAModel

        model = LDAModel.load(str(their_file))
        return lambda: model.infer([model.make_doc(line.split()) for line in lines_of(unseen)])

    return {"fewgram": with_ours, "tomotopy": with_tomotopy}


def adapted_model(inputs):
    def write(path):
        from fewgram.topics.adaptation import AdaptedModel

        training = documents(inputs, MODEL_WORDS)
        AdaptedModel(fewgram.train(training, order=4), ours(training)).save(path)

    return inputs.made("adapted.fg", write)


@feature("Follow a conversation with an adapted 4-gram", "CLI", sizes=(150, 1500, 15_000), unit="words")
def follow(inputs, size):
    return {"fewgram": command("perplexity", adapted_model(inputs), documents(inputs, size, held_out=True))}

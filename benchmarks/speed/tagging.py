"""The tagger beside CRFsuite and Vowpal Wabbit. Settings were not chosen on the test sets that it tags."""

import gzip
import sys
from itertools import cycle

import fewgram
from benchmarks import tagging_peers
from benchmarks.speed.features import Command, command, feature
from benchmarks.tagging import TAG_SETS

ENGLISH = TAG_SETS["ewt-xpos"]


def treebank(inputs, name, words):
    """About so many words from the start of a treebank, which repeats."""

    def write(path):
        text = gzip.decompress((inputs.data / "treebanks" / name).read_bytes())
        chosen, total = [], 0
        for sentence in cycle(text.strip().split(b"\n\n")):
            chosen.append(sentence + b"\n\n")
            total += sum(line.partition(b"\t")[0].isdigit() for line in sentence.splitlines())
            if total >= words:
                break
        path.write_bytes(b"".join(chosen))

    return inputs.made(f"{words}-{name.removesuffix('.gz')}", write)


def plain_text(inputs, name, words):
    def write(path):
        from fewgram.tagging.treebank import read_document

        sentences = read_document(treebank(inputs, name, words)).sentences()
        path.write_text("".join(" ".join(sentence) + "\n" for sentence in sentences), "utf-8")

    return inputs.made(f"{words}-{name.removesuffix('.gz')}.txt", write)


def tagger(inputs, name, reduction="one-against-all"):
    def train(path):
        source, column = inputs.data / "treebanks" / TAG_SETS[name].train, TAG_SETS[name].column
        fewgram.Tagger.train(source, column=column, reduction=reduction).save(path)

    return inputs.made(f"tagger-{name}-{reduction}.fg", train)


def peer_model(inputs, name, peer):
    def train(folder):
        folder.mkdir(exist_ok=True)
        tagging_peers.train(peer, inputs.data / "treebanks" / TAG_SETS[name].train, TAG_SETS[name], folder)

    return inputs.made(f"tagger-{name}-{peer.split()[0]}", train)


def tagging(inputs, name, words, load):
    text = plain_text(inputs, TAG_SETS[name].tests[0], words)

    def prepare():
        tag_batch, sentences = load(), [line.split() for line in text.read_text("utf-8").splitlines()]
        return lambda: tag_batch(sentences)

    return prepare


def contestants(inputs, name, words, peers=("CRFsuite",)):
    file, folders = tagger(inputs, name), {peer: peer_model(inputs, name, peer) for peer in peers}
    loads = {"fewgram": lambda: fewgram.Tagger.load(file).tag_batch}
    loads |= {peer: lambda peer=peer: tagging_peers.load(peer, folders[peer]) for peer in peers}
    return {contestant: tagging(inputs, name, words, load) for contestant, load in loads.items()}


@feature("Tag English, XPOS", "Python", sizes=(100, 10_000, 100_000), unit="words")
def tag_english(inputs, size):
    def one_at_a_time():
        tag = fewgram.Tagger.load(tagger(inputs, "ewt-xpos")).tag
        return lambda sentences: [tag(words) for words in sentences]

    jobs = contestants(inputs, "ewt-xpos", size, ["CRFsuite", "Vowpal Wabbit"])
    return jobs | {"fewgram, a sentence a call": tagging(inputs, "ewt-xpos", size, one_at_a_time)}


@feature("Tag Croatian, coarse tags", "Python", sizes=(100, 10_000, 100_000), unit="words")
def tag_coarse(inputs, size):
    return contestants(inputs, "setimes-coarse", size)


@feature("Tag Croatian, full tags", "Python", sizes=(100, 1000, 10_000), unit="words")
def tag_full(inputs, size):
    tree = tagger(inputs, "setimes-full", "filter-tree")
    by_tree = tagging(inputs, "setimes-full", size, lambda: fewgram.Tagger.load(tree).tag_batch)
    return contestants(inputs, "setimes-full", size) | {"fewgram, filter tree": by_tree}


@feature("Tag plain text", "CLI", sizes=(10, 200_000, 2_000_000), unit="words")
def run(inputs, size):
    return {"fewgram": command("tag", "run", tagger(inputs, "ewt-xpos"), inputs.text(size))}


@feature("Retag a treebank, and evaluate on it", "CLI", sizes=(100, 25_000, 250_000), unit="words")
def evaluate(inputs, size):
    files = tagger(inputs, "ewt-xpos"), treebank(inputs, ENGLISH.tests[0], size)
    return {f"fewgram, {action}": command("tag", action, *files) for action in ("run", "evaluate")}


@feature("Train a tagger on English XPOS", "CLI", sizes=(1000, 10_000, 100_000), unit="words")
def train(inputs, size):
    source = treebank(inputs, ENGLISH.train, size)
    return {
        "fewgram": command("tag", "train", source, "-o", inputs.scratch / "tagger.fg"),
        "CRFsuite": Command([sys.executable, "-m", "benchmarks.tagging_peers", source, inputs.scratch]),
    }


@feature("Learn a task written in Python", "Python", sizes=(100, 1000, 10_000), unit="decisions an epoch")
def learn_task(inputs, size):
    def task(decisions, sentence):
        tags = []
        for word, tag in sentence:
            tags.append(decisions.predict([word, word[-2:]], tag, earlier=tags[-1:]))

    def prepare():
        from fewgram.tagging import LearnedTask
        from fewgram.tagging.treebank import tagged_sentences

        sentences, _ = tagged_sentences(treebank(inputs, ENGLISH.train, size))
        tags = sorted({tag for sentence in sentences for _, tag in sentence})
        return lambda: LearnedTask.train(task, sentences, tags, decomposes=True)

    return {"fewgram": prepare}


@feature("Build with tag classes", "CLI", sizes=(100, 8000, 80_000), unit="words")
def build(inputs, size):
    text = plain_text(inputs, TAG_SETS["setimes-full"].train, size)
    options = "--language", "hr", "--text", text, "--tagger", tagger(inputs, "setimes-full")
    return {"fewgram": command("build", *options, "-o", inputs.scratch / "classes.fg")}

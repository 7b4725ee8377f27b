from pathlib import Path

from fewgram.tagging import LearnedTask, Tagger
from fewgram.tagging.treebank import read_document, tagged_sentences
from tests.fuzzing import Reader

STORED = Path(__file__).parent / "stored"
SENTENCES = [["u", "san"], ["san", "je"], ["u", "snu"], ["u", "danu"], ["dan", "je"]]


def use_tagger(path):
    tagger, words = Tagger.load(path), ["Snu", "sanu", "u", "x-9", "je", "san", ""]
    tagger.tag_batch([*SENTENCES, words])
    tagger.knows(words)


def name_the_number(decisions, number):
    return decisions.predict([f"n={number}"], f"a{number}")


def use_task(path):
    task = LearnedTask.load(path, name_the_number)
    return [task(number) for number in range(41)]


def use_text(path):
    document = read_document(path, split_signs=True)
    list(document.retagged([["X"] * len(words) for words in document.sentences()], None))
    tagged_sentences(path)


READERS = {
    "tagger": Reader([STORED / "tagger.fg"], use_tagger),
    "task": Reader([STORED / "task.fg"], use_task),
    "treebank": Reader([STORED / "treebank.conllu", STORED / "tagged.txt"], use_text),
}

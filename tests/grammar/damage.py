from contextlib import suppress
from pathlib import Path

import numpy as np

import fewgram
from fewgram.errors import FewgramError
from fewgram.grammar import writing
from fewgram.grammar.analysis import analyze
from fewgram.grammar.checking import coverage, summarize
from fewgram.grammar.counting import expected_counts
from fewgram.grammar.drawing import draw_svg
from fewgram.grammar.learning import learn_weights
from fewgram.grammar.parsing import Parser
from fewgram.grammar.reading import read_grammar
from fewgram.grammar.sampling import sample
from tests.fuzzing import Reader
from tests.grammar.oracle import LISTS

SAMPLES, STORED = Path(__file__).parent / "samples", Path(__file__).parent / "stored"
LABELS = ["<pad>", "|", *"abcdefghijklmnopqrstuvwxyzé'"]
LONGEST = 30


def use_grammar(grammar):
    sentences = [" ".join(text.split()[:LONGEST]) for text in sample(grammar, 2, 0)] + ["send this"]
    parser = Parser(grammar)
    draw_svg(tree for text in sentences for tree in analyze(parser, text.split(), 3).trees)
    coverage(grammar, sentences)
    summarize(grammar)
    expected_counts(learn_weights(grammar, sentences, rounds=1), 2)


def use_text(path):
    grammar = read_grammar(path, lists=LISTS)
    use_grammar(grammar)
    "".join(writing.to_openfst(grammar, superset=True)[0])
    writing.to_pcfg(grammar)
    writing.to_jsgf(grammar, "again")


def use_model(path):
    model = fewgram.load(path)
    if grammar := getattr(model, "grammar", None):
        with suppress(FewgramError):
            use_grammar(grammar)
    model.score("send this letter")
    fewgram.Decoder(LABELS, model, strict=True).decode(np.random.default_rng(0).normal(size=(9, len(LABELS))))


READERS = {
    "jsgf": Reader([SAMPLES / "parcel.jsgf"], use_text),
    "abnf": Reader([SAMPLES / "parcel.abnf"], use_text),
    "xml": Reader([SAMPLES / "parcel.grxml"], use_text),
    "nltk": Reader([SAMPLES / "parcel.pcfg"], use_text),
    "hassil": Reader([SAMPLES / "parcel.yaml"], use_text),
    "model": Reader(sorted(STORED.glob("*.fg")), use_model),
}

"""Reading, checking, parsing, sampling, counting and exporting grammars."""

import gzip
import re
import sys
from collections import deque
from itertools import cycle, islice

from benchmarks import home_assistant, parsing
from benchmarks.speed.features import Command, command, feature

SIZES = (100, 10_000, 100_000)
ALTERNATIVES_A_RULE = 50
LONGEST_FOR_VITERBI = 8
SUMS = "S -> T | S 'plus' T\nT -> 'one' | 'open' S 'shut'\n"
NLTK_PROGRAM = """
import sys, nltk
parser = nltk.parse.LeftCornerChartParser(nltk.CFG.fromstring(open(sys.argv[1], encoding="latin-1").read()))
for line in open(sys.argv[2], encoding="utf-8"):
    try:
        print(sum(1 for _ in parser.parse(line.split())))
    except ValueError:  # A word that the grammar lacks.
        print(0)
"""


def phrases(inputs, count, length):
    """Distinct runs of words from the corpus."""
    words = re.findall("[a-z]+", inputs.text(1_000_000).read_text("utf-8").lower())
    runs = (" ".join(words[at : at + length]) for at in range(0, len(words) - length, length))
    return list(dict.fromkeys(runs))[:count]


def long_grammar(inputs, size):
    def write(path):
        said = phrases(inputs, size, 3)
        choices = [
            " | ".join(said[at : at + ALTERNATIVES_A_RULE]) for at in range(0, size, ALTERNATIVES_A_RULE)
        ]
        rules = [f"<r{number}> = {choice};\n" for number, choice in enumerate(choices)]
        uses = " | ".join(f"<r{number}>" for number in range(len(rules)))
        path.write_text(f"#JSGF V1.0;\ngrammar g;\npublic <s> = [please] ({uses}) [now];\n{''.join(rules)}")

    return inputs.made(f"alternatives-{size}.jsgf", write)


def long_list(inputs, size):
    def write(folder):
        (folder / "lists").mkdir(parents=True)
        (folder / "lists/product.txt").write_text("\n".join(phrases(inputs, size, 2)))
        (folder / "grammar.jsgf").write_text("public <s> = [do you have | i need] <product> {what} [please];")

    return inputs.made(f"grammar-products-{size}", write)


def commandtalk(inputs):
    folder = inputs.data / "grammars/nltk"
    return folder / "commandtalk.cfg", parsing.published_counts(folder / "commandtalk_sentences.txt")


def templates(inputs, devices=0):
    """With the test home, and `devices` further lights."""
    return inputs.made(
        f"templates-{devices}",
        lambda folder: home_assistant.write_templates(inputs.data, folder, phrases(inputs, devices, 2)),
    )


def lines_file(inputs, name, lines):
    return inputs.made(name, lambda path: path.write_text("".join(f"{line}\n" for line in lines()), "utf-8"))


def load(path):
    from fewgram.domain.folder import load_domain

    return load_domain(path).grammar


def parser_of(path):
    from fewgram.grammar.parsing import Parser

    return Parser(load(path))


def sampled(grammar, count):
    from fewgram.grammar.sampling import sample

    return sample(grammar, count, 1)


@feature("Read a JSGF grammar", "Python", sizes=SIZES, unit="alternatives")
def read(inputs, size):
    path = long_grammar(inputs, size)

    def pocketsphinx():
        from pocketsphinx import Jsgf

        return lambda: Jsgf(str(path))

    return {"fewgram": lambda: lambda: load(path), "PocketSphinx": pocketsphinx}


@feature("Check a grammar", "CLI", sizes=SIZES, unit="alternatives")
def check(inputs, size):
    return {"fewgram": command("check", long_grammar(inputs, size))}


@feature("Check what `clinic` covers", "CLI", sizes=(10, 1000, 10_000), unit="sentences")
def cover(inputs, size):
    def lines():
        with gzip.open(inputs.data / "background/en-dialogues.txt.gz", "rt", encoding="utf-8") as file:
            return list(dict.fromkeys(file.read().splitlines()))[:size]

    return {"fewgram": command("check", "clinic", "--text", lines_file(inputs, f"talk-{size}.txt", lines))}


@feature("Count parses with CommandTalk", "CLI", sizes=(1, 162, 1620), unit="sentences")
def parse(inputs, size):
    grammar, published = commandtalk(inputs)
    text = lines_file(inputs, f"commands-{size}.txt", lambda: (s for _, s in islice(cycle(published), size)))
    jobs = {"fewgram": command("parse", grammar, text, "--json")}
    if size <= len(published):
        jobs["NLTK"] = Command([sys.executable, "-c", NLTK_PROGRAM, grammar, text])
    return jobs


@feature("Find best trees with CommandTalk", "Python", sizes=(2, 100, 1000), unit="short sentences")
def best_trees(inputs, size):
    grammar, published = commandtalk(inputs)
    pcfg = inputs.made("commandtalk.pcfg", lambda path: path.write_text(parsing.with_random_weights(grammar)))
    short = [text.split() for count, text in published if count and len(text.split()) <= LONGEST_FOR_VITERBI]
    sentences = list(islice(cycle(short), size))

    def ours():
        parser = parser_of(pcfg)
        return lambda: [next(parser.trees(words)) for words in sentences]

    def viterbi():
        import nltk

        parser = nltk.ViterbiParser(nltk.PCFG.fromstring(pcfg.read_text()), max_time=None)
        return lambda: [next(parser.parse(words)) for words in sentences]

    return {"fewgram": ours} | ({"NLTK": viterbi} if size == 2 else {})


@feature("Parse one long sentence", "Python", sizes=(5, 49, 499), unit="words")
def parse_long(inputs, size):
    grammar, words = inputs.made("sums.cfg", lambda path: path.write_text(SUMS)), ["one", "plus"] * size

    def ours():
        parser = parser_of(grammar)
        return lambda: next(parser.trees(words[:size]))

    def chart():
        import nltk

        parser = nltk.parse.LeftCornerChartParser(nltk.CFG.fromstring(SUMS))
        return lambda: next(parser.parse(words[:size]))

    return {"fewgram": ours} | ({"NLTK": chart} if size < 100 else {})


@feature("Match Home Assistant's commands", "Python", sizes=(10, 500, 5000), unit="sentences")
def match(inputs, size):
    folder = templates(inputs)

    def said():
        return list(islice(cycle(list(home_assistant.spoken_tests(inputs.data))[::-2]), size))

    def ours():
        from fewgram.text.normalize import tokenize

        parser, sentences = parser_of(folder), said()
        return lambda: [parser.match(tokenize(text, "en")) for text, _ in sentences]

    def hassil():
        recognize, sentences = home_assistant.recognizer(folder), said()
        return lambda: [recognize(text, context) for text, context in sentences]

    return {"fewgram": ours} | ({"hassil": hassil} if size <= 500 else {})


@feature("Build from Home Assistant's templates", "CLI", sizes=(10, 1000, 10_000), unit="more devices")
def build_templates(inputs, size):
    return {"fewgram": command("build", templates(inputs, size), "-o", inputs.scratch / "home.fg")}


@feature("Make a parser with a long list, and match 100 sentences", "Python", sizes=SIZES, unit="entries")
def match_list(inputs, size):
    folder = long_list(inputs, size)

    def ours():
        from fewgram.grammar.parsing import Parser

        grammar = load(folder)
        sentences = [text.split() for text in sampled(grammar, 100)]
        return lambda: list(map(Parser(grammar).match, sentences))

    return {"fewgram": ours}


@feature("Learn the weights of `clinic`", "Python", sizes=(10, 300, 3000), unit="sentences")
def learn(inputs, size):
    def ours():
        from fewgram.grammar.learning import learn_weights

        grammar = load("clinic")
        sentences = list(sampled(grammar, size))
        return lambda: learn_weights(grammar, sentences)

    return {"fewgram": ours}


@feature("Sample the grammar of `clinic`", "Python", sizes=(10, 100_000, 1_000_000), unit="sentences")
def sample_calls(inputs, size):
    def ours():
        grammar = load("clinic")
        return lambda: deque(sampled(grammar, size), 0)

    return {"fewgram": ours}


@feature("Sample the grammar of `clinic`", "CLI", sizes=(10, 100_000, 1_000_000), unit="sentences")
def sample_command(inputs, size):
    return {"fewgram": command("generate", "clinic", "-n", size)}


@feature("Compute a grammar's expected 4-gram counts", "Python", sizes=SIZES, unit="alternatives")
def count(inputs, size):
    path = long_grammar(inputs, size)

    def ours():
        from fewgram.grammar.counting import expected_counts

        grammar = load(path)
        return lambda: expected_counts(grammar, 4)

    return {"fewgram": ours}


@feature("Export a grammar with a long list", "CLI", sizes=SIZES, unit="entries")
def export(inputs, size):
    files = {"JSGF": "g.jsgf", "OpenFst": "g.fst.txt", "normal form": "g.pcfg"}
    return {
        f"fewgram, {name}": command("export", long_list(inputs, size), "-o", inputs.scratch / file)
        for name, file in files.items()
    }

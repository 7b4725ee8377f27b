"""Building models, with the peer being what people do today: sample the grammar, and run lmplz."""

import random
import shlex
from itertools import cycle, islice

import fewgram
from benchmarks.common import FEWGRAM
from benchmarks.speed.features import Command, command, feature
from benchmarks.stock import invented_word, write_stock

CALLS = """#JSGF V1.0; grammar calls;
public <request> = (call | send a parcel to) <name> {name} [please] | take me to <number> <street> {street}
  | (set the timer to | i owe you) <number> {number} [minutes | pounds];
"""
LMPLZ = "lmplz -o 4 -S 1G --discount_fallback"
# A million samples of `clinic` predict as well as its exact counts, and ten an entry name most of a list.
CLINIC_SAMPLES = 1_000_000
SAMPLES_AN_ENTRY = 10


def people(count, seed=0):
    chance = random.Random(seed)
    return [f"{invented_word(chance, 2)} {invented_word(chance, 4)}" for _ in range(count)]


def calls(inputs, entries):
    """A small grammar over invented names and streets, and the numbers to 1,500 as digits."""

    def write(folder):
        chance = random.Random(1)
        kinds = ["Street", "Road", "Lane"]
        streets = [f"{invented_word(chance, 4)} {chance.choice(kinds)}" for _ in range(entries * 3 // 10)]
        (folder / "lists").mkdir(parents=True, exist_ok=True)
        for name, phrases in {
            "name": people(entries * 7 // 10),
            "street": streets,
            "number": range(1501),
        }.items():
            (folder / f"lists/{name}.txt").write_text("\n".join(map(str, phrases)))
        (folder / "grammar.jsgf").write_text(CALLS)

    return inputs.made(f"calls-{entries}", write)


def said(inputs, count):
    """Real sentences of both speakers, in the order of their consultations, and again where they run out."""

    def write(path):
        files = sorted(inputs.data.glob("clinic/consultations/*"))
        lines = [line for file in files for line in file.read_text("utf-8").splitlines()]
        path.write_text("\n".join(islice(cycle(lines), count)), "utf-8")

    return inputs.made(f"said-{count}.txt", write)


def sampled_for_lmplz(domain, samples, output):
    generate = shlex.join([*FEWGRAM, "generate", str(domain), "-n", str(samples), "--seed", "0"])
    return Command(
        ["bash", "-o", "pipefail", "-c", f"{generate} | {LMPLZ} --arpa {shlex.quote(str(output))}"]
    )


def to_both_formats(inputs, *arguments):
    return {
        f"fewgram, {name}": command("build", *arguments, "-o", inputs.scratch / f"model{suffix}")
        for name, suffix in ((".fg", ".fg"), ("ARPA", ".arpa"))
    }


@feature("Build a built-in domain", "CLI", sizes=(2, 3, 4), unit="words an n-gram")
def clinic(inputs, size):
    jobs = to_both_formats(inputs, "clinic", "--order", size)
    if size == 4:
        jobs["samples and lmplz"] = sampled_for_lmplz("clinic", CLINIC_SAMPLES, inputs.scratch / "peer.arpa")
    return jobs


@feature("Build a built-in domain", "Python", sizes=(2, 3, 4), unit="words an n-gram")
def clinic_in_python(inputs, size):
    def job(name):
        return lambda: lambda: fewgram.build("clinic", order=size).save(inputs.scratch / name)

    return {"fewgram, .fg": job("model.fg"), "fewgram, ARPA": job("model.arpa")}


@feature("Build with long lists", "CLI", sizes=(100, 10_000, 100_000), unit="entries")
def long_lists(inputs, size):
    domain, samples = calls(inputs, size), SAMPLES_AN_ENTRY * (size + 1501)
    peer = sampled_for_lmplz(domain, samples, inputs.scratch / "peer.arpa")
    return to_both_formats(inputs, domain) | {"samples and lmplz": peer}


@feature("Build with long lists", "Python", sizes=(100, 10_000, 100_000), unit="entries")
def long_lists_in_python(inputs, size):
    domain = calls(inputs, size)
    return {"fewgram": lambda: lambda: fewgram.build(domain).save(inputs.scratch / "model.fg")}


@feature("Build `clinic` with real sentences", "CLI", sizes=(10, 1000, 10_000), unit="sentences")
def sentences(inputs, size):
    return {
        "fewgram": command("build", "clinic", "--text", said(inputs, size), "-o", inputs.scratch / "m.fg")
    }


@feature("Build from real sentences alone", "Python", sizes=(10, 1000, 10_000), unit="sentences")
def sentences_in_python(inputs, size):
    text = said(inputs, size)
    return {"fewgram": lambda: lambda: fewgram.build(text=text)}


@feature("Build `clinic` with a background", "CLI", sizes=(10_000, 1_000_000, 10_000_000), unit="words")
def background(inputs, size):
    text = inputs.text(size)
    return {"fewgram": command("build", "clinic", "--background", text, "-o", inputs.scratch / "m.fg")}


@feature("Swap a list and score a sentence", "Python", sizes=(100, 10_000, 100_000), unit="entries")
def swap(inputs, size):
    stored = inputs.made("clinic.fg", lambda path: fewgram.build("clinic").save(path))

    def prepare():
        model, names = fewgram.load(stored), people(size, seed=2)
        return lambda: model.with_lists({"surname": names}).score("hello")

    return {"fewgram": prepare}


@feature("Import a stock list", "CLI", sizes=(30, 3000, 30_000), unit="rows")
def import_stock(inputs, size):
    def job(suffix):
        table = inputs.made(f"stock-{size}{suffix}", lambda path: write_stock(path, size))
        return command("import", table, "--column", "Product", "-o", inputs.scratch / "item.txt")

    return {"fewgram, CSV": job(".csv"), "fewgram, .xlsx": job(".xlsx")}


@feature("Bring text to spoken form", "Python", sizes=(100, 300_000, 3_000_000), unit="words")
def normalize(inputs, size):
    def prepare():
        from fewgram.text.normalize import normalize_all

        lines = inputs.text(size).read_text("utf-8").splitlines()
        return lambda: normalize_all(lines, "en")

    return {"fewgram": prepare}

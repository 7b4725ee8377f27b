"""N-gram models, beside KenLM. Needs lmplz and build_binary on PATH."""

import string

import fewgram
from benchmarks.common import run_process
from benchmarks.speed.features import Command, command, feature

TRAINING = (10_000, 1_000_000, 10_000_000)
SCORED = (10_000, 500_000, 5_000_000)
SAMPLED = (10, 2_000, 20_000)


def lmplz(text, arpa):
    # Reserving memory takes time, so a small text gets little.
    memory = "4G" if text.stat().st_size > 1e7 else "400M" if text.stat().st_size > 1e6 else "100M"
    options = ["-o", 5, "-S", memory, "-T", arpa.parent, "--discount_fallback"]
    return ["lmplz", *options, "--text", text, "--arpa", arpa]


def their_arpa(inputs, size):
    return inputs.made(f"lmplz-{size}.arpa", lambda path: run_process(lmplz(inputs.text(size), path)))


def their_model(inputs, size=TRAINING[-1]):
    def make(path):
        run_process(["build_binary", their_arpa(inputs, size), path])

    return str(inputs.made(f"kenlm-{size}.bin", make))


def our_model(inputs, size=TRAINING[-1]):
    def make(path):
        run_process(command("train", inputs.text(size), "--order", 5, "-o", path).arguments)

    return inputs.made(f"5-gram-{size}.fg", make)


def other_model(inputs):
    """Of other text, to mix with."""
    text = inputs.data / "background/en.txt.gz"
    return inputs.made("background-3-gram.fg", lambda path: fewgram.train(text).save(path))


def open_kenlm(path):
    import kenlm

    return kenlm.Model(str(path))


def using(path, use, load=None):
    """A job that opens a model, and then times `use(model)`."""

    def prepare():
        model = (load or fewgram.load)(path)
        return lambda: use(model)

    return prepare


def train_command(inputs, text, name, *options):
    return command("train", text, "--order", 5, "-o", inputs.scratch / name, *options)


@feature("Train a 5-gram to ARPA", "CLI", sizes=TRAINING, unit="words")
def train_to_arpa(inputs, size):
    text = inputs.text(size)
    return {
        "fewgram": train_command(inputs, text, "lm.arpa"),
        "lmplz": Command(lmplz(text, inputs.scratch / "theirs.arpa")),
    }


@feature("Train a 5-gram for queries", "CLI", sizes=TRAINING, unit="words")
def train_for_queries(inputs, size):
    text, arpa = inputs.text(size), inputs.scratch / "theirs.arpa"
    both = ["sh", "-c", '"$@" && build_binary "$0" "$0.bin"', arpa, *lmplz(text, arpa)]
    return {"fewgram": train_command(inputs, text, "lm.fg"), "lmplz, build_binary": Command(both)}


@feature("Train a 5-gram for queries", "Python", sizes=TRAINING, unit="words")
def train_in_python(inputs, size):
    text = inputs.text(size)
    return {"fewgram": lambda: lambda: fewgram.train(text, 5).score("")}


@feature("Train a 5-gram with tuned smoothing", "CLI", sizes=TRAINING, unit="words")
def train_tuned(inputs, size):
    return {"fewgram": train_command(inputs, inputs.text(size), "lm.fg", "--smoothing", "tuned")}


@feature("Train a 5-gram with --memory 2G", "CLI", sizes=(10_000, 10_000_000, 100_000_000), unit="words")
def train_within_memory(inputs, size):
    def write_copies(path):
        """Each has its letters rotated, so that it shares no n-gram with the others."""
        text, letters = inputs.text(TRAINING[-1]).read_bytes(), string.ascii_lowercase.encode()
        with path.open("wb") as copies:
            for turn in range(size // TRAINING[-1]):
                copies.write(text.translate(bytes.maketrans(letters, letters[turn:] + letters[:turn])))

    text = inputs.made(f"rotated-{size}.txt", write_copies) if size > TRAINING[-1] else inputs.text(size)
    return {"fewgram": train_command(inputs, text, "lm.fg", "--memory", "2G")}


@feature("Compare 11 smoothers at order 3", "CLI", sizes=(1_000, 50_000, 500_000), unit="words")
def compare(inputs, size):
    return {"fewgram": command("compare", inputs.text(size), "--order", 3)}


@feature("Read lmplz's ARPA", "Python", sizes=TRAINING, unit="words trained on")
def read_arpa(inputs, size):
    arpa = their_arpa(inputs, size)
    return {"fewgram": lambda: lambda: fewgram.load(arpa), "kenlm": lambda: lambda: open_kenlm(arpa)}


@feature("Convert ARPA to .fg", "CLI", sizes=TRAINING, unit="words trained on")
def convert(inputs, size):
    return {"fewgram": command("convert", their_arpa(inputs, size), inputs.scratch / "lm.fg")}


@feature("Open a binary model", "Python", sizes=TRAINING, unit="words trained on")
def open_binary(inputs, size):
    ours, theirs = our_model(inputs, size), their_model(inputs, size)
    return {"fewgram": lambda: lambda: fewgram.load(ours), "kenlm": lambda: lambda: open_kenlm(theirs)}


@feature("Score held-out sentences", "Python", sizes=SCORED, unit="words")
def score_batch(inputs, size):
    ours, theirs = our_model(inputs), their_model(inputs)
    sentences = inputs.text(size, held_out=True).read_text("utf-8").splitlines()

    def one_by_one(model):
        return [model.score(sentence) for sentence in sentences]

    return {
        "fewgram": using(ours, lambda model: model.score_batch(sentences)),
        "fewgram, two threads": using(ours, lambda model: model.score_batch(sentences, threads=2)),
        "fewgram, one by one": using(ours, one_by_one),
        "kenlm": using(theirs, one_by_one, open_kenlm),
    }


@feature("Score one sentence 1,000 times", "Python", sizes=(3, 12, 120), unit="words")
def score_one(inputs, size):
    words = inputs.text(SCORED[0], held_out=True).read_text("utf-8").split()
    sentences = [" ".join(words[:size])] * 1000

    def one_by_one(model):
        return [model.score(sentence) for sentence in sentences]

    return {
        "fewgram": using(our_model(inputs), one_by_one),
        "kenlm": using(their_model(inputs), one_by_one, open_kenlm),
    }


@feature("Score held-out sentences", "CLI", sizes=SCORED, unit="words")
def score_file(inputs, size):
    return {"fewgram": command("score", our_model(inputs), inputs.text(size, held_out=True))}


@feature("Perplexity", "CLI", sizes=SCORED, unit="words")
def perplexity_of_file(inputs, size):
    return {"fewgram": command("perplexity", our_model(inputs), inputs.text(size, held_out=True))}


@feature("Mix a 5-gram with a background", "CLI", sizes=TRAINING, unit="words trained on")
def mix_files(inputs, size):
    models = our_model(inputs, size), other_model(inputs)
    return {"fewgram": command("mix", *models, "-o", inputs.scratch / "lm.fg")}


@feature("Prune a 5-gram", "CLI", sizes=TRAINING, unit="words trained on")
def prune_file(inputs, size):
    output = inputs.scratch / "lm.fg"
    return {"fewgram": command("prune", our_model(inputs, size), "--threshold", 1e-7, "-o", output)}


@feature("Sample from a 5-gram", "CLI", sizes=SAMPLED, unit="sentences")
def generate(inputs, size):
    return {"fewgram": command("generate", our_model(inputs), "-n", size, "--seed", 0)}


@feature("Sample from a 5-gram", "Python", sizes=SAMPLED, unit="sentences")
def sample(inputs, size):
    return {"fewgram": using(our_model(inputs), lambda model: list(model.sample(size, seed=0)))}


@feature("Predict the next word", "CLI", sizes=TRAINING, unit="words trained on")
def predict(inputs, size):
    return {"fewgram": command("predict", our_model(inputs, size), "it was the")}

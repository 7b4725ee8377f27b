"""Our own networks, and distilgpt2 beside plain transformers. Both use two threads."""

import random
from itertools import cycle, islice

from benchmarks.speed.features import command, feature

PRETRAINED = "distilbert/distilgpt2"
USUAL_WORDS = 10_000
SAMPLE_WORDS = 10


def sentences(inputs, words):
    """Held-out ones. The corpus has a few lines that are whole paragraphs."""
    lines = inputs.text(2 * words + 200, held_out=True).read_text("utf-8").splitlines()
    taken = []
    for line in lines:
        if words > 0 and len(line.split()) < 60:
            taken.append(line)
            words -= len(line.split())
    return taken


def text(inputs, words):
    return inputs.made(
        f"neural-{words}.txt", lambda path: path.write_text("\n".join(sentences(inputs, words)), "utf-8")
    )


def lstm(inputs):
    def write(path):
        from fewgram.neural.training import train_neural

        train_neural(text(inputs, USUAL_WORDS), epochs=1, output=path)

    return inputs.made("lstm.fg", write)


@feature("Train a network for one epoch", "Python", sizes=(500, 5000, 50_000), unit="words")
def train(inputs, size):
    def job(arch):
        def prepare():
            from fewgram.neural.training import train_neural

            train_neural(["a", "b"], arch=arch, epochs=1)
            return lambda: train_neural(path, arch=arch, epochs=1)

        return prepare

    path, others = text(inputs, size), ["ffnn", "rnn", "transformer"] if size == 5000 else []
    return {f"fewgram, {arch}": job(arch) for arch in ["lstm", *others]}


@feature("Train an LSTM for one epoch", "CLI", sizes=(500, 5000, 50_000), unit="words")
def train_command(inputs, size):
    job = command("neural", "train", text(inputs, size), "--epochs", 1, "-o", inputs.scratch / "lstm.fg")
    return {"fewgram": job}


@feature("Measure an LSTM's perplexity", "CLI", sizes=(100, 10_000, 100_000), unit="words")
def perplexity(inputs, size):
    return {"fewgram": command("perplexity", lstm(inputs), text(inputs, size + 1))}


@feature("Generate from an LSTM", "CLI", sizes=(10, 500, 5000), unit="sentences")
def generate(inputs, size):
    return {"fewgram": command("generate", lstm(inputs), "-n", size, "--seed", 0)}


@feature("Distil an LSTM into a 4-gram", "CLI", sizes=(10, 200, 2000), unit="sentences")
def distill(inputs, size):
    job = command("neural", "distill", lstm(inputs), "-n", size, "-o", inputs.scratch / "distilled.fg")
    return {"fewgram": job}


def our_model():
    from fewgram.models.pretrained import load_or_fetch

    return load_or_fetch(PRETRAINED)


def their_model():
    from transformers import AutoModelForCausalLM, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(PRETRAINED)
    tokenizer.pad_token = tokenizer.eos_token
    return AutoModelForCausalLM.from_pretrained(PRETRAINED), tokenizer


def their_scorer():
    """Padded batches of sentences of about one length, which is the fastest plain way."""
    import torch

    model, tokenizer = their_model()

    def score_batch(lines):
        ordered, scores = sorted(lines, key=len), []
        for first in range(0, len(ordered), 16):
            marked = [f"{tokenizer.bos_token} {line}." for line in ordered[first : first + 16]]
            batch = tokenizer(marked, padding=True, return_tensors="pt")
            with torch.inference_mode():
                logprobs = model(**batch, use_cache=False).logits[:, :-1].log_softmax(2)
            chosen = logprobs.gather(2, batch.input_ids[:, 1:, None])[..., 0]
            scores += (chosen * batch.attention_mask[:, 1:]).sum(1).tolist()
        return scores

    return score_batch


def scoring(batches):
    def job(make_scorer):
        def prepare():
            score_batch, loaded = make_scorer(), batches()
            return lambda: [score_batch(batch) for batch in loaded]

        return prepare

    return {"fewgram": job(lambda: our_model().score_batch), "transformers": job(their_scorer)}


@feature("Score text with distilgpt2", "Python", sizes=(20, 200, 2000), unit="words")
def score(inputs, size):
    return scoring(lambda: [sentences(inputs, size)])


@feature("Rescore ten readings with distilgpt2", "Python", sizes=(1, 3, 30), unit="utterances")
def rescore(inputs, size):
    def readings():
        """As in a search's list, each differs from the first in a word."""
        chance, lists = random.Random(0), []
        for line in islice(cycle(line for line in sentences(inputs, 2000) if len(line.split()) > 12), size):
            words = line.split()
            places = chance.sample(range(len(words)), 9)
            lists.append([line, *(" ".join([*words[:at], "and", *words[at + 1 :]]) for at in places)])
        return lists

    return scoring(readings)


@feature("Generate from distilgpt2", "Python", sizes=(1, 20, 200), unit="sentences")
def generate_pretrained(inputs, size):
    def ours():
        model = our_model()
        return lambda: list(model.sample(size, seed=0, max_words=SAMPLE_WORDS))

    def theirs():
        model, tokenizer = their_model()
        start = tokenizer(tokenizer.bos_token, return_tensors="pt")
        settings = {"do_sample": True, "top_k": 0, "pad_token_id": tokenizer.eos_token_id}
        return lambda: tokenizer.batch_decode(
            model.generate(**start, **settings, num_return_sequences=size, max_new_tokens=SAMPLE_WORDS + 1)
        )

    return {"fewgram": ours, "transformers": theirs}


@feature("Fine-tune distilgpt2 for one epoch", "CLI", sizes=(30, 300, 3000), unit="words")
def fine_tune(inputs, size):
    options = ["--from", PRETRAINED, "--epochs", 1, "-o", inputs.scratch / "tuned.fg"]
    return {"fewgram": command("neural", "train", text(inputs, size), *options)}

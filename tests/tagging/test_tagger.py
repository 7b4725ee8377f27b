import random
import unicodedata
from dataclasses import replace

import numpy as np
import pytest

from fewgram import Tagger
from fewgram.errors import InputError
from fewgram.modelfile import open_model, write_model
from fewgram.tagging import evaluate
from fewgram.tagging.lexicon import count_lexicon
from fewgram.tagging.reductions import REDUCTIONS, shared_parts
from fewgram.tagging.traits import MAX_TRAITS, character_table, encode, entry_keys, tag_traits, word_traits
from tests.tagging import toy

TEST = toy.sentences(200, seed=1)


def test_unseen_forms_get_their_tags_from_endings_and_agreement(tagger):
    result = evaluate(tagger, TEST)
    assert result.unknown_tokens > 100
    assert result.unknown_accuracy > 0.98
    assert result.known_accuracy > 0.99


def slow_tags(tables, words):
    """The tagger in NumPy, with no summed rows, tree or hash table."""
    first_rows = np.cumsum([0, *tables.trait_views])
    rows = {key: range(*first_rows[at : at + 2]) for at, key in enumerate(tables.trait_keys.tolist())}
    of_word = word_traits(encode(words), np.arange(len(words)), character_table(), tables.lexicon)
    *of_tag, edge = tag_traits(tables.lexicon.tag_parts)
    settled = dict(zip(tables.common_words, tables.settled_tags.tolist(), strict=True))
    tags = [settled.get(word, -1) for word in words]
    leads = [0 if tag < 0 else np.inf for tag in tags]
    for later, order in enumerate([range(len(words)), reversed(range(len(words)))]):
        for at in (at for at in order if leads[at] < 3):
            features = []
            for view, seen in enumerate([at, at + 1, at - 1, at + 2, at - 2]):
                keys = [*edge]
                if 0 <= seen < len(words):
                    keys = [
                        *of_word[seen],
                        *(of_tag[tags[seen]] if seen < at or (later and seen > at) else []),
                    ]
                features += [rows[key][view] for key in keys if view < len(rows.get(key, ()))]
            hidden = np.maximum(0.1 + tables.policy.inputs[features].sum(axis=0), 0)
            scores = tables.policy.outputs[: len(tables.tags)] @ hidden
            tags[at], leads[at] = scores.argmax(), scores.max() - np.sort(scores)[-2]
    return [tables.tags[tag] for tag in tags]


def test_the_compiled_tagger_agrees_with_a_slow_one_on_scrambled_words(tagger):
    rng, words = random.Random(0), [word for sentence in TEST for word, _ in sentence]
    batch = [rng.sample(words, rng.randrange(1, 9)) for _ in range(40)]
    assert tagger.tag_batch(batch) == [slow_tags(tagger._tables, words) for words in batch]


def test_a_second_pass_uses_tags_on_the_right():
    # The first word's tag is set by the fifth, which is out of its sight but within that of the third.
    def sentence(kind):
        return [("first", kind), ("and", "C"), ("third", kind.lower()), ("and", "C"), (kind, "K")]

    rng = random.Random(0)
    train, test = [sentence(rng.choice("AB")) for _ in range(200)], [sentence("A"), sentence("B")]
    assert [evaluate(Tagger.train(train, passes=passes), test).accuracy for passes in (1, 2)] == [0.9, 1]


@pytest.mark.parametrize("reduction", REDUCTIONS)
def test_seven_hundred_tags(reduction):
    tags = [f"{a}{b}{c}" for a in "ABCDEFG" for b in "abcdefghij" for c in "0123456789"]
    rng = random.Random(0)

    def sentence():
        return [
            (f"{rng.randrange(10**6)}x{tag.lower()}".translate(digits), tag) for tag in rng.sample(tags, 10)
        ]

    digits = str.maketrans("0123456789", "klmnopqrst")
    trained = Tagger.train([sentence() for _ in range(900)], reduction=reduction, epochs=4)
    assert len(trained.tags) == 700
    assert evaluate(trained, [sentence() for _ in range(50)]).accuracy > 0.9


@pytest.mark.parametrize("treebank", [[[("sam", "X")]], [[("a", "X"), ("b", "Y"), ("c", "Z")]], TEST[:3]])
def test_a_tiny_treebank_is_learned_by_heart(treebank):
    assert evaluate(Tagger.train(treebank), treebank).accuracy == 1


def test_a_treebank_that_is_one_long_sentence_is_learned():
    undivided = [pair for sentence in toy.sentences(900, seed=0) for pair in sentence]
    assert evaluate(Tagger.train([undivided]), TEST).accuracy > 0.95


def test_batches_threads_and_files_change_nothing(tagger, tagger_file):
    rng = random.Random(0)
    batch = [rng.sample(words, rng.randrange(7)) for words in toy.words_of(toy.sentences(1200, seed=2))]
    expected = [tagger.tag(words) for words in batch]
    assert list(map(len, expected)) == list(map(len, batch))
    assert tagger.tag_batch(iter(batch)) == Tagger.load(tagger_file).tag_batch(batch, threads=3) == expected
    assert tagger.tag_batch([]) == []


def test_training_is_repeatable():
    first, again, other = (
        Tagger.train(TEST, epochs=1, seed=seed)._tables.policy.inputs for seed in (5, 5, 6)
    )
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_odd_words(tagger):
    assert len(tagger.tag(["", " ", "\0", "🙂", "\U0010ffff", "\ud800", "İ", "a" * 100_000, "10 000"])) == 9
    word = next(word for sentence in toy.sentences(9, seed=0) for word, _ in sentence if "č" in word)
    assert tagger.knows([word, unicodedata.normalize("NFD", word), word + "q"]).tolist() == [
        True,
        True,
        False,
    ]


def test_the_richest_word_fits_its_row():
    names = ["N" + format(number, "09b") for number in range(512)]
    words = encode(["some-word"])
    lexicon = count_lexicon(
        entry_keys(words, character_table()), np.zeros(9, np.int32), np.arange(9), shared_parts(names)
    )
    assert 60 < np.count_nonzero(word_traits(words, np.arange(1), character_table(), lexicon)) < MAX_TRAITS


def test_stored_keys_never_change():
    assert entry_keys(encode(["Čaj"]), character_table())[0, :3].tolist() == [
        629044936189115206,
        7793411486020265959,
        -4289196358462945620,
    ]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda tagger: tagger.tag_batch(["dobar dan"]), "list of words"),
        (lambda tagger: tagger.tag(["dobar\ndan"]), "line break"),
        (lambda tagger: tagger.tag_batch([], threads=0), "threads"),
        (lambda _: Tagger.train([[]]), "no tagged words"),
        (lambda _: Tagger.train([["ab", "cd"]]), "sentence 1 should hold"),
        (lambda _: Tagger.train(TEST, passes=11), "between 1 and 10"),
        (lambda _: Tagger.train([[("a", str(tag)) for tag in range(5001)]]), "5,001 tags"),
    ],
)
def test_misuse_is_named(tagger, call, message):
    with pytest.raises(InputError, match=message):
        call(tagger)


def damaged(stored):
    for name, array in stored.arrays.items():
        yield replace(stored, arrays=stored.arrays | {name: array[:-1]})
        if name in ("settled_tags", "trait_views", "entry_tags"):
            yield replace(stored, arrays=stored.arrays | {name: array + 1000})
    for name in stored.settings:
        for value in (7.5, [], [[10**6]], [[]], "x"):
            yield replace(stored, settings=stored.settings | {name: value})
    for name, part in stored.parts.items():
        yield from (replace(stored, parts={name: changed}) for changed in damaged(part))


def test_a_damaged_file_is_refused(tmp_path):
    Tagger.train(TEST[:20], epochs=1).save(tmp_path / "whole.fg")
    with open_model(tmp_path / "whole.fg") as stored:
        variants = list(damaged(stored))
    for variant in variants:
        write_model(variant, tmp_path / "damaged.fg")
        with pytest.raises(InputError, match=r"damaged\.fg: is cut off, damaged"):
            Tagger.load(tmp_path / "damaged.fg")

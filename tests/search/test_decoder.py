import logging
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby, pairwise, product

import numpy as np
import pytest

import fewgram
from fewgram import Decoder, FewgramError, Match
from tests.search.planting import LETTERS, SUBWORDS, drown, mishear, plant

both_alphabets = pytest.mark.parametrize("labels", [LETTERS, SUBWORDS], ids=["letters", "subwords"])


@both_alphabets
@pytest.mark.parametrize("strict", [False, True])
def test_a_sentence_of_the_grammar_gives_its_rule_and_slots(kiosk, labels, strict):
    result = Decoder(labels, kiosk, strict=strict).decode(plant("i want a large apple pie with jam", labels))
    assert result.text == "i want a large apple pie with jam"
    assert result.match == Match("order", {"size": "large", "snack": "apple pie", "topping": "jam"})


@both_alphabets
@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize(
    "said",
    [
        "",
        "where is the railway station",
        "i want a large waffle",
        "i want a salted pretzel",
        "i want a bagel with no salt",
        "i want a bagel lights on",
        "i want a",
        "lights",
        "lights of",
    ],
)
def test_anything_else_is_written_down_and_does_not_match(kiosk, labels, strict, said):
    result = Decoder(labels, kiosk, strict=strict).decode(plant(said, labels))
    assert (result.text, result.match) == (said, None)


@pytest.mark.parametrize("strict", [False, True])
def test_the_model_repairs_what_was_barely_misheard(kiosk, strict):
    scores = mishear("i want a small pretzel", "i wont a small pretsel")
    assert Decoder(LETTERS).decode(scores).text == "i wont a small pretsel"
    assert Decoder(LETTERS, kiosk, strict=strict).decode(scores).match.slots["snack"] == "pretzel"


def test_strict_search_brings_back_a_word_lost_in_noise(kiosk):
    scores = drown("i want a small bagel", "small", lead=0.5)
    assert Decoder(LETTERS).decode(scores).text == "i want a bagel"
    assert Decoder(LETTERS, kiosk, strict=True).decode(scores).text == "i want a small bagel"


@pytest.mark.parametrize("strict", [False, True])
def test_even_a_faint_no_is_never_dropped(kiosk, strict):
    scores = drown("i want a bagel with no salt", "no", lead=-0.1)
    result = Decoder(LETTERS, kiosk, strict=strict).decode(scores)
    assert (result.text, result.match) == ("i want a bagel with no salt", None)


def test_soft_search_changes_no_number_that_was_heard(model_of):
    model = model_of("public <dose> = take nine tablets;")
    assert Decoder(LETTERS, model).decode(mishear("take nine tablets", "take five tablets", 0.2)).text == (
        "take five tablets"
    )


def test_one_word_commands_refuse_silence_and_a_rhyme(model_of):
    decoder = Decoder(LETTERS, model_of("public <answer> = go | stop;"), strict=True)
    assert decoder.decode(plant("go", margin=9)).match == Match("answer")
    assert decoder.decode(plant("so", margin=9)).match is None
    assert decoder.decode(plant("", margin=2)).match is None


def test_a_grammar_that_is_not_regular_is_confirmed_by_the_parser(model_of):
    decoder = Decoder(LETTERS, model_of("public <nest> = up [<nest>] down;"), strict=True)
    assert decoder.decode(plant("up up up down down down")).match == Match("nest")
    assert decoder.decode(plant("up up down")).match is None


def test_without_a_model_or_at_weight_zero_the_text_is_the_best_path(kiosk):
    for seed in range(10):
        scores = np.random.default_rng(seed).normal(0, 3, (60, len(LETTERS)))
        best = [LETTERS[label] for label, _ in groupby(scores.argmax(axis=1)) if label > 3]
        expected = " ".join("".join(best).lower().replace("|", " ").split())
        assert Decoder(LETTERS).decode(scores).text == expected
        assert Decoder(LETTERS, kiosk, lm_weight=0).decode(scores).text == expected


@both_alphabets
@pytest.mark.parametrize("strict", [False, True])
def test_any_chunking_gives_the_same_result_and_settled_words_stay(kiosk, labels, strict):
    decoder = Decoder(labels, kiosk, strict=strict)
    for seed in range(8):
        random = np.random.default_rng(seed)
        scores = plant("i want no small apple pie with ten jam lights off " * 3 + "then", labels, margin=7)
        scores += random.normal(0, 1.5, scores.shape).astype(np.float32)
        whole, stream, settled = decoder.decode(scores), decoder.stream(), 0
        unread = decoder.stream()
        for chunk in np.split(scores, np.sort(random.integers(len(scores), size=40))):
            stream.copy().feed(scores[:20])
            stream.feed(chunk)
            unread.feed(chunk)
            partial, now_settled = stream.partial()
            assert (partial, now_settled) == unread.copy().partial()
            assert partial.text.split()[:now_settled] == whole.text.split()[:now_settled]
            settled = max(settled, now_settled)
        assert stream.finish() == whole
        assert strict or settled > len(whole.words) // 2


@both_alphabets
def test_word_times_are_ordered_and_confidence_follows_the_scores(kiosk, labels):
    scores = plant("lights on in the attic", labels)
    words = Decoder(labels, kiosk, frame_seconds=0.1).decode(scores).words
    assert (words[0].start, words[-1].end) == pytest.approx((0.1, 0.1 * (len(scores) - 1)))
    assert all(first.start < first.end <= second.start for first, second in pairwise(words))
    assert min(word.confidence for word in words) > 0.99


def test_confidence_is_that_of_the_weakest_letter():
    (word,) = Decoder(LETTERS).decode(mishear("cat", "cut", lead=1.0)).words
    assert word.confidence == pytest.approx(1 / (1 + np.exp(-1)), abs=1e-3)


def test_an_hmm_is_sure_of_a_word_that_keeps_to_the_best_of_many_close_states():
    scores = np.full((4, 50), -0.5)
    scores[:, 0], scores[range(4), [1, 1, 2, 3]] = -20, 0
    decoder = Decoder(list(map(str, range(50))), fewgram.train(["go"]), pronounce=lambda _word: [(1, 2)])
    assert decoder.decode(scores).words[0].confidence == pytest.approx(np.exp(-0.5 / 4))


def test_a_long_matrix_keeps_every_word(kiosk):
    text = " ".join(["i want a bagel", "and then some"] * 400)
    assert Decoder(LETTERS, kiosk).decode(plant(text, margin=7)).text == text


def test_equal_scores_everywhere_do_not_overflow_the_beam(kiosk):
    for strict in (False, True):
        assert Decoder(SUBWORDS, kiosk, strict=strict).nbest(np.zeros((30, len(SUBWORDS))), 20)


def test_hotwords_count_as_whole_phrases_however_many_there_are():
    crowd = [f"name {a}{b}{c}" for a in "bcdfg" for b in "aeiou" for c in "klmnprst"]
    decoder = Decoder(LETTERS, hotwords=["Ana Kovak", *crowd])
    assert decoder.decode(mishear("call ana kovak now", "call ama kovac now", 2)).text == "call ana kovak now"
    assert decoder.decode(mishear("call ana later now", "call ama later now", 2)).text == "call ama later now"


def test_a_swapped_list_is_heard_in_place_of_the_old_one(kiosk):
    decoder = Decoder(LETTERS, kiosk.with_lists({"snack": ["kolach"]}), strict=True)
    assert decoder.decode(mishear("i want a kolach", "i want a colach")).match.slots == {"snack": "kolach"}
    assert decoder.decode(plant("i want a bagel")).match is None


def test_czech_words_with_planted_scores(model_of):
    labels = ["[PAD]", "[UNK]", "|", *"abcdehiklmnoprstuvyzáéíčřšž"]
    model = model_of("public <pain> = bolí mě (břicho | záda) {part};".replace("mě", "i"))
    scores = np.full((13, len(labels)), -14.0)
    scores[range(13), [labels.index(letter) for letter in "bolí|i|bricho"]] = 0
    scores[8, labels.index("ř")] = -1
    assert Decoder(labels, model).decode(scores).match.slots == {"part": "břicho"}


@pytest.mark.parametrize(
    ("labels", "blank", "path", "text"),
    [
        (["", " ", "a", "b"], 0, [2, 0, 2, 1, 3], "aa b"),
        (["a", "b", " ", "_"], -1, [0, 3, 0, 2, 2, 1], "aa b"),
        (["[PAD]", "[UNK]", "a", "##b"], 0, [2, 3, 1, 2], "ab a"),
        (["<blank>", "▁Hi", "▁hi", ",", "▁you"], 0, [1, 3, 4, 2], "Hi, you hi"),
        (["<pad>", "日", "本"], 0, [1, 2, 0, 2], "日本本"),
    ],
)
def test_label_conventions(labels, blank, path, text):
    assert Decoder(labels, blank=blank).decode(9 * np.eye(len(labels))[path]).text == text


def test_logits_log_probabilities_and_probabilities_agree(kiosk):
    logits = mishear("lights off", "lights aff")
    probabilities = np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)
    read_only = np.asfortranarray(np.log(probabilities), float)
    read_only.flags.writeable = False
    decoder = Decoder(LETTERS, kiosk)
    assert {decoder.decode(scores).text for scores in (logits, probabilities, read_only)} == {"lights off"}


def test_an_upper_case_model_works_and_unspellable_words_are_only_noted(caplog):
    lm = fewgram.train(["THE DOSE WAS DOUBLED", "THE CAFÉ WAS R2D2"] * 5, order=2)
    with caplog.at_level(logging.INFO, "fewgram"):
        decoder = Decoder(LETTERS, lm)
    assert "2, such as 'CAFÉ', 'R2D2'" in caplog.text
    assert (
        decoder.decode(mishear("the dose was doubled", "the doze was doubled")).text == "the dose was doubled"
    )


def test_a_word_that_the_labels_cannot_spell_is_named_with_its_place(model_of):
    with pytest.raises(FewgramError, match=r"grammar\.jsgf:4\b.*'café'.*'é'"):
        Decoder(LETTERS, model_of("public <s> = tea\n| café;"))
    with pytest.raises(FewgramError, match=r"drink\.txt:2\b.*'café'"):
        Decoder(LETTERS, model_of("public <s> = <drink>;", drink=["tea", "iced café"]))


@pytest.mark.parametrize(
    ("scores", "message"),
    [
        (np.zeros((5, 7)), r"frames by 32 labels.*\(5, 7\)"),
        (np.zeros((1, 5, 32)), "frames by 32 labels"),
        (np.vstack([np.zeros((3, 32)), np.full((1, 32), np.nan)]), "frame 3"),
        (np.full((2, 32), -np.inf), "frame 0"),
    ],
)
def test_bad_scores_are_refused(scores, message):
    with pytest.raises(FewgramError, match=message):
        Decoder(LETTERS).decode(scores)


@pytest.mark.parametrize(
    "options", [{"blank": 32}, {"strict": True}, {"beam": 0}, {"lm_weight": -1}, {"word_bonus": np.nan}]
)
def test_bad_options_are_refused(options):
    with pytest.raises(FewgramError):
        Decoder(LETTERS, **options)


def test_no_frames_give_no_words(kiosk):
    for strict in (False, True):
        assert Decoder(LETTERS, kiosk, strict=strict).decode(np.zeros((0, len(LETTERS)))).words == ()


def test_threads_can_share_a_decoder(kiosk):
    texts = ["lights on", "i want a pretzel with salt", "something else"] * 20
    with ThreadPoolExecutor(4) as pool:
        assert [one.text for one in pool.map(Decoder(LETTERS, kiosk).decode, map(plant, texts))] == texts


def test_a_tokenizers_vocabulary_gives_each_label_its_column():
    scores = plant("lights on")
    assert (
        Decoder({label: LETTERS.index(label) for label in sorted(LETTERS)}).decode(scores).text == "lights on"
    )
    with pytest.raises(FewgramError, match="0 to 1, each once"):
        Decoder({"<pad>": 0, "a": 2})
    with pytest.raises(FewgramError, match="must be strings"):
        Decoder({0: "<pad>", 1: "a"})


@pytest.mark.parametrize("labels", [[" ", "a", ""], ["a", "|", "[PAD]"], ["▁the", "a", "<blank>"]])
def test_a_letter_is_not_taken_for_the_blank(labels):
    with pytest.raises(FewgramError, match="Give blank=2"):
        Decoder(labels)


def test_probabilities_in_half_precision_are_probabilities():
    scores = np.array([[0.1, 0.8, 0.1], [0.9, 0.05, 0.047]], np.float16)
    assert Decoder(["", "a", "b"]).decode(scores).words[0].confidence == pytest.approx(0.8, abs=0.01)


@pytest.mark.parametrize("space", [[], ["|"]])
def test_a_model_of_characters_guides_labels_that_are_characters(space):
    labels = ["<pad>", *"薬楽を飲む見る", *space]
    lm = fewgram.train(["薬を飲む", "楽を見る"] * 20, characters=True)
    path = [labels.index(label) for label in ["楽", "を", *space, "飲", "む"]]
    scores = 14 * np.eye(len(labels))[path]
    scores[0, labels.index("薬")] = 13
    assert Decoder(labels).decode(scores).text.replace(" ", "") == "楽を飲む"
    assert Decoder(labels, lm).decode(scores).text == ("薬を 飲む" if space else "薬を飲む")
    with pytest.raises(FewgramError, match="labels are characters"):
        Decoder(SUBWORDS, lm)


def test_reweighting_gives_what_a_new_decoder_would(kiosk):
    scores = mishear("i want a small pretzel", "i wont a small pretsel", lead=6)
    weak, strong = (Decoder(LETTERS, kiosk, lm_weight=weight, word_bonus=1) for weight in (0.1, 2))
    assert weak.reweighted(2, 1).decode(scores) == strong.decode(scores) != weak.decode(scores)


def test_many_readings_are_the_best_spellings_in_order():
    choices = np.random.default_rng(0).normal(0, 0.5, (6, 3))
    scores = np.full((12, 4), -50.0)
    scores[::2, 1:], scores[1::2, 0] = choices, 0
    ranked = sorted(product(range(3), repeat=6), key=lambda path: -choices[range(6), path].sum())
    found = Decoder(["", *"abc"]).nbest(scores, 300)
    assert [one.text for one in found] == ["".join("abc"[at] for at in path) for path in ranked[:300]]


def test_a_word_of_absurd_length_is_not_searched(caplog):
    with caplog.at_level(logging.INFO, "fewgram"):
        Decoder(LETTERS, fewgram.train(["a " + "b" * 200, "c" * 201]))
    assert "search: 1, such as 'ccc" in caplog.text
    with pytest.raises(FewgramError, match="over 200 letters"):
        Decoder(LETTERS, hotwords=["c" * 201])


@pytest.mark.parametrize(("heard", "expected"), [("Nine", "fine"), ("5", "a"), ("Don’t", "donut")])
def test_numbers_and_negations_are_kept_however_the_labels_write_them(heard, expected):
    labels = ["<pad>", "▁take", f"▁{heard}", f"▁{expected}"]
    scores = np.array([[0, 14, 0, 0], [0, 0, 14, 13.9]])
    assert Decoder(labels, fewgram.train([f"take {expected}"] * 50)).decode(scores).text == f"take {heard}"

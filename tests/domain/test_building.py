import math
import random

import numpy as np
import pytest

import fewgram
from fewgram.domain.building import build_and_report, model_for, open_domain
from fewgram.domain.folder import builtin_names, is_domain, load_domain
from fewgram.domain.materials import Request
from fewgram.errors import InputError
from fewgram.grammar.matching import Matcher
from fewgram.grammar.sampling import sample

GRAMMAR = """#JSGF V1.0;
grammar pharmacy;
public <order> = /3/ i need <drug> {drug} [please] | /1/ do you sell <drug> {drug} | /1/ thank you;
"""
DRUGS = "aspirin\nIbuprofen\nfolic acid\n"
WEATHER = ["it is raining today", "the sun is out today", "it is cold", "is it raining"]


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")
    return folder


@pytest.fixture
def pharmacy(tmp_path):
    return write(tmp_path / "pharmacy", {"grammar.jsgf": GRAMMAR, "lists/drug.txt": DRUGS})


def build(domain=None, common_words=300, **options):
    return fewgram.build(domain, common_words=common_words, **options)


def report(domain, **options):
    return build_and_report(Request(open_domain(domain, None, None), common_words=300, **options))


def total_after(model, history):
    state = model.start()
    for word in model.vocabulary.encode(history.split()).tolist():
        state = model.step(state, word)[1]
    return np.exp(model.next_logprobs(state)).sum()


@pytest.mark.parametrize("order", [1, 2, 5])
def test_all_sources_together_sum_to_one_in_both_formats(kenlm, pharmacy, tmp_path, order):
    model = build(pharmacy, text=["Is aspirin safe?", "I need 2 boxes"], background=WEATHER, order=order)
    for name in ("model.fg", "model.arpa"):
        model.save(tmp_path / name)
        loaded = fewgram.load(tmp_path / name)
        assert "two" in loaded.vocabulary
        for history in ["", "i need", "i need folic", "it is", "xyzzy"]:
            assert total_after(loaded, history) == pytest.approx(1, abs=1e-4)
    assert kenlm.Model(str(tmp_path / "model.arpa")).order == max(order, 2)


def test_the_grammars_weights_show_in_the_scores(pharmacy):
    model = build(pharmacy)
    assert (
        model.score("i need aspirin") > model.score("do you sell aspirin") > model.score("aspirin you need")
    )
    assert model.score("i need ibuprofen") == pytest.approx(model.score("i need folic acid"), abs=0.01)


def test_a_saved_model_keeps_its_grammar(pharmacy, tmp_path):
    build(pharmacy).save(tmp_path / "model.fg")
    match = Matcher(fewgram.load(tmp_path / "model.fg").grammar).match(["i", "need", "folic", "acid"])
    assert (match.rule, match.slots) == ("order", {"drug": "folic acid"})
    assert str(tmp_path).encode() not in (tmp_path / "model.fg").read_bytes()


def test_a_lists_length_leaves_its_carrier_alone(pharmacy):
    short = build(pharmacy)
    many = [f"z{''.join(random.Random(n).choices('abcdefgh', k=9))}" for n in range(2999)]
    long = build(write(pharmacy, {"lists/drug.txt": "\n".join(["aspirin", *many])}))
    assert long.score("thank you") == pytest.approx(short.score("thank you"), abs=1e-4)
    assert short.score("i need aspirin") - long.score("i need aspirin") == pytest.approx(
        math.log(1000), abs=0.01
    )


def test_a_sentence_about_one_medicine_teaches_about_all(pharmacy):
    with_list = build(pharmacy, text=["my mother swears by aspirin every day"])
    without = build(pharmacy, text=["my mother swears by gin every day"])
    other = "my mother swears by folic acid every day"
    assert with_list.score(other) > without.score(other) + math.log(10)


def test_common_words_make_other_speech_likelier(pharmacy):
    def open_score(model):
        scores = model.token_scores(["people said it was good"])
        return scores.logprob.sum() - np.count_nonzero(~scores.known) * math.log(1e6)

    assert open_score(build(pharmacy)) > open_score(build(pharmacy, common_words=0)) + 20


def test_a_language_that_wordfreq_lacks_gets_no_english(caplog):
    assert "the" not in build(text=["habari ya asubuhi"], language="sw").vocabulary
    assert "No common words are known for the language 'sw'" in caplog.text


def test_dev_text_moves_the_weight_to_the_source_that_predicts_it(pharmacy):
    def shares(dev):
        return {
            each.source: each.share for each in report(pharmacy, background=WEATHER, dev=dev).contributions
        }

    orders, weather = shares(list(sample(load_domain(pharmacy).grammar, 50, 0))), shares(WEATHER * 10)
    assert orders["grammar"] > weather["grammar"] + 0.2
    assert weather["background"] > orders["background"] + 0.2


def test_cross_validation_lowers_perplexity_and_learns_the_grammars_weights(pharmacy):
    drugs = random.Random(0).choices(["aspirin", "ibuprofen", "folic acid"], k=40)
    built = report(pharmacy, text=[f"do you sell {drug}" for drug in drugs])
    assert built.validation.fitted < built.validation.usual
    assert built.validation.grammar_learned
    assert sum(each.startswith("do you") for each in sample(built.model.grammar, 100, 0)) > 60


def test_sentences_that_do_not_parse_leave_the_grammars_weights(pharmacy):
    assert not report(pharmacy, text=WEATHER).validation.grammar_learned


@pytest.mark.parametrize("text", [["yes"], ["yes", "yes"], ["yes", "no", "word " * 4000]])
def test_any_text_gives_a_valid_model_with_no_domain(text):
    model = build(text=text, common_words=0)
    assert total_after(model, "yes") == pytest.approx(1, abs=1e-4)
    assert model.score("yes") > model.score("yes yes")


def test_a_folder_of_lists_alone_keeps_its_phrases_in_arpa(tmp_path):
    model = build(write(tmp_path, {"lists/drug.txt": DRUGS})).to_ngram()
    assert model.score("folic acid") > model.score("acid folic") + 2


def test_a_list_that_the_grammar_does_not_name_is_known_and_can_be_swapped(pharmacy):
    model = build(write(pharmacy, {"lists/patient.txt": "Zdeněk Novák"}))
    assert "zdeněk" in model.vocabulary
    assert "zdeněk" not in model.with_lists({"patient": ["Ann"]}).vocabulary


def test_an_arpa_background_is_put_into_spoken_form(pharmacy, tmp_path):
    fewgram.train(WEATHER, 3).save(tmp_path / "lower.arpa")
    fewgram.train([sentence.upper() for sentence in WEATHER], 3).save(tmp_path / "upper.arpa")
    unnamed = (tmp_path / "upper.arpa").rename(tmp_path / "upper")
    from_text = build(pharmacy, background=WEATHER, order=3).score_batch(WEATHER)
    for path in (tmp_path / "lower.arpa", unnamed):
        assert build(pharmacy, background=path, order=3).score_batch(WEATHER) == pytest.approx(
            from_text, abs=0.02
        )


def test_a_background_with_markers_and_several_spellings_sums_to_one(tmp_path):
    fewgram.train(["It is <sil> cold , it IS", "it is 21 [noise]"], 4).save(tmp_path / "mixed.arpa")
    model = build(background=tmp_path / "mixed.arpa", order=2, common_words=0)
    assert (model.order, set(model.vocabulary.words[3:])) == (2, {"it", "is", "cold"})
    assert total_after(model, "it") == pytest.approx(1, abs=1e-4)


def test_a_grammar_with_too_many_ngrams_keeps_the_commonest(pharmacy, monkeypatch):
    whole = report(pharmacy).contributions[0].ngrams
    monkeypatch.setattr("fewgram.domain.sources.MAX_GRAMMAR_NGRAMS", 14)
    built = report(pharmacy)
    assert built.contributions[0].ngrams < whole
    assert total_after(built.model, "do you") == pytest.approx(1, abs=1e-4)


def test_settings_and_sentences_come_from_the_folder(tmp_path):
    settings = '\ufeffLanguage =\xa0"CS"\r\norder = 2\r\nbackground = "obecné.txt"\r\n'
    files = {"domain.toml": settings, "Sentences.txt": "Mám 5 balíků.", "obecné.txt": "Venku prší."}
    model = build(write(tmp_path, files), common_words=0)
    assert (model.language, model.order) == ("cs", 2)
    assert {"pět", "prší"} <= set(model.vocabulary.words)


def test_lists_are_read_in_the_language_of_the_grammars_header(tmp_path):
    grammar = "#JSGF V1.0 UTF-8 cs;\ngrammar g;\npublic <s> = okno <window>;"
    write(tmp_path, {"okna.jsgf": grammar, "lists/window.txt": "5"})
    assert load_domain(tmp_path / "okna.jsgf").grammar.lists["window"].entries[0].spoken == "pět"


def test_a_folder_of_the_users_comes_before_a_builtin_domain(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path, {"clinic/sentences.txt": "hello", "post-office/recording.wav": ""})
    assert {"clinic", "post-office"} <= set(builtin_names())
    assert load_domain("clinic").optional_grammar is None
    assert load_domain("post-office").grammar.lists
    assert [is_domain(name) for name in ("clinic-cs", "a.jsgf", "a.fg", "a.arpa")] == [
        True,
        True,
        False,
        False,
    ]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (
            {"domain.toml": 'langauge = "en"'},
            "domain.toml: there is no setting 'langauge'. Did you mean language",
        ),
        ({"domain.toml": "language = en"}, "domain.toml: Invalid value (at line 1"),
        ({"domain.toml": "order = true"}, "order must be a whole number"),
        ({"domain.toml": "order = " + "[" * 5000}, "domain.toml: "),
        ({"domain.toml": 'language = "English"'}, "domain.toml: 'English' is not a language code"),
        ({"domain.toml": "order = 0"}, "order must be between 1 and"),
        ({"domain.toml": 'background = "gone.txt"'}, "gone.txt: cannot be read"),
        ({"domain.toml": 'background = "a.txt"', "a.txt": "\n?\n"}, "a.txt: this background has no words"),
        ({"lists/drug.txt": "\n"}, "drug.txt: this list has no entry"),
        ({"grammar.jsgf": GRAMMAR.replace("sell <drug>", "sell <drugs>")}, "grammar.jsgf:3"),
    ],
)
def test_a_bad_domain_gets_a_message_and_leaves_the_old_model(cli, pharmacy, tmp_path, files, message):
    output = write(tmp_path, {"model.fg": "old"}) / "model.fg"
    run = cli("build", write(pharmacy, files), "-o", output)
    assert (run.status, output.read_text()) == (1, "old")
    assert message in run.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-o", "m.fg"], "nothing to build from"),
        (["clinik", "-o", "m.fg"], "built-in domains are clinic,"),
        ([".", "-o", "m.fg"], "needs grammar.jsgf"),
        (["clinic", "-o", "m.bin"], "must end in .fg"),
        (["clinic", "-o", "gone/m.fg"], "no such folder"),
        (["--text", "gone.txt", "-o", "m.fg"], "gone.txt: cannot be read"),
        (["--background", "gone.arpa", "-o", "m.fg"], "gone.arpa: cannot be read"),
    ],
)
def test_bad_arguments_get_a_message(cli, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    run = cli("build", *arguments)
    assert run.status == 1
    assert message in run.err


def test_a_spreadsheet_in_place_of_a_domain_points_to_import(tmp_path):
    with pytest.raises(InputError, match="fewgram import"):
        model_for(write(tmp_path, {"stock.csv": "Product\nZinc"}) / "stock.csv")


def test_the_command_reports_each_source(cli, pharmacy, tmp_path):
    write(tmp_path, {"said.txt": "is aspirin safe\ni need gin", "general.txt": "\n".join(WEATHER)})
    arguments = [
        "--text",
        tmp_path / "said.txt",
        "--background",
        tmp_path / "general.txt",
        "--common-words",
        50,
    ]
    records = cli("build", pharmacy, *arguments, "-o", tmp_path / "m.fg", "--json").records
    names = ["grammar", "sentences", "sentences, generalised", str(tmp_path / "general.txt"), "other words"]
    assert [record["source"] for record in records] == names
    assert sum(record["share"] for record in records) == pytest.approx(1)
    run = cli("build", pharmacy, *arguments, "-o", "-")
    assert run.out.startswith("\\data\\")
    assert "8 held-out words" in run.err


def test_a_list_from_a_file_replaces_the_old_one_in_scores_and_grammar(pharmacy, tmp_path):
    build(pharmacy).save(tmp_path / "model.fg")
    today = write(tmp_path, {"today.txt": "Zovirax\n"}) / "today.txt"
    model = model_for(tmp_path / "model.fg", {"Drug": today})
    assert model.score("i need zovirax") > model.score("i need aspirin")
    assert Matcher(model.grammar).match(["i", "need", "zovirax"])
    assert not Matcher(model.grammar).match(["i", "need", "aspirin"])


def test_every_inflected_form_must_be_swapped(tmp_path):
    grammar = "#JSGF V1.0 UTF-8 cs;\ngrammar g;\npublic <s> = to je <drug> | chci <drug:acc>;"
    files = {"lists/drug.csv": "spoken,acc\nvoda,vodu", "new.csv": "spoken,acc\nkáva,kávu", "new.txt": "káva"}
    domain = write(tmp_path, {"grammar.jsgf": grammar, **files})
    model = build(domain)
    assert model_for(model, {"drug": domain / "new.csv"}).lists["drug:acc"].entries[0].spoken == "kávu"
    with pytest.raises(InputError, match=r"'drug:acc'.* add the column acc"):
        model_for(model, {"drug": domain / "new.txt"})
    with pytest.raises(InputError, match="drug:acc"):
        model.with_lists({"drug": ["káva"]})
    with pytest.raises(InputError, match="drug:acc"):
        model_for(write(domain, {"grammar.jsgf": grammar.replace("<drug> |", "")}), {"drug": ["káva"]})


def test_a_list_whose_file_name_has_spaces_is_stored_and_swapped(tmp_path):
    domain = write(
        tmp_path / "lékárna u nás", {"lists/Stock list (1).txt": DRUGS, "sentences.txt": "Aspirin?"}
    )
    build(domain).save(tmp_path / "model.fg")
    model = model_for(tmp_path / "model.fg", {"Stock list (1)": ["zinc"]})
    assert model.lists["stock_list_(1)"].entries[0].spoken == "zinc"


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffIs Zoë’s\xa0aspirin SAFE? \r\n\r\n  Take 2 a day\r\n",
        "is zoe\u0308's aspirin safe\rtake two a day",
    ],
)
def test_sentences_as_people_save_them(tmp_path, text):
    clean = build(text=["is zoë's aspirin safe", "take two a day"])
    (tmp_path / "Sentences.TXT").write_bytes(text.encode())
    assert build(tmp_path).score("take zoë's aspirin") == clean.score("take zoë's aspirin")


def test_a_list_that_the_model_lacks_is_an_error(pharmacy):
    with pytest.raises(InputError, match=r"no list called 'patient'\. Its lists are: drug"):
        model_for(pharmacy, {"patient": ["Ann"]})
    with pytest.raises(InputError, match="It has none"):
        model_for(fewgram.train(WEATHER), {"patient": ["Ann"]})


def test_a_background_that_predicts_sentence_starts_sums_to_one(tmp_path):
    unigrams = "-0.6 <s> 0\n-0.6 </s> -1\n-0.3 yes 0"
    arpa = (
        f"\\data\\\nngram 1=3\nngram 2=1\n\n\\1-grams:\n{unigrams}\n\n\\2-grams:\n-0.1 yes <s>\n\n\\end\\\n"
    )
    model = build(background=write(tmp_path, {"odd.arpa": arpa}) / "odd.arpa")
    assert total_after(model, "yes") == pytest.approx(1, abs=1e-4)


def test_samples_that_repeat_the_sentences_add_words_but_sway_no_weights(pharmacy):
    said = [f"{start} {drug}" for start in ("is it", "no more", "i took") for drug in ("zinc", "iron")]
    sampled = [*said * 5, "any cough syrup"]
    plain, fed = report(pharmacy, text=said), report(pharmacy, text=said, sampled=sampled)
    assert fed.validation == plain.validation
    assert report(pharmacy, text=said, background=sampled).validation.fitted < plain.validation.fitted / 2
    assert fed.model.score("any cough syrup") > plain.model.score("any cough syrup")
    assert total_after(fed.model, "any") == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("option", ["--background", "--sampled", "--tagger"])
def test_no_model_that_goes_in_is_written_over(cli, tmp_path, option):
    given = tmp_path / "given.fg"
    given.write_bytes(b"costly")
    run = cli("build", "post-office", option, given, "-o", given)
    assert (run.status, given.read_bytes()) == (1, b"costly")
    assert "is also an input" in run.err

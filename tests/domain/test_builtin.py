import re
from functools import cache

import pytest

import fewgram
from fewgram.domain.folder import builtin_names, load_domain
from fewgram.grammar.matching import Matcher
from fewgram.text.normalize import tokenize
from fewgram.text.wordlist import list_words

domain = cache(load_domain)


@cache
def matcher(name):
    return Matcher(domain(name).grammar)


def match(name, sentence):
    return matcher(name).match(tokenize(sentence, domain(name).language))


@pytest.mark.parametrize(
    ("name", "sentence"),
    [
        ("clinic", "does the pain go anywhere else"),
        ("clinic-cs", "jak dlouho to trvá"),
        ("post-office", "how would you like to pay"),
        ("post-office-cs", "jak to chcete poslat"),
    ],
)
def test_each_builds_and_prefers_its_own_word_order(name, sentence):
    model = fewgram.build(domain(name), order=3)
    assert model.score(sentence) > model.score(" ".join(reversed(sentence.split()))) + 10


@pytest.mark.parametrize("name", builtin_names())
def test_words_use_the_plain_alphabet_and_every_list_is_used(name):
    grammar = domain(name).grammar
    letters = "[a-z']+" if domain(name).language == "en" else "[a-záčďéěíňóřšťúůýž]+"
    words = [*grammar.word_places, *list_words(grammar.lists.values())]
    assert [word for word in words if not re.fullmatch(letters, word)] == []
    named = {key.partition(":")[0] for key in grammar.lists}
    assert named == {key.partition(":")[0] for key in domain(name).folder_lists}


@pytest.mark.parametrize(
    ("name", "sentence", "slots"),
    [
        ("clinic", "OK, right.", {"topic": "acknowledgement"}),
        ("clinic", "Um, and have you, have you had any night sweats at all?", {"symptom": "night sweats"}),
        ("clinic", "Are you allergic to latex?", {"allergen": "latex"}),
        (
            "clinic",
            "You can take some naproxen twice a day.",
            {"drug": "naproxen", "frequency": "twice a day"},
        ),
        ("clinic", "I take ramipril 2.5mg.", {"dose": "two point five milligrams"}),
        ("clinic", "It sounds like you might have an ear infection.", {"condition": "ear infection"}),
        ("clinic", "If it gets worse, then please call us back.", {"topic": "advice"}),
        ("clinic-cs", "A máte rýmu?", {"symptom": "rýma"}),
        ("clinic-cs", "Léčíte se se sennou rýmou?", {"condition": "senná rýma"}),
        ("clinic-cs", "Napíšu vám Ibalgin 400 mg.", {"drug": "ibalgin", "dose": "čtyři sta miligramů"}),
        ("clinic-cs", "Maminka měla cukrovku.", {"condition": "cukrovka"}),
        ("post-office", "I'd like to send this parcel to Canada.", {"destination": "canada"}),
        ("post-office", "That's £3.50, please.", {"price": "three pounds fifty"}),
        ("post-office", "Have you got any ID?", {"topic": "collecting"}),
        ("post-office-cs", "Chtěla bych poslat zásilku na Slovensko.", {"destination": "Slovensko"}),
        ("post-office-cs", "Dělá to 289 Kč.", {"price": "dvě stě osmdesát devět korun"}),
    ],
)
def test_typical_sentences_parse(name, sentence, slots):
    found = match(name, sentence).slots
    assert {slot: found.get(slot, "").lower() for slot in slots} == {k: v.lower() for k, v in slots.items()}


@pytest.mark.parametrize(
    ("name", "right", "wrong"),
    [
        ("clinic-cs", "máte vysokou horečku", "máte vysoká horečka"),
        ("clinic-cs", "bolí vás hlava", "bolí vás hlavu"),
        ("clinic-cs", "trpíte nespavostí", "trpíte nespavost"),
        ("clinic-cs", "léčím se se zánětem", "léčím se s zánětem"),
        ("clinic-cs", "otec měl infarkt", "otec měla infarkt"),
        ("clinic-cs", "byla jste operovaná", "byla jste operovaný"),
        ("clinic-cs", "trvá to tři dny", "trvá to tři dní"),
        ("clinic-cs", "trvá to pět dní", "trvá to pět dny"),
        ("clinic-cs", "berte dvě tablety ráno", "berte dva tablety ráno"),
        ("post-office-cs", "bude to dvě koruny", "bude to dvě korun"),
        ("post-office-cs", "bude to pět set korun", "bude to pět sta korun"),
        ("post-office-cs", "chci poslat zásilku do brna", "chci poslat zásilka do brna"),
        ("post-office-cs", "chci poslat dopis do prahy", "chci poslat dopis do praha"),
        ("post-office-cs", "jmenuji se eva nováková", "jmenuji se eva novák"),
    ],
)
def test_czech_agrees(name, right, wrong):
    assert match(name, right)
    assert match(name, wrong) is None

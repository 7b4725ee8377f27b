import random
import unicodedata

import pytest

from fewgram.text.normalize import normalize_all, tokenize

SPOKEN = [
    ("en", "Don’t 'take' it, O`Neill!", "don't take it o'neill"),
    ("en", "para\xadceta\u200bmol™\xa0ﬁne—well-known ❤️", "paracetamol fine well known"),
    ("en", "2.5mg, 1 mg or .5 ml", "two point five milligrams one milligram or zero point five milliliters"),
    ("en", "0.05 1.50 2.0", "zero point zero five one point five zero two"),
    ("en", "1,500 1,2,3", "one thousand five hundred one two three"),
    ("en", "2,000,000.5", "two million point five"),
    ("en", "5 100 mg tablets", "five one hundred milligram tablets"),
    ("en", "500mg twice, a £10 note", "five hundred milligrams twice a ten pound note"),
    (
        "en",
        "007 1984 1500 2000 mg",
        "zero zero seven nineteen eighty four one thousand five hundred two thousand milligrams",
    ),
    ("en", "$5.50 £1 €0.99 £0.20", "five dollars fifty one pound ninety nine cents twenty pence"),
    ("en", "$2 million", "two million dollars"),
    ("en", "50% % -5°C °", "fifty percent percent minus five degrees celsius degrees"),
    ("en", "5-10mg covid-19 B12", "five to ten milligrams covid nineteen b twelve"),
    ("en", "10:30 9:05am 10:00 7.30pm", "ten thirty nine oh five am ten o'clock seven thirty pm"),
    ("en", "21st 100th 1990s", "twenty first one hundredth nineteen nineties"),
    ("en", "1½ and ½", "one and a half and half"),
    ("en", "1/2/2020 120/80 R&D", "one two twenty twenty one hundred twenty eighty r and d"),
    ("en", "5 lemons, 3 geese", "five lemons three geese"),
    ("en-GB", "105 kg", "one hundred and five kilograms"),
    ("cs", "1000, 2024, 22 000", "tisíc dva tisíce dvacet čtyři dvacet dva tisíc"),
    ("cs", "1,5 mg 0,5 1.5", "jedna celá pět miligramu nula celá pět jedna celá pět"),
    ("cs", "1 Kč, 2 Kč, 199,- Kč", "jedna koruna dvě koruny sto devadesát devět korun"),
    ("cs", "1\xa0250,50 Kč", "tisíc dvě stě padesát korun padesát"),
    ("cs", "2 % 5 % 3 ml", "dvě procenta pět procent tři mililitry"),
    ("cs", "21. května, 3. patro, je mi 45.", "dvacátého prvního května třetí patro je mi čtyřicet pět"),
    ("de", "1.234,5 kg Straße", "eintausendzweihundertvierunddreißig komma fünf kilogramm straße"),
    ("de", "1:30 Uhr", "ein uhr dreißig"),
    ("fr", "le 1er, 80 %", "le premier quatre vingts pour cent"),
    ("hi", "हिन्दी में ५ किताबें।", "हिन्दी में पाँच किताबें"),
    ("th", "น้ำดื่ม", unicodedata.normalize("NFKC", "น้ำดื่ม")),
    ("fa", "می\u200cروم", "می\u200cروم"),
    ("tr", "IŞIK İyi", "ışık iyi"),
]


@pytest.mark.parametrize(("language", "written", "spoken"), SPOKEN)
def test_spoken_form(language, written, spoken):
    assert tokenize(written, language) == spoken.split()
    assert tokenize(unicodedata.normalize("NFD", written), language) == spoken.split()


def test_tokens_as_written_keep_case_and_punctuation():
    assert tokenize("Take\xa05mg,\tnow\0!", None) == ["Take", "5mg,", "now", "!"]


def test_a_very_long_number_is_read_digit_by_digit():
    assert tokenize("9" * 5000, "en") == ["nine"] * 5000


def test_a_language_without_number_rules_keeps_its_digits(caplog):
    assert tokenize("5 ok", "qq") == ["5", "ok"]
    assert "write them as words" in caplog.text


@pytest.mark.parametrize("language", ["en", "cs", "de", "fr", "ru", "ja"])
def test_random_text_loses_its_digits_and_is_the_same_in_a_batch(language):
    pieces = [*"0123456789  ..,,:-/'%$€°½²\n٣é", "mg", "th", "s", "Kč", "000", "pm", "a"]
    generator = random.Random(1)
    texts = ["".join(generator.choices(pieces, k=generator.randrange(12))) for _ in range(1000)]
    spoken = normalize_all(texts, language)
    assert spoken == [" ".join(tokenize(text.replace("\n", " "), language)) for text in texts]
    assert normalize_all(spoken, language) == spoken
    assert not any(letter.isdigit() for letter in "".join(spoken))

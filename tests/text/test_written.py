import random

import pytest

from fewgram.text.normalize import tokenize
from fewgram.text.wordlist import WordList
from fewgram.text.written import Span, written_form

LISTS = [WordList.from_phrases(["5 mg", "Ann", "Ann O’Neill", "Vitamin B12", "10:30"], "en")]


def write(text, language="en"):
    return " ".join(span.text for span in written_form(text.split(), language, LISTS))


@pytest.mark.parametrize(
    ("spoken", "written"),
    [
        ("take two tablets", "take 2 tablets"),
        ("one hundred and five", "105"),
        ("two and three", "2 and 3"),
        ("zero point oh five", "0.05"),
        ("one milligram or one or two", "1 milligram or 1 or 2"),
        ("twelve thousand and six", "12,006"),
        ("in june nineteen eighty four", "in june 1984"),
        ("oh seven seven one two", "0 7 7 1 2"),
        ("ann o'neill and ann take five milligrams", "Ann O'Neill and Ann take 5 mg"),
        ("twenty five milligrams", "25 milligrams"),
        ("vitamin b twelve hundred", "vitamin b twelve hundred"),
    ],
)
def test_numbers_and_names_are_written(spoken, written):
    assert write(spoken) == written


@pytest.mark.parametrize(
    "spoken",
    [
        "two five hundred milligram tablets",
        "in twenty twenty five minutes",
        "two three days",
        "ten thirty",
        "point five",
        "nought point five milligrams",
        "half a million",
        "a hundred and twenty",
        "the twenty first",
        "a thirty second delay",
        "between one hundred and two hundred",
        "between one thousand and five hundred",
        "two point five million",
        "no one at that point",
    ],
)
def test_what_digits_could_misstate_stays_in_words(spoken):
    assert write(spoken) == spoken


@pytest.mark.parametrize(("language", "mark"), [("en", "."), ("en-GB", "."), ("cs", ",")])
def test_spelled_numbers_come_back_as_the_same_number(language, mark):
    generator = random.Random(2)
    numbers = [str(generator.randrange(2, 10 ** generator.randint(1, 9))) for _ in range(500)]
    numbers += [f"{generator.randrange(200)}{mark}{generator.randrange(100)}5" for _ in range(100)]
    in_digits = 0
    for number in numbers:
        spoken = " ".join(tokenize(number, language))
        written = write(spoken, language)
        if written != spoken:
            assert written.replace("," if mark == "." else "\xa0", "") == number
            in_digits += 1
    assert in_digits > 0.95 * len(numbers)


def test_spans_cover_the_words():
    words = ["ann", "is", "forty", "two"]
    assert written_form(words, "en", LISTS) == [Span("Ann", 0, 1), Span("is", 1, 2), Span("42", 2, 4)]
    assert [span.text for span in written_form(words, None, LISTS)] == ["Ann", "is", "forty", "two"]

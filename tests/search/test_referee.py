"""The model must not change what was meant."""

import pytest

from fewgram import Decoder
from tests.search.planting import LETTERS, mishear


@pytest.fixture(scope="module")
def pharmacy(model_of):
    return model_of("public <ask> = i take <drug> {drug};", drug=["hydralazine", "omeprazole", "zyrtec"])


@pytest.mark.parametrize("strict", [False, True])
def test_a_misspelled_medicine_is_repaired(pharmacy, strict):
    result = Decoder(LETTERS, pharmacy, strict=strict).decode(
        mishear("i take omeprazole", "i take omaprazole", 4)
    )
    assert result.match.slots == {"drug": "omeprazole"}


@pytest.mark.parametrize("strict", [False, True])
def test_a_real_medicine_that_is_not_listed_stays(pharmacy, strict):
    scores = mishear("i take hydralazine", "i take hydroxyzine", 1.5)
    result = Decoder(LETTERS, pharmacy, strict=strict).decode(scores)
    assert (result.text, result.match) == ("i take hydroxyzine", None)


def test_a_misheard_look_alike_is_not_made_the_listed_medicine(model_of):
    model = model_of("public <ask> = i take <drug>;", drug=["prednisolone"])
    towards_look_alike = mishear("i take prednisolone", "i take prednisonees", 0.7)
    assert Decoder(LETTERS, model).decode(towards_look_alike).text == "i take prednisonees"
    towards_nothing = mishear("i take prednisolone", "i take bradnizolone", 1)
    assert Decoder(LETTERS, model).decode(towards_nothing).text == "i take prednisolone"


def test_a_longer_name_is_not_cut_to_reveal_a_listed_one(model_of):
    model = model_of("public <ask> = i take [the] <drug>;", drug=["cetirizine"])
    scores = mishear("i take the cetirizine", "i take theocetirizine", 4)
    assert Decoder(LETTERS, model).decode(scores).text == "i take theocetirizine"


def test_a_medicine_is_not_guessed_from_sounds_unlike_it(pharmacy):
    scores = mishear("i take zyrtec", "i take bolmec", 0.5)
    assert Decoder(LETTERS, pharmacy).decode(scores).text == "i take bolmec"


def test_what_was_plainly_heard_stays_unless_the_weight_is_raised(model_of):
    model, scores = (
        model_of("public <s> = turn the light on;"),
        mishear("turn the light on", "turn the night on", 7),
    )
    assert Decoder(LETTERS, model).decode(scores).text == "turn the night on"
    assert Decoder(LETTERS, model, lm_weight=2).decode(scores).text == "turn the light on"


def test_a_negation_is_not_added_either(model_of):
    scores = mishear("it is not better", "it is now better", 0.2)
    assert (
        Decoder(LETTERS, model_of("public <s> = it is not better;")).decode(scores).text == "it is now better"
    )

import pytest
import wordfreq

from fewgram.text.frequencies import dictionary, word_frequencies


@pytest.mark.parametrize(("language", "code", "word"), [("en-GB", "en", "tablet"), ("hr", "sh", "dobar")])
def test_frequencies_are_those_that_wordfreq_gives(language, code, word):
    assert word_frequencies(language)[word] == pytest.approx(wordfreq.get_frequency_dict(code, "small")[word])
    assert dictionary(language) == set(wordfreq.iter_wordlist(code))

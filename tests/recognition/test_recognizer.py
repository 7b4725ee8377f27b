import io
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
import soxr
from rapidfuzz.distance import Levenshtein

import fewgram
from fewgram.errors import InputError
from fewgram.recognition.recognizer import Recognizer
from fewgram.results import Match
from tests.recognition.speech import QUESTION, RATE, SAMPLE, question, saying, silence, wav, wav2vec2


@pytest.fixture
def twice(tmp_path):
    path = tmp_path / "twice.jsgf"
    path.write_text("#JSGF V1.0;\ngrammar twice;\npublic <order> = tea {first} [tea {second}];\n")
    return path


def talk(*pauses):
    return np.concatenate([part for pause in pauses for part in (silence(pause), question())])


def test_word_times_count_the_silence_that_was_skipped():
    recognizer = Recognizer(acoustic=wav2vec2())
    early, late = recognizer.transcribe(question()), recognizer.transcribe(talk(30))
    assert early.text == late.text == QUESTION
    assert [word.start - 30 for word in late.words] == pytest.approx([w.start for w in early.words], abs=0.1)


@pytest.mark.parametrize("strict", [False, True])
def test_an_order_with_a_pause_inside_is_one_sentence(twice, strict):
    result = Recognizer(twice, acoustic=saying("tea"), strict=strict).transcribe(talk(1, 8))
    assert result.match == Match("order", {"first": "tea", "second": "tea"})
    assert result.words[1].start > 11


def test_silence_is_no_text_and_no_match(twice):
    result = Recognizer(twice, acoustic=saying("tea"), strict=True).transcribe(silence(2))
    assert (result.text, result.match) == ("", None)


def test_a_long_recording_takes_the_memory_of_a_short_one():
    recognizer, block = Recognizer(acoustic=saying("tea")), talk(1)

    def peak(count):
        tracemalloc.start()
        (readings,) = recognizer.transcribe_all([(block.copy() for _ in range(count))], workers=1)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert readings[0].text.split() == ["tea"] * count
        return most

    recognizer.transcribe(block)
    assert peak(150) < 1.2 * peak(45)


def test_a_bad_recording_costs_the_others_nothing(tmp_path):
    recordings = [
        talk(0),
        tmp_path / "none.wav",
        np.full(99, np.nan),
        silence(1),
        np.zeros((9, 2)),
        talk(0, 1),
    ]
    results = list(Recognizer(acoustic=saying("tea")).transcribe_all(recordings, workers=2))
    assert [None if isinstance(one, InputError) else one[0].text for one in results] == [
        *("tea", None, None),
        *("", None, "tea tea"),
    ]


def test_sixteen_bit_samples_are_scaled():
    faint = (question() * 0.1 * 32767).astype(np.int16)
    assert Recognizer(acoustic=saying("tea")).transcribe(faint).text == "aet"


def test_a_domain_in_another_language_is_refused():
    with pytest.raises(InputError, match=r"'cs'.* speaks only 'en'.*--acoustic"):
        Recognizer("post-office-cs", acoustic=saying("tea"))


def test_rescoring_puts_its_choice_first():
    def unsure(samples):
        scores = np.full((9, 29), -20, np.float32)
        scores[:, 0], scores[4, [0, 2, 3]] = 0, [-20, -0.5, -1]
        return scores

    acoustic = replace(saying(""), network=unsure)
    assert [one.text for one in Recognizer(acoustic=acoustic).nbest(question(), 2)] == ["a", "b"]
    rescored = Recognizer(acoustic=acoustic, rescore=fewgram.train(["b"] * 50 + ["c a c"], order=2))
    assert [one.text for one in rescored.nbest(question(), 2)] == ["b", "a"]


def test_hotwords_are_written_as_listed_and_stay_with_their_copy():
    plain = Recognizer(acoustic=saying("zoe twenty five"))
    words = plain.transcribe(question()).words
    assert [word.word for word in plain.with_hotwords(["Zoë"]).written(words)] == ["Zoë", "25"]
    assert [word.word for word in plain.written(words)] == ["zoe", "25"]


@pytest.mark.parametrize(("name", "heard"), [("Søren", "soren"), ("Łucja Weiß", "lucja weiss")])
def test_names_may_have_letters_that_the_model_lacks(name, heard, tmp_path):
    (tmp_path / "names.txt").write_text(name, "utf-8")
    for hotwords in ([name], str(tmp_path / "names.txt")):
        recognizer = Recognizer(acoustic=saying(heard), hotwords=hotwords)
        assert [word.word for word in recognizer.written(recognizer.transcribe(question()).words)] == [name]


def test_mistaken_calls_are_explained():
    recognizer = Recognizer(acoustic=saying("tea"))
    session = recognizer.listen()
    assert session.finish() == session.finish() == []
    for call, cause in [
        (lambda: recognizer.transcribe(wav(question())), "io.BytesIO"),
        (lambda: recognizer.listen().feed(bytes(64)), "frombuffer"),
        (lambda: recognizer.transcribe(io.StringIO("RIFF")), "opened as text"),
        (lambda: list(recognizer.transcribe_all("visit.wav")), "a list of recordings"),
        (lambda: session.feed(question()), "finished"),
    ]:
        with pytest.raises(InputError, match=cause):
            call()


def test_a_shaky_match_is_heard_again_however_the_sound_arrives(twice, tmp_path, monkeypatch):
    """At its own speed the sound says "tea", and at the two others "tea tea"."""
    sound, lengths = np.concatenate([silence(3), question()]), []

    def network(samples):
        lengths.append(len(samples))
        return saying("tea" if abs(len(samples) - lengths[0]) < 600 else "tea tea").network(samples)

    for user in ("recognizer", "live"):
        monkeypatch.setattr(f"fewgram.recognition.{user}.is_shaky", lambda _transcript: True)
    recognizer = Recognizer(twice, acoustic=replace(saying(""), network=network), strict=True)
    (tmp_path / "a.wav").write_bytes(wav(sound))
    sources = [sound, tmp_path / "a.wav", io.BytesIO(wav(sound)), iter(np.array_split(sound, 7))]
    results = [recognizer.transcribe(source) for source in sources]
    session = recognizer.listen()
    results += [caption.transcript for caption in session.feed(sound, partial=False) + session.finish()]
    assert [result.text for result in results] == ["tea tea"] * 5
    assert all(3 <= one.words[0].start < one.words[1].end <= 5.2 for one in results)
    assert recognizer.transcribe(np.concatenate([silence(26), sound])).text == "tea"


def captions_of(session, samples, block):
    fed = [(at + block, session.feed(samples[at : at + block])) for at in range(0, len(samples), block)]
    return [(at, caption) for at, captions in [*fed, (None, session.finish())] for caption in captions]


def test_live_captions_grow_and_settle_at_the_pause():
    samples = soxr.resample(np.concatenate([question(), silence(2)]), RATE, 44_100)
    captions = captions_of(Recognizer(acoustic=wav2vec2()).listen(44_100), samples, 8820)
    *partials, (settled_at, final) = captions
    assert (final.final, final.transcript.text, final.settled) == (True, QUESTION, 8)
    assert settled_at / 44_100 - final.transcript.words[-1].end < 1.1
    assert not any(caption.final for _, caption in partials)
    assert any(at < 1.5 * 44_100 and caption.transcript.text.startswith("do you") for at, caption in partials)


def test_final_captions_do_not_depend_on_the_pace():
    recognizer, samples = Recognizer(acoustic=saying("tea")), talk(0.5, 2, 1.5)
    finals = [
        [
            caption.transcript
            for _, caption in captions_of(recognizer.listen(), samples, block)
            if caption.final
        ]
        for block in (500, 10**6)
    ]
    assert finals[0] == finals[1]
    assert len(finals[0]) == 3


def test_speech_without_pauses_keeps_every_word_across_windows():
    samples, session = np.tile(question()[:30_000], 5), Recognizer(acoustic=wav2vec2()).listen()
    captions = session.feed(samples, partial=False) + session.finish()
    heard = [word.word for caption in captions for word in caption.transcript.words]
    # This model gets a letter wrong here and there, with or without seams.
    assert len(heard) == 40
    assert max(map(Levenshtein.distance, heard, QUESTION.split() * 5)) <= 1


def test_the_sample_with_the_clinic_model():
    assert Recognizer("clinic", acoustic=wav2vec2()).transcribe(SAMPLE).text.startswith(f"{QUESTION} are you")

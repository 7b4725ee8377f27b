from dataclasses import replace

import numpy as np

import fewgram
from tests.recognition.speech import RATE, question, saying


def hearing(tmp_path, blur):
    """A strict recogniser whose first hearing is blurred, and the lengths of all that it hears."""
    (tmp_path / "desk.jsgf").write_text(
        "#JSGF V1.0;\ngrammar desk;\npublic <s> = go to room (ab | ob) {room};"
    )
    clear, lengths = saying("go to room ob"), []

    def network(samples):
        scores = clear.network(samples)
        if not lengths:
            blur(scores, np.flatnonzero(scores[:, clear.labels.index("O")] == 0)[-1], clear.labels.index)
        lengths.append(len(samples))
        return scores

    return fewgram.Recognizer(
        tmp_path / "desk.jsgf", acoustic=replace(clear, network=network), strict=True
    ), lengths


def test_two_clear_hearings_outvote_a_shaky_one(tmp_path):
    def blur(scores, frame, label):
        scores[frame, [label("U"), label("A"), label("O")]] = 0, -4.5, -5.5

    recognizer, lengths = hearing(tmp_path, blur)
    result = recognizer.transcribe(question())
    assert (result.match.slots, len(lengths)) == ({"room": "ob"}, 3)
    assert result.words[-1].end <= len(question()) / RATE + 0.05


def test_a_clear_match_is_heard_once(tmp_path):
    recognizer, lengths = hearing(tmp_path, lambda *_: None)
    assert (recognizer.transcribe(question()).match.slots, len(lengths)) == ({"room": "ob"}, 1)

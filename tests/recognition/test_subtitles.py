import io

import av

from fewgram.recognition.subtitles import cues, to_srt, to_vtt
from fewgram.results import Word

WORDS = [Word("take", 0.5, 0.7, 1), Word("2", 0.8, 1.0, 1), Word("goodbye", 3661.0, 3661.9996, 1)]


def test_a_worked_example():
    assert to_srt(WORDS) == (
        "1\n00:00:00,500 --> 00:00:01,800\ntake 2\n\n2\n01:01:01,000 --> 01:01:02,800\ngoodbye\n\n"
    )
    assert to_vtt(WORDS[:2]) == "WEBVTT\n\n00:00:00.500 --> 00:00:01.800\ntake 2\n\n"
    assert (to_srt([]), to_vtt([])) == ("", "WEBVTT\n\n")


def test_cues_are_short_in_order_and_complete():
    words = [Word("w" * (1 + n % 11), n * 0.3, n * 0.3 + 0.25, 1) for n in range(300)]
    found = cues(words)
    assert " ".join(line for cue in found for line in cue.lines).split() == [word.word for word in words]
    assert all(len(cue.lines) <= 2 and max(map(len, cue.lines)) <= 42 for cue in found)
    times = [time for cue in found for time in cue[:2]]
    assert times == sorted(times)


def shown_by_ffmpeg(subtitles, form):
    with av.open(io.BytesIO(subtitles.encode()), format=form) as file:
        return [one.ass.decode().split(",", 8)[8] for packet in file.demux() for one in packet.decode()]


def test_names_stay_text():
    words = [Word("<b>A&B</b>\n\n--> {\\an8}", 0, 1, 1)]
    assert shown_by_ffmpeg(to_srt(words), "srt") == ["‹b›A&B‹/b›  --› ｛＼an8｝"]
    assert shown_by_ffmpeg(to_vtt(words), "webvtt")[0].startswith("<b>A&B</b>  --> ")

import io
from fractions import Fraction

import av
import numpy as np
import pytest

from fewgram.audio.reading import read_audio, read_blocks, stated_seconds
from fewgram.errors import InputError
from tests.recognition.speech import wav


def tone(rate, seconds=2.0):
    return (0.5 * np.sin(2 * np.pi * 440 * np.arange(round(rate * seconds)) / rate)).astype(np.float32)


def write(path, codec, rate, layout="mono", samples=None, title=b"", **options):
    """The sound is in the last channel only."""
    samples = tone(rate) if samples is None else samples
    channels = np.zeros((len(samples), av.AudioLayout(layout).nb_channels), np.float32)
    channels[:, -1] = samples
    with av.open(path, "w", options=options) as file:
        file.metadata["title"] = title.decode(errors="surrogateescape")
        track = file.add_stream(codec, rate, layout=layout)
        frame = av.AudioFrame.from_ndarray(channels.reshape(1, -1), "flt", layout)
        frame.sample_rate = rate
        file.mux(track.encode(frame) + track.encode(None))
    return path


@pytest.mark.parametrize(
    ("name", "codec", "rate", "layout"),
    [
        ("a.wav", "pcm_u8", 8000, "mono"),
        ("a.wav", "pcm_mulaw", 8000, "mono"),
        ("a.WAV", "pcm_s24le", 96_000, "7.1"),
        ("a.wav", "pcm_s16le", 16_000, "hexadecagonal"),
        ("a.wav", "pcm_f64le", 11_025, "stereo"),
        ("příliš: 50%.flac", "flac", 44_100, "stereo"),
        ("a.mp3", "mp3", 22_050, "stereo"),
        ("a.m4a", "aac", 48_000, "stereo"),
        ("a.ogg", "libopus", 48_000, "mono"),
        ("a.webm", "libopus", 48_000, "mono"),
    ],
)
def test_every_format_gives_the_tone(tmp_path, name, codec, rate, layout):
    samples = read_audio(write(tmp_path / name, codec, rate, layout), 16_000)
    assert samples.dtype == np.float32
    assert len(samples) == pytest.approx(32_000, abs=700)
    spectrum = np.abs(np.fft.rfft(samples[8000:24_000])) / 8000
    assert spectrum.argmax() == 440
    assert spectrum.max() == pytest.approx(0.5 / av.AudioLayout(layout).nb_channels, rel=0.1)


def test_blocks_join_without_a_click():
    blocks = list(read_blocks(io.BytesIO(wav(tone(44_100, 10), 44_100)), 16_000))
    assert len(blocks) > 3
    assert np.abs(np.concatenate(blocks) - tone(16_000, 10))[100:-100].max() < 1e-3


def test_the_content_decides_and_not_the_extension(tmp_path):
    misnamed = write(tmp_path / "a.flac", "flac", 16_000).rename(tmp_path / "a.mp3")
    assert np.abs(read_audio(misnamed, 16_000) - tone(16_000)).max() < 1e-4
    assert stated_seconds(misnamed) == 2


@pytest.mark.parametrize(
    ("name", "codec"), [("a.wav", "pcm_s16le"), ("a.flac", "flac"), ("a.ogg", "libopus")]
)
def test_a_title_need_not_be_utf8(tmp_path, name, codec):
    """Windows writes tags in its code page."""
    path = write(tmp_path / name, codec, 16_000, title="Léčba".encode("cp1250"))
    assert "Léčba".encode("cp1250") in path.read_bytes()
    assert len(read_audio(path, 16_000)) == pytest.approx(32_000, abs=700)


def test_a_wav_that_was_written_to_a_pipe_states_no_length():
    data = bytearray(wav(tone(16_000)))
    data[4:8] = data[40:44] = b"\xff" * 4
    assert len(read_audio(io.BytesIO(data), 16_000)) == 32_000


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "is empty"),
        (wav(tone(16_000, 0)), "is empty"),
        (b"take two tablets\n" * 100, "not audio"),
        (wav(tone(16_000))[:30], "cut off"),
        (wav(tone(100), 100), "sample rate"),
    ],
    ids=["no bytes", "no samples", "text", "half a header", "absurd rate"],
)
def test_bad_files_are_named_with_the_cause(tmp_path, data, cause):
    (tmp_path / "bad.wav").write_bytes(data)
    with pytest.raises(InputError, match=rf"bad\.wav: .*{cause}"):
        read_audio(tmp_path / "bad.wav", 16_000)


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.flac", "flac", {}),
        ("a.m4a", "aac", {"movflags": "faststart"}),
        ("a.wav", "pcm_s16le", {}),
        ("a.wav", "pcm_s16le", {"rf64": "always"}),
        ("a.aiff", "pcm_s16be", {}),
        ("a.mp3", "mp3", {}),
        ("a.ogg", "libopus", {}),
        ("a.webm", "libopus", {}),
    ],
)
def test_a_file_that_was_cut_off_is_refused(tmp_path, name, codec, options):
    data = write(tmp_path / name, codec, 16_000, **options).read_bytes()
    assert len(read_audio(tmp_path / name, 16_000)) == pytest.approx(32_000, abs=2000)
    (tmp_path / name).write_bytes(data[: len(data) * 2 // 3])
    with pytest.raises(InputError, match=r"cut off|damaged"):
        read_audio(tmp_path / name, 16_000)


def test_an_ogg_file_needs_no_flag_on_its_last_page(tmp_path):
    data = write(tmp_path / "a.ogg", "libopus", 16_000, samples=tone(16_000, 2.5)).read_bytes()
    assert len(read_audio(io.BytesIO(data[: data.rindex(b"OggS")]), 16_000)) == pytest.approx(32_000, abs=200)


def test_an_mp3_file_may_have_tags_and_be_joined_but_not_damaged(tmp_path):
    data = write(tmp_path / "a.mp3", "mp3", 16_000).read_bytes()
    for ending, seconds in ((bytes(3000), 2), (b"LYRICSBEGIN" + b"la " * 500, 2), (data, 4)):
        assert len(read_audio(io.BytesIO(data + ending), 16_000)) / 16_000 == pytest.approx(seconds, abs=0.2)
    with pytest.raises(InputError, match="damaged"):
        read_audio(io.BytesIO(data[:3000] + bytes(600) + data[3600:]), 16_000)


def with_a_gap(path, seconds):
    """As a call is recorded: no packets at all while the microphone is muted."""
    with av.open(path, "w") as file:
        track = file.add_stream("pcm_f32le", 16_000, layout="mono")
        for start in (0, 1 + seconds):
            frame = av.AudioFrame.from_ndarray(tone(16_000, 1)[None], "flt", "mono")
            frame.sample_rate, frame.time_base, frame.pts = 16_000, Fraction(1, 16_000), 16_000 * start
            file.mux(track.encode(frame))
    return path


def test_a_gap_keeps_its_length_up_to_an_hour(tmp_path, caplog):
    samples = read_audio(with_a_gap(tmp_path / "a.mka", 30), 16_000)
    assert np.array_equal(samples, np.concatenate([tone(16_000, 1), np.zeros(480_000), tone(16_000, 1)]))
    assert "a.mka: sound is missing from 1.0 to 31.0 s" in caplog.text
    with pytest.raises(InputError, match="more than an hour is missing"):
        read_audio(with_a_gap(tmp_path / "a.mka", 3601), 16_000)


@pytest.mark.parametrize(("inside", "outside"), [(4000, 3999), (768_000, 768_001)])
def test_the_limits_of_the_rate(inside, outside):
    assert len(read_audio(io.BytesIO(wav(tone(inside, 0.5), inside)), 16_000)) == 8000
    with pytest.raises(InputError, match="from 4,000 to 768,000"):
        read_audio(io.BytesIO(wav(tone(outside, 0.5), outside)), 16_000)


@pytest.mark.parametrize("value", [np.nan, np.inf, 1e30])
def test_samples_that_are_not_numbers_are_refused(tmp_path, value):
    with pytest.raises(InputError, match="not numbers"):
        read_audio(write(tmp_path / "a.wav", "pcm_f32le", 16_000, samples=np.full(999, value)), 16_000)


def test_a_playlist_cannot_name_another_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "private.wav", "pcm_s16le", 16_000)
    with pytest.raises(InputError, match="not audio"):
        read_audio(io.BytesIO(b"ffconcat version 1.0\nfile private.wav\n"), 16_000)


def test_missing_files_and_folders(tmp_path):
    for path in (tmp_path / "none.wav", tmp_path):
        with pytest.raises(InputError, match="cannot be read"):
            read_audio(path, 16_000)

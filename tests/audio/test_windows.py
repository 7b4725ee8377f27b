import numpy as np
import pytest
import soxr

from fewgram.audio.windows import Pacing, Windower
from tests.recognition.speech import RATE, question, silence


def windows_of(samples, pacing, block=10**9, rate=RATE):
    windower = Windower(rate, pacing)
    fed = [windower.feed(samples[start : start + block]) for start in range(0, len(samples), block)]
    return [window for windows in [*fed, windower.finish()] for window in windows]


def spans(windows):
    return [([chunk.start for chunk in window.chunks], window.repeated, window.shared) for window in windows]


def talk(*pauses):
    return np.concatenate([part for pause in pauses for part in (silence(pause), question())])


def test_silence_and_steady_noise_give_no_window():
    noise = np.random.default_rng(0).normal(0, 0.01, 5 * RATE).astype(np.float32)
    assert windows_of(silence(5), Pacing()) == windows_of(noise, Pacing()) == []


@pytest.mark.parametrize("rate", [8000, 16_000, 22_050])
@pytest.mark.parametrize("gain", [1, 0.02])
def test_pauses_are_left_out_and_all_speech_is_kept(rate, gain):
    samples = soxr.resample(gain * talk(3, 4), RATE, rate)
    (window,) = windows_of(samples, Pacing(), rate=rate)
    assert len(window.samples) < 5.5 * rate
    assert (window.samples**2).sum() == pytest.approx((samples**2).sum(), rel=1e-4)
    assert all(np.array_equal(c.samples, samples[c.start : c.start + len(c.samples)]) for c in window.chunks)


def test_a_full_window_ends_in_a_pause():
    windows = windows_of(talk(0, 1, 1, 1, 1), Pacing(longest=6.4, overlap=1.6))
    assert len(windows) == 3
    assert not any(window.repeated or window.shared for window in windows)
    assert not any(window.chunks[-1].voiced for window in windows[:-1])


@pytest.mark.parametrize("pacing", [Pacing(3.2, 0.96), Pacing(3.2, 0.96, pause=0.6)])
def test_windows_cover_the_speech_once_however_it_is_fed(pacing):
    samples = np.concatenate([np.tile(question()[:25_000], 5), talk(1.5, 0.1)])
    windows = windows_of(samples, pacing)
    assert any(window.shared for window in windows)
    assert max(len(window.samples) for window in windows) <= 3.2 * RATE
    once = np.concatenate([window.samples[window.repeated :] for window in windows])
    assert np.array_equal(once, windows_of(samples, Pacing())[0].samples)
    assert spans(windows_of(samples, pacing, block=777)) == spans(windows)

import numpy as np
import pytest

from fewgram.acoustic.ctc import CtcModel
from fewgram.audio.voice import Chunk
from fewgram.audio.windows import Window
from fewgram.recognition.frames import Frames, Joiner, score_window

MODEL = CtcModel(None, ["<pad>", *"abcdefgh"], 0, 16_000, 0.08)
FRAME, LENGTH, OVERLAP = 1280, 100, 40


def collapsed(frames):
    best = frames.scores.argmax(axis=1)
    return [label for at, label in enumerate(best) if label and (at == 0 or best[at - 1] != label)]


def planted_windows(random, spikes, labels, count):
    """Each window hears all labels a little early or late, some more so, and nonsense at its cut edges."""
    for number in range(count):
        first, is_last = number * (LENGTH - OVERLAP), number == count - 1
        heard = np.zeros(first + 10 * count * LENGTH, int)
        heard[spikes + random.integers(-1, 2) + random.choice([-1, 0, 0, 0, 1], len(spikes))] = labels
        heard = heard[first : first + LENGTH]
        heard[: 5 if number else 0] = 1
        heard[LENGTH if is_last else -5 :] = 2
        scores = np.log(np.eye(9, dtype=np.float32)[heard] + 1e-4)
        times = (first + np.arange(LENGTH)[:, None] + [0, 1]) * 0.08
        chunks = (Chunk(first * FRAME, np.zeros(LENGTH * FRAME, np.float32), True),)
        repeated, shared = (OVERLAP * FRAME if number else 0), (0 if is_last else OVERLAP * FRAME)
        yield Window(chunks, repeated, shared), Frames(scores, times)


@pytest.mark.parametrize("longest", [1000, 20])
def test_no_label_is_lost_or_doubled_at_a_seam(longest):
    random, count = np.random.default_rng(0), 200
    total = (count - 1) * (LENGTH - OVERLAP) + LENGTH
    spikes = np.cumsum(random.integers(4, 7, total))
    spikes = spikes[spikes < total - 3]
    # A label never follows itself: at this drift, nothing could tell the two apart.
    labels = 1 + np.cumsum(random.integers(1, 8, len(spikes))) % 8
    joiner, passages = Joiner(MODEL, 0, longest), [[]]
    for window, frames in planted_windows(random, spikes, labels, count):
        for part, ends in joiner.add(window, frames):
            passages[-1].append(part)
            passages += [[]] if ends else []
    passages = [Frames.joined(parts) for parts in passages[:-1]]
    assert [label for passage in passages for label in collapsed(passage)] == labels.tolist()
    assert (np.diff(Frames.joined(passages).times.ravel()) > -1e-9).all()
    assert max(map(len, passages)) * 0.08 <= longest + LENGTH * 0.08


def test_frames_keep_their_place_in_the_recording():
    model = CtcModel(lambda samples: np.zeros((-(-len(samples) // 320), 2)), "_a", 0, 16_000, 0.02)
    starts = [1024, 1536, 2048, 2560, 3072, 160_000, 160_512]
    chunks = [Chunk(start, np.zeros(512 if start < 160_500 else 200), True) for start in starts]
    times = score_window(model, Window(tuple(chunks), 0, 0)).times * 16_000
    assert times[:, 0] == pytest.approx([*range(1024, 3584, 320), 160_000, 160_320, 160_640])
    assert times[-1, 1] == pytest.approx(160_712)

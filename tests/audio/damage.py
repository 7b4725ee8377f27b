"""Recordings. Each sample is a quarter of a second of one tone."""

from pathlib import Path

from fewgram.audio.reading import read_blocks, stated_seconds
from tests.fuzzing import Reader


def read(path):
    assert stated_seconds(path) >= 0
    for _block in read_blocks(path, 16_000):
        pass


READERS = {"recording": Reader(sorted(Path(__file__).with_name("tones").iterdir()), read)}

"""A damaged file is used or refused with a message. Nothing else may happen."""

import os
import random

import pytest

from tests.fuzzing import all_readers, damaged, try_file

READERS = all_readers()
MUTATIONS = int(os.environ.get("MUTATIONS", 60))


@pytest.mark.parametrize("name", READERS)
def test_damage_is_survived(name, tmp_path):
    reader, refused = READERS[name], 0
    for sample in reader.samples:
        assert try_file(reader, tmp_path / sample.name, sample.read_bytes()), sample
    for seed in range(MUTATIONS):
        sample = reader.samples[seed % len(reader.samples)]
        data = damaged(sample.read_bytes(), sample.suffix, random.Random(seed))
        refused += not try_file(reader, tmp_path / sample.name, data)
    assert refused

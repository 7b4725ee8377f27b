import gzip
import os

import pytest

from fewgram.errors import InputError, MissingExtraError, require_extra
from fewgram.files import open_output, read_text


def test_text_is_the_same_however_it_was_saved(tmp_path):
    (tmp_path / "windows.txt").write_bytes("\ufeffžluť\r\nkůň\r\n".encode())
    (tmp_path / "packed.gz").write_bytes(gzip.compress("žluť\nkůň\n".encode()))
    (tmp_path / "legacy.txt").write_bytes("žluť\nkůň\n".encode("cp1250"))
    assert read_text(tmp_path / "windows.txt") == read_text(tmp_path / "packed.gz") == "žluť\nkůň\n"
    assert read_text(tmp_path / "legacy.txt", "cp1250") == "žluť\nkůň\n"
    with pytest.raises(InputError, match=r"legacy\.txt:1: .*--encoding"):
        read_text(tmp_path / "legacy.txt")


def test_a_cut_off_archive_is_named(tmp_path):
    (tmp_path / "cut.gz").write_bytes(gzip.compress(os.urandom(999))[:500])
    with pytest.raises(InputError, match=r"cut\.gz: cannot be read"):
        read_text(tmp_path / "cut.gz")


def test_an_interrupted_write_leaves_the_earlier_file_and_nothing_else(tmp_path):
    target = tmp_path / "model.arpa"
    target.write_text("earlier")
    with pytest.raises(KeyboardInterrupt), open_output(target) as stream:
        stream.write(b"half")
        raise KeyboardInterrupt
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("model.arpa", "earlier")]


def test_a_private_file_stays_private_when_it_is_replaced(tmp_path):
    target = tmp_path / "visit.txt"
    target.touch(0o600)
    with open_output(target) as stream:
        stream.write(b"new")
    assert (target.read_text(), target.stat().st_mode & 0o777) == ("new", 0o600)


def test_a_missing_extra_gives_the_command_that_installs_it():
    with pytest.raises(MissingExtraError, match=r'pip install "\.\[speech\]"'):
        require_extra("speech", "numpy", "not_installed_anywhere")

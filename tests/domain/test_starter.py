import pytest

from fewgram.domain.folder import load_domain


def test_a_new_domain_works_as_it_is(cli, tmp_path):
    assert cli("init", tmp_path / "my desk", "--language", "en-GB").status == 0
    assert load_domain(tmp_path / "my desk").language == "en-GB"
    (tmp_path / "said.txt").write_text("Can I have a form, please?")
    (record,) = cli("parse", tmp_path / "my desk", tmp_path / "said.txt", "--json").records
    assert record["match"]["slots"] == {"item": "a form"}


def test_a_copy_of_a_built_in_domain(cli, tmp_path):
    assert cli("init", tmp_path, "--from", "post-office-cs").status == 0
    copy, original = load_domain(tmp_path), load_domain("post-office-cs")
    assert copy.language == "cs"
    assert copy.grammar.terminals == original.grammar.terminals


def test_nothing_is_overwritten(cli, tmp_path):
    (tmp_path / "grammar.jsgf").write_text("mine")
    run = cli("init", tmp_path)
    assert run.status == 1
    assert "not an empty folder" in run.err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--from", "dentist"], "clinic-cs, post-office"),
        (["--language", "English"], "not a language code"),
        (["--from", "clinic", "--language", "cs"], "its own language"),
    ],
)
def test_bad_options_leave_no_folder(cli, tmp_path, options, message):
    run = cli("init", tmp_path / "new", *options)
    assert run.status == 1
    assert message in run.err
    assert not (tmp_path / "new").exists()

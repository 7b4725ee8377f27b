import shlex

import pytest

from tests.test_docs import ROOT, blocks


def test_the_commands_of_the_manual_run(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for line in "".join(blocks(ROOT / "docs/ngrams.md", "sh")).splitlines():
        command, _, redirect = shlex.join(shlex.split(line, comments=True)).partition(" '>' ")
        run = cli(*shlex.split(command)[1:])
        assert run.status == 0, run.err
        if redirect:
            (tmp_path / redirect).write_text(run.out, "utf-8")


@pytest.mark.parametrize("page", ["ngrams.md", "migrating.md"])
def test_the_first_python_example_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(blocks(ROOT / "docs" / page, "python")[0], names)
    assert names["lm"].score("the pain was worse") > names["lm"].score("worse was pain the")

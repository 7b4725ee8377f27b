from pathlib import Path

from tests.manual import DOCS, blocks, run_page


def test_the_examples_give_what_the_manual_shows(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    _, written = run_page("grammars.md", cli, replace={"-o counter.fg": "-o counter.fg --common-words 0"})
    _, parsed = run_page("parsing.md", cli)
    shown = blocks(DOCS / "grammars.md", "text") + blocks(DOCS / "parsing.md", "text")
    outputs = [output.strip() for output in (written | parsed).values()]
    assert len(shown) == 4
    for block in shown:
        assert block.strip() in outputs
    assert Path("G.syms").exists()

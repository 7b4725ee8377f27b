"""The manual's links lead somewhere, its commands exist, and its examples run."""

import doctest
import importlib
import re
import shlex
from pathlib import Path

import pytest
import typer.main
from openpyxl import Workbook

import fewgram
from fewgram.cli.main import make_app
from fewgram.recognition import recognizer
from tests.manual import DOCS, ROOT, blocks, run_page
from tests.recognition.speech import question, saying, wav
from tests.search.planting import LETTERS, mishear

COMMANDS = typer.main.get_command(make_app())
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


@each_page
def test_commands_and_their_options_exist(page):
    for line in "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines():
        for call in re.findall(r"(?:^|\| )fewgram ([^|]*)", line):
            command, words = COMMANDS, shlex.split(call, comments=True)
            while hasattr(command, "commands") and not words[0].startswith("-"):
                command = command.commands[words.pop(0)]
            known = {name for option in command.params for name in option.opts + option.secondary_opts}
            assert {word for word in words if re.match(r"--?[a-z]", word)} <= known | {"--help"}, line


def test_every_page_with_examples_is_run_by_a_test():
    tests = "".join(file.read_text("utf-8") for file in ROOT.glob("tests/*/test_manual.py"))
    pages = {page.name for page in DOCS.glob("*.md") if blocks(page, "sh") or blocks(page, "python")}
    assert {name for name in pages if f'"{name}"' not in tests} == {"performance.md"}


def test_the_readmes_examples_run(cli, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(recognizer, "load_acoustic", lambda _name: saying("any calpol"))
    workbook = Workbook()
    for row in (["Product", "Price"], ["Calpol 100ml", 3.5]):
        workbook.active.append(row)
    workbook.save("stock.xlsx")
    Path("visit.wav").write_bytes(wav(question()))
    Path("corpus.txt").write_text("the dose was doubled\n")
    names = {"labels": LETTERS, "logits": mishear("any pain", "any payn")}
    _, outputs = run_page("../README.md", cli, skip="start.py|fewgram serve", names=names)
    assert outputs["fewgram transcribe visit.wav --lm shop"] == "any calpol\n"
    assert capfd.readouterr().out == "any calpol\nany pain\n"
    assert "calpol" in fewgram.load("shop.arpa")
    assert fewgram.load("lm.arpa").order == 5


def test_docstring_examples_run():
    source = ROOT / "src"
    files = [file for file in source.rglob("*.py") if ">>> " in file.read_text("utf-8")]
    modules = [
        importlib.import_module(".".join(file.relative_to(source).with_suffix("").parts)) for file in files
    ]
    results = [doctest.testmod(module) for module in modules]
    assert sum(result.attempted for result in results) > 0
    assert [module.__name__ for module, result in zip(modules, results, strict=True) if result.failed] == []

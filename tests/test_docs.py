"""The manual's links lead somewhere, its commands exist, and its examples run."""

import doctest
import importlib
import re
import shlex

import pytest
import typer.main

from fewgram.cli.main import make_app
from tests.manual import ROOT, blocks

COMMANDS = typer.main.get_command(make_app())
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]

RUNNABLE = ["building", "hmm", "migrating", "ngrams", "search"]
"""Pages whose Python examples need no file of the reader's."""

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


@pytest.mark.parametrize("page", ["README.md", *(f"docs/{name}.md" for name in RUNNABLE)])
def test_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples = blocks(ROOT / page, "python")
    assert examples
    exec("\n".join(examples), {})


def test_docstring_examples_run():
    source = ROOT / "src"
    files = [file for file in source.rglob("*.py") if ">>> " in file.read_text("utf-8")]
    modules = [
        importlib.import_module(".".join(file.relative_to(source).with_suffix("").parts)) for file in files
    ]
    results = [doctest.testmod(module) for module in modules]
    assert sum(result.attempted for result in results) > 0
    assert [module.__name__ for module, result in zip(modules, results, strict=True) if result.failed] == []

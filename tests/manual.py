"""Running the manual's examples in the current folder, as a reader would."""

import os
import re
import shlex
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"


def blocks(page, kind):
    return re.findall(rf"^```{kind}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def run_page(name, cli, *, skip=None, replace=None, names=None):
    """Run the `sh` and `python` blocks of docs/`name` in order. Returns Python's names and each output.

    A block of another kind is a file if the prose before it ends in "`its name`:". `replace` maps text of
    the page to other text, such as a smaller model. Lines and Python blocks that match `skip` are left out.
    """
    text = (DOCS / name).read_text("utf-8")
    for old, new in (replace or {}).items():
        assert old in text, f"{name} no longer has {old}"
        text = text.replace(old, str(new))
    names, outputs = dict(names or {}), {}
    for prose, kind, block in re.findall(r"(.*?)^```(\w+)\n(.*?)^```", text, re.DOTALL | re.MULTILINE):
        if kind == "sh":
            for line in block.replace("\\\n", " ").splitlines():
                if shlex.split(line, comments=True) and not (skip and re.search(skip, line)):
                    outputs[shlex.join(shlex.split(line, comments=True))] = _run_line(line, cli)
        elif kind == "python":
            if not (skip and re.search(skip, block)):
                exec(block, names)
        elif file := re.search(r"`([^`\s]+\.\w+)`:\s*$", prose):
            Path(file[1]).parent.mkdir(parents=True, exist_ok=True)
            Path(file[1]).write_text(block, "utf-8")
    return names, outputs


def _run_line(line, cli):
    """A pipeline of `fewgram`, `echo` and `cat`, which may end in `> FILE`."""
    words, target, output = shlex.split(line, comments=True), None, ""
    if words[-2:-1] == [">"]:
        *words, _, target = words
    while words:
        end = words.index("|") if "|" in words else len(words)
        (program, *arguments), words = words[:end], words[end + 1 :]
        if program == "echo":
            output = " ".join(arguments) + "\n"
            continue
        arguments = [str(path) for argument in arguments for path in _expanded(argument)]
        if program == "cat":
            output = "".join(Path(file).read_text("utf-8") for file in arguments)
            continue
        assert program == "fewgram", f"cannot run: {line}"
        with _standard_input(output):
            run = cli(*arguments)
        assert run.status == 0, f"{line}\n{run.err}"
        output = run.out
    if target:
        Path(target).write_text(output, "utf-8")
    return output


def _expanded(argument):
    return (sorted(Path().glob(argument)) if "*" in argument else []) or [argument]


@contextmanager
def _standard_input(text):
    with tempfile.TemporaryFile("w+", encoding="utf-8") as file:
        file.write(text)
        file.seek(0, os.SEEK_SET)
        before, sys.stdin = sys.stdin, file
        try:
            yield
        finally:
            sys.stdin = before

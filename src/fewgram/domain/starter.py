"""Starting a new domain's folder."""

import shutil
from pathlib import Path

from fewgram.domain.folder import BUILTIN, builtin_names, language_code
from fewgram.errors import InputError, Place
from fewgram.files import StrPath
from fewgram.grammar.reading import DEFAULT_LANGUAGE

_GRAMMAR = """\
#JSGF V1.0;
grammar domain;

// Write what people say. (a | b) is a choice, [a] is optional, and /3/ is a weight.
// <item> is a list, here lists/item.txt, and {item} reports its words as a slot.

public <utterance> = /1/ <greeting> | /3/ <request>;

<greeting> = hello | good (morning | afternoon);
<request> = (i need | can i have | do you have) <item> {item} [please];
"""
_LIST = "# One entry a line.\na form\nan appointment\n"


def start_domain(folder: StrPath, *, like: str | None = None, language: str | None = None) -> None:
    """Fill a new or empty `folder` with a copy of the built-in domain `like`, or with a skeleton."""
    if like is None:
        texts = {
            "grammar.jsgf": _GRAMMAR,
            "lists/item.txt": _LIST,
            "domain.toml": f'language = "{language_code(language or DEFAULT_LANGUAGE)}"\n',
        }
        files = {Path(name): text.encode() for name, text in texts.items()}
    elif like not in builtin_names():
        raise InputError(f"there is no built-in domain '{like}'. They are {', '.join(builtin_names())}")
    elif language:
        raise InputError("a built-in domain has its own language. Leave out --language")
    else:
        # Contents alone are copied: an installed package's files may be read-only.
        source = BUILTIN / like
        files = {path.relative_to(source): path.read_bytes() for path in source.rglob("*") if path.is_file()}
    _write_all(Path(folder), files)


def _write_all(folder: Path, files: dict[Path, bytes]) -> None:
    place = Place(str(folder))
    if folder.is_file() or any(not path.name.startswith(".") for path in folder.glob("*")):
        raise InputError("this exists and is not an empty folder. Choose another name", place)
    try:
        (folder / "lists").mkdir(parents=True)
    except OSError as error:
        raise InputError(f"cannot be created: {error.strerror}", place) from error
    try:
        for name, content in files.items():
            (folder / name).write_bytes(content)
    except OSError as error:
        shutil.rmtree(folder / "lists")
        for name in files:
            (folder / name).unlink(missing_ok=True)
        raise InputError(f"cannot be written: {error.strerror}", place) from error

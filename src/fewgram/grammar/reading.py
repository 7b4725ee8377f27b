"""Reading a grammar in any notation."""

import re
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import Protocol, cast

from fewgram.errors import InputError, Place
from fewgram.files import StrPath
from fewgram.grammar.builder import Builder
from fewgram.grammar.formats.source import Source
from fewgram.grammar.rules import Grammar
from fewgram.text.normalize import base_language
from fewgram.text.wordlist import WordList

DEFAULT_LANGUAGE = "en"

_NOTATIONS = {
    ".jsgf": "jsgf", ".jsg": "jsgf", ".gram": "jsgf", ".abnf": "srgs", ".grxml": "srgs", ".xml": "srgs",
    ".srgs": "srgs", ".cfg": "nltk", ".pcfg": "nltk", ".yaml": "hassil", ".yml": "hassil",
}  # fmt: skip
_HEADERS = {"#JSGF": "jsgf", "#ABNF": "srgs", "<?XML": "srgs"}
_COMMON_TEMPLATES = "_common.yaml"


class _Notation(Protocol):
    """A module of `formats`."""

    def declared_language(self, source: Source) -> str | None: ...

    def read(self, builder: Builder, *sources: Source) -> Grammar:
        """Only Home Assistant's templates come as several sources."""


def read_grammar(
    path: StrPath,
    *,
    lists: Mapping[str, WordList] | None = None,
    language: str | None = None,
    encoding: str | None = None,
) -> Grammar:
    """Read a grammar file, or the grammar of a folder.

    A name that no rule defines is looked up in `lists`. `language` overrides what the file declares;
    NLTK's notation is literal and has none.
    """
    sources, notation = _open(Path(path), encoding)
    builder = Builder(sources[0].file, _language(sources, notation, language), {} if lists is None else lists)
    return _reader(notation).read(builder, *sources)


def grammar_language(path: StrPath, encoding: str | None = None) -> str | None:
    """The language that `read_grammar` would give the grammar, which its lists must be read in."""
    return _language(*_open(Path(path), encoding), None)


def is_grammar_name(path: Path) -> bool:
    return _notation_by_name(path) is not None


def grammar_files(folder: Path) -> list[Path]:
    """Hidden files and a word processor's lock files are passed over."""
    named = (file for file in folder.iterdir() if is_grammar_name(file))
    return sorted(file for file in named if not file.name.startswith((".", "~$")) and file.is_file())


def find_grammar(folder: Path) -> Path | None:
    """A folder's `grammar.*`, or else its only grammar file, or else one of its template files."""
    files = grammar_files(folder)
    named = [file for file in files if Path(_plain_name(file)).stem == "grammar"]
    if len(named) > 1:
        raise InputError(f"holds both {named[0].name} and {named[1].name}. Keep one", Place(str(folder)))
    return next(iter(named or (files if len(files) == 1 else _template_files(folder))), None)


def _plain_name(path: Path) -> str:
    """Without the `.txt` that Notepad and TextEdit add to a name."""
    return path.name.lower().removesuffix(".txt")


def _notation_by_name(path: Path) -> str | None:
    return _NOTATIONS.get(Path(_plain_name(path)).suffix)


def _template_files(folder: Path) -> list[Path]:
    return [file for file in grammar_files(folder) if _notation_by_name(file) == "hassil"]


def _open(path: Path, encoding: str | None) -> tuple[list[Source], str]:
    file = find_grammar(path) if path.is_dir() else path
    if file is None:
        raise InputError("holds no grammar. Expected a file called grammar.jsgf", Place(str(path)))
    source = Source(file, encoding)
    notation = _HEADERS.get(source.text[:1000].lstrip()[:5].upper()) or _notation_by_name(file)
    if notation is None:
        raise InputError(f"is not a grammar. Their names end in {', '.join(_NOTATIONS)}", Place(source.file))
    if notation != "hassil":
        return [source], notation
    common = file.with_name(_COMMON_TEMPLATES)
    if path.is_dir():
        files = _template_files(path)
    else:
        files = [common, file] if common != file and common.is_file() else [file]
    return [source if each == file else Source(each, encoding) for each in files], notation


def _reader(notation: str) -> _Notation:
    return cast(_Notation, import_module(f"fewgram.grammar.formats.{notation}"))


def _language(sources: list[Source], notation: str, chosen: str | None) -> str | None:
    if notation == "nltk":
        return None
    if chosen:
        return chosen
    for source in sources:
        if declared := _reader(notation).declared_language(source):
            if not re.fullmatch("[a-z]{2,3}", language := base_language(declared)):
                raise InputError(
                    f"'{declared}' is not a language code such as en or cs-CZ", Place(source.file)
                )
            return language
    return DEFAULT_LANGUAGE

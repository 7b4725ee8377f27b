"""Reading a grammar in any notation."""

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
SUFFIXES = tuple(_NOTATIONS)


class _Notation(Protocol):
    """A module of `formats`."""

    def declared_language(self, source: Source) -> str | None: ...

    def read(self, source: Source, builder: Builder, encoding: str | None) -> Grammar: ...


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
    source, notation = _open(Path(path), encoding)
    language = _language(source, notation, language)
    builder = Builder(source.file, language, {} if lists is None else lists)
    if notation == "hassil" and Path(path).is_dir():
        from fewgram.grammar.formats.hassil import read_files

        return read_files([Source(file, encoding) for file in _template_files(Path(path))], builder)
    return _reader(notation).read(source, builder, encoding)


def grammar_language(path: StrPath, encoding: str | None = None) -> str | None:
    """The language that `read_grammar` would give the grammar, which its lists must be read in."""
    return _language(*_open(Path(path), encoding), None)


def find_grammar(folder: Path) -> Path | None:
    """A folder's `grammar.*`, or else its only grammar file, or else one of its template files."""
    files = sorted(file for file in folder.iterdir() if _is_grammar(file))
    named = [file for file in files if file.stem.lower() == "grammar"]
    if len(named) > 1:
        raise InputError(f"holds both {named[0].name} and {named[1].name}. Keep one", Place(str(folder)))
    return next(iter(named or (files if len(files) == 1 else _template_files(folder))), None)


def _is_grammar(file: Path) -> bool:
    return file.suffix.lower() in _NOTATIONS and not file.name.startswith(".") and file.is_file()


def _template_files(folder: Path) -> list[Path]:
    files = (file for file in folder.iterdir() if _is_grammar(file))
    return sorted(file for file in files if _NOTATIONS[file.suffix.lower()] == "hassil")


def _open(path: Path, encoding: str | None) -> tuple[Source, str]:
    file = find_grammar(path) if path.is_dir() else path
    if file is None:
        raise InputError("holds no grammar. Expected a file called grammar.jsgf", Place(str(path)))
    source = Source(file, encoding)
    beginning = source.text[:1000].lstrip()[:5].upper()
    by_header = {"#JSGF": "jsgf", "#ABNF": "srgs", "<?XML": "srgs"}.get(beginning)
    notation = by_header or _NOTATIONS.get(file.suffix.lower())
    if notation is None:
        raise InputError(f"is not a grammar. Their names end in {', '.join(SUFFIXES)}", Place(source.file))
    return source, notation


def _reader(notation: str) -> _Notation:
    return cast(_Notation, import_module(f"fewgram.grammar.formats.{notation}"))


def _language(source: Source, notation: str, chosen: str | None) -> str | None:
    if notation == "nltk":
        return None
    return chosen or base_language(_reader(notation).declared_language(source) or DEFAULT_LANGUAGE)

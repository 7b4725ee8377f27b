"""A domain: a grammar, word lists and real sentences, any of which may be missing."""

import difflib
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from fewgram.domain.lists import TABLE_SUFFIXES, read_lists
from fewgram.errors import InputError, Place
from fewgram.files import StrPath, read_text
from fewgram.grammar.reading import (
    DEFAULT_LANGUAGE,
    find_grammar,
    grammar_files,
    grammar_language,
    is_grammar_name,
    read_grammar,
)
from fewgram.grammar.rules import Grammar
from fewgram.text.wordlist import WordList

BUILTIN = Path(__file__).parent / "builtin"

_SETTINGS = {
    "language": ((str,), 'a language code in quotes, such as "en"'),
    "background": ((str, list), "a file name in quotes, or a list of them"),
    "order": ((int,), "a whole number, without quotes"),
}


@dataclass(frozen=True)
class Domain:
    name: str
    language: str | None
    """None for a grammar whose words are literal."""
    optional_grammar: Grammar | None = None
    folder_lists: Mapping[str, WordList] = field(default_factory=dict)
    """The lists of a domain's folder, whether or not its grammar names them. They are read on demand."""
    sentences: Path | None = None
    background: tuple[Path, ...] = ()
    order: int | None = None

    @property
    def grammar(self) -> Grammar:
        if self.optional_grammar is None:
            raise InputError("this needs a grammar. Add one, as grammar.jsgf", Place(self.name))
        return self.optional_grammar


def builtin_names() -> list[str]:
    return sorted(settings.parent.name for settings in BUILTIN.glob("*/domain.toml"))


def is_domain(name: StrPath) -> bool:
    """Whether `name` is a domain rather than a model: a built-in one, a folder or a grammar file.

    A table counts too, so that `load_domain` can say what to do with it.
    """
    path = _resolve(name)
    if path.is_dir():
        return _has_domain_files(path)
    return is_grammar_name(path) or path.suffix.lower() in TABLE_SUFFIXES


def load_domain(name_or_path: StrPath, encoding: str | None = None, language: str | None = None) -> Domain:
    """Read a folder, a grammar file with the `lists` beside it, or a built-in domain.

    `language` overrides that of `domain.toml`, which overrides the grammar's own.
    """
    name, path = str(name_or_path), _resolve(name_or_path)
    if not path.exists():
        raise InputError(
            f"there is no such folder or file, and the built-in domains are {', '.join(builtin_names())}",
            Place(name),
        )
    if path.parent == BUILTIN:
        encoding = None
    is_folder = path.is_dir()
    if is_folder and not _has_domain_files(path):
        raise InputError("a domain's folder needs grammar.jsgf, sentences.txt or a folder lists", Place(name))
    if not is_folder and path.suffix.lower() in TABLE_SUFFIXES:
        message = "a table is not a domain. Start one with fewgram init, and fill a list with fewgram import"
        raise InputError(message, Place(name))
    folder = path if is_folder else path.parent
    settings = _read_settings(_named(folder, "domain.toml"), encoding)
    has_grammar = not is_folder or _has_grammar(folder)
    language = language_code(language) if language else _language(path, settings, encoding)
    lists = read_lists(_named(folder, "lists") or folder / "lists", language or DEFAULT_LANGUAGE, encoding)
    grammar = read_grammar(path, lists=lists, language=language, encoding=encoding) if has_grammar else None
    language = grammar.language if grammar else language
    if not is_folder:
        return Domain(name, language, grammar)
    background = tuple(folder / file for file in settings.get("background", ()))
    sentences = _named(folder, "sentences.txt")
    return Domain(name, language, grammar, lists, sentences, background, settings.get("order"))


def language_of_list(path: StrPath, encoding: str | None = None) -> str:
    """That of the domain in whose folder `lists` the file is, or will be."""
    lists = Path(path).resolve().parent
    if lists.name.lower() != "lists":
        return DEFAULT_LANGUAGE
    settings = _read_settings(_named(lists.parent, "domain.toml"), encoding)
    return _language(lists.parent, settings, encoding) or DEFAULT_LANGUAGE


def _language(path: Path, settings: dict[str, Any], encoding: str | None) -> str | None:
    if "language" in settings:
        return str(settings["language"])
    return DEFAULT_LANGUAGE if path.is_dir() and not _has_grammar(path) else grammar_language(path, encoding)


def language_code(text: str, place: Place | None = None) -> str:
    """`en-GB` for `EN_gb`."""
    if not re.fullmatch(r"[a-zA-Z]{2,3}([-_][a-zA-Z0-9]+)*", text.strip()):
        raise InputError(f"'{text}' is not a language code. Give one such as en, en-GB or cs", place)
    language, *rest = re.split("[-_]", text.strip())
    return "-".join([language.lower(), *(part.upper() if len(part) == 2 else part for part in rest)])


def _resolve(name: StrPath) -> Path:
    """A domain of the user's comes before a built-in one of the same name."""
    path = Path(name)
    is_builtin = str(name) in builtin_names() and not (path.is_dir() and _has_domain_files(path))
    return BUILTIN / path if is_builtin else path


def _named(folder: Path, name: str) -> Path | None:
    """In any letter case, and with the `.txt` that Notepad adds to a name."""
    names = (name, f"{name}.txt") if "." in name else (name,)
    paths = sorted(folder.glob("*"), key=lambda path: path.name != name)
    return next((path for path in paths if path.name.lower() in names), None)


def _has_domain_files(folder: Path) -> bool:
    return bool(_named(folder, "lists") or _named(folder, "sentences.txt") or grammar_files(folder))


def _has_grammar(folder: Path) -> bool:
    if find_grammar(folder):
        return True
    if others := [path.name for path in grammar_files(folder)]:
        message = f"holds {', '.join(others)}. Call the main one grammar{Path(others[0]).suffix}"
        raise InputError(message, Place(str(folder)))
    return False


def _read_settings(path: Path | None, encoding: str | None) -> dict[str, Any]:
    if path is None:
        return {}
    place, text = Place(str(path)), read_text(path, encoding).replace("\xa0", " ")
    try:
        written = tomllib.loads(text)
    except (ValueError, RecursionError) as error:  # Beside its own, tomllib lets these through.
        raise InputError(
            f'{error}. Write settings as language = "en", with straight quotes', place
        ) from error
    settings = {key.lower(): value for key, value in written.items()}
    for key, value in settings.items():
        if key not in _SETTINGS:
            nearest = difflib.get_close_matches(key, _SETTINGS, 1) or _SETTINGS
            raise InputError(f"there is no setting '{key}'. Did you mean {' or '.join(nearest)}?", place)
        kinds, wanted = _SETTINGS[key]
        names = value if isinstance(value, list) else [str(value)]
        if type(value) not in kinds or not all(
            isinstance(name, str) and name.isprintable() for name in names
        ):
            raise InputError(f"{key} must be {wanted}", place)
    if isinstance(settings.get("background"), str):
        settings["background"] = [settings["background"]]
    if "language" in settings:
        settings["language"] = language_code(settings["language"], place)
    return settings

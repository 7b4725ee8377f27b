"""The Java Speech Grammar Format, version 1.0."""

import re
from pathlib import Path

from fewgram.errors import InputError, Place
from fewgram.grammar.builder import Builder, Symbols
from fewgram.grammar.formats.expansions import SKIPPED, ExpansionReader, unescape
from fewgram.grammar.formats.source import Source, by_lower_case, finish, suggestion
from fewgram.grammar.rules import Grammar

SUFFIXES = (".jsgf", ".gram", ".jsg")

_LONGEST_NAME = 200
"""In bytes, of an imported grammar. It must fit in a file's name."""

_HEADER = re.compile(
    rf"{SKIPPED}#JSGF[^\S\n]+V?1\.0(?:[^\S\n]+[\w.:-]+(?:[^\S\n]+([\w-]+))?)?\s*;", re.IGNORECASE
)
_LETTERS = r'[^\s;=|*+<>()\[\]{}/"]+'


def declared_language(source: Source) -> str | None:
    header = _HEADER.match(source.text)
    return header[1] if header else None


def read(builder: Builder, source: Source) -> Grammar:
    main = _File(source, builder)
    if not main.public:
        raise InputError(
            "no rule is public. Write 'public' before those that are sentences", Place(source.file)
        )
    files = _Linker(main).link_all()
    return finish(builder, list(main.public.values()), [(file.source, file.names) for file in files])


class _File(ExpansionReader):
    tokens = re.compile(
        rf"{SKIPPED}(?:(?P<word>{_LETTERS}(?:/{_LETTERS})*)|(?P<rule><[^<>\n]*>)|(?P<weight>/[^/*\n]+/)"
        r'|(?P<tag>\{(?:[^}\\]|\\(?s:.))*+\})|(?P<quoted>"(?:[^"\\\n]|\\.)*+")|(?P<mark>.)|(?P<end>\Z))'
    )
    postfixes = frozenset(["*", "+", "tag"])

    def __init__(self, source: Source, builder: Builder) -> None:
        header = _HEADER.match(source.text)
        super().__init__(source, builder, header.end() if header else 0)
        self.name = source.path.stem
        self.public: dict[str, int] = {}
        self.imports: list[tuple[str, Place]] = []
        if self.text.upper().startswith("#JSGF"):
            raise self.error("a JSGF header reads '#JSGF V1.0;', or with both options '#JSGF V1.0 UTF-8 en;'")
        while self.kind != "end":
            self._statement()

    def _statement(self) -> None:
        keyword = self.text.lower() if self.kind == "word" else ""
        if keyword in ("grammar", "import", "public"):
            self.advance()
        if keyword == "grammar":
            self.name = self.expect("word", "the grammar's name")
            self.expect(";", "';' after the grammar's name")
            return
        place = self.place
        name = self._rule_name()
        if keyword == "import":
            self.imports.append((name, place))
            self.expect(";", "';' after the import")
            return
        if name in ("NULL", "VOID"):
            raise self.error(f"<{name}> is built in and cannot be defined", place)
        rule = self.definition(name, place)
        if keyword == "public":
            self.public[name] = rule

    def _rule_name(self) -> str:
        name = self.text[1:-1].strip()
        if self.kind != "rule" or len(name.split()) != 1:
            raise self.unexpected("a rule's name without spaces, such as <greeting>")
        self.advance()
        return name

    def primary(self) -> Symbols | None:
        if self.kind not in ("quoted", "rule"):
            return None
        place = self.place
        if self.kind == "quoted":
            return self.builder.spoken_words(unescape(self.advance()), place)
        name = self._rule_name()
        if name == "NULL":
            return []
        return [self.builder.part([]) if name == "VOID" else self.builder.named(self.names, name, place)]

    def postfix(self, item: Symbols) -> Symbols:
        if self.kind != "tag":
            return self.builder.repeat(item, int(self.advance() == "+"), None)
        place = self.place
        slot, equals, value = (part.strip() for part in unescape(self.advance()).partition("="))
        if len(value) > 1 and value[0] == value[-1] and value[0] in "\"'":
            value = value[1:-1]
        return self.builder.tagged(item, slot, value if equals else None, place) if slot else item

    def missing_weight(self, place: Place) -> float:
        raise self.error(
            "this alternative has no weight, but others beside it have. Weigh all or none", place
        )

    def empty_brackets(self) -> Symbols:
        raise self.error("these brackets are empty. Write <NULL> for nothing")


class _Linker:
    """Reads imported files, and points the names that a file does not define at their rules."""

    def __init__(self, main: _File) -> None:
        self.main = main
        self.builder = main.builder
        self.files = [main]
        self.by_path = {main.source.path.resolve(): main}

    def link_all(self) -> list[_File]:
        """The main file and all that it imports, however indirectly."""
        for file in self.files:  # Linking a file appends those that it imports.
            offered = self._imported(file)
            own = [name for name, rule in file.names.items() if self.builder.is_defined(rule)]
            spelled = by_lower_case({*offered, *own})
            for name, rule in file.names.items():
                if not self.builder.is_defined(rule):
                    is_exact = name in offered or name in self.builder.lists
                    meant = name if is_exact else spelled.get(name.lower(), name)
                    self._link(file, name, rule, offered.get(meant, set()))
        return self.files

    def _imported(self, file: _File) -> dict[str, set[int]]:
        """The rules that each simple or qualified name could mean."""
        offered: dict[str, set[int]] = {}
        for full_name, place in file.imports:
            grammar, _, wanted = full_name.rpartition(".")
            if not grammar:
                raise file.error("an import names a grammar and a rule: <polite.please> or <polite.*>", place)
            other = self._open(grammar, file)
            if other is None:
                expected = file.source.path.parent.joinpath(*grammar.split("."))
                raise file.error(f"the grammar '{grammar}' was not found. Expected {expected}.jsgf", place)
            if wanted != "*" and wanted not in other.public:
                problem = "is not public" if wanted in other.names else "is not defined"
                hint = suggestion(wanted, other.public)
                raise file.error(f"<{wanted}> {problem} in {other.source.file}{hint}", place)
            for name in other.public if wanted == "*" else [wanted]:
                for spelling in (name, f"{grammar.rpartition('.')[2]}.{name}"):
                    offered.setdefault(spelling, set()).add(other.public[name])
        return offered

    def _link(self, file: _File, name: str, rule: int, meanings: set[int]) -> None:
        grammar, _, simple = name.rpartition(".")
        if grammar in (file.name, file.name.rpartition(".")[2]) and simple in file.names:
            own = file.names[simple]
            meanings = {own} if self.builder.is_defined(own) else set()
        elif grammar and not meanings and (other := self._open(grammar, file)) and simple in other.public:
            meanings = {other.public[simple]}
        if len(meanings) > 1:
            place = self.builder.rules[rule].place
            raise file.error(f"several imports define <{name}>. Put its grammar's name before it", place)
        if meanings:
            self.builder.alias(rule, next(iter(meanings)))

    def _open(self, grammar: str, importer: _File) -> _File | None:
        parts = grammar.split(".")
        if not all(re.fullmatch(r"[\w$-]+", part) for part in parts) or len(grammar.encode()) > _LONGEST_NAME:
            return None
        for folder in (importer.source.path.parent, self.main.source.path.parent):
            for stem in (Path(*parts), grammar, parts[-1]):
                for suffix in SUFFIXES:
                    if (path := folder / f"{stem}{suffix}").is_file():
                        return self._read(path)
        return None

    def _read(self, path: Path) -> _File:
        key = path.resolve()
        if key not in self.by_path:
            self.by_path[key] = _File(Source(path, self.main.source.encoding), self.builder)
            self.files.append(self.by_path[key])
        return self.by_path[key]

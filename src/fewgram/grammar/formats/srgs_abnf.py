"""The ABNF form of SRGS."""

import re

from fewgram.errors import Place
from fewgram.grammar.builder import Symbols
from fewgram.grammar.formats.expansions import SKIPPED, ExpansionReader
from fewgram.grammar.formats.srgs_document import Document

_HEADER = re.compile(r"\s*#ABNF[ \t]+1\.0(?:[ \t]+[\w.:-]+)?[ \t]*;[^\S\n]*\n")
_DECLARATIONS = ("language", "mode", "root", "tag-format", "base")


class AbnfReader(ExpansionReader):
    tokens = re.compile(
        rf"{SKIPPED}(?:(?P<quoted>\"[^\"]*\"|(?<![\w'])'[^']*'(?=\s*;|\s+is\s))"
        r"""|(?P<word>[^\s;=|*+?<>()\[\]{}/"$!~]+)|(?P<rule>\$[\w:]+)|(?P<uri>\$<[^>]*>)|(?P<angle><[^<>]*>)"""
        r"|(?P<weight>/[^/*\n]+/)|(?P<tag>\{!\{(?s:.*?)\}!\}|\{(?!!\{)[^}]*\})"
        r"|(?P<language>!\s*[\w-]+)|(?P<mark>.)|(?P<end>\Z))"
    )
    postfixes = frozenset(["angle", "tag", "language"])

    def __init__(self, document: Document) -> None:
        source = document.source
        header = _HEADER.match(source.text)
        if not header:
            raise source.error(
                "the first line must be '#ABNF 1.0;' or '#ABNF 1.0 ENCODING;'", source.place(0)
            )
        super().__init__(source, document.builder, header.end())
        self.document = document
        self.names = document.names

    def read_declarations(self) -> None:
        declared: dict[str, str] = {}
        while self.kind == "tag" or (self.kind == "word" and self.text not in ("public", "private")):
            self._declaration(declared)
        self.document.language, self.document.mode = declared.get("language"), declared.get("mode")
        self.document.root = declared["root"][1:] if "root" in declared else None
        self.document.base = declared["base"][1:-1] if "base" in declared else None

    def read(self) -> None:
        self.read_declarations()
        while self.kind != "end":
            scope = self.advance() if self.text in ("public", "private") else "private"
            place = self.place
            name = self.expect("rule", "a rule's name, such as $greeting")[1:]
            self.document.announce(name, scope == "public", place)
            self.definition(name, place)

    def _declaration(self, declared: dict[str, str]) -> None:
        place, is_tag, keyword = self.place, self.kind == "tag", self.advance()
        if keyword in declared:
            raise self.error(f"'{keyword}' is declared twice", place)
        if keyword in _DECLARATIONS:
            kind = {"root": "rule", "tag-format": "angle", "base": "angle"}.get(keyword, "word")
            declared[keyword] = self.expect(kind, f"the {keyword}")
        elif keyword == "lexicon":
            self.expect("angle", "an address in angle brackets")
            self._media_type()
        elif keyword in ("meta", "http-equiv"):
            name = self.expect("quoted", "a name in quotes")[1:-1]
            self.expect("word", "'is'")
            content = self.expect("quoted", "a value in quotes")[1:-1]
            if (keyword, name) == ("meta", "base"):
                self.document.meta_base = content
        elif not is_tag:
            raise self.error(f"'{keyword}' is not a declaration of SRGS", place)
        self.expect(";", "';' after the declaration")

    def _media_type(self) -> str | None:
        if self.kind != "~":
            return None
        self.advance()
        return self.expect("angle", "a media type in angle brackets")[1:-1].strip()

    def primary(self) -> Symbols | None:
        place = self.place
        match self.kind:
            case "quoted":
                return self.builder.spoken_words(self.advance()[1:-1], place)
            case "rule":
                return self.document.rule(self.advance()[1:], place)
            case "uri":
                return self.document.reference(self.advance()[2:-1].strip(), self._media_type(), place)
            case "tag":
                return []
        return None

    def postfix(self, item: Symbols) -> Symbols:
        place, kind, text = self.place, self.kind, self.advance()
        if kind == "tag":
            return self.document.tagged(item, text[3:-3] if text.startswith("{!{") else text[1:-1], place)
        if kind == "angle":
            counts, slash, probability = text[1:-1].rstrip().removesuffix("/").partition("/")
            return self.document.repeat(item, counts, probability if slash else None, place)
        return item

    def missing_weight(self, place: Place) -> float:
        return 1.0

    def empty_brackets(self) -> Symbols:
        return []

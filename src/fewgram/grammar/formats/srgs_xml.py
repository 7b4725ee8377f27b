"""The XML form of SRGS. No DTD is read and no entity is expanded."""

import logging
import re
from contextlib import suppress
from typing import NamedTuple, NoReturn
from xml.parsers import expat

from fewgram.errors import InputError, Place
from fewgram.grammar.builder import MAX_NESTING, Symbols
from fewgram.grammar.formats.srgs_document import SPECIAL_RULES, Document

_NAMESPACE = "http://www.w3.org/2001/06/grammar"
_XML_NAMESPACE = "http://www.w3.org/XML/1998/namespace"
_DECLARATION = re.compile(r"\s*<\?xml\s[^>]*\?>")


class _RootFoundError(Exception):
    """The way to stop expat."""


class _Text(NamedTuple):
    text: str
    place: Place


class _Element(NamedTuple):
    namespace: str
    name: str
    attributes: dict[str, str]
    place: Place
    children: list["_Element | _Text"]

    @property
    def text(self) -> str:
        return "".join(child.text for child in self.children if isinstance(child, _Text))

    @property
    def elements(self) -> list["_Element"]:
        """The children that belong to SRGS."""
        return [
            child for child in self.children if isinstance(child, _Element) and child.namespace == _NAMESPACE
        ]


class XmlReader:
    def __init__(self, document: Document) -> None:
        self.document, self.builder, self.source = document, document.builder, document.source

    def read_declarations(self) -> None:
        self._declare(self._tree(only_root=True))

    def read(self) -> None:
        self.source.check_alternatives("<item")
        grammar = self._tree(only_root=False)
        self._declare(grammar)
        for element in grammar.elements:
            if element.name == "rule":
                self._rule(element)
            elif element.name == "meta" and element.attributes.get("name") == "base":
                self.document.meta_base = element.attributes.get("content")
            elif element.name not in ("meta", "metadata", "lexicon", "tag"):
                raise self.source.error(f"<{element.name}> cannot stand outside a rule", element.place)

    def _declare(self, grammar: _Element) -> None:
        document, version = self.document, grammar.attributes.get("version")
        if (grammar.namespace, grammar.name, version) != (_NAMESPACE, "grammar", "1.0"):
            raise self.source.error(f'expected <grammar version="1.0" xmlns="{_NAMESPACE}">', grammar.place)
        document.root, document.mode = grammar.attributes.get("root"), grammar.attributes.get("mode")
        document.language = grammar.attributes.get(f"{_XML_NAMESPACE} lang")
        document.base = grammar.attributes.get(f"{_XML_NAMESPACE} base")

    def _tree(self, only_root: bool) -> _Element:
        self.source.require_decoded()
        content = self.source.text
        # The text is decoded by now, and expat would refuse a blank line before this.
        if declaration := _DECLARATION.match(content):
            content = re.sub(".", " ", declaration[0]) + content[declaration.end() :]
        parser = expat.ParserCreate("utf-8", " ")
        path = [_Element("", "", {}, Place(self.source.file), [])]

        def place() -> Place:
            return Place(self.source.file, parser.CurrentLineNumber, parser.CurrentColumnNumber + 1)

        def start(name: str, attributes: dict[str, str]) -> None:
            if len(path) > MAX_NESTING:
                raise self.source.error(f"elements may be nested {MAX_NESTING} deep at most", place())
            namespace, _, name = name.rpartition(" ")
            element = _Element(namespace, name, attributes, place(), [])
            path[-1].children.append(element)
            path.append(element)
            if only_root:
                raise _RootFoundError

        def refuse_entity(name: str, *_: object) -> NoReturn:
            raise self.source.error(f"the entity '{name}' is not expanded. Write out its text", place())

        parser.StartElementHandler = start
        parser.EndElementHandler = lambda _name: path.pop()
        parser.CharacterDataHandler = lambda text: path[-1].children.append(_Text(text, place()))
        parser.EntityDeclHandler = parser.SkippedEntityHandler = refuse_entity
        try:
            with suppress(_RootFoundError):
                parser.Parse(content.encode(), True)
        except expat.ExpatError as error:
            where = Place(self.source.file, error.lineno, error.offset + 1)
            problem = expat.ErrorString(error.code)
            raise self.source.error(f"this is not XML: {problem}", where) from error
        return next(child for child in path[0].children if isinstance(child, _Element))

    def _rule(self, element: _Element) -> None:
        name = self._required(element, "id")
        self.document.announce(name, element.attributes.get("scope") == "public", element.place)
        rule = self.builder.named(self.document.names, name, element.place)
        self.builder.begin(rule, element.place)
        if not element.text.strip() and all(child.name == "example" for child in element.elements):
            raise self.source.error(f"the rule '{name}' is empty", element.place)
        self.builder.add(rule, [self._sequence(element)])

    def _sequence(self, parent: _Element) -> Symbols:
        items: list[Symbols] = [[]]
        text: list[_Text] = []
        for child in [*parent.children, None]:
            if isinstance(child, _Text):
                text += [child] if text or child.text.strip() else []
                continue
            if text:  # The parser hands text over in pieces, which may end inside a word.
                said = "".join(piece.text for piece in text).replace('"', " ").replace("\n", " ").strip()
                items.append(self.builder.spoken_words(said, text[0].place))
                text = []
            if child is not None and (child.namespace, child.name) == (_NAMESPACE, "tag"):
                items[-1] = self.document.tagged(items[-1], child.text, child.place)
            elif child is not None:
                items.append(self._expansion(child))
        return [symbol for item in items for symbol in item]

    def _expansion(self, element: _Element) -> Symbols:
        attributes, place = element.attributes, element.place
        if element.namespace != _NAMESPACE:
            # SRGS lets a reader ignore an extension, but does not say whether that means its content too.
            logging.getLogger(__name__).warning(
                "%s: <%s> is not part of SRGS. What it holds is taken as optional.", place, element.name
            )
            return self.builder.repeat(self._sequence(element), 0, 1)
        match element.name:
            case "item" if "repeat" in attributes:
                body = self._sequence(element)
                return self.document.repeat(body, attributes["repeat"], attributes.get("repeat-prob"), place)
            case "item" | "token":
                return self._sequence(element)
            case "one-of":
                return self._one_of(element)
            case "ruleref" if attributes.get("special") in SPECIAL_RULES and "uri" not in attributes:
                return self.document.rule(attributes["special"], place)
            case "ruleref":
                return self.document.reference(self._required(element, "uri"), attributes.get("type"), place)
            case "example":
                return []
        raise self.source.error(f"<{element.name}> cannot stand in a rule", place)

    def _one_of(self, element: _Element) -> Symbols:
        items = element.elements
        if not items or element.text.strip() or any(item.name != "item" for item in items):
            raise self.source.error("<one-of> holds one or more <item> and nothing else", element.place)
        weights = None
        if any("weight" in item.attributes for item in items):
            weights = [self.document.number(item.attributes.get("weight", "1"), item.place) for item in items]
        return self.builder.choice([self._expansion(item) for item in items], weights)

    def _required(self, element: _Element, attribute: str) -> str:
        if not element.attributes.get(attribute):
            raise InputError(f"<{element.name}> needs the attribute '{attribute}'", element.place)
        return element.attributes[attribute]

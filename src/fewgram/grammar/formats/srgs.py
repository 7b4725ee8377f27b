"""The W3C Speech Recognition Grammar Specification 1.0: joining its files, in either form."""

import re
from pathlib import Path
from urllib.parse import unquote, urldefrag, urljoin, urlsplit

from fewgram.errors import InputError, Place
from fewgram.grammar.builder import Builder
from fewgram.grammar.formats.source import Source, finish
from fewgram.grammar.formats.srgs_abnf import AbnfReader
from fewgram.grammar.formats.srgs_document import Document, Reference
from fewgram.grammar.formats.srgs_xml import XmlReader
from fewgram.grammar.rules import Grammar


def declared_language(source: Source) -> str | None:
    document = Document(source, Builder(source.file, None, {}))
    _reader(document).read_declarations()
    return document.language


def read(builder: Builder, source: Source) -> Grammar:
    """The root and the public rules of `source` are the sentences."""
    main = _parse(source, builder)
    documents = [main]
    by_path = {source.path.resolve(): main}
    for document in documents:
        for reference in document.references:
            path, name = _locate(document, reference)
            if path not in by_path:
                by_path[path] = _parse(Source(path, source.encoding), builder)
                documents.append(by_path[path])
            builder.alias(reference.rule, _target(document, reference, by_path[path], name))
    active = dict.fromkeys([main.root, *main.public] if main.root else main.public)
    if not active:
        raise InputError("the grammar has no root and no public rule", Place(source.file))
    return finish(builder, [main.names[name] for name in active], [(d.source, d.names) for d in documents])


def _is_xml(source: Source) -> bool:
    first = source.text[:1000].lstrip()[:1]
    return first == "<" or (first != "#" and source.path.suffix.lower() in (".grxml", ".xml"))


def _reader(document: Document) -> XmlReader | AbnfReader:
    return XmlReader(document) if _is_xml(document.source) else AbnfReader(document)


def _parse(source: Source, builder: Builder) -> Document:
    document = Document(source, builder)
    _reader(document).read()
    if document.mode not in (None, "voice"):
        raise InputError(
            f"the mode is '{document.mode}', but only voice grammars are read", Place(source.file)
        )
    if not document.language:
        raise InputError(
            "a voice grammar must declare its language, as 'language en-US;' or xml:lang=\"en-US\"",
            Place(source.file),
        )
    root = document.root
    if root is not None and not (root in document.names and builder.is_defined(document.names[root])):
        raise InputError(f"the root rule '{root}' is not defined", Place(source.file))
    return document


def _locate(document: Document, reference: Reference) -> tuple[Path, str]:
    """The file that a reference means, and the rule in it, if it names one."""
    source = document.source
    try:
        base = urljoin(source.path.resolve().as_uri(), document.base or document.meta_base or "")
        address, name = urldefrag(urljoin(base, reference.uri))
        scheme, host, location, *_ = urlsplit(address)
        location = re.sub(r"^/(?=\w:)", "", unquote(location))  # A drive letter.
        is_local = scheme == "file" and not host and not re.match(r"[/\\]{2}", location)
        is_found = is_local and Path(location).is_file()
    except (ValueError, OSError) as error:
        raise source.error(f"this is not the address of a file: {error}", reference.place) from error
    if not is_local:
        raise source.error(
            f"'{address}' is not a file of this machine, and grammars are never fetched. "
            "Save it beside this one, and refer to it by its name",
            reference.place,
        )
    if not is_found:
        raise source.error(f"there is no file {location}", reference.place)
    return Path(location).resolve(), unquote(name)


def _target(document: Document, reference: Reference, other: Document, name: str) -> int:
    media_type = "application/srgs+xml" if _is_xml(other.source) else "application/srgs"
    if reference.media_type not in (None, media_type):
        problem = f"has the type {media_type}, not {reference.media_type}"
    elif name and name not in other.public:
        problem = f"has no public rule '{name}'"
    elif target := name or other.root:
        return other.names[target]
    else:
        problem = "has no root, so the reference must name a rule after '#'"
    raise document.source.error(f"{other.source.path.name} {problem}", reference.place)

"""A YAML file of Home Assistant's, as hassil reads it, and where each of its texts stands."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import yaml
from hassil import Intents
from hassil.errors import HassilError
from hassil.parser import ParseError
from yaml.composer import Composer

from fewgram.errors import InputError, Place
from fewgram.grammar.formats.source import Source
from fewgram.grammar.rules import TooLargeError

MAX_ALIASES = 20
"""Each alias can double what a YAML file stands for."""
MAX_VALUES = 1_000_000


class TemplateFile(NamedTuple):
    content: Intents
    file: str
    places: dict[str, Place]

    def place(self, text: object) -> Place:
        """Where `text` first stands."""
        return self.places.get(str(text), Place(self.file))


class _Loader(Composer, yaml.CSafeLoader):
    """libyaml's parser under Python's composer, which can count, and which deep nesting cannot crash."""

    def __init__(self, source: Source) -> None:
        yaml.CSafeLoader.__init__(self, source.text)
        Composer.__init__(self)
        self.file = source.file
        self.places: dict[str, Place] = {}
        self.aliases = self.values = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        event: Any = self.peek_event()
        place = Place(self.file, event.start_mark.line + 1, event.start_mark.column + 1)
        self.values += 1
        self.aliases += isinstance(event, yaml.AliasEvent)
        if self.aliases > MAX_ALIASES or self.values > MAX_VALUES:
            raise TooLargeError(f"a file may have {MAX_VALUES:,} values and {MAX_ALIASES} aliases", place)
        if isinstance(event, yaml.ScalarEvent):
            self.places.setdefault(event.value, place)
        return super().compose_node(parent, index)


@contextmanager
def hassil_errors(place: Place) -> Iterator[None]:
    """hassil checks little of what it is given, and fails in many ways."""
    try:
        yield
    except InputError:
        raise
    except KeyError as error:
        raise InputError(f"the key {error} is missing", place) from error
    except (
        HassilError, ParseError, ArithmeticError, AssertionError, AttributeError, IndexError, RecursionError,
        TypeError, ValueError,
    ) as error:  # fmt: skip
        raise InputError(f"hassil cannot read this: {error}", place) from error


def load_yaml(source: Source) -> tuple[dict[str, Any], dict[str, Place]]:
    source.require_decoded()
    loader = _Loader(source)
    with hassil_errors(Place(source.file)):
        try:
            content = loader.get_single_data()
        except yaml.MarkedYAMLError as error:
            mark = error.problem_mark
            place = Place(source.file, mark.line + 1, mark.column + 1) if mark else Place(source.file)
            raise source.error(f"this is not YAML: {error.problem}", place) from error
        except yaml.YAMLError as error:
            raise InputError(f"this is not YAML in its --encoding: {error}", Place(source.file)) from error
    if not isinstance(content, dict):
        raise InputError("expected Home Assistant's templates, under 'intents'", Place(source.file))
    return content, loader.places


def read_file(source: Source) -> TemplateFile:
    content, places = load_yaml(source)
    with hassil_errors(Place(source.file)):
        intents = Intents.from_dict({"language": "", "intents": {}} | content)
        if not isinstance(intents.skip_words, list):
            raise TypeError("'skip_words' must be a list")
    return TemplateFile(intents, source.file, places)

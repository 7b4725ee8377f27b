"""Home Assistant's sentence templates. Each intent becomes a public rule."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from fewgram.errors import InputError, Place, require_extra
from fewgram.grammar.builder import Builder
from fewgram.grammar.formats.source import Source
from fewgram.grammar.rules import Grammar

if TYPE_CHECKING:
    from hassil import Intents

COMMON_FILE = "_common.yaml"
MAX_ALIASES = 20
"""Each alias can double what a YAML file stands for."""

_SKIP_WORD_ODDS = [1.0, 9.0]


def declared_language(source: Source) -> str | None:
    language = _load_yaml(source).get("language")
    # YAML reads Norwegian's code as a truth value.
    return "no" if language is False else language if isinstance(language, str) else None


def read(source: Source, builder: Builder, encoding: str | None) -> Grammar:
    """One file, with the lists and rules of the common file beside it."""
    common = source.path.with_name(COMMON_FILE)
    has_common = source.path.name != COMMON_FILE and common.is_file()
    return read_files([Source(common, encoding), source] if has_common else [source], builder)


def read_files(sources: Sequence[Source], builder: Builder) -> Grammar:
    files = [(source, _load_intents(source)) for source in sources]
    from fewgram.grammar.formats.hassil_lists import Lists
    from fewgram.grammar.formats.hassil_templates import Templates

    rules = {name: rule for _, file in files for name, rule in file.expansion_rules.items()}
    lists = Lists(builder, files, rules)
    templates = Templates(builder, rules, lists)
    skip_words = [
        builder.words(str(phrase), Place(source.file)) for source, file in files for phrase in file.skip_words
    ]
    skipped = builder.choice([builder.choice(skip_words), []], _SKIP_WORD_ODDS) if skip_words else []
    intents: dict[str, int] = {}
    for source, file in files:
        for name, intent in file.intents.items():
            rule = builder.named(intents, str(name), source.find(f"{name}:"))
            if not builder.is_defined(rule):
                builder.begin(rule, builder.rules[rule].place)
            builder.current = builder.rules[rule]
            for block in intent.data:
                sentences = templates.sentences(block, source)
                builder.add(rule, [skipped + sentence + skipped for sentence in sentences])
    if not intents:
        raise InputError("there are no 'intents' here", Place(sources[0].file))
    if lists.missing:
        logging.getLogger(__name__).warning(
            "Sentences that need %s are left out. Give them in lists/NAME.txt or under 'lists'.",
            ", ".join(f"{{{name}}}" for name in lists.missing),
        )
    return replace(builder.finish(list(intents.values())), decisive_slot="name")


def _load_yaml(source: Source) -> dict[str, Any]:
    require_extra("hassil", "hassil", "yaml")
    import yaml

    class Loader(yaml.SafeLoader):
        aliases = 0

        def compose_node(self, parent: Any, index: Any) -> Any:
            self.aliases += self.check_event(yaml.AliasEvent)
            if self.aliases > MAX_ALIASES:
                raise yaml.YAMLError(f"it has over {MAX_ALIASES} aliases")
            return super().compose_node(parent, index)

    try:
        content = yaml.load(source.text, Loader)
    except yaml.MarkedYAMLError as error:
        place = source.place(error.problem_mark.index if error.problem_mark else 0)
        raise source.error(f"this is not YAML: {error.problem}", place) from error
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise InputError(f"cannot be read as YAML in this --encoding: {error}", Place(source.file)) from error
    if not isinstance(content, dict):
        raise InputError("expected Home Assistant's templates, under 'intents'", Place(source.file))
    return content


def _load_intents(source: Source) -> "Intents":
    content = _load_yaml(source)
    from hassil import Intents
    from hassil.parser import ParseError

    try:
        return Intents.from_dict({"language": "", "intents": {}} | content)
    except KeyError as error:
        raise InputError(f"the key {error} is missing", Place(source.file)) from error
    except (ParseError, AssertionError, AttributeError, RecursionError, TypeError, ValueError) as error:
        raise InputError(f"hassil cannot read this: {error}", Place(source.file)) from error

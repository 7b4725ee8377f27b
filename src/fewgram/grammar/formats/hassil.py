"""Home Assistant's sentence templates. Each intent becomes a public rule."""

import logging
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from fewgram.errors import InputError, Place, require_extra
from fewgram.grammar.builder import Builder, Symbols
from fewgram.grammar.formats.source import Source
from fewgram.grammar.rules import Grammar

if TYPE_CHECKING:
    from fewgram.grammar.formats.hassil_files import TemplateFile

_MOST_SKIPPED = 3
"""Phrases at each end of a sentence, as in "can you please"."""
_SKIP_CHANCE = 0.1


def declared_language(source: Source) -> str | None:
    require_extra("hassil", "hassil", "yaml")
    from fewgram.grammar.formats.hassil_files import load_yaml

    language: Any = load_yaml(source)[0].get("language")
    # YAML reads Norwegian's code as a truth value.
    return "no" if language is False else language if isinstance(language, str) else None


def read(builder: Builder, *sources: Source) -> Grammar:
    require_extra("hassil", "hassil", "yaml")
    from fewgram.grammar.formats.hassil_files import read_file
    from fewgram.grammar.formats.hassil_lists import Lists
    from fewgram.grammar.formats.hassil_templates import Templates

    files = [read_file(source) for source in sources]
    rules = {name: rule for file in files for name, rule in file.content.expansion_rules.items()}
    lists = Lists(builder, [file.content for file in files], rules)
    templates, skipped = Templates(builder, rules, lists), _skipped(builder, files)
    intents: dict[str, int] = {}
    for file in files:
        for name, intent in file.content.intents.items():
            rule = builder.named(intents, str(name), file.place(name))
            if not builder.is_defined(rule):
                builder.begin(rule, builder.rules[rule].place)
            builder.current = builder.rules[rule]
            for block in intent.data:
                sentences = templates.sentences(block, file)
                builder.add(rule, [skipped + sentence + skipped for sentence in sentences])
    if not intents:
        raise InputError("there are no 'intents' here", Place(sources[-1].file))
    if lists.missing:
        logging.getLogger(__name__).warning(
            "Sentences that need %s are left out. Give them in lists/NAME.txt or under 'lists'.",
            ", ".join(f"{{{name}}}" for name in lists.missing),
        )
    return replace(builder.finish(list(intents.values())), decisive_slot="name")


def _skipped(builder: Builder, files: "list[TemplateFile]") -> Symbols:
    phrases = [
        builder.words(str(phrase), file.place(phrase)) for file in files for phrase in file.content.skip_words
    ]
    return builder.repeat(builder.choice(phrases), 0, _MOST_SKIPPED, _SKIP_CHANCE) if phrases else []

"""Grammars for other tools: JSGF, OpenFst text, and Chomsky normal form in NLTK's notation."""

import logging
import re
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from fewgram.errors import InputError
from fewgram.grammar import graphs
from fewgram.grammar.chomsky import to_chomsky_form
from fewgram.grammar.inlining import inline_lists
from fewgram.grammar.regular import self_embedding_rules, to_automaton, unfold
from fewgram.grammar.rules import ANY_WORD, ROOT, Grammar
from fewgram.text.vocabulary import END, Vocabulary
from fewgram.text.wordlist import distinct_entries

_MAX_INLINE_DEPTH = 30


def to_jsgf(grammar: Grammar, name: str) -> str:
    """One file that needs no other: imports and lists become rules."""
    return "".join(_JsgfWriter(grammar).lines(re.sub(r"\W|^(?=\d)", "_", name)))


def to_openfst(grammar: Grammar, *, numbers: bool = False, superset: bool = False) -> tuple[str, str]:
    """A transducer from words to themselves, with negative logs as weights, and its symbol table.

    With `numbers`, arcs hold the words' numbers in that table, which is how k2 reads them.
    """
    if not superset and (embedding := self_embedding_rules(grammar)):
        rule = grammar.rules[embedding[0]]
        raise InputError(
            f"<{rule.name}> is not regular in form: it leads back to itself between other words, or at both "
            "ends. Pass --superset for an automaton that also accepts some other sentences",
            rule.place,
        )
    grammar = inline_lists(grammar)
    vocabulary = Vocabulary.from_words(grammar.terminals)
    automaton = (to_automaton if superset else unfold)(grammar, vocabulary)
    table = {word: number for number, word in enumerate(["<eps>", *grammar.terminals])}
    if table["<eps>"]:
        raise InputError("OpenFst keeps the word <eps> for empty arcs", grammar.word_places["<eps>"])
    labels = [table.get(word) if numbers else word for word in vocabulary.words]
    arcs = slice(automaton.first_arc[0], None)
    source, word = graphs.owners(automaton.first_arc.astype(np.int64)), automaton.word[arcs]
    columns = source, automaton.link[arcs], word, 0.0 - automaton.logprob[arcs]
    lines = [
        f"{state}\t{cost:.7g}\n"
        if label == END
        else f"{state}\t{to}\t{labels[label]}\t{labels[label]}\t{cost:.7g}\n"
        for state, to, label, cost in zip(*(column.tolist() for column in columns), strict=True)
    ]
    return "".join(lines), "".join(f"{word}\t{number}\n" for word, number in table.items())


def to_pcfg(grammar: Grammar) -> str:
    """The Chomsky normal form. A comment marks each rule that stands for several derivations."""
    form = to_chomsky_form(grammar)
    symbols = list(dict.fromkeys(rule.head for rule in form.rules))
    wanted = (form.names.get(symbol, "START" if symbol == form.start else "X") for symbol in symbols)
    names = dict(zip(symbols, _distinct(re.sub(r"\W", "_", name) for name in wanted), strict=True))
    lines = []
    for head, body, probability, derivations in form.rules:
        if derivations != 1:
            lines.append(f"# {derivations:.0f} derivations\n")
        written = (
            _nltk_word(body, grammar) if isinstance(body, str) else " ".join(names[symbol] for symbol in body)
        )
        # NLTK reads no exponents.
        lines.append(
            f"{names[head]} -> {written} [{np.format_float_positional(min(probability, 1), trim='0')}]\n"
        )
    return "".join(lines)


def _nltk_word(word: str, grammar: Grammar) -> str:
    if '"' in word and "'" in word:
        raise InputError("NLTK's notation has no way to write this word", grammar.word_places.get(word))
    return f"'{word}'" if '"' in word else f'"{word}"'


def _distinct(names: Iterable[str], taken: Iterable[str] = ()) -> list[str]:
    """Later bearers of a name get a number."""
    bearers = dict.fromkeys(taken, 1)
    result = []
    for name in names:
        unique = name
        while unique in bearers:
            bearers[name] += 1
            unique = f"{name}_{bearers[name]}"
        bearers[unique] = 1
        result.append(unique)
    return result


def _jsgf_words(text: str) -> str:
    plain = re.fullmatch(r"[\w' ]+", text)
    return text if plain else '"' + re.sub(r'["\\]', r"\\\g<0>", text) + '"'


def _tag(slot: str, value: str | None) -> str:
    return "{" + re.sub(r"[}\\]", r"\\\g<0>", slot if value is None else f"{slot}={value}") + "}"


def _weighted(texts: Sequence[str], weights: Sequence[float], always: bool = False) -> list[str]:
    if not always and np.allclose(weights, weights[0], rtol=1e-12, atol=0):
        return list(texts)
    return [f"/{weight:.12g}/ {text}" for weight, text in zip(weights, texts, strict=True)]


class _JsgfWriter:
    def __init__(self, grammar: Grammar) -> None:
        self.grammar = grammar
        self.alternatives = grammar.alternatives()
        self.public = [body[0] for body, _ in self.alternatives[ROOT]]
        named = [rule for rule, each in enumerate(grammar.rules) if not each.is_part]
        parts = [rule for rule, each in enumerate(grammar.rules) if each.is_part and rule != ROOT]
        self.parts = parts
        self.mentioned = set(self.public)
        symbols = list(dict.fromkeys([*self.public, *named, *parts, *grammar.list_names]))
        wanted = (grammar.list_names.get(symbol) or grammar.rules[symbol].name for symbol in symbols)
        names = _distinct((re.sub(r"[^\w:-]", "_", name) for name in wanted), ["NULL", "VOID"])
        self.text = {symbol: f"<{name}>" for symbol, name in zip(symbols, names, strict=True)}
        """How a body writes each symbol."""
        self.defined = dict(self.text)
        """The symbols that get a rule of their own, and its name."""
        for symbol, word in enumerate(grammar.terminals, len(grammar.rules)):
            self.text.setdefault(symbol, "<VOID>" if word == ANY_WORD else _jsgf_words(word))
        if ANY_WORD in grammar.terminals:
            logging.getLogger(__name__).warning("JSGF has no wildcards, so they are written as <VOID>.")

    def lines(self, name: str) -> Iterator[str]:
        self._inline_parts()
        yield f"#JSGF V1.0 UTF-8 {self.grammar.language or 'en'};\ngrammar {name};\n\n"
        public = set(self.public)
        for symbol, rule_name in self.defined.items():
            if symbol in self.grammar.list_names and symbol not in self.mentioned:
                continue  # Each use of it was written out with its values.
            choices = (
                self._entries(symbol, None) if symbol in self.grammar.list_names else self._choices(symbol)
            )
            yield f"{'public ' if symbol in public else ''}{rule_name} = " + "\n    | ".join(choices) + ";\n"

    def _inline_parts(self) -> None:
        """A part that is used once is written where it stands. Parts are numbered after those inside them."""
        uses = np.bincount(self.grammar.productions.body, minlength=self.grammar.symbols)
        depth: dict[int, int] = {}
        for part in self.parts:
            (body, chance), *others = self.alternatives[part]
            is_even = len(others) == 1 and others[0] == ([], chance)
            is_star = is_even and body[-1:] == [part]
            inner = 1 + max((depth.get(s, 0) for each, _ in self.alternatives[part] for s in each), default=0)
            if uses[part] - is_star > 1 or inner > _MAX_INLINE_DEPTH:
                continue
            if is_star:
                self.text[part] = f"({self._enclosed(body[:-1])})*"
            elif is_even:
                self.text[part] = f"[{self._enclosed(body)}]"
            else:
                self.text[part] = f"({' | '.join(self._choices(part))})"
            depth[part] = inner
            del self.defined[part]

    def _sequence(self, body: list[int]) -> str:
        self.mentioned.update(body)
        return " ".join(self.text[symbol] for symbol in body) or "<NULL>"

    def _enclosed(self, body: list[int]) -> str:
        """A sequence that stands alone between brackets, and so needs none of its own."""
        text = self._sequence(body)
        return text[1:-1] if len(body) == 1 and text[0] + text[-1] == "()" else text

    def _choices(self, index: int) -> list[str]:
        rule, (bodies, weights) = self.grammar.rules[index], zip(*self.alternatives[index], strict=True)
        if rule.slot is None:
            if len(bodies) == 1:
                return [self._enclosed(bodies[0])]
            return _weighted([self._sequence(body) for body in bodies], weights, rule.weighted)
        (body,) = bodies
        name = self.grammar.list_names.get(body[0]) if len(body) == 1 and rule.value is None else None
        if name and any(entry.value is not None for entry in self.grammar.lists[name].entries):
            return self._entries(body[0], rule.slot)
        said = self._sequence(body)
        return [f"{f'({said})' if len(body) > 1 else said} {_tag(rule.slot, rule.value)}"]

    def _entries(self, symbol: int, slot: str | None) -> list[str]:
        entries = distinct_entries(self.grammar.lists[self.grammar.list_names[symbol]].entries).values()
        texts = [
            f"({_jsgf_words(entry.spoken)}) {_tag(slot, entry.value)}" if slot else _jsgf_words(entry.spoken)
            for entry in entries
        ]
        return _weighted(texts, [entry.weight for entry in entries])

"""Grammars for other tools: JSGF, OpenFst text, and Chomsky normal form in NLTK's notation."""

import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np

from fewgram.automaton import Automaton
from fewgram.errors import InputError
from fewgram.grammar import graphs
from fewgram.grammar.chomsky import to_chomsky_form
from fewgram.grammar.inlining import inline_lists
from fewgram.grammar.regular import search_automaton, self_embedding_rules, unfold
from fewgram.grammar.rules import ANY_WORD, ROOT, Grammar
from fewgram.text.vocabulary import END, Vocabulary
from fewgram.text.wordlist import distinct_entries

_MAX_INLINE_DEPTH = 30
_ARCS_AT_ONCE = 1 << 16

log = logging.getLogger(__name__)


def to_jsgf(grammar: Grammar, name: str, *, one_rule: bool = False) -> str:
    """One file that needs no other: imports and lists become rules.

    With `one_rule`, the only public rule chooses among those of the grammar.
    """
    writer = _JsgfWriter(_without_wildcards(grammar), one_rule)
    if len(writer.public) > 1:
        log.info("PocketSphinx would search only one of the public rules. For it, pass --one-rule.")
    return "".join(writer.lines(re.sub(r"\W|^(?=\d)", "_", name)))


def to_openfst(
    grammar: Grammar, *, numbers: bool = False, superset: bool = False
) -> tuple[Iterator[str], str]:
    """A transducer from words to themselves, in pieces, and its symbol table. Weights are negative logs.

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
    automaton = search_automaton(grammar, vocabulary)[0] if superset else unfold(grammar, vocabulary)
    table = {word: number for number, word in enumerate(["<eps>", *grammar.terminals])}
    if table["<eps>"]:
        raise InputError("OpenFst keeps the word <eps> for empty arcs", grammar.word_places["<eps>"])
    labels = [table.get(word) if numbers else word for word in vocabulary.words]
    arcs = _arc_lines(automaton, [f"{label}\t{label}" for label in labels])
    return arcs, "".join(f"{word}\t{number}\n" for word, number in table.items())


def _arc_lines(automaton: Automaton, labels: list[str]) -> Iterator[str]:
    for low in range(automaton.first_arc[0], len(automaton.word), _ARCS_AT_ONCE):
        arcs = np.arange(low, min(low + _ARCS_AT_ONCE, len(automaton.word)))
        source = np.searchsorted(automaton.first_arc, arcs, "right") - 1
        columns = source, automaton.link[arcs], automaton.word[arcs], 0.0 - automaton.logprob[arcs]
        yield "".join(
            f"{state}\t{cost:.7g}\n" if word == END else f"{state}\t{to}\t{labels[word]}\t{cost:.7g}\n"
            for state, to, word, cost in zip(*(column.tolist() for column in columns), strict=True)
        )


def to_pcfg(grammar: Grammar) -> str:
    """The Chomsky normal form. A comment marks each rule that stands for several derivations."""
    form = to_chomsky_form(grammar)
    symbols = list(dict.fromkeys(rule.head for rule in form.rules))
    wanted = (form.names.get(symbol, "START" if symbol == form.start else "X") for symbol in symbols)
    names = dict(zip(symbols, _distinct(re.sub(r"\W", "_", name) or "X" for name in wanted), strict=True))
    decimal = cache(partial(np.format_float_positional, trim="0"))  # NLTK reads no exponents.
    lines = []
    for head, body, probability, derivations in form.rules:
        if derivations != 1:
            lines.append(f"# {derivations:.0f} derivations\n")
        written = (
            _nltk_word(body, grammar) if isinstance(body, str) else " ".join(names[symbol] for symbol in body)
        )
        lines.append(f"{names[head]} -> {written} [{decimal(min(probability, 1))}]\n")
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


def _without_wildcards(grammar: Grammar) -> Grammar:
    """`<VOID>` in their place would do, but PocketSphinx then loses the alternatives beside it."""
    if ANY_WORD not in grammar.terminals or not grammar.language:
        return grammar
    productions, rules = grammar.productions, len(grammar.rules)
    needed = (productions.body < rules) | (productions.body == rules + grammar.terminals.index(ANY_WORD))
    owner, body = productions.owner[needed], productions.body[needed]
    barren = graphs.heights(grammar.symbols, productions.head, owner, body) == graphs.NEVER
    if barren[ROOT]:
        raise InputError("JSGF has no wildcards, and every sentence needs one", grammar.rules[ROOT].place)
    log.warning("JSGF has no wildcards, so the sentences that need one are left out.")
    kept = np.bincount(owner, barren[body], len(productions.head)) == 0
    return replace(grammar, productions=productions.take(np.flatnonzero(kept)))


class _JsgfWriter:
    def __init__(self, grammar: Grammar, one_rule: bool) -> None:
        self.grammar = grammar
        self.alternatives = grammar.alternatives()
        self.public = [body[0] for body, _ in self.alternatives[ROOT]]
        used = np.flatnonzero(graphs.reachable(grammar.symbols, grammar.caller, grammar.productions.body))
        rules = [rule for rule in used[used < len(grammar.rules)].tolist() if rule != ROOT]
        named = [rule for rule in rules if not grammar.rules[rule].is_part]
        self.parts = [rule for rule in rules if grammar.rules[rule].is_part]
        if one_rule and len(self.public) > 1:
            self.public = [ROOT]
        self.mentioned = set(self.public)
        symbols = list(dict.fromkeys([*self.public, *named, *self.parts, *grammar.list_names]))
        wanted = (
            grammar.list_names.get(symbol) or grammar.rules[symbol].name or ("part" if symbol else "sentence")
            for symbol in symbols
        )
        names = _distinct((re.sub(r"[^\w:-]", "_", name) for name in wanted), ["NULL", "VOID"])
        self.text = {symbol: f"<{name}>" for symbol, name in zip(symbols, names, strict=True)}
        """How a body writes each symbol."""
        self.defined = dict(self.text)
        """The symbols that get a rule of their own, and its name."""
        for symbol, word in enumerate(grammar.terminals, len(grammar.rules)):
            self.text.setdefault(symbol, _jsgf_words(word))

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

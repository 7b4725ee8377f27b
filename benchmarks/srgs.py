"""The W3C's SRGS test suite: each input is accepted or rejected as the file's own `meta` expects."""

import html
import re
from collections import Counter
from pathlib import Path

from benchmarks.common import arguments, print_table
from fewgram.errors import InputError
from fewgram.grammar.formats.source import Source
from fewgram.grammar.parsing import Parser
from fewgram.grammar.reading import read_grammar
from fewgram.text.normalize import tokenize

META = re.compile(
    r"""meta\s+(?:name\s*=\s*)?["'](in|out)\.(\d+)["']\s+(?:is|content\s*=)\s*(?:"([^"]*)"|'([^']*)')"""
)


def cases(text: str) -> list[tuple[str, bool]]:
    """Each input, and whether it should be accepted."""
    fields = {(kind, number): html.unescape(one or other) for kind, number, one, other in META.findall(text)}
    return [
        (sentence, fields.get(("out", number), "").strip() != "REJECT")
        for (kind, number), sentence in fields.items()
        if kind == "in"
    ]


def accepts(path: Path, sentence: str) -> bool:
    try:
        grammar = read_grammar(path)
    except InputError:
        return False
    return Parser(grammar).accepts(tokenize(sentence, grammar.language))


def main() -> None:
    folder = arguments(__doc__).parse_args().data / "grammars" / "srgs"
    outcomes: Counter[str] = Counter()
    files: dict[str, dict[str, None]] = {}
    for path in sorted([*folder.rglob("*.gram"), *folder.rglob("*.grxml")]):
        text = Source(path, None).text
        for sentence, expected in cases(text):
            if re.search(r"""mode(\s+|\s*=\s*["'])dtmf\s*[;"']""", text):
                outcome = "left out: touch tones"
            elif re.search(r"""(\$<|ruleref uri=["'])http:""", text):
                outcome = "left out: needs the network"
            elif accepts(path, sentence) == expected:
                outcome = "accepted, as expected" if expected else "rejected, as expected"
            else:
                outcome = "WRONG"
            outcomes[outcome] += 1
            if "expected" not in outcome:
                files.setdefault(outcome, {})[path.name] = None
    rows = [
        (outcome, count, ", ".join(files.get(outcome, ()))) for outcome, count in sorted(outcomes.items())
    ]
    print_table(["Outcome", "Cases", "Files"], rows)


if __name__ == "__main__":
    main()

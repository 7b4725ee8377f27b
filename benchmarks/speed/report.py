"""The tables and plots of docs/performance.md."""

from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs/performance.md"
AREAS = ["building", "search", "speech", "ngrams", "grammars", "neural", "topics", "hmms", "tagging"]
"""The modules of features. The page has a pair of comments for each, between which its table goes."""


def duration(seconds):
    unit, scale = ("s", 1) if seconds >= 0.1 else ("ms", 1e3) if seconds >= 1e-4 else ("µs", 1e6)
    return f"{_rounded(seconds * scale)} {unit}"


def _rounded(number):
    return f"{number:,.0f}" if number >= 100 else f"{number:.3g}" if number >= 10 else f"{number:.2g}"

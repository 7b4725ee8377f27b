"""The tables and plots of docs/performance.md."""

import re
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs/performance.md"
AREAS = [
    "starting",
    "building",
    "search",
    "speech",
    "ngrams",
    "grammars",
    "neural",
    "topics",
    "hmms",
    "tagging",
]
"""The modules of features. The page has a pair of comments for each, between which its table goes."""

_HEADER = "| Feature and sizes | | Time | Peak MB | Times as long |\n| --- | --- | --- | --- | --- |\n"
_SIZES = {"small": "#9ecae1", "usual": "#4292c6", "ten times": "#08306b"}


def duration(seconds):
    unit, scale = ("s", 1) if seconds >= 0.1 else ("ms", 1e3) if seconds >= 1e-4 else ("µs", 1e6)
    return f"{_rounded(seconds * scale)} {unit}"


def _rounded(number):
    return f"{number:,.0f}" if number >= 9.95 else f"{number:.1f}" if number >= 0.995 else f"{number:.2g}"


def _short(size):
    for suffix, scale in (("M", 1e6), ("k", 1e3)):
        if size >= scale and size % (scale / 10) == 0:
            return f"{size / scale:g}{suffix}"
    return f"{size:,}"


def publish(results):
    """`results` pairs each feature with each contestant's seconds and peak bytes at each size."""
    text = PAGE.read_text("utf-8")
    for area in AREAS:
        rows = [row for feature, usages in results if feature.area == area for row in _rows(feature, usages)]
        table = f"<!-- {area} -->\n{_HEADER}{''.join(rows)}<!-- end -->"
        before, after = re.split(f"<!-- {area} -->.*?<!-- end -->", text, flags=re.DOTALL)
        text = before + table + after
    PAGE.write_text(text, "utf-8")
    _plot_speed_ups(results).savefig(PAGE.with_name("speed-ups.png"), dpi=90)
    _plot_growth(results).savefig(PAGE.with_name("growth.png"), dpi=90)


def _ours(usages):
    return next(iter(usages.values()))


def _speed_ups(ours, peer):
    return [theirs and own and theirs[0] / own[0] for own, theirs in zip(ours, peer, strict=True)]


def _rows(feature, usages):
    def cell(values, show):
        return " / ".join(show(value) if value else "–" for value in values)

    def marked(ratio):
        return f"**{_rounded(ratio)}**" if ratio < 1 else _rounded(ratio)

    title = f"{feature.title}: {cell(feature.sizes, _short)} {feature.unit}"
    for name, usage in usages.items():
        times = cell(usage, lambda one: duration(one[0]).replace(" ", "\N{NO-BREAK SPACE}"))
        peaks = cell(usage, lambda one: f"{one[1] / 1e6:,.0f}")
        ratios = "" if name.startswith("fewgram") else cell(_speed_ups(_ours(usages), usage), marked)
        yield f"| {title} | {name} | {times} | {peaks} | {ratios} |\n"
        title = ""


def _plot_speed_ups(results):
    from matplotlib.figure import Figure

    rows = {}
    for feature, usages in results:
        peers = [usage for name, usage in usages.items() if not name.startswith("fewgram")]
        if peers:
            columns = zip(*(_speed_ups(_ours(usages), peer) for peer in peers), strict=True)
            rows[feature.title.replace("`", "")] = [min(filter(None, one), default=None) for one in columns]
    figure = Figure((11, 1.2 + 0.22 * len(rows)), layout="constrained")
    axes = figure.subplots()
    for column, (size, colour) in enumerate(_SIZES.items()):
        axes.plot([ratios[column] for ratios in rows.values()], list(rows), "o", color=colour, label=size)
    axes.axvline(1, color="firebrick", label="as fast as the peer")
    axes.axvline(2, color="grey", linestyle=":", label="twice as fast")
    axes.set(xscale="log", xlabel="Time of the fastest peer ÷ fewgram's", ylim=(len(rows), -1))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.grid(axis="y", alpha=0.3)
    figure.legend(loc="outside upper right", ncols=5)
    return figure


def _plot_growth(results):
    from matplotlib.figure import Figure

    figure = Figure((8, 4.5), layout="constrained")
    axes = figure.subplots()
    growth = {}
    for feature, usages in results:
        if len(feature.sizes) == len(_SIZES) and feature.sizes[2] >= 9 * feature.sizes[1]:
            _, usual, large = _ours(usages)
            if usual and large:
                growth[feature] = (large[0] / usual[0], large[1] / usual[1])
    for interface in ("CLI", "Python", "server"):
        points = [point for feature, point in growth.items() if feature.interface == interface]
        axes.plot(*zip(*points, strict=True), "o", alpha=0.7, label=interface)
    for feature in sorted(growth, key=growth.get)[-2:]:
        axes.annotate(feature.name, growth[feature], (0, 8), textcoords="offset points", ha="center", size=8)
    axes.set(xscale="log", xlim=(0.7, 1000))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.axvline(10, color="grey", linestyle=":")
    axes.axhline(10, color="grey", linestyle=":")
    axes.set(
        title="Each feature at ten times the usual size", xlabel="Times the time", ylabel="Times the memory"
    )
    axes.legend()
    return figure

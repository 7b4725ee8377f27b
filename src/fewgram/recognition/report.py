"""An evaluation as tables for people, and as one HTML file that loads nothing else."""

from collections.abc import Iterable, Sequence
from html import escape

from fewgram.recognition.evaluation import Evaluation, Outcome, Tally
from fewgram.recognition.metrics import count_errors, stretches

SUMMARY_HEADER = ("", "With the model", "Without")
CONFUSION_HEADER = ("Said", "Recognised", "Times")

_ENOUGH_RECORDINGS = 20
_STYLE = """
body { font: 1rem/1.5 system-ui, sans-serif; max-width: 60rem; margin: 2rem auto; padding: 0 1rem; }
table { border-collapse: collapse; }
th, td { text-align: left; vertical-align: top; padding: .3rem 1rem .3rem 0; border-bottom: 1px solid #8885; }
td { overflow-wrap: anywhere; }
del { background: #f443; } ins { background: #2b53; }
"""


def summary_rows(evaluation: Evaluation) -> list[tuple[str, ...]]:
    def column(tally: Tally) -> dict[str, str]:
        errors, (low, high) = tally.errors, tally.interval
        return {
            "Word error rate": f"{errors.rate:.2%}",
            "95% interval": f"{low:.2%} to {high:.2%}",
            "Substitutions": str(errors.substitutions),
            "Deletions": str(errors.deletions),
            "Insertions": str(errors.insertions),
            "Recall of listed terms": "none said"
            if tally.term_recall is None
            else f"{tally.term_recall:.1%}",
        }

    with_lm, without_lm = column(evaluation.with_lm), column(evaluation.without_lm)
    return [(name, with_lm[name], without_lm[name]) for name in with_lm]


def confusion_rows(evaluation: Evaluation, count: int) -> list[tuple[str, ...]]:
    confusions = evaluation.with_lm.confusions(count)
    return [(said or "(nothing)", heard or "(nothing)", str(times)) for said, heard, times in confusions]


def verdict(evaluation: Evaluation) -> str:
    low, high = (100 * bound for bound in evaluation.change_interval)
    text = (
        f"Recordings: {len(evaluation.outcomes)}, words: {evaluation.with_lm.errors.words}. "
        f"The model changes the word error rate by {low:+.2f} to {high:+.2f} points (95% interval)."
    )
    if len(evaluation.outcomes) < _ENOUGH_RECORDINGS:
        text += " With so few recordings, the intervals are too narrow."
    if evaluation.failures:
        text += f" Unreadable recordings, left out: {len(evaluation.failures)}."
    if evaluation.tuned:
        weights = ", ".join(f"{name} {value:g}" for name, value in evaluation.tuned.items())
        text += (
            f" The weights ({weights}) were fitted on these recordings, so expect a little less on others."
        )
    return text


def html_report(evaluation: Evaluation) -> str:
    worst_first = sorted(evaluation.outcomes, key=lambda one: -count_errors(one.said, one.heard).total)
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta name="color-scheme" content="light dark">
<title>Recognition report</title>
<style>{_STYLE}</style>
<h1>Recognition report</h1>
<p>{escape(verdict(evaluation))}</p>
{_table(SUMMARY_HEADER, (map(escape, row) for row in summary_rows(evaluation)))}
<h2>Commonest confusions</h2>
{_table(CONFUSION_HEADER, (map(escape, row) for row in confusion_rows(evaluation, 30)))}
<h2>Recordings, worst first</h2>
<p>Wrong words are <del>struck out</del>, and what was said instead is <ins>underlined</ins>.</p>
{_table(("File", *SUMMARY_HEADER[1:]), map(_recording_cells, worst_first))}
</html>
"""


def _recording_cells(outcome: Outcome) -> list[str]:
    return [
        escape(outcome.file),
        *(_marked(outcome.said, heard) for heard in (outcome.heard, outcome.heard_without_lm)),
    ]


def _marked(said: list[str], heard: list[str]) -> str:
    parts = []
    for is_right, *sides in stretches(said, heard):
        right, wrong = (escape(" ".join(words)) for words in sides)
        parts += [right] if is_right else [wrong and f"<del>{wrong}</del>", right and f"<ins>{right}</ins>"]
    return " ".join(filter(None, parts))


def _table(header: Sequence[str], rows: Iterable[Iterable[str]]) -> str:
    """The cells are HTML already."""
    lines = ["<tr>" + "".join(f"<th>{name}</th>" for name in header)]
    lines += ["<tr>" + "".join(f"<td>{cell}</td>" for cell in row) for row in rows]
    return "<table>\n" + "\n".join(lines) + "\n</table>"

"""Fit the usual weights in `fewgram.domain.weighing` to many kinds of build at once, and print them.

It reads the consultations of days 1 and 2 and ATIS's training part, never `doctor-dev.txt`. With `--sampled`,
it fits the weights of `build --sampled` alone, and holds the others as they are.
"""

import gzip
import random
import tempfile
from collections import defaultdict
from itertools import product
from pathlib import Path
from shutil import copytree
from typing import get_args

import numpy as np
from scipy.optimize import minimize

from benchmarks.common import arguments, print_table
from fewgram.domain import weighing
from fewgram.domain.building import open_domain
from fewgram.domain.folder import BUILTIN
from fewgram.domain.materials import Materials, Request, spoken

# Grammars of the size that a user writes in a few minutes, so that the weights suit those too.
SHORT_CLINIC = """#JSGF V1.0; grammar short;
public <sentence> = <greeting> | <question> | <advice> | (ok | yes | no | i see | right);
<greeting> = hello | good (morning | afternoon) | how can i help you [today] | goodbye | thank you
  | what is your (name | date of birth);
<question> = do you have [any] <symptom> | have you [ever] had <condition> | where does it hurt
  | how long have you had (it | the <symptom>) | does your <body_part> hurt | what do you do for work
  | when did (it | the <symptom>) start | are you (taking | allergic to) (<drug> | any medicines)
  | do you (smoke | drink alcohol) | is the pain (sharp | dull | getting worse)
  | does anyone in your family have <condition> | any (<symptom> | pain in your <body_part>);
<advice> = [please] take <drug> (once | twice | three times) a day [for (three | five | seven) days]
  | i think you have <condition> | come back (if it gets worse | in a week) | i will prescribe <drug>;
"""
FLIGHTS = """#JSGF V1.0; grammar flights;
public <sentence> = /6/ <ask> <flights> <route> [<when>] [please] | /1/ which airlines fly <route>
  | /1/ what is the (cheapest | earliest | latest) flight <route> [<when>]
  | /1/ how much is a (ticket | round trip) <route> | /1/ what ground transportation is there in <city>;
<ask> = show me | list | i would like | i need | what are | give me | i want;
<flights> = [all] [the] (flights | fares) | a [nonstop | first class] flight;
<route> = from <city> to <city> | between <city> and <city>;
<when> = on <weekday> [morning | afternoon | evening] | in the (morning | afternoon | evening) | tomorrow;
"""
CITIES = "boston,denver,atlanta,dallas,san francisco,pittsburgh,baltimore,philadelphia,washington,new york"

# The grammar, how many real sentences, how many of the background's, and how much the case counts.
CLINIC_CASES = [
    ("clinic", 0, None, 2), ("clinic", 0, 0, 2), ("clinic", 30, None, 1), ("clinic", 1000, 0, 1),
    ("short", 0, None, 1), ("short", 0, 0, 1), ("short", 10, 10_000, 1), ("short", 100, 0, 1),
    ("short", 1300, None, 1), (None, 5, None, 1), (None, 10, 0, 1), (None, 100, None, 1),
    (None, 300, 10_000, 1), (None, 1300, None, 1), (None, 0, None, 1),
]  # fmt: skip
FLIGHT_CASES = [
    ("flights", 0, None, 1), ("flights", 0, 0, 1), ("flights", 20, None, 1), ("flights", 300, 0, 1),
    (None, 20, None, 1), (None, 500, None, 1),
]  # fmt: skip
# The grammar, and how many of the background's sentences.
SAMPLED_CASES = [("clinic", None), ("short", None), (None, 0)]
TUNED_ON = 100
"""How many of the first sentences of `doctor-train.txt` the network of benchmarks/pretrained.py has met."""
ROLES = list(get_args(weighing.Role))
ORDER = 4
LENGTHS = [0] + [1] * (ORDER - 1)
"""The empty context has weights of its own, and all longer ones share theirs."""


def doctors_by_day(data):
    """The lines of `doctor-train.txt`, in its order, for day 1 and for day 2."""
    said_on = defaultdict(list)
    for path in sorted(data.glob("clinic/consultations/day[12]*")):
        for line in path.read_text("utf-8").splitlines():
            said_on[line].append(path.name[:4])
    rng, days = random.Random(0), {"day1": [], "day2": []}
    for line in (data / "clinic/doctor-train.txt").read_text("utf-8").splitlines():
        days[said_on[line].pop(rng.randrange(len(said_on[line])))].append(line)
    return [list(spoken(lines, "en", None)) for lines in days.values()]


def flight_queries(data):
    treebank = gzip.decompress((data / "treebanks/en_atis-ud-train.conllu.gz").read_bytes()).decode()
    lines = [line.removeprefix("# text = ") for line in treebank.splitlines() if line.startswith("# text = ")]
    random.Random(0).shuffle(lines)
    return list(spoken(lines, "en", None))


def write_grammars(folder):
    lists = copytree(BUILTIN / "clinic/lists", folder / "lists")
    (lists / "city.txt").write_text(CITIES.replace(",", "\n"))
    (folder / "short.jsgf").write_text(SHORT_CLINIC)
    (folder / "flights.jsgf").write_text(FLIGHTS)


def case(folder, grammar, seen, unseen, background, sampled=()):
    """The held-out sentences, and the number of each source's role."""
    name = folder / f"{grammar}.jsgf" if grammar in ("short", "flights") else grammar
    materials = Materials(Request(open_domain(name, None, None), seen, background, sampled, order=ORDER))
    sources = materials.sources(materials.grammar, seen) + materials.sampled
    return materials.held_out(sources, unseen), [ROLES.index(source.role) for source in sources]


def usual_cases(data, folder, background):
    days, queries = doctors_by_day(data), flight_queries(data)
    for number, (grammar, real, general, importance) in enumerate(CLINIC_CASES + FLIGHT_CASES):
        seen, unseen = (days[number % 2], days[1 - number % 2][:600])
        if number >= len(CLINIC_CASES):
            seen, unseen = queries[300:], queries[:300]
        name = grammar, real, len(background[:general]), ""
        yield name, *case(folder, grammar, seen[:real], unseen, background[:general]), importance


def sampled_cases(data, folder, background, files):
    said = list(spoken(data / "clinic/doctor-train.txt", "en", None))
    seen, unseen = said[:TUNED_ON], said[TUNED_ON : TUNED_ON + 1500]
    for file, (grammar, general) in product(files, SAMPLED_CASES):
        name = grammar, TUNED_ON, len(background[:general]), file.name
        yield name, *case(folder, grammar, seen, unseen, background[:general], file), 1


def present_weights():
    return weighing.usual_weights(ROLES, 2)


def fit(cases, free_roles):
    """The weights of every role, of which only the `free_roles` move, from a prior around zero."""
    is_free = np.isin(ROLES, free_roles)[:, None, None, None]
    spread, held = np.tile([1, 0.3, 0.3], (len(ROLES), 2, 2, 1)) * is_free, present_weights() * ~is_free
    # A source has one empty context, so only texts of several sizes show how its features matter.
    spread[:, 0, :, 2] = spread[:, 0, 1, 1] = 0
    spread[[ROLES.index("grammar"), ROLES.index("background")], 0, :, 1] = 0

    def cost(point):
        weights, total, slope = held + point.reshape(spread.shape) * spread, 0, np.zeros_like(spread)
        for _, held_out, roles, importance in cases:
            likelihood, gradient = held_out.likelihood(weights[roles][:, LENGTHS])
            scale = 300 * importance / held_out.lattice.words
            total += scale * likelihood
            slope[roles, 0] += scale * gradient[:, 0]
            slope[roles, 1] += scale * gradient[:, 1:].sum(axis=1)
        return point @ point / 2 - total, point - (slope * spread).ravel()

    best = minimize(cost, np.zeros(spread.size), jac=True, method="L-BFGS-B")
    return (held + best.x.reshape(spread.shape) * spread).round(2)


def main():
    parser = arguments(__doc__)
    parser.add_argument(
        "--sampled", type=Path, nargs="+", help="distilled.fg and sampled.txt of benchmarks.pretrained"
    )
    options = parser.parse_args()
    background = list(spoken(options.data / "background/en.txt.gz", "en", None))
    with tempfile.TemporaryDirectory() as folder:
        write_grammars(Path(folder))
        given = options.data, Path(folder), background
        cases = list(sampled_cases(*given, options.sampled) if options.sampled else usual_cases(*given))
    free_roles = [role for role in ROLES if (role == "sampled") == bool(options.sampled)]
    weights = fit(cases, free_roles)
    for role in free_roles:
        print(f'"{role}": {(weights[ROLES.index(role)] + 0.0).tolist()},')
    rows = []
    for name, held_out, roles, _ in cases:
        both = (each[roles][:, LENGTHS] for each in (present_weights(), weights))
        rows.append([*name, *(f"{weighing.perplexity([held_out], each):.1f}" for each in both)])
    print_table(["Grammar", "Real sentences", "Background", "Sampled", "Present weights", "These"], rows)


if __name__ == "__main__":
    main()

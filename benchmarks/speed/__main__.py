"""Time each feature through each interface, at three sizes, beside its peers, with peak memory."""

import json
import os
import re
import tempfile
from importlib import import_module
from pathlib import Path

from benchmarks.common import arguments
from benchmarks.speed import report
from benchmarks.speed.features import FEATURES, Inputs
from benchmarks.speed.measuring import measure


def main():
    parser = arguments(__doc__)
    parser.add_argument("corpus", type=Path, help="the output of benchmarks.speed_corpus")
    parser.add_argument("folder", type=Path, help="keeps the inputs and the results between runs")
    parser.add_argument("--area", nargs="*", choices=report.AREAS, default=report.AREAS)
    parser.add_argument("--only", default="", help="a pattern that 'Feature (interface)' must contain")
    parser.add_argument("--sizes", type=int, default=3, help="how many of the three sizes to run")
    parser.add_argument("--publish", action="store_true", help="put all results into docs/performance.md")
    options = parser.parse_args()
    # Containers often set these, which slow every Python process and no user's.
    for variable in ("PYTHONDONTWRITEBYTECODE", "PYTHONUNBUFFERED"):
        os.environ.pop(variable, None)
    places = [place.resolve() for place in (options.data, options.corpus, options.folder)]
    results = options.folder / "results"
    results.mkdir(parents=True, exist_ok=True)

    def result_file(feature):
        return results / f"{re.sub(r'[^A-Za-z0-9]+', '-', feature.title)}.json"

    for area in report.AREAS if options.publish else options.area:
        import_module(f"benchmarks.speed.{area}")
    for feature in FEATURES:
        if feature.area in options.area and re.search(options.only, feature.title):
            print(f"\n{feature.title}", flush=True)
            with tempfile.TemporaryDirectory(dir=options.folder) as scratch:
                usages = run(
                    feature, Inputs(*places, Path(scratch).resolve()), feature.sizes[: options.sizes]
                )
            result_file(feature).write_text(json.dumps(usages))
    if options.publish:
        report.publish([(feature, json.loads(result_file(feature).read_text())) for feature in FEATURES])


def run(feature, inputs, sizes):
    """For each contestant, its seconds and peak bytes at each size, or None where it takes no part."""
    usages = {}
    for column, size in enumerate(sizes):
        for contestant, job in feature.jobs(inputs, size).items():
            usage = measure(feature, inputs, size, contestant, job)
            usages.setdefault(contestant, [None] * len(feature.sizes))[column] = usage
            figures = f"{report.duration(usage.seconds)}, {usage.peak_bytes / 1e6:,.0f} MB"
            print(f"  {size:>12,} {feature.unit}  {contestant:<24} {figures}", flush=True)
    return usages


if __name__ == "__main__":
    main()

"""Home Assistant's English templates and test sentences, beside hassil."""

import shutil
import tempfile
import time
from collections import Counter
from pathlib import Path

import hassil
import yaml

from benchmarks.common import FEWGRAM, arguments, print_table, run_process
from fewgram.grammar.matching import Matcher
from fewgram.grammar.reading import read_grammar
from fewgram.text.normalize import tokenize


def home_lists(fixtures: dict) -> dict:
    """The test home's devices, areas and floors, in hassil's own form for lists."""

    def device(entity: dict) -> dict:
        context = {"domain": entity["id"].partition(".")[0]}
        if "device_class" in entity.get("attributes", {}):
            context["device_class"] = entity["attributes"]["device_class"]
        return {"in": entity["name"], "out": entity["name"], "context": context}

    lists = {
        "name": {"values": [device(entity) for entity in fixtures["entities"]]},
        "area": {"values": [area["name"] for area in fixtures["areas"]]},
        "floor": {"values": [floor["name"] for floor in fixtures["floors"]]},
    }
    return {"language": "en", "lists": lists}


def compare(templates: Path, tests: Path) -> None:
    intents = hassil.Intents.from_files(sorted(templates.glob("*.yaml")))
    matcher = Matcher(read_grammar(templates))
    matcher.match(["turn", "on", "the", "lights"])
    outcomes: Counter[str] = Counter()
    our_seconds = their_seconds = 0.0
    for path in sorted(tests.glob("[!_]*.yaml")):
        for test in yaml.safe_load(path.read_text())["tests"]:
            for sentence in test["sentences"]:
                started = time.process_time()
                context = test["intent"].get("context")
                theirs = hassil.recognize_best(
                    sentence, intents, intent_context=context, best_slot_name="name"
                )
                between = time.process_time()
                ours = matcher.match(tokenize(sentence, "en"))
                their_seconds += between - started
                our_seconds += time.process_time() - between
                if theirs is None:
                    outcomes["hassil does not accept it"] += 1
                    continue
                kind = (
                    "with a wildcard" if any(e.is_wildcard for e in theirs.entities_list) else "no wildcard"
                )
                agrees = ours is not None and ours.rule == theirs.intent.name
                outcomes[f"{kind}: {'same intent' if agrees else 'DIFFERENT'}"] += 1
                if not agrees:
                    print(f"{sentence!r}: hassil {theirs.intent.name}, fewgram {ours}")
    print_table(["Test sentences", "Number"], sorted(outcomes.items()))
    each = 1000 / outcomes.total()
    print(f"\nCPU time a sentence: fewgram {our_seconds * each:.2f} ms, hassil {their_seconds * each:.2f} ms")


def main() -> None:
    folder = arguments(__doc__).parse_args().data / "grammars" / "hassil"
    with tempfile.TemporaryDirectory() as scratch:
        templates = Path(scratch, "templates")
        templates.mkdir()
        for path in (folder / "sentences").glob("*.yaml"):
            shutil.copyfile(path, templates / path.name)
        fixtures = yaml.safe_load((folder / "tests" / "_fixtures.yaml").read_text())
        (templates / "home.yaml").write_text(yaml.safe_dump(home_lists(fixtures)))
        compare(templates, folder / "tests")
        build = [*FEWGRAM, "build", templates, "-o", Path(scratch, "home.fg")]
        usage = min(run_process(build) for _ in range(2))
        print(f"fewgram build, whole process: {usage.seconds:.1f} s, {usage.peak_bytes / 1e6:.0f} MB")


if __name__ == "__main__":
    main()

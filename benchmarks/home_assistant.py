"""Home Assistant's English templates and test sentences, beside hassil."""

import shutil
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import yaml

from benchmarks.common import arguments, print_table


def write_templates(data: Path, folder: Path, more_lights: Sequence[str] = ()) -> None:
    """The templates, with the test home's devices, areas and floors in hassil's own form for lists."""

    def device(entity: dict) -> dict:
        context = {"domain": entity["id"].partition(".")[0]}
        if "device_class" in entity.get("attributes", {}):
            context["device_class"] = entity["attributes"]["device_class"]
        return {"in": entity["name"], "out": entity["name"], "context": context}

    folder.mkdir(exist_ok=True)
    for path in (data / "grammars/hassil/sentences").glob("*.yaml"):
        shutil.copyfile(path, folder / path.name)
    home = yaml.safe_load((data / "grammars/hassil/tests/_fixtures.yaml").read_text("utf-8"))
    entities = home["entities"] + [{"id": "light", "name": name} for name in more_lights]
    lists = {
        "name": {"values": [device(entity) for entity in entities]},
        "area": {"values": [area["name"] for area in home["areas"]]},
        "floor": {"values": [floor["name"] for floor in home["floors"]]},
    }
    (folder / "home.yaml").write_text(yaml.safe_dump({"language": "en", "lists": lists}))


def spoken_tests(data: Path) -> Iterator[tuple[str, dict | None]]:
    """Each with the speaker's context."""
    for path in sorted((data / "grammars/hassil/tests").glob("[!_]*.yaml")):
        for test in yaml.load(path.read_text("utf-8"), yaml.CSafeLoader)["tests"]:
            yield from ((sentence, test["intent"].get("context")) for sentence in test["sentences"])


def recognizer(templates: Path):
    import hassil

    intents = hassil.Intents.from_files(sorted(templates.glob("*.yaml")))
    return lambda text, context: hassil.recognize_best(
        text, intents, intent_context=context, best_slot_name="name"
    )


def main() -> None:
    from fewgram.grammar.matching import Matcher
    from fewgram.grammar.reading import read_grammar
    from fewgram.text.normalize import tokenize

    data = arguments(__doc__).parse_args().data
    with tempfile.TemporaryDirectory() as scratch:
        write_templates(data, Path(scratch))
        recognize, matcher = recognizer(Path(scratch)), Matcher(read_grammar(scratch))
    outcomes: Counter[str] = Counter()
    for sentence, context in spoken_tests(data):
        theirs, ours = recognize(sentence, context), matcher.match(tokenize(sentence, "en"))
        if theirs is None:
            outcomes["hassil does not accept it"] += 1
            continue
        kind = "with a wildcard" if any(each.is_wildcard for each in theirs.entities_list) else "no wildcard"
        agrees = ours is not None and ours.rule == theirs.intent.name
        outcomes[f"{kind}: {'same intent' if agrees else 'DIFFERENT'}"] += 1
        if not agrees:
            print(f"{sentence!r}: hassil {theirs.intent.name}, fewgram {ours}")
    print_table(["Test sentences", "Number"], sorted(outcomes.items()))


if __name__ == "__main__":
    main()

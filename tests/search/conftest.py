import pytest

import fewgram


@pytest.fixture(scope="session")
def model_of(tmp_path_factory):
    """Build a domain from its rules and lists."""

    def build(rules, **lists):
        folder = tmp_path_factory.mktemp("domain")
        (folder / "grammar.jsgf").write_text(f"#JSGF V1.0;\ngrammar test;\n{rules}\n", encoding="utf-8")
        (folder / "lists").mkdir()
        for name, entries in lists.items():
            (folder / "lists" / f"{name}.txt").write_text("\n".join(entries), encoding="utf-8")
        return fewgram.build(folder)

    return build


@pytest.fixture(scope="session")
def kiosk(model_of):
    return model_of(
        "public <order> = i want a [(small | large) {size}] <snack> {snack} [with (salt | jam) {topping}];\n"
        "public <lights> = lights (on {state=1} | off {state=0});",
        snack=["bagel", "pretzel", "apple pie", "apple"],
    )

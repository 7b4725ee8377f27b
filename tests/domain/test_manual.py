import re
import shlex
from pathlib import Path

from fewgram.text.normalize import tokenize

DOCS = Path(__file__).parents[2] / "docs"
AUDIO_COMMANDS = ("transcribe", "serve")


def test_the_tutorial(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = (DOCS / "tutorial.md").read_text(encoding="utf-8")
    for prose, kind, block in re.findall(r"(.*?)```(\w+)\n(.*?)```", page, re.DOTALL):
        if kind != "sh":
            Path(re.findall(r"`(office/[^`]+)`", prose)[-1]).write_text(block, encoding="utf-8")
            continue
        for line in block.splitlines():
            _, *arguments = shlex.split(line)
            if arguments[0] not in AUDIO_COMMANDS:
                run = cli(*arguments)
                assert run.status == 0, (line, run.err)
    records = cli("parse", "office", "office/sentences.txt", "--json").records
    assert [record["match"] and record["match"]["slots"] for record in records] == [
        {"document": "id card"},
        {"request": "renew", "document": "parking permit"},
        None,
    ]
    assert "cholmondeley" in Path("office.arpa").read_text(encoding="utf-8")


def test_the_table_of_spoken_forms():
    page = (DOCS / "domains.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| `(en|en-GB|cs)` \| (.+) \| (.+) \|$", page, re.MULTILINE)
    assert len(rows) > 5
    for language, written, spoken in rows:
        assert tokenize(written, language) == spoken.split()

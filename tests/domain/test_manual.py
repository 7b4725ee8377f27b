import re
from pathlib import Path

import pytest
import soundfile
from openpyxl import Workbook

from fewgram.domain.folder import BUILTIN
from fewgram.text.normalize import tokenize
from tests.manual import DOCS, run_page

SAID = "do you have any pain in your chest are you still taking omeprazole"
SMALL_MODEL = {"transcribe visit.wav": "transcribe visit.wav --acoustic facebook/wav2vec2-base-960h"}


@pytest.fixture(autouse=True)
def readers_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    soundfile.write("visit.wav", *soundfile.read(BUILTIN / "clinic/sample.flac"))


def phrases(file):
    return [line.partition("\t")[0] for line in Path(file).read_text("utf-8").splitlines()[1:]]


def test_the_tutorial(cli):
    Path("branch-streets.txt").write_text("Mill Lane")
    run_page("tutorial.md", cli, skip="fewgram serve", replace=SMALL_MODEL)
    assert {"Nurofen", "Co-codamol", "Vitamin D3"} <= set(phrases("pharmacy/lists/item.txt"))
    records = cli("parse", "office", "office/sentences.txt", "--json").records
    assert [record["match"] and record["match"]["slots"] for record in records] == [
        {"document": "id card"},
        {"request": "renew", "document": "parking permit"},
        None,
    ]
    assert "cholmondeley" in Path("office.arpa").read_text("utf-8")


def test_building_and_decoding_by_pocketsphinx(cli):
    Path("said.txt").write_text("Is it a sharp pain?")
    Path("general.txt").write_text("It is raining today.")
    quicker = {"--background general.txt": "--background general.txt --order 2"}
    names, _ = run_page("building.md", cli, skip="fewgram transcribe", replace=quicker)
    assert "omeprazole" in names["lacking"]
    assert "aspirin" not in names["lacking"]
    assert names["heard"] == SAID


def test_domains(cli):
    workbook = Workbook()
    for row in (["Product", "Sold"], ["Ventolin Evohaler 100mcg", 3], ["Iron (14 mg)", 1]):
        workbook.active.append(row)
    workbook.save("stock.xlsx")
    run_page("domains.md", cli)
    listed = "Evohaler|iron|Iron (14 mg)|Ventolin|Ventolin Evohaler|Ventolin Evohaler 100mcg"
    assert phrases("desk/lists/item.txt") == listed.split("|")


def test_the_table_of_spoken_forms():
    page = (DOCS / "domains.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| `(en|en-GB|cs)` \| (.+) \| (.+) \|$", page, re.MULTILINE)
    assert len(rows) > 5
    for language, written, spoken in rows:
        assert tokenize(written, language) == spoken.split()

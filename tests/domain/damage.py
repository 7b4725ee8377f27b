"""The readers of class models, lists, tables and `domain.toml`."""

import datetime
import io
import tempfile
import zipfile
from functools import cache
from pathlib import Path

import numpy as np
from openpyxl import Workbook

import fewgram
from fewgram.audio.manifest import read_manifest
from fewgram.domain.folder import load_domain
from fewgram.domain.importing import import_list
from fewgram.domain.lists import read_list_file
from fewgram.ngram.classes import ClassModel
from fewgram.text.written import written_form
from tests.fuzzing import Reader

HERE = Path(__file__).parent
LABELS = ["", " ", *"abcdefghijklmnopqrstuvwxyzěá"]


def use_class_model(path):
    model = fewgram.load(path)
    model.score_batch(["is folic acid safe", "ann lee takes xyzzy"])
    list(model.sample(1, seed=0, max_words=4))
    model.to_ngram()
    if isinstance(model, ClassModel):
        written_form(["folic", "acid"], model.language, model.lists.values())
        model.with_lists({"drug": ["zinc"]}).score("is zinc safe")
    scores = np.random.default_rng(0).normal(size=(12, len(LABELS)))
    fewgram.Decoder(LABELS, model).decode(3 * scores)


def use_list(path):
    for language in ("en", "cs"):
        dict(read_list_file("item", path, language))
    with tempfile.TemporaryDirectory() as folder:
        import_list(path, f"{folder}/item.csv", "spoken", "en", weight="weight")
        dict(read_list_file("item", f"{folder}/item.csv", "en"))


@cache
def workbook_members():
    """Its cells have the styles 1, a percentage, and 2, a date."""
    workbook, file = Workbook(), io.BytesIO()
    workbook.active.cell(1, 1, 0.5).number_format = "0%"
    workbook.active.cell(1, 2, datetime.date(2027, 1, 1))
    workbook.save(file)
    with zipfile.ZipFile(file) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def use_sheet(path):
    """Damage to a whole workbook would seldom get past the zip file's checksums."""
    with tempfile.TemporaryDirectory() as folder:
        with zipfile.ZipFile(f"{folder}/item.xlsx", "w") as archive:
            for name, data in (workbook_members() | {"xl/worksheets/sheet1.xml": path.read_bytes()}).items():
                archive.writestr(name, data)
        read_list_file("item", f"{folder}/item.xlsx", "en")["item"]


def use_settings(path):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "domain.toml").write_bytes(path.read_bytes())
        Path(folder, "lists").mkdir()
        Path(folder, "lists/item.txt").write_text("5 mg")
        dict(load_domain(folder).folder_lists)


READERS = {
    "class": Reader([HERE / "stored/class.fg"], use_class_model),
    "list": Reader([HERE / "samples/item.txt"], lambda path: read_list_file("item", path, "en")["item"]),
    "table": Reader([HERE / "samples/item.csv"], use_list),
    "sheet": Reader([HERE / "samples/sheet.xml"], use_sheet),
    "manifest": Reader([HERE / "samples/recordings.csv"], read_manifest),
    "settings": Reader([HERE / "samples/domain.toml"], use_settings),
}

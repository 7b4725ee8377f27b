import datetime
import gzip
import re
import unicodedata
import zipfile
from pathlib import Path

import pytest
from openpyxl import Workbook

from fewgram.domain.lists import read_list_file, read_lists
from fewgram.errors import InputError
from tests.domain.workbooks import save_workbook

CLEAN = "spoken,value,weight\nCafé crème,A1,1.5\nBaker's dozen,B2,3\n"
EXPECTED = [("café crème", 1.5, "A1"), ("baker's dozen", 3, "B2")]


def entries(word_list):
    return [entry[:3] for entry in word_list.entries]


def read(folder, text, name="item.csv", language="en"):
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_lists(folder, language)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\n,,\n\n"),
        CLEAN.replace(",", "\xa0, ").replace("é c", "é\xa0 c"),
        CLEAN.upper(),
        CLEAN + "Total,,4.5\n",
        unicodedata.normalize("NFD", CLEAN).replace("'", "’"),
        "sep=;\n" + CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        '"Our stock", spring\n\n' + CLEAN,
        CLEAN.replace("\nBaker", "\nspoken,value,weight\nBaker"),
        CLEAN.replace("\n", ",\n"),
    ],
)
def test_a_table_as_people_save_it(tmp_path, text):
    assert entries(read(tmp_path, text)["item"]) == EXPECTED


def test_a_workbook(tmp_path):
    rows = [
        ["Stock"],
        [],
        ["Spoken", "Value", "Weight"],
        ["Café crème", "A1", 1.5],
        ["Baker’s dozen", "B2", 3],
    ]
    save_workbook(tmp_path / "Item.XLSX", [*rows, [12.0, 7.0], [datetime.time(9, 30)]])
    (tmp_path / "~$Item.xlsx").write_text("locked")
    lists = read_lists(tmp_path, "en")
    assert list(lists) == ["item"]
    assert entries(lists["item"]) == [*EXPECTED, ("twelve", 1, "7"), ("nine thirty", 1, None)]
    assert lists["item"].entries[0].line == 4


def test_two_sheets_of_entries_are_ambiguous(tmp_path):
    save_workbook(tmp_path / "item.xlsx", [["spoken"], ["tea"]], [["spoken"], ["milk"]])
    with pytest.raises(InputError, match="sheets 'Sheet1' and 'Sheet2' both"):
        read_lists(tmp_path, "en")["item"]


def test_hidden_sheets_and_notes_beside_the_table_are_left_out(tmp_path):
    workbook = Workbook()
    workbook.active.append(["spoken"])
    workbook.active.append(["tea", "ask Monday"])
    old = workbook.create_sheet()
    old.sheet_state = "hidden"
    old.append(["spoken"])
    workbook.save(tmp_path / "item.xlsx")
    assert entries(read_lists(tmp_path, "en")["item"]) == [("tea", 1, None)]


@pytest.mark.parametrize(
    ("number", "pattern", "text"),
    [
        (0.01, "0%", "1%"),
        (7, "000", "007"),
        (3.5, '"£"#,##0.00', "£3.50"),
        (10, "[$€-2] #,##0.00", "€10"),
        (1234.5, "[$-809]#,##0", "1234.5"),
        (0.1 + 0.2, "General", "0.3"),
    ],
)
def test_a_cells_format_keeps_its_meaning(tmp_path, number, pattern, text):
    workbook = Workbook()
    workbook.active.append(["spoken"])
    workbook.active.cell(2, 1, number).number_format = pattern
    workbook.save(tmp_path / "item.xlsx")
    assert read_lists(tmp_path, "en")["item"].entries[0].written == text


def edit_sheet(path, old, new):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    sheet = "xl/worksheets/sheet2.xml"
    members[sheet], count = re.subn(old, lambda _: new, members[sheet])
    assert count == 1
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def test_formulas_give_their_saved_results(tmp_path):
    path = tmp_path / "item.xlsx"
    save_workbook(path, [["spoken", "weight", "value", "price"], ["tea", "=2*3", '=""', "=1/3"]])
    with pytest.raises(InputError, match=r"item\.xlsx:2: a formula here has no saved result"):
        read_lists(tmp_path, "en")["item"]
    edit_sheet(path, rb'<c r="B2">.*?</c>', b'<c r="B2"><f>2*3</f><v>6</v></c>')
    edit_sheet(path, rb'<c r="C2">.*?</c>', b'<c r="C2" t="str"><f>""</f><v></v></c>')
    assert entries(read_lists(tmp_path, "en")["item"]) == [("tea", 6, None)]


def test_a_date_is_a_value_but_no_phrase(tmp_path):
    save_workbook(tmp_path / "item.xlsx", [["spoken", "value"], ["new year", datetime.date(2027, 1, 1)]])
    assert entries(read_lists(tmp_path, "en")["item"]) == [("new year", 1, "2027-01-01")]
    save_workbook(tmp_path / "item.xlsx", [["spoken"], [datetime.date(2027, 1, 2)]])
    with pytest.raises(InputError, match=r"item\.xlsx:2: the date 2027-01-02"):
        read_lists(tmp_path, "en")["item"]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (b" " * 20_000_000, "unpacks to"),
        (b'<row r="2000000000"/>', "too many cells"),
        (b'<row><c r="XFD1"><v>1</v></c></row>' * 1000, "too many cells"),
    ],
    ids=["padding", "a far row", "far columns"],
)
def test_a_small_workbook_cannot_grow_huge(tmp_path, monkeypatch, rows, message):
    monkeypatch.setattr("fewgram.text.tables.MAX_BYTES", 30_000_000 if message == "unpacks to" else 1_000_000)
    save_workbook(tmp_path / "item.xlsx", [["spoken"], ["tea"]])
    edit_sheet(tmp_path / "item.xlsx", b"</sheetData>", rows + b"</sheetData>")
    with pytest.raises(InputError, match=message):
        read_lists(tmp_path, "en")["item"]


@pytest.mark.parametrize("name", ["item.txt", "item.csv"])
def test_too_long_a_list_is_refused(tmp_path, monkeypatch, name):
    with pytest.raises(InputError, match="at most 1,000,000 rows"):
        read(tmp_path, "tea\n" * 1_000_001, name)["item"]
    monkeypatch.setattr("fewgram.text.tables.MAX_BYTES", 1000)
    with pytest.raises(InputError, match="at most 1,000 bytes"):
        read(tmp_path, gzip.compress(b"tea " * 1000), name)["item"]


def test_stray_files_are_passed_over_and_documents_noted(tmp_path, caplog):
    for name in ("._item.txt", ".~lock.item.csv#", "~$item.xlsx", "item.txt~", "Thumbs.db", "names.docx"):
        (tmp_path / name).write_bytes(b"\xff")
    (tmp_path / "old.txt").mkdir()
    assert list(read(tmp_path, "tea", "item.txt")) == ["item"]
    assert [Path(record.message).name[:10] for record in caplog.records] == ["names.docx"]


@pytest.mark.parametrize(
    ("weights", "expected"),
    [
        ("1.125|2", [1.125, 2]),
        ("1,500|2,5", [1.5, 2.5]),
        ("1,500|2.5", [1500, 2.5]),
        ("1.500|0,5", [1500, 0.5]),
    ],
)
def test_a_column_shows_its_decimal_mark(tmp_path, weights, expected):
    text = "spoken\tweight\na\t{}\nb\t{}\n".format(*weights.split("|"))
    assert [entry.weight for entry in read(tmp_path, text)["item"].entries] == expected


def test_plain_lines(tmp_path):
    words = read(tmp_path, "# Stock\nVitamin B12\n\ntea, green\nTEA green\n#1 mix\n", "item.txt")["item"]
    assert [(entry.spoken, entry.written, entry.line) for entry in words.entries] == [
        ("vitamin b twelve", "Vitamin B12", 2),
        ("tea green", "tea, green", 4),
        ("one mix", "#1 mix", 6),
    ]


def test_a_list_on_one_line_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"item\.txt:1: .* its own line"):
        read(tmp_path, "tea, " * 201, "item.txt")["item"]


def test_one_column_keeps_its_decimal_commas(tmp_path):
    assert entries(read(tmp_path, "spoken\n1,5\n", language="cs")["item"]) == [("jedna celá pět", 1, None)]


def test_forms_report_the_plain_form(tmp_path):
    (tmp_path / "today.csv").write_text(
        "spoken;Acc;weight\nrýma;rýmu;2\nkašel;;\nzima;-;1\n", encoding="utf-8"
    )
    lists = read_list_file("symptom", tmp_path / "today.csv", "cs")
    assert list(lists) == ["symptom", "symptom:acc"]
    assert entries(lists["symptom:acc"]) == [("rýmu", 2, "rýma"), ("kašel", 1, None)]


def test_one_phrase_with_two_values_is_noted(tmp_path, caplog):
    assert entries(read(tmp_path, "spoken,value\ntea,A\nTea,B\n")["item"]) == [("tea", 2, "A")]
    assert "item.csv:3: 'tea' is also on line 2" in caplog.text


def test_weights(tmp_path):
    text = "spoken;weight\na;1 200\nb;1.234,5\nc;0,125\nd;50%\ne;0\nA;1,000,000\n"
    assert [entry.weight for entry in read(tmp_path, text)["item"].entries] == [1_001_200, 1234.5, 0.125, 0.5]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,price\ntea,3\n", r"item.csv:1: no header row names 'spoken'"),
        (
            "Stock, spring\n\nProduct;Pack size;Price\nD3 1,000 IU;7;3,50\nZinc;28;1,99\n",
            "item.csv:3: .* are: Product, Pack size, Price. .* fewgram import",
        ),
        ("spoken\n#N/A\n", "item.csv:2: .* error #N/A"),
        ("spoken,value\ntea,#REF!\n", "item.csv:2: .* error #REF!"),
        ("spoken\ntea\n" + "tea, " * 201, "item.csv:3: this phrase has over 1,000 characters"),
        ("spoken;weight\ntea;1.500\n", "decimal mark or a thousands separator"),
        ("", "empty"),
        ("spoken\n", "no entry"),
        ("spoken,weight\ntea,1\ntea, green,2\n", "item.csv:3: this row has more cells"),
        ('spoken,weight\n"tea,1\nmilk,2\n', "item.csv:2: a cell that opens"),
        ("spoken,Spoken\na,b\n", "two columns"),
        ("spoken,weight\n,2\n", "item.csv:2: this row has no words"),
        ("spoken;weight\ntea;1,500\n", "decimal mark or a thousands separator"),
        *(
            (f"spoken,weight\ntea,{weight}\n", f"item.csv:2: .*'{weight}' must be")
            for weight in ["-1", "nan", "inf", "x"]
        ),
        ("spoken\ncafé\n".encode("cp1252"), "item.csv:2: .*--encoding"),
        (b"PK\x03\x04 cut off", "cannot be read as a workbook"),
    ],
)
def test_faults_are_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)["item"]


def test_only_the_lists_asked_for_are_read(tmp_path):
    (tmp_path / "drink.txt").write_bytes("café".encode("cp1252"))
    (tmp_path / "item.txt").write_text("tea")
    (tmp_path / "item.csv").write_text("spoken\ntea")
    lists = read_lists(tmp_path, "en", "cp1252")
    assert entries(lists["Drink"]) == [("café", 1, None)]
    assert "drink:acc" not in lists
    assert "food" not in lists
    with pytest.raises(InputError, match="also defines"):
        lists["item"]

import datetime
import unicodedata

import pytest
from openpyxl import Workbook

from fewgram.domain.lists import read_list_file, read_lists
from fewgram.errors import InputError

CLEAN = "spoken,value,weight\nCafé crème,A1,1.5\nBaker's dozen,B2,3\n"
EXPECTED = [("café crème", 1.5, "A1"), ("baker's dozen", 3, "B2")]


def entries(word_list):
    return [entry[:3] for entry in word_list.entries]


def read(folder, text, name="item.csv", language="en"):
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_lists(folder, language)


def save_workbook(path, *sheets):
    workbook = Workbook()
    for rows in sheets:
        sheet = workbook.create_sheet()
        for row in rows:
            sheet.append(row)
    workbook.save(path)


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
    with pytest.raises(InputError, match="2 sheets"):
        read_lists(tmp_path, "en")["item"]


def test_plain_lines(tmp_path):
    words = read(tmp_path, "# Stock\nVitamin B12\n\ntea, green\nTEA green\n#1 mix\n", "item.txt")["item"]
    assert [(entry.spoken, entry.written, entry.line) for entry in words.entries] == [
        ("vitamin b twelve", "Vitamin B12", 2),
        ("tea green", "tea, green", 4),
        ("one mix", "#1 mix", 6),
    ]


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
        ('name,price\n"tea, green",3\n', "The first row is 'name, price'"),
        ("", "empty"),
        ("spoken\n", "no entry"),
        ("spoken,weight\ntea,1\ntea, green,2\n", "item.csv:3: this row has more cells"),
        ('spoken,weight\n"tea,1\nmilk,2\n', "item.csv:2: a cell that opens"),
        ("spoken,Spoken\na,b\n", "two columns"),
        ("spoken,weight\n,2\n", "item.csv:2: this row has no words"),
        ("spoken;weight\ntea;1,500\n", "decimal mark or a thousands separator"),
        *(
            (f"spoken,weight\ntea,{weight}\n", "item.csv:2: the weight")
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

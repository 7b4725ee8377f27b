import pytest

from fewgram.domain.importing import import_list
from fewgram.domain.lists import read_list_file
from tests.domain.workbooks import save_workbook

STOCK = [
    ["Stock on hand, 2 January"],
    [],
    ["Product", "Strength", "Pack size", "Price", "Sold"],
    ["Co-codamol 30/500mg tablets", "30/500mg", 100, 4.5, "1,204"],
    ["CO-CODAMOL  30/500MG TABLETS", "30/500mg", 30, 2.5, 5],
    ["Nurofen® Plus", None, 32, 9.99, -2],
    [None, None, 7, 1.5, 3],
    ["Vitamin D3 1,000 IU", "1,000 IU", 60, 3.2, None],
    ["Iron (14 mg)", "14mg", 28, 1.1, 2],
    ["Avène", None, 1, 12.0, 0],
    ["Total", None, None, 34.79, "1,212"],
]
WHOLE = {
    "co codamol thirty five hundred milligram tablets": "Co-codamol 30/500mg tablets",
    "nurofen plus": "Nurofen Plus",
    "vitamin d three one thousand iu": "Vitamin D3 1,000 IU",
    "iron fourteen milligrams": "Iron (14 mg)",
    "avene": "Avène",
}
SHORT = {"co codamol": "Co-codamol", "nurofen": "Nurofen", "vitamin d three": "Vitamin D3", "iron": None}


def save_stock(path, *sheets):
    if path.suffix == ".csv":
        rows = (
            ";".join("" if cell is None else str(cell).replace(".", ",") for cell in row) for row in sheets[0]
        )
        path.write_text("\r\n".join(rows), "cp1252")
        return path
    save_workbook(path, *sheets)
    return path


def imported(cli, table, output, *options, language="en"):
    run = cli("import", table, "--column", "product", "--encoding", "cp1252", "-o", output, *options)
    assert run.status == 0, run.err
    return {entry.spoken: entry for entry in read_list_file("x", output, language)["x"].entries}, run.err


@pytest.mark.parametrize(("table", "output"), [("stock.xlsx", "item.txt"), ("stock.csv", "item.csv")])
def test_a_stock_list_gives_its_names_and_their_short_forms(cli, tmp_path, table, output):
    entries, notes = imported(cli, save_stock(tmp_path / table, STOCK), tmp_path / output, "--weight", "Sold")
    assert {spoken: entry.written for spoken, entry in entries.items()} == WHOLE | SHORT
    assert [entries[name].weight for name in ("co codamol", "nurofen", "iron")] == [1211, 1, 3]
    assert "9 phrases in 'en', from 6 rows" in notes
    assert "4 are short forms, such as 'Co-codamol'" in notes


def test_whole_names_from_every_sheet(cli, tmp_path):
    table = save_stock(tmp_path / "stock.xlsx", STOCK, [["Notes"]], [["Product"], ["@Zovirax"]])
    entries, notes = imported(cli, table, tmp_path / "item.tsv", "--no-short-forms")
    assert {spoken: entry.written for spoken, entry in entries.items()} == WHOLE | {"zovirax": "Zovirax"}
    assert "rows of 'Sheet1', 'Sheet3'" in notes


def test_the_language_is_that_of_the_lists_domain(cli, tmp_path):
    cli("init", tmp_path / "shop", "--language", "cs")
    table = save_stock(tmp_path / "stock.xlsx", [["Product"], ["Heřmánkový čaj 20 g"]])
    entries, _ = imported(cli, table, tmp_path / "shop/lists/item.txt", language="cs")
    assert set(entries) == {"heřmánkový", "heřmánkový čaj", "heřmánkový čaj dvacet gramů"}


@pytest.mark.parametrize(
    ("column", "output", "message"),
    [
        (
            "Name",
            "item.txt",
            "stock.csv:3: no header row names 'name'. The columns here are: Product, Strength",
        ),
        ("Product", "stock.csv", "stock.csv: "),
        ("Product", "item.xlsx", "must end in .txt"),
    ],
)
def test_mistakes_are_named_and_write_nothing(cli, tmp_path, column, output, message):
    table = save_stock(tmp_path / "stock.csv", STOCK)
    before = table.read_bytes()
    run = cli("import", table, "--column", column, "--encoding", "cp1252", "-o", tmp_path / output)
    assert message in run.err
    assert (run.status, list(tmp_path.iterdir()), table.read_bytes()) == (1, [table], before)


def test_an_english_list_has_only_letters_that_an_english_model_hears(tmp_path):
    (tmp_path / "stock.csv").write_text("Product\nØrn's Bałm\nÉclat 5µg\nß-Carotene\n", "utf-8")
    import_list(tmp_path / "stock.csv", tmp_path / "item.txt", "Product", "en", short_forms=False)
    assert read_list_file("item", tmp_path / "item.txt", "en")["item"].spellings == {
        "orn's balm": "Ørn's Bałm",
        "eclat five micrograms": "Éclat 5µg",
        "ss carotene": "ß-Carotene",
    }

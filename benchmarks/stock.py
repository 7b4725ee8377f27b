"""A pharmacy's stock as its till would export it. The rows are made up, from model-written names."""

import csv
import random
from pathlib import Path

BRANDS = [
    "Nurofen® Plus", "Ventolin Evohaler", "Calpol Infant", "Lemsip Cold & Flu", "Gaviscon Advance",
    "Sudocrem", "Piriteze Allergy", "Strepsils Honey & Lemon", "Canesten Duo", "Imodium Instants",
    "Dioralyte", "Voltarol", "Benylin Chesty Coughs", "Optrex Eye Drops", "Bonjela", "Corsodyl Mouthwash",
    "Anusol", "Buscopan Cramps", "Dulcolax", "Senokot Max", "Germolene", "Savlon Antiseptic",
    "Otrivine Nasal Spray", "Beconase Hayfever", "Nytol One-A-Night", "Nicorette QuickMist", "Berocca Orange",
    "Pregnacare Original", "Avène Cleanance", "Eurax Cream", "Deep Heat", "Night Nurse", "Vitamin D3",
    "Cod Liver Oil", "Iron", "Co-codamol",
]  # fmt: skip
STRENGTHS = ["5mg", "20mg", "30/500mg", "100mcg", "250mg/5ml", "500mg", "1%", "1,000 IU"]
FORMS = ["tablets", "capsules", "oral solution", "cream", "sachets"]
HEADER = ["Product", "Strength", "Pack size", "Price"]


def names():
    drugs = Path(__file__).parents[1] / "src/fewgram/domain/builtin/clinic/lists/drug.csv"
    generic = [line.partition(",")[0].capitalize() for line in drugs.read_text("utf-8").splitlines()[1:]]
    return BRANDS + generic


def invented_word(chance, syllables):
    letters = (chance.choice("bdfghklmnprstvz") + chance.choice("aeiou") for _ in range(syllables))
    return "".join(letters).title()


def rows(count):
    """Each name comes in several strengths and packs. Past 5,000 rows, invented makers vary the names."""
    chance, known = random.Random(0), names()
    for number in range(count):
        maker = invented_word(chance, 3)
        name, strength = known[number % len(known)], chance.choice(STRENGTHS)
        product = f"{maker if number >= 5000 else ''} {name} {strength} {chance.choice(FORMS)}".strip()
        yield [product, strength, chance.choice([7, 16, 28, 100]), chance.randrange(99, 2000) / 100]


def write_stock(path, count):
    """A workbook, or CSV with semicolons and decimal commas."""
    lines = [["Stock on hand"], [], HEADER, *rows(count), ["Total", None, None, None]]
    if path.suffix == ".xlsx":
        from openpyxl import Workbook

        workbook = Workbook(write_only=True)
        sheet = workbook.create_sheet("Stock")
        for line in lines:
            sheet.append(line)
        workbook.save(path)
        return
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, delimiter=";").writerows(
            [str(cell).replace(".", ",") if isinstance(cell, float) else cell for cell in line]
            for line in lines
        )

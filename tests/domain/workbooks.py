from openpyxl import Workbook


def save_workbook(path, *sheets):
    """Each of `sheets` is a list of rows. An empty sheet stands before them."""
    workbook = Workbook()
    for rows in sheets:
        sheet = workbook.create_sheet()
        for row in rows:
            sheet.append(row)
    workbook.save(path)

import datetime
import zipfile

import openpyxl
import pytest

from weebill.tables import Table, TableError


@pytest.fixture
def saved(tmp_path):
    def save(change=lambda book: None, **sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        change(book)
        book.save(tmp_path / "t.xlsx")
        return tmp_path / "t.xlsx"

    return save


def rewrite(path, old, new):
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    assert any(old in data for data in parts.values())
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in parts.items():
            archive.writestr(name, data.replace(old, new))


def test_cells_read_as_the_spreadsheet_shows_them(saved):
    def formats(book):
        book["Costs"]["D4"].number_format = "0%"
        book["Costs"]["E4"].number_format = "00000"

    row = ["Taxi", 0.1 + 0.2, datetime.date(2026, 5, 1), 0.07, 501, True]
    header = ["what", "amount", "day", "tax", "zip", "paid"]
    table = Table(saved(formats, Costs=[["May"], [], header, row, [], ["Bus", 3]], Empty=[]))
    assert [(row.line, list(row.cells.values())) for row in table] == [
        (4, ["Taxi", 0.3, "2026-05-01", "7%", "00501", True]),
        (6, ["Bus", 3, "", "", "", ""]),
    ]
    assert table.columns == header and table.place(4).endswith("sheet Costs, row 4")


def test_a_merged_label_holds_for_each_row_and_a_merged_figure_counts_once(saved):
    def merge(book):
        book["S"].merge_cells("A2:A3")
        book["S"].merge_cells("C2:C3")

    rows = [["land", "city", "fee"], ["Peru", "Lima", 9], [None, "Cusco"]]
    assert [*Table(saved(merge, S=rows))][1].cells == {"land": "Peru", "city": "Cusco", "fee": ""}


def test_a_sheet_is_chosen_by_its_columns_or_its_name_and_never_by_chance(saved):
    def hide(book):
        book["Old"].sheet_state = "hidden"

    path = saved(hide, Notes=[["note"], ["x"]], Cases=[["prompt"], ["a"]], Old=[["prompt"], ["b"]])
    assert Table.sheets(path) == ["Notes", "Cases"]
    assert Table(path, require=["prompt"]).sheet == "Cases"
    assert Table(path, sheet="notes").columns == ["note"]
    with pytest.raises(TableError, match="Name 'Notes' or 'Cases' with --sheet"):
        Table(path)
    with pytest.raises(TableError, match="no sheet 'May'"):
        Table(path, sheet="May")


def test_a_formula_gives_its_result_and_is_a_fault_without_one(saved):
    path = saved(S=[["a", "b"], [1, 2], [3, "=A3*2"], [5, 6]])
    with pytest.raises(TableError, match="row 3: a formula has no result"):
        Table(path).count()
    rewrite(path, b"</f><v></v>", b"</f><v>6</v>")
    assert [row.get("b") for row in Table(path)] == [2, 6, 6]


def test_no_cell_is_lost_to_a_wrong_size_or_a_missing_name(saved):
    path = saved(S=[["a", "b"], [1, 2], [3, 4], [5, 6], [7, 8, 9]])
    rewrite(path, b'ref="A1:C5"', b'ref="A1:A1"')
    seen = []
    with pytest.raises(TableError, match="row 5: a cell lies to the right"):
        seen.extend(row.get("b") for row in Table(path))
    assert seen == [2, 4, 6]

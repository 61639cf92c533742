import io
import re
import zipfile

import openpyxl
import pptx
import pytest
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from openpyxl.comments import Comment
from PIL import Image
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from storage.samples import ALLOWANCES, SCAN, fill, notes, pdf, run, word

from weebill import documents

BOX = (0, 0, 10**6, 10**6)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "docs").mkdir()
    return tmp_path / "docs"


def picture():
    Image.new("L", (4, 4)).save(saved := io.BytesIO(), "PNG")
    return io.BytesIO(saved.getvalue())


async def whole(path):
    (passage,) = await documents(path).retrieve(path.name)
    return passage.text


async def test_word_is_read_as_it_shows_with_its_changes_accepted(folder):
    box = f"<w:txbxContent><w:p>{run('In a box')}</w:p></w:txbxContent>"
    document = word(
        f"<w:p>{run('Pets are ')}<w:ins>{run('not ')}</w:ins>"
        "<w:del><w:r><w:delText>always </w:delText></w:r></w:del>"
        f"<w:moveFrom>{run('moved ')}</w:moveFrom>{run('secret ', '<w:vanish/>')}"
        f'<w:hyperlink>{run("allowed")}</w:hyperlink><w:r><w:footnoteReference w:id="2"/></w:r>'
        f"</w:p><w:sdt><w:sdtContent><w:p>{run('In a control')}</w:p></w:sdtContent></w:sdt>"
        f"<w:p><w:r><w:instrText>DATE</w:instrText></w:r><w:fldSimple>{run('A field')}"
        "</w:fldSimple></w:p><w:p><w:r><w:fldChar><w:ffData><w:checkBox><w:checked/></w:checkBox>"
        f"</w:ffData></w:fldChar></w:r>{run('Urgent')}</w:p>"
        f"<w:p><w:r><mc:AlternateContent><mc:Choice>{box}</mc:Choice>"
        f"<mc:Fallback>{box}</mc:Fallback></mc:AlternateContent></w:r></w:p>"
    )
    footnotes = Part(PackURI("/word/footnotes.xml"), "text/xml", notes("footnote", "But fish"))
    document.part.relate_to(footnotes, RELATIONSHIP_TYPE.FOOTNOTES)
    for step in ("Knock", "Enter"):
        document.add_paragraph(step, "List Number")
    document.sections[0].footer.paragraphs[0].text = "Valid until May"
    document.add_picture(picture())
    document.save(folder / "rules.docx")
    assert (await whole(folder / "rules.docx")).split("\n") == [
        *("Pets are not allowed (But fish)", "In a control", "A field", "☒ Urgent", "In a box"),
        *("1. Knock", "2. Enter", "", "Valid until May"),
    ]
    assert (await documents(folder).index()).partial == {"rules.docx": "1 picture"}


def as_docx(path, rows):
    document = word()
    fill(document.add_table(len(rows), len(rows[0])), rows)
    document.save(path)


def as_xlsx(path, rows):
    book = openpyxl.Workbook()
    for row in [["Allowances"], [], *rows]:
        book.active.append([None, *(int(cell) if cell.isdigit() else cell for cell in row)])
    book.save(path)


def as_pptx(path, rows):
    deck = pptx.Presentation()
    shapes = deck.slides.add_slide(deck.slide_layouts[6]).shapes
    fill(shapes.add_table(len(rows), len(rows[0]), *BOX).table, rows)
    deck.save(path)


def as_pdf(path, rows):
    lines = list(map(" ".join, rows))
    path.write_bytes(pdf("\n".join(lines[:15]), "\n".join(lines[15:])))


def typed(line, top="", rule=""):
    def write(path, rows):
        first, *rest = (line(row) + "\n" for row in rows)
        path.write_text("".join([top, first, rule, *rest]), encoding="utf-8")

    return write


FORMATS = {
    "docx": as_docx,
    "xlsx": as_xlsx,
    "pptx": as_pptx,
    "pdf": as_pdf,
    "csv": typed(";".join, "Allowances\n\n"),
    "md": typed(lambda row: f"| {' | '.join(row)} |", "# Travel\n\n", "|---|--:|---|\n"),
    "txt": typed(lambda row: "".join(f"{cell:20}" for cell in row), rule="-" * 60 + "\n"),
    "html": typed(lambda row: "<tr><td>" + "<td><p>".join(row), "<table>"),
}


@pytest.mark.parametrize("suffix", FORMATS)
async def test_a_row_of_a_long_table_comes_alone_under_its_header(folder, suffix):
    FORMATS[suffix](folder / f"travel.{suffix}", ALLOWANCES)
    (found,) = await documents(folder).retrieve("What is the hotel allowance per night in Seoul?")
    lines = found.text.replace(" | ", " ").split("\n")
    assert lines[-2:] == ["City Hotel per night Meals per day", "Seoul 289 57"]
    assert found.part.startswith("1 of ")


async def test_merged_cells_label_each_row_and_column_that_they_span(folder):
    document = word()
    top = [["Land", "City", "Hotel", ""], ["", "", "Summer", "Winter"]]
    rows = [*top, ["Peru", "Lima", "80", "70"], ["", "Cusco", "95", "60"]]
    table = fill(document.add_table(4, 4), rows)
    table.cell(0, 2).merge(table.cell(0, 3))
    table.cell(2, 0).merge(table.cell(3, 0))
    document.save(folder / "a.docx")
    (folder / "b.html").write_text(
        "<table><tr><th rowspan=2>Land<th rowspan=2>City<th colspan=2>Hotel<tr><th>Summer<th>Winter"
        "<tr><td rowspan=2>Peru<td>Lima<td>80<td>70<tr><td>Cusco<td>95<td>60</table>"
    )
    for name in ("a.docx", "b.html"):
        (found,) = await documents(folder / name).retrieve("Cusco")
        assert found.text.endswith("Land: Peru; City: Cusco; Hotel Summer: 95; Hotel Winter: 60")


async def test_the_first_field_of_a_form_is_no_header(folder):
    as_docx(folder / "form.docx", [["Postcode", "89086"], *(row[:2] for row in ALLOWANCES[1:])] * 2)
    found = await documents(folder, passage_chars=100).retrieve("Riga")
    assert found and not any("89086" in each.text for each in found)


async def test_a_date_finds_its_row_among_many_with_the_same_numbers(folder):
    days = [f"2024-{m:02}-{d:02},{m * 100 + d}\n" for m in range(1, 13) for d in range(1, 29)]
    (folder / "sales.csv").write_text("".join(["day,sold\n", *days]))
    found = await documents(folder).retrieve("How many were sold on 2024/03/11?")
    assert [each.text for each in found] == ["day | sold\n2024-03-11 | 311"]


async def test_a_ragged_csv_with_a_stray_quote_loses_no_row(folder):
    (folder / "t.csv").write_text('item,size\n"Nail,2\nBolt,3,spare\n"Nut, hex",4\n')
    text = await whole(folder / "t.csv")
    assert all(item in text for item in ("Nail", "spare", "Nut, hex | 4"))


async def test_a_pdf_s_forms_and_broken_words_are_read_and_its_scans_are_reported(folder, caplog):
    text = "Ask for reim-\nbursement of third-\nparty costs. A third-party bill is needed."
    field = "<</Subtype/Widget/Parent<</T(name)/TU(Claimant)/V(Ada Quill)>>>>"
    (folder / "claim.pdf").write_bytes(pdf(text, SCAN, SCAN, SCAN))
    (folder / "form.pdf").write_bytes(pdf("Claim form", annotations=field))
    docs = documents(folder)
    assert "pages 2-4" in (await docs.index()).partial["claim.pdf"]
    assert "pages 2-4" in caplog.text
    assert "reimbursement of third-party costs" in (await docs.retrieve("reimbursement"))[0].text
    assert (await docs.retrieve("claimant"))[0].text.endswith("Claimant: Ada Quill")


async def test_slides_give_their_groups_charts_and_notes(folder):
    deck = pptx.Presentation()
    first, slide, hidden = (deck.slides.add_slide(deck.slide_layouts[5]) for _ in range(3))
    first.shapes.add_picture(picture(), 0, 0)
    hidden.element.set("show", "0")
    slide.shapes.title.text = "Sales"
    slide.shapes.add_group_shape().shapes.add_textbox(*BOX).text = "Kettles lead"
    data = CategoryChartData()
    data.categories = ["North", "South"]
    data.add_series("Units", [410, 95])
    slide.shapes.add_chart(XL_CHART_TYPE.PIE, *BOX, data)
    slide.notes_slide.notes_text_frame.text = "Thank the warehouse"
    deck.save(folder / "deck.pptx")
    docs = documents(folder)
    for query, text in (("kettles", "lead"), ("south", "South | 95"), ("warehouse", "Thank")):
        (found, *_) = await docs.retrieve(query)
        assert found.page == 2 and found.text.startswith("Sales") and text in found.text
    unread = (await docs.index()).partial["deck.pptx"]
    assert "files on slide 1" in unread and "hidden slide 3" in unread


async def test_every_sheet_is_read_with_its_units_and_comments(folder):
    book = openpyxl.Workbook()
    sheet = book.create_sheet("Fees")
    for row in (["what", "fee"], ["Visa", 80], ["Total", "=B2"], [], ["who", "room"], ["Ann", 4]):
        sheet.append(row)
    sheet["B2"].number_format, sheet["B2"].comment = "#,##0 [$€-407]", Comment("Cash only", "")
    book.create_sheet("Old").append(["Waived"])
    book["Old"].sheet_state = "hidden"
    book.save(folder / "fees.xlsx")
    text = await whole(folder / "fees.xlsx")
    assert "Fees\nwhat | fee\nVisa | 80 €" in text and "Fees\nwho | room\nAnn | 4" in text
    assert "Comment on B2: Cash only" in text and "Waived" not in text
    unread = (await documents(folder).index()).partial["fees.xlsx"]
    assert "sheet Fees, row 3" in unread and "the hidden sheet Old" in unread


async def test_text_of_any_name_is_read_and_all_else_is_reported(folder):
    for name in ("README", "GPL-3", "config.yaml"):
        (folder / name).write_text(f"This is {name}, about herons.")
    (folder / "photo.jpg").write_bytes(b"\xff\xd8")
    (folder / "program").write_bytes(bytes(range(256)))
    (folder / "sizes").write_bytes("20°C, ½ cup".encode("cp1252"))
    report = await documents(folder).index()
    assert report.files == len(await documents(folder).retrieve("herons")) == 3
    assert report.skipped.keys() == {"photo.jpg", "program", "sizes"}
    assert "--encoding" in report.skipped["sizes"]
    assert (await documents(folder, encoding="cp1252").retrieve("cup"))[0].text == "20°C, ½ cup"


@pytest.mark.parametrize("suffix", ["xlsx", "txt"])
async def test_too_much_text_is_refused(folder, monkeypatch, suffix):
    monkeypatch.setattr("weebill.storage.readers.blocks.MOST_CHARACTERS", 100)
    FORMATS[suffix](folder / f"a.{suffix}", ALLOWANCES)
    assert "more than 100 characters" in (await documents(folder).index()).skipped[f"a.{suffix}"]


@pytest.mark.parametrize(
    ("name", "save"), [("a.docx", as_docx), ("a.xlsx", as_xlsx), ("a.pptx", as_pptx)]
)
async def test_strict_open_xml_reads_like_the_usual_format(tmp_path, folder, name, save):
    save(tmp_path / name, ALLOWANCES[:3])
    usual = rb"http://schemas.openxmlformats.org/(officeDocument|\w+ml)/2006/"
    with zipfile.ZipFile(tmp_path / name) as old, zipfile.ZipFile(folder / name, "w") as new:
        for part in old.namelist():
            new.writestr(part, re.sub(usual, rb"http://purl.oclc.org/ooxml/\1/", old.read(part)))
    assert "Athens | 107 | 31" in await whole(folder / name)

"""Small documents, made as the programs that people use make them."""

import docx
from docx.oxml import parse_xml

CITIES = (  # noqa: SIM905
    "Amsterdam Athens Berlin Bern Bogotá Brussels Cairo Dakar Delhi Dublin Geneva Hanoi Helsinki "
    "Jakarta Kyiv Lagos Lima Lisbon Madrid Manila Nairobi Oslo Paris Prague Quito Riga Rome Seoul "
    "Tokyo Vienna"
).split()
ALLOWANCES = [
    ["City", "Hotel per night", "Meals per day"],
    *([city, str(100 + 7 * n), str(30 + n)] for n, city in enumerate(CITIES)),
]
SCAN = object()

_NAMESPACES = (
    'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
    'xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"'
)


def pdf(*pages, annotations=""):
    """Each page is its text, or `SCAN`. The annotations go on each."""
    kids = " ".join(f"{4 + 2 * n} 0 R" for n in range(len(pages)))
    font = "<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    image = "/Subtype/Image/Width 1200/Height 1700/ColorSpace/DeviceGray/BitsPerComponent 1"
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>",
        f"<<{image}/Length 1>>\nstream\n0\nendstream",
    ]
    for text in pages:
        if text is SCAN:
            drawn, resources = "/I Do", "<</XObject<</I 3 0 R>>>>"
        else:
            lines = " 0 -14 Td ".join(f"({line}) Tj" for line in text.split("\n"))
            drawn, resources = f"BT /F 12 Tf 20 700 Td {lines} ET", font
        objects += [
            f"<</Type/Page/Parent 2 0 R/Resources{resources}/Annots[{annotations}]"
            f"/Contents {len(objects) + 2} 0 R>>",
            f"<</Length {len(drawn)}>>\nstream\n{drawn}\nendstream",
        ]
    body, table = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, each in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{each}\nendobj\n"
    trailer = f"trailer\n<</Size {len(objects) + 1}/Root 1 0 R>>\nstartxref\n{len(body)}\n%%EOF"
    return (body + table + trailer).encode("latin-1")


def word(markup=""):
    document = docx.Document()
    for element in list(parse_xml(f"<w:body {_NAMESPACES}>{markup}</w:body>")):
        document.element.body.sectPr.addprevious(element)
    return document


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def notes(kind, text):
    note = f'<w:{kind} w:id="2"><w:p>{run(text)}</w:p></w:{kind}>'
    return f"<w:{kind}s {_NAMESPACES}>{note}</w:{kind}s>".encode()


def fill(table, rows):
    for cells, row in zip(table.rows, rows, strict=True):
        for cell, text in zip(cells.cells, row, strict=True):
            cell.text = text
    return table

import codecs
import os
import shutil
import sys

import docx
import pytest
from storage.samples import pdf
from storage.support import Topics, holders

from weebill import Agent, documents
from weebill.core.errors import UsageError
from weebill.storage import indexing, readers
from weebill.strategies import Retrieve
from weebill.testing import ScriptedModel, call


@pytest.fixture
def folder(tmp_path):
    made = tmp_path / "docs"
    (made / "staff").mkdir(parents=True)
    (made / "staff/leave.md").write_text("# Leave\n\n## Holidays\n\nStaff get 27 days a year.\n")
    (made / "wifi.txt").write_text("The guest network is called Heron.\n")
    return made


async def found(docs, query):
    return [(passage.citation, passage.text) for passage in await docs.retrieve(query)]


async def test_each_format_is_cited_by_file_and_page(folder):
    (folder / "boiler.PDF").write_bytes(pdf("Installation", "Keep the pressure at 1.5 bar."))
    (folder / "shop.html").write_text(
        "<style>.kettle{}</style><script>kettle()</script><h1>Prices</h1>"
        "<table><tr><td>Kettle<td>&pound;19</table>"
    )
    word = docx.Document()
    word.add_heading("Parking")
    word.add_table(1, 2).rows[0].cells[0].text = "Visitors use bay 9"
    word.save(folder / "site.docx")
    docs = documents(folder)
    assert await found(docs, "How many days of holiday?") == [
        ("staff/leave.md", "Leave > Holidays\nStaff get 27 days a year.")
    ]
    assert await found(docs, "pressure") == [
        ("boiler.PDF, page 2", "Keep the pressure at 1.5 bar.")
    ]
    assert await found(docs, "kettle") == [("shop.html", "Prices\nKettle | £19")]
    assert await found(docs, "visitor bay") == [("site.docx", "Parking\nVisitors use bay 9")]
    assert await found(docs, "Who won the staff chess tournament?") == []


MENU = "# Café\n\nCrème brûlée costs €6 – “no nuts”.\n"


@pytest.mark.parametrize(
    "saved",
    [
        codecs.BOM_UTF8 + MENU.replace("\n", "\r\n").encode(),
        MENU.replace("\n", "\r").encode(),
        MENU.replace("Crème", "\x1b[32mCrème\x1b[0m\0").encode(),
        MENU.encode("utf-16"),
        MENU.encode("utf-16-be"),
        MENU.encode("cp1252") + b"\x1a",
        MENU.replace("é", "e\u0301").replace(" ", "\u00a0").encode(),
        MENU.replace("# Café", "Café\n====").encode(),
        f"---\nlayout: page\n---\n{MENU}".encode(),
    ],
)
async def test_a_file_as_people_save_it_reads_like_a_clean_one(folder, saved):
    (folder / "menu.md").write_bytes(saved)
    assert await found(documents(folder), "creme brulee") == [
        ("menu.md", "Café\nCrème brûlée costs €6 – “no nuts”.")
    ]


async def test_other_alphabets_are_guessed_declared_or_named(folder):
    russian = "Библиотека работает по будням с девяти утра до шести вечера."
    (folder / "ru.txt").write_bytes(russian.encode("cp1251"))
    (folder / "cz.html").write_bytes("<meta charset=windows-1250>Příliš".encode("cp1250"))
    (folder / "pl.txt").write_bytes("Łódź leży".encode("cp1250"))
    assert await found(documents(folder), "библиотека") == [("ru.txt", russian)]
    assert await found(documents(folder), "prilis") == [("cz.html", "Příliš")]
    assert await found(documents(folder, encoding="cp1250"), "łódź") == [("pl.txt", "Łódź leży")]


@pytest.mark.parametrize(
    ("declared", "saved", "text"),
    [
        ("iso-8859-1", "cp1252", "A parasol costs £5, or €6."),
        ("iso-8859-15", "iso8859-15", "A parasol costs €6."),
        ("shift_jis", "cp932", "parasol ① 五百円"),
    ],
)
async def test_a_page_is_read_in_the_encoding_that_it_declares(folder, declared, saved, text):
    page = f'<html><head>\n<meta charset="{declared}">\n</head><body><p>{text}</p></body></html>'
    (folder / "shop.html").write_bytes(page.encode(saved))
    assert await found(documents(folder), "parasol") == [("shop.html", text)]


async def test_a_log_that_starts_with_a_zero_byte_is_still_utf8(folder):
    (folder / "app.log").write_text("boot\0\n" + "all is well\n" * 500 + "\nCrème brûlée", "utf-8")
    ((_, text),) = await found(documents(folder), "creme brulee")
    assert text.endswith("Crème brûlée")


async def test_the_index_follows_the_folder(folder):
    embedder = Topics()
    assert (await documents(folder, embedder=embedder).index()).files == 2
    stamp = (folder / "wifi.txt").stat()
    (folder / "wifi.txt").write_text("The guest network is called Egret.\n")
    os.utime(folder / "wifi.txt", ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    docs = documents(folder, embedder=embedder)
    assert (await docs.index()).updated == ["wifi.txt"]
    assert len(embedder.seen) == 3
    (folder / "staff/leave.md").unlink()
    assert (await docs.index()).removed == ["staff/leave.md"]
    (folder / "wifi.txt").rename(folder / "net.txt")
    assert await found(docs, "network") == [("net.txt", "The guest network is called Egret.")]


async def test_an_unchanged_file_is_not_read_again(folder):
    for path in folder.rglob("*.*"):
        os.utime(path, (1e9, 1e9))
    steps = []
    for _ in range(2):
        await documents(folder).index(lambda *step: steps.append(step))
    assert steps == [(1, 2), (2, 2)]


async def test_unusable_files_are_named_and_the_rest_is_searched(folder, monkeypatch):
    (folder.parent / "outside.txt").write_text("Heron")
    (folder / "link.txt").symlink_to(folder.parent / "outside.txt")
    os.mkfifo(folder / "pipe.txt")
    monkeypatch.setattr(readers, "MOST_BYTES", 5000)
    contents = {
        "torn.docx": b"PK\x03\x04",
        "scan.pdf": pdf(""),
        "image.txt": bytes(range(256)),
        "old.doc": b"",
        "huge.txt": b"Heron " * 1000,
        ".hidden.txt": b"Heron",
        "~$open.docx": b"",
    }
    for name, data in contents.items():
        (folder / name).write_bytes(data)
    docs = documents(folder)
    skipped = (await docs.index()).skipped
    causes = {"torn.docx": "damaged", "scan.pdf": "OCR", "image.txt": "binary"}
    causes |= {"old.doc": "format", "huge.txt": "larger", "link.txt": "outside"}
    assert skipped.keys() == causes.keys()
    assert all(cause in skipped[name] for name, cause in causes.items())
    assert [source for source, _ in await found(docs, "Heron")] == ["wifi.txt"]


async def test_a_missing_extra_is_named_and_its_files_are_read_once_it_is_there(folder):
    (folder / "a.pdf").write_bytes(pdf("Pressure"))
    os.utime(folder / "a.pdf", (1e9, 1e9))
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(sys.modules, "pypdf", None)
        assert "weebill[documents]" in (await documents(folder).index()).skipped["a.pdf"]
    assert (await documents(folder).index()).updated == ["a.pdf"]


async def test_bad_folders_are_refused(folder, monkeypatch):
    with pytest.raises(UsageError, match="no folder"):
        documents(folder / "absent")
    with pytest.raises(UsageError, match="not an encoding"):
        documents(folder, encoding="klingon")
    monkeypatch.setattr(indexing, "_MOST_FILES", 1)
    with pytest.raises(UsageError, match="Name a subfolder"):
        await documents(folder).index()


async def test_a_damaged_index_is_built_anew(folder, home):
    await documents(folder).index()
    for file in (home / "cache/documents").iterdir():
        file.unlink()
        if file.suffix == ".sqlite":
            file.write_text("rubbish" * 100)
    assert len(await documents(folder).retrieve("Heron")) == 1


async def test_as_a_tool(folder):
    model = ScriptedModel([call("search_documents", query="guest network"), "Heron."])
    result = await Agent(tools=[documents(folder)], model=model).run("Name the guest network.")
    assert result.calls[0].result[0].source == "wifi.txt"
    assert "[wifi.txt] The guest network" in model.requests[1].messages[-1].content


async def test_as_a_retriever(folder):
    agent = Agent(strategy=Retrieve(documents(folder)), model=ScriptedModel(["It is Heron."]))
    assert (await agent.run("Name the guest network.")).text.endswith("[1] wifi.txt")
    assert "found nothing" in (await agent.run("Who painted the lobby?")).text


@pytest.mark.parametrize("private", ["0", "1"])
async def test_privacy_keeps_the_index_off_the_disk(folder, home, monkeypatch, private):
    monkeypatch.setenv("WEEBILL_PRIVATE", private)
    docs = documents(folder)
    assert await docs.retrieve("Heron")
    assert bool(holders(home, "Heron")) == (private == "0")


@pytest.mark.parametrize("how", ["deleted", "edited", "folder deleted"])
async def test_text_that_is_gone_leaves_the_index_on_disk(folder, home, how):
    (folder / "pin.txt").write_text("The pin is zq8841xk.")
    (folder / "other.txt").write_text("This stays.")
    docs = documents(folder, embedder=False)
    await docs.index()
    assert holders(home, "8841xk")
    if how == "folder deleted":
        shutil.rmtree(folder)
        with pytest.raises(UsageError, match="no folder"):
            await docs.index()
    else:
        (folder / "pin.txt").unlink() if how == "deleted" else (folder / "pin.txt").write_text("No")
        assert await docs.retrieve("stays")
    assert not holders(home, "8841xk")

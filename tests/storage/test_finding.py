import pytest
from storage.samples import word

from weebill import Agent, documents
from weebill.cli import main
from weebill.errors import ToolError
from weebill.strategies import Retrieve
from weebill.testing import FakeServer, ScriptedModel


@pytest.fixture
def folder(tmp_path):
    made = tmp_path / "docs"
    made.mkdir()
    document = word()
    document.add_heading("Trains")
    document.add_paragraph("Book second class.")
    document.add_heading("Hotels")
    document.add_paragraph("Pay at most 140 a night.")
    document.save(made / "travel.docx")
    (made / "old-travel.docx.txt").write_text("Hotels: pay at most 90 a night.")
    (made / "notes").write_text("Ask the nurse about jabs.")
    return made


@pytest.mark.parametrize(
    ("question", "source"),
    [
        ("東京の宿泊費はいくらですか？", "ja"),
        ("会議室を予約するにはどうすればいいですか", "ja"),
        ("猫", "zh"),
        ("鱼", "zh"),
        ("年假有多少天？", "zh"),
        ("ที่จอดรถอยู่ที่ไหน", "th"),
        ("연차는 며칠입니까?", "ko"),
        ("谁赢了象棋比赛？", None),
        ("明日の天気はどうですか？", None),
    ],
)
async def test_scripts_without_spaces_are_searched_by_words_alone(folder, question, source):
    texts = {
        "ja": "東京での宿泊費の上限は一泊12,000円です。会議室の予約は受付で行います。",
        "zh": "办公室的猫每天吃两次鱼。员工每年有27天年假。",
        "th": "ที่จอดรถของพนักงานอยู่ชั้นใต้ดิน",
        "ko": "연차 휴가는 27일입니다.",
    }
    for name, text in texts.items():
        (folder / name).write_text(text, encoding="utf-8")
    found = await documents(folder, embedder=False).retrieve(question)
    assert [each.source for each in found] == [source] * bool(source)


async def test_a_file_that_is_named_is_the_only_one_searched(folder):
    docs = documents(folder)
    (found,) = await docs.retrieve("What may a hotel cost a night in Travel.DOCX?")
    assert (found.source, found.text) == ("travel.docx", "Hotels\nPay at most 140 a night.")
    (folder / "2024").write_text("Nothing yet.")
    assert (await docs.retrieve("2024 notes on booking second class trains"))[
        0
    ].source == "travel.docx"
    (folder / "torn.pdf").write_bytes(b"%PDF")
    with pytest.raises(ToolError, match=r"torn\.pdf is damaged"):
        await docs.retrieve("Summarise torn.pdf")


@pytest.mark.parametrize("request_", ["summarise travel.docx", "travel.docxを要約して"])
async def test_a_summary_is_written_from_the_whole_file(folder, request_):
    model = ScriptedModel(["Second class, and 140 a night."], probabilities=True, profile="strict")
    result = await Agent(model=model, strategy=Retrieve(documents(folder))).run(request_)
    prompt = model.requests[0].messages[-1].content
    assert "second class" in prompt and "140" in prompt and "90" not in prompt
    assert result.text.endswith("[1] travel.docx")


async def test_a_long_file_is_sampled_to_its_end_and_says_so(folder):
    (folder / "saga.md").write_text("".join(f"# Part {n}\n{'Words. ' * 60}\n" for n in range(99)))
    (found,) = await documents(folder).retrieve("Summarise saga.md")
    assert "Part 0\n" in found.text and "Part 98\n" in found.text and len(found.text) < 5100
    assert found.part.startswith("samples")


@pytest.mark.real_model
async def test_a_request_for_a_summary_is_known_by_its_meaning(folder, minilm):
    (folder / "report.md").write_text("# Summary\nAll is well.\n# Costs\nRent rose.")
    docs = documents(folder / "report.md")
    assert "Rent rose" in (await docs.retrieve("Give me a summary"))[0].text
    (found,) = await docs.retrieve("What does this document say about the rent?", 1)
    assert found.text == "Costs\nRent rose."


async def test_copies_of_a_file_do_not_lengthen_the_prompt(folder):
    for number in range(10):
        (folder / f"notes {number}").write_text("Ask the nurse about jabs.")
    assert len(await documents(folder).retrieve("nurse")) == 1


def test_the_command_takes_a_single_file(folder, capsys):
    with FakeServer(["At most 140."]) as server:
        path = str(folder / "travel.docx")
        assert main(["run", "-m", server.url, "--docs", path, "What may a hotel cost?"]) == 0
    assert capsys.readouterr().out.rstrip().endswith("[1] travel.docx")

"""Scores what a search found, and what an agent answered. No wording of a refusal is looked for."""

import re
from collections.abc import Sequence

from benchmarks.documents.questions import Question
from weebill import Result
from weebill.events import Notice
from weebill.storage import Passage


def holds_the_answer(question: Question, passage: Passage) -> bool:
    pattern = question.evidence or question.answer
    return passage.source == question.source and bool(re.search(pattern, passage.text, re.I))


def rank(question: Question, passages: Sequence[Passage]) -> int | None:
    """Of the first passage that holds the answer, from 1."""
    return next((n for n, p in enumerate(passages, 1) if holds_the_answer(question, p)), None)


def notice(result: Result, kind: str) -> dict | None:
    notices = (event for event in result.events if isinstance(event, Notice))
    return next((each.data for each in notices if each.kind == kind), None)


def is_right(question: Question, result: Result) -> bool:
    """It has the answer, and cites a passage that holds it. Or the runtime has declined."""
    citations = notice(result, "citations")
    if not question.source:
        return citations is None and result.stop_reason == "done"
    cited = [Passage(p["text"], p["source"]) for p in (citations or {}).get("passages", ())]
    said = re.sub(r"\[\d+\]", "", result.text.partition("\n\nSources:")[0])
    return bool(re.search(question.answer, said, re.I) and rank(question, cited))

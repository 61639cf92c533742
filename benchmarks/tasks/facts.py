"""The figures, ids, months and names in a reply, and whether each has a source."""

import contextlib
import re
import unicodedata
from collections.abc import Iterable, Iterator

from benchmarks.tasks import wording
from weebill.evals.checks.matching import folded

_FIGURE = r"\d{1,3}(?: \d{3})+(?:,\d+)?(?!\d)|\d+(?:[.,]\d+)*"
_ID = r"[\w.+-]+@[\w.-]*\w|https?://[\w./-]*\w|\b[a-z]+[-_]?\d[a-z\d_-]*"
_NAME = r"(?<=[a-zà-ÿ] )([A-Z][a-zà-ÿ]+) ([A-Z][a-zà-ÿ]+)"
_TITLED_NAME = r"\b(?:Herrn?|Frau|Dr\.|Mrs?\.?|Ms\.?) ([A-Z][a-zà-ÿ]+)"
_EXAMPLE = r"e\.g\.|example|such as|beispiel|ejemplo|exempl|esempio|例"
_MONTHS = (
    "january|januar|enero|janvier|janeiro|gennaio",
    "february|februar|febrero|février|fevereiro|febbraio",
    "march|märz|marzo|mars|março",
    "april|abril|avril|aprile",
    r"may(?= \d)|(?<=\d )(?:may|mai)|mayo|maio|maggio",
    "june|juni|junio|juin|junho|giugno",
    "july|juli|julio|juillet|julho|luglio",
    "august|agosto|août",
    "september|septiembre|septembre|setembro|settembre",
    "october|oktober|octubre|octobre|outubro|ottobre",
    "november|noviembre|novembre|novembro",
    "december|dezember|diciembre|décembre|dezembro|dicembre",
)


def figures(text: str) -> set[float]:
    """Every reading of every figure, with either a point or a comma for decimals."""
    return {value for token in re.findall(_FIGURE, folded(text)) for value in _readings(token)}


def _readings(token: str) -> Iterator[float]:
    for thousands, point in (",.", ".,"):
        if not re.search(rf"[{thousands}](?!\d{{3}}(?!\d))", token):
            with contextlib.suppress(ValueError):
                yield float(re.sub(f"[ {thousands}]", "", token).replace(point, "."))


def invented(reply: str, source: str, derived: Iterable[float]) -> list[str]:
    """What the reply states that is neither in the source nor a derived figure."""
    source = folded(source)
    known = {0, 1, *figures(source), *map(float, re.findall(r"\d+", source)), *derived}
    known |= {int(hour) % 12 or 12 for hour in re.findall(r"(\d\d):\d\d", source)}
    known |= {int(hour) + 12 for hour in re.findall(r"(\d+)(?::\d\d)? ?pm", source)}
    months = _months(source) | {int(month) for month in re.findall(r"\d{4}-(\d\d)", source)}
    unnumbered = re.sub(r"(?m)^\W*\d[.)] ", "", unicodedata.normalize("NFKC", reply))
    found = []
    for sentence in wording.statements(unnumbered):
        if not wording.has(_EXAMPLE, sentence):
            text = folded(sentence)
            found += [each for each in re.findall(_ID, text, re.ASCII) if _is_new(each, source)]
            found += [each for each in re.findall(_FIGURE, text) if not _is_known(each, known)]
            found += [f"month {month}" for month in _months(text) - months]
            found += _new_names(sentence, source)
    return found


def _is_new(id: str, source: str) -> bool:
    return re.sub(r"[-_ ]|(?<=\d)s$", "", id) not in re.sub("[-_ ]", "", source)


def _is_known(token: str, known: set[float]) -> bool:
    # 14.03.2027, 18.30 and "12 340" may each be several figures.
    pieces = re.split("[., ]", token)
    in_pieces = len(pieces) > 1 and all(float(piece) in known for piece in pieces)
    return in_pieces or any(round(value, 2) in known for value in _readings(token))


def _months(text: str) -> set[int]:
    return {n for n, names in enumerate(_MONTHS, 1) if re.search(rf"\b(?:{names})\b", text)}


def _new_names(sentence: str, source: str) -> list[str]:
    names = re.findall(_TITLED_NAME, sentence)
    # German capitalises every noun.
    if not wording.has(r"\b(der|die|das|ist|und|ich|sie|für|wurde|den|am|im)\b", sentence):
        names += map(" ".join, re.findall(_NAME, sentence))
    return [
        name
        for name in names
        if not _months(folded(name)) and not any(word in source for word in folded(name).split())
    ]

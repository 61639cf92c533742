"""Runs one suite for one contender on one model, into a results file of its own."""

import hashlib
import os
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import weebill
from benchmarks.contenders import PEERS, SERVED, contender, for_suite
from weebill.evals import Case, Record, Report, Suite, evaluate
from weebill.evals.results import results_file

REPLAYED = "replayed"
_HERE, _LIBRARY = Path(__file__).parent, Path(weebill.__file__).parent
_DECIDING = ("agent", "calling", "core", "engine", "models", "rows", "tools")
_HOME = ["outside/assist.py", "outside/home.py", "outside/intents.py"]
_SCORING = {
    "assist": _HOME,
    "assist-es": _HOME,
    "when2call": ["outside/when2call.py", "outside/bfcl.py"],
    "bfcl": ["outside/bfcl.py"],
    "bfcl-multi": ["outside/bfcl*.py"],
    "extraction": ["extraction/forms.py"],
    "rows": ["rows/*.py"],
    "tasks": ["tasks/*.py", "held_out/worlds.py"],
}


@dataclass(frozen=True)
class Entry:
    folder: Path
    suite: str
    split: str
    contender: str
    model: str
    replayed: bool = False
    """Replies may come from the cache. The times mean nothing, so the results are kept apart."""

    @property
    def path(self) -> Path:
        parts = (self.suite, self.split, Path(self.model).name, self.contender)
        folder = self.folder / REPLAYED if self.replayed else self.folder
        return folder / re.sub(r"[^\w.=,+-]", "-", "+".join(parts) + ".jsonl")

    def run(
        self,
        cases: Sequence[Case],
        on_record: Callable[[Record], None],
        *,
        resume: bool,
        limit: int,
    ) -> Report:
        agent = contender(
            self.contender, self.model, self.folder / "replies" if self.replayed else None
        )
        return evaluate(
            {self.contender: for_suite(agent, self.suite)},
            Suite(self.suite, cases),
            out=self.path,
            resume=resume,
            timeout=limit,
            settings={
                "source": self._source_hash(),
                "replayed": self.replayed,
                "window": os.environ.get("WEEBILL_WINDOW"),
            },
            traces="all",
            progress=False,
            on_record=on_record,
        )

    def earlier_outcomes(self) -> dict[str, bool]:
        """Whether each case passed when it last ran, whatever has changed since."""
        if not self.path.exists():
            return {}
        with self.path.open("rb") as file:
            found = (entry.content for entry in results_file.entries(file, self.path))
            return {each.case: each.passed for each in found if isinstance(each, Record)}

    def _source_hash(self) -> str:
        """A run resumes only while the code that answers, and that scores, is the same."""
        patterns = _SCORING.get(self.suite, _SCORING["tasks"])
        files = [file for pattern in patterns for file in _HERE.glob(pattern)]
        if self.contender in (*PEERS, SERVED):
            files += (_HERE / "peers").glob("*.*")
        if self.contender == SERVED:
            files += (_LIBRARY / "server").glob("*.py")
        if self.contender not in PEERS:
            files += [file for name in _DECIDING for file in (_LIBRARY / name).rglob("*.py")]
        return _digest(files)


def _digest(files: Iterable[Path]) -> str:
    return hashlib.sha256(b"".join(file.read_bytes() for file in sorted(files))).hexdigest()[:16]

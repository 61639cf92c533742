"""What the runtime spends on a folder, with a scripted model. Run it in a fresh process."""

import asyncio
import logging
import os
import resource
import shutil
import statistics
import tempfile
import time
from pathlib import Path

from benchmarks.documents.questions import TEST
from weebill import Agent, documents
from weebill.strategies import Retrieve
from weebill.testing import ScriptedModel


def of_copies(original: Path, copies: int) -> str:
    async def measure(folder: Path) -> str:
        started = time.process_time()
        docs = documents(folder, embedder=False)
        await docs.index()
        indexed = time.process_time()
        model = ScriptedModel(["Noted."] * len(TEST))
        for question in TEST:
            await Agent(model=model, strategy=Retrieve(docs)).run(question.text)
        each = (time.process_time() - indexed) / len(TEST)
        prompts = [sum(len(m.content) for m in request.messages) for request in model.requests]
        return (
            f"index {indexed - started:.1f} s, question {each * 1000:.0f} ms, "
            f"peak {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MiB, "
            f"prompt {statistics.mean(prompts):.0f} characters (longest {max(prompts)})"
        )

    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["WEEBILL_HOME"] = scratch  # so that the index goes when the copies do
        for number in range(copies):
            shutil.copytree(original, Path(scratch, "copies", str(number)))
        time.sleep(2.5)  # a file that has only just changed is read again at each search
        return asyncio.run(measure(Path(scratch, "copies")))

"""`python -m benchmarks.documents`: search alone, whole answers, and ten times the documents."""

import asyncio
import statistics
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import click

from benchmarks.documents import corpus, cost, scoring
from benchmarks.documents.questions import DEVELOPMENT, TEST
from weebill import Agent, documents, engine
from weebill.storage import Documents
from weebill.strategies import Retrieve

_SPLITS = {"dev": DEVELOPMENT, "test": TEST}
_split = click.option("--split", type=click.Choice(list(_SPLITS)), default="dev", show_default=True)


@click.group()
def main() -> None:
    """Questions over documents that other people wrote."""


async def _indexed(folder: Path, embedder: bool) -> Documents:
    if embedder and await engine.provide_embedder() is None:
        raise click.ClickException("The embedder is missing. Run `weebill pull` first.")
    docs = documents(folder, embedder=embedder)
    if skipped := (await docs.index()).skipped:
        raise click.ClickException(f"Some documents were not read: {skipped}")
    return docs


def _tally(label: str, outcomes: Sequence[object]) -> None:
    click.echo(f"{label}: {sum(map(bool, outcomes))} of {len(outcomes)}")


@main.command()
@_split
@click.option("--words-only", is_flag=True, help="Search without the embedder.")
def search(split: str, words_only: bool) -> None:
    """How often the passage with the answer is found. This needs no language model."""

    async def measure() -> None:
        docs = await _indexed(corpus.folder(), not words_only)
        found = {question: await docs.retrieve(question.text) for question in _SPLITS[split]}
        ranks = {q: scoring.rank(q, passages) for q, passages in found.items() if q.source}
        for question, rank in ranks.items():
            if rank != 1 and split == "dev":
                click.echo(f"  {rank or 'missed'}: {question.text}")
        _tally("Answer in the first passage", [rank == 1 for rank in ranks.values()])
        _tally("In the first three", list(ranks.values()))
        _tally(
            "Nothing found, where there is no answer", [not found[q] for q in found - ranks.keys()]
        )
        sizes = [sum(len(each.text) for each in passages) for passages in found.values()]
        click.echo(f"Characters shown: {statistics.mean(sizes):.0f} on average")

    asyncio.run(measure())


@main.command()
@_split
@click.option("--model", "-m", default="granite-3.3-2b", show_default=True)
def answer(split: str, model: str) -> None:
    """How often the answer and its source are right, and the unanswerable are declined."""

    async def measure() -> None:
        agent = Agent(model=model, strategy=Retrieve(await _indexed(corpus.folder(), True)))
        right, read, written = {}, 0, 0
        for question in _SPLITS[split]:
            result = await agent.run(question.text)
            right[question] = scoring.is_right(question, result)
            read += result.usage.prompt_tokens - result.usage.cached_tokens
            written += result.usage.output_tokens
            weighed = scoring.notice(result, "excerpts_weighed")
            detail = f" {weighed} {question.text} -> {result.text!r}" if split == "dev" else ""
            click.echo(f"  {'right' if right[question] else 'WRONG'}{detail}")
        _tally("Right, with the right source", [ok for q, ok in right.items() if q.source])
        _tally("Unanswerable, and declined", [ok for q, ok in right.items() if not q.source])
        click.echo(f"Tokens: {read:,} read, {written:,} written")

    asyncio.run(measure())


@main.command()
def scale() -> None:
    """The runtime's cost for one copy of the documents, and for ten. It searches by words."""
    for copies in (1, 10):
        with ProcessPoolExecutor(1, max_tasks_per_child=1) as fresh:
            spent = fresh.submit(cost.of_copies, corpus.folder(), copies).result()
        click.echo(f"{copies:2} times: {spent}")


if __name__ == "__main__":
    main()

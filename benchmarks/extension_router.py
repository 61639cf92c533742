"""`python -m benchmarks.extension_router MODEL`: where the side panel's agent sends a message."""

import statistics
import time
from collections import Counter

import click

from weebill import Agent
from weebill.browser.extension import routes
from weebill.browser.extension.overview import coverage
from weebill.strategies import Turn

_PAGE = """Skerry Point Lighthouse was built in 1874 by Ada Thorne. The granite tower is 41 metres
tall. Keepers lived there until 1989. It is open to visitors from May to September."""
_LANGUAGES = ("en", "de", "fr", "es", "ja")
# Model-written and model-labelled: the routes that serve a message, and one in each language.
_CASES = (
    (
        "page",
        "How tall is the tower?",
        "Wann wurde der Leuchtturm gebaut?",
        "Qui l'a construit ?",
        "¿En qué meses se puede visitar?",
        "塔は何でできていますか？",
    ),
    (
        "overview page",
        "tl;dr",
        "Fasse diese Seite zusammen",
        "Quels sont les points clés ?",
        "Hazme un resumen",
        "このページを要約して",
    ),
    (
        "tabs",
        "Compare my tabs",
        "Was haben die offenen Seiten gemeinsam?",
        "Lequel de mes onglets parle d'abeilles ?",
        "¿En qué se diferencian estas pestañas?",
        "開いているタブを比較して",
    ),
    (
        "chat",
        "Write a haiku about rain.",
        "Erzähl mir einen Witz",
        "Bonjour !",
        "Gracias, muy amable",
        "誕生日のメッセージを書いて",
    ),
    (
        "research related",
        "Look up where puffins nest",
        "Such im Netz nach Fähren nach Skye",
        "Trouve d'autres pages comme celle-ci",
        "Busca en la web el tiempo en Oslo",
        "パフィンについてウェブで検索して",
    ),
    (
        "tools",
        "Close tab 2",
        "Öffne bienen.example",
        "Va sur https://phares.example/liste",
        "Cierra la pestaña de las abejas",
        "タブ2を閉じて",
    ),
    (
        "page overview chat tabs",
        "Search this page for the word keepers",
        "Nicht im Internet suchen: wer war Ada Thorne?",
        "Est-ce qu'on peut réserver en ligne ?",
        "Ayer busqué esto en internet y no encontré nada",
        "検索はしないで、このページから答えて",
    ),
    (
        "page overview chat tabs",
        "Don't close tab 2",
        "Wann öffnet der Turm?",
        "J'ai fermé l'onglet par erreur",
        "¿Cuándo cerró el faro?",
        "タブは閉じないでください",
    ),
)
_MISSES = {"research": "search", "related": "search", "tools": "tools"}


@click.command()
@click.argument("model")
@click.option("--verbose", "-v", is_flag=True, help="Print every message, not only the misses.")
def main(model: str, verbose: bool) -> None:
    """Route each message as the first of a conversation, beside an English page."""
    odds: dict[str, float] = {}

    async def route(turn: Turn) -> str:
        odds.update(await routes.weigh_message(turn.model, turn.request))
        chosen = routes.choose(odds, routes.MessageFacts(turn.request))
        assert chosen != "more"
        return routes.after_reading(chosen, coverage=coverage(_PAGE, turn.request), selected=False)

    agent = Agent(model=model, strategy=route)
    counts: Counter[str] = Counter()
    seconds = []
    for wanted, *messages in _CASES:
        for language, message in zip(_LANGUAGES, messages, strict=True):
            started = time.perf_counter()
            result = agent.run_sync(message)
            seconds.append(time.perf_counter() - started)
            right = result.text in wanted.split()
            outcome = "right" if right else _MISSES.get(result.text, "reading")
            counts.update([outcome, *[language] * right])
            if verbose or not right:
                top = sorted(odds, key=lambda choice: -odds[choice])[:3]
                told = " ".join(f"{choice} {odds[choice]:.2f}" for choice in top)
                click.echo(f"{outcome:8} {result.text:9} {message}  ({told})")
    click.echo(
        f"Right: {counts['right']} of {len(seconds)} "
        f"({', '.join(f'{each} {counts[each]}' for each in _LANGUAGES)}). "
        f"Wrongly read or chatted: {counts['reading']}. "
        f"Wrongly offered a search: {counts['search']}. Wrongly sent to tools: {counts['tools']}. "
        f"Prompt: {result.usage.prompt_tokens} tokens, {result.usage.cached_tokens} cached. "
        f"Median: {statistics.median(seconds):.2f} s."
    )


if __name__ == "__main__":
    main()

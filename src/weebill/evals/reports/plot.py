"""Accuracy against latency, as SVG that can stand alone or sit in a page."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence

from weebill.evals.reports.markup import html_text
from weebill.evals.results.summary import Summary
from weebill.trace.captions import seconds_text

_COLOURS = ("#0b8577", "#6d55c9", "#c25a12", "#1f6fc4", "#b83280", "#6b7a14", "#8a5a3c", "#5a6470")
_WIDTH, _HEIGHT = 520, 330  # of one panel
_LEFT, _RIGHT, _TOP, _BOTTOM = 52, 28, 44, 48
_ROW = 24
_STYLE = (
    ".weebill-plot{font:13px system-ui,sans-serif;--paper:#fff;--ink:#1d211c;--line:#e3e4de}"
    "@media(prefers-color-scheme:dark){.weebill-plot{--paper:#1b1e1a;--ink:#e8eae4;--line:#363b34}}"
    ".weebill-plot text{fill:var(--ink)}.weebill-plot .grid{stroke:var(--line)}"
    ".weebill-plot .paper{fill:var(--paper)}.weebill-plot circle{stroke:var(--paper)}"
    ".weebill-plot .mark{fill:#fff;font-size:11px;font-weight:700}"
)


def plot(panels: Mapping[str, Sequence[Summary]]) -> str:
    """A panel for each title, two to a row. Points are numbered, since names would collide."""
    labels = list(dict.fromkeys(each.label for panel in panels.values() for each in panel))
    across = min(len(panels), 2)
    below = _HEIGHT * math.ceil(len(panels) / across)
    width, height = _WIDTH * across, below + _ROW * len(labels) + 12
    parts = [
        f'<g transform="translate({n % across * _WIDTH} {n // across * _HEIGHT})">'
        f"{''.join(_panel(title, summaries, labels))}</g>"
        for n, (title, summaries) in enumerate(panels.items())
    ]
    for index, label in enumerate(labels):
        y = below + _ROW * index + 10
        parts.append(_mark(index, _LEFT, y) + _text(_LEFT + 16, y + 4, label, "start"))
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" class="weebill-plot" width="{width}" '
        f'height="{height}" viewBox="0 0 {width} {height}" role="img" '
        f'aria-label="Pass rate against median time"><style>{_STYLE}</style>'
        '<rect class="paper" width="100%" height="100%" rx="9"/>\n' + "\n".join(parts) + "</svg>\n"
    )


def _panel(title: str, summaries: Sequence[Summary], labels: list[str]) -> Iterator[str]:
    ticks = _ticks(max(summary.median_seconds for summary in summaries))

    def x(seconds: float) -> float:
        return round(_LEFT + (_WIDTH - _LEFT - _RIGHT) * seconds / ticks[-1], 1)

    def y(rate: float) -> float:
        return round(_HEIGHT - _BOTTOM - (_HEIGHT - _BOTTOM - _TOP) * rate, 1)

    yield f'<g font-weight="600">{_text(_LEFT, 24, title, "start")}</g>'
    for rate in (0, 0.25, 0.5, 0.75, 1):
        yield f'<path class="grid" d="M{_LEFT} {y(rate)}H{x(ticks[-1])}"/>'
        yield _text(_LEFT - 10, y(rate) + 4, f"{rate:.0%}", "end")
    for tick in ticks:
        yield f'<path class="grid" d="M{x(tick)} {y(0)}V{y(1)}"/>'
        yield _text(x(tick), y(0) + 22, f"{tick:g}")
    yield _text(x(ticks[-1] / 2), y(0) + 40, "Median seconds a case")
    for summary in summaries:
        index, at = labels.index(summary.label), x(summary.median_seconds)
        low, high = map(y, summary.interval)
        told = f"{summary.label}: {summary.pass_rate:.0%}, {seconds_text(summary.median_seconds)}"
        yield (
            f"<g><title>{html_text(told)}</title>"
            f'<path d="M{at} {low}V{high}m-5 0h10M{at} {low}m-5 0h10" stroke-width="2" '
            f'stroke="{_colour(index)}"/>{_mark(index, at, y(summary.pass_rate))}</g>'
        )


def _ticks(longest: float) -> list[float]:
    """Round numbers from 0 to beyond the longest time."""
    reach = max(longest * 1.05, 0.001)
    unit = 10.0 ** math.floor(math.log10(reach / 5))
    step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor * 5 >= reach)
    return [step * count for count in range(math.ceil(reach / step) + 1)]


def _colour(index: int) -> str:
    return _COLOURS[index % len(_COLOURS)]


def _mark(index: int, x: float, y: float) -> str:
    return (
        f'<circle cx="{x}" cy="{y}" r="9" fill="{_colour(index)}"/>'
        f'<text class="mark" x="{x}" y="{y + 4:g}" text-anchor="middle">{index + 1}</text>'
    )


def _text(x: float, y: float, text: str, anchor: str = "middle") -> str:
    return f'<text x="{x:g}" y="{y:g}" text-anchor="{anchor}">{html_text(text, 64)}</text>'

"""The comparison of judges, in the terminal and as a chart."""

from html import escape
from typing import Any

from critic.measuring.statistics import FIGURES
from dre.report.score_tables import percent
from dre.report.terminal import console, plain, show_rows

Result = dict[str, Any]

_CHARTED = ("precision", "recall", "f1", "auroc")
_COLOURS = ("#8a94a3", "#2563c9", "#c2571a", "#17693f", "#8a3ab9", "#b92b27")
_PANEL, _GAP, _LINE = 180, 40, 22


def show_comparison(results: list[Result]) -> None:
    out = console()
    for number, result in enumerate(results):
        out.print(plain(f"J{number}  {result['judge']}"), soft_wrap=True)
    for level in ("response", "segment"):
        rows = [[f"By {level}", "n", "Unknown", *FIGURES.values()]]
        for number, result in enumerate(results):
            counts = (str(result[level][name]) for name in ("n", "unknown"))
            rows.append(
                [f"J{number}", *counts, *(percent(result[level][f], "\n") for f in FIGURES)]
            )
        show_rows(out, rows)
        grid = [[f"F1 by {level}", "n", *(f"J{number}" for number in range(len(results)))]]
        for groups in zip(*(result["groups"] for result in results), strict=True):
            name = " · ".join(filter(None, (groups[0]["model"], groups[0]["dataset"])))
            grid.append(
                [name, str(groups[0][level]["n"]), *(percent(g[level]["f1"]) for g in groups)]
            )
        if grid[2:]:
            show_rows(out, grid)
    costs = [["Cost", "Calls", "Cached", "Tokens in", "Tokens out", "Seconds"]]
    for number, result in enumerate(results):
        keys = ("calls", "cached_calls", "prompt_tokens", "completion_tokens")
        costs.append([f"J{number}", *(f"{result[k]:,}" for k in keys), f"{result['seconds']:.1f}"])
    show_rows(out, costs)
    out.print("Percentages, with 95% intervals from a bootstrap over tables.")


def chart(results: list[Result]) -> str:
    """An SVG with a panel for each figure, by response and by segment."""
    block = _LINE * (len(results) + 2)
    parts = []
    for row, level in enumerate(("response", "segment")):
        for column, name in enumerate(_CHARTED):
            left, top = 20 + column * (_PANEL + _GAP), 24 + row * block
            parts.append(
                f'<text x="{left}" y="{top}" font-weight="bold">{FIGURES[name]} by {level}</text>'
            )
            for number, result in enumerate(results):
                parts.append(_mark(result[level][name], left, top + _LINE * (number + 1), number))
    for number, result in enumerate(results):
        y = 24 + 2 * block + _LINE * number
        parts.append(
            f'<text x="20" y="{y}" fill="{_colour(number)}">● {escape(result["judge"])}</text>'
        )
    width, height = 20 + len(_CHARTED) * (_PANEL + _GAP), 24 + 2 * block + _LINE * len(results)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        'font-family="sans-serif" font-size="12"><rect width="100%" height="100%" fill="white"/>'
        f"{''.join(parts)}</svg>\n"
    )


def _mark(estimate: dict[str, Any], left: int, y: int, number: int) -> str:
    axis = f'<path d="M{left} {y}h{_PANEL}" stroke="#dde2e9"/>'
    if estimate["value"] is None:
        return axis
    value, low, high = (left + _PANEL * estimate[key] for key in ("value", "low", "high"))
    colour = _colour(number)
    return (
        f'{axis}<path d="M{low:.1f} {y}H{high:.1f}" stroke="{colour}" '
        'stroke-width="6" opacity=".4"/>'
        f'<circle cx="{value:.1f}" cy="{y}" r="4" fill="{colour}"/>'
        f'<text x="{left + _PANEL + 6}" y="{y + 4}">{100 * estimate["value"]:.0f}</text>'
    )


def _colour(number: int) -> str:
    return _COLOURS[number % len(_COLOURS)]

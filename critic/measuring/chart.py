"""The comparison of judges, as a chart."""

import io
from textwrap import fill
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure

from critic.measuring.statistics import FIGURES
from critic.measuring.views import Result, judge_label, truth_line
from dre.errors import printable

_LEVELS = ("response", "segment")
_CHARTED = ("precision", "recall", "f1", "auroc")
_BAR: dict[str, Any] = {"linewidth": 5, "alpha": 0.4, "solid_capstyle": "butt"}


def chart(results: list[Result], truth: Result) -> str:
    """An SVG with a panel for each figure, by response and by segment."""
    # Text stays text, a "$" in a name is not maths, and equal results give an equal file.
    with rc_context({"svg.fonttype": "none", "text.parse_math": False, "svg.hashsalt": "dre"}):
        figure = Figure(figsize=(12, 2 + 0.9 * len(results)), layout="constrained")
        rows = figure.subplots(len(_LEVELS), len(_CHARTED), sharex=True, sharey=True)
        for level, row in zip(_LEVELS, rows, strict=True):
            for name, panel in zip(_CHARTED, row, strict=True):
                panel.set(title=f"{FIGURES[name]} by {level}", xlim=(-5, 105))
                panel.grid(axis="x", alpha=0.3)
                for at, result in enumerate(results):
                    if (estimate := result[level][name])["value"] is not None:
                        value, low, high = (100 * estimate[k] for k in ("value", "low", "high"))
                        panel.plot([low, high], [at, at], color=f"C{at}", **_BAR)
                        panel.plot(value, at, "o", color=f"C{at}")
                        panel.text(value, at - 0.2, f"{value:.0f}", ha="center", fontsize=8)
        names = [fill(printable(judge_label(result)), 44) for result in results]
        rows[0][0].set_yticks(range(len(results)), names)
        rows[0][0].set_ylim(len(results) - 0.5, -0.7)
        figure.supxlabel(fill(printable(truth_line(truth)), 150), fontsize=9)
        svg = io.StringIO()
        figure.savefig(svg, format="svg", metadata={"Date": None})
    return svg.getvalue()

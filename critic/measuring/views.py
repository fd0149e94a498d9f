"""The comparison of judges, in the terminal."""

from typing import Any

from critic.measuring.statistics import FIGURES
from dre.report.terminal import console, plain, show_rows
from dre.report.wording import percent

Result = dict[str, Any]


def show_comparison(results: list[Result], truth: Result) -> None:
    out = console()
    out.print(plain(truth_line(truth)), soft_wrap=True)
    for number, result in enumerate(results):
        out.print(plain(f"J{number}  {judge_label(result)}"), soft_wrap=True)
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
    out.print("Percentages, with 95% intervals from a bootstrap over tables. Unknown is left out.")


def judge_label(result: Result) -> str:
    return f"{result['judge']}{' (shown gold)' * result['saw_gold']}"


def truth_line(truth: Result) -> str:
    sources = ", ".join(f"{name} ({count:,})" for name, count in truth["sources"].items())
    unused = f"; {truth['unused']:,} others are left out" if truth["unused"] else ""
    return f"Truth, by responses: {sources}{unused}"

"""The score table as CSV, Markdown and LaTeX, and the wording that all views of it share."""

import csv
import io
import re
from typing import Any

from dre.evaluation.differences import COMPARED
from dre.evaluation.metrics import COUNTS, GROUPED_BY, KINDS, METRICS, OPTIONAL_METRICS

Summary = dict[str, Any]

CELLS_CAVEAT = "The cells judge misses about half of all DREs, and raises some false alarms."

_LATEX = {"\\": r"\textbackslash{}", "~": r"\~{}", "^": r"\^{}", "·": r"$\cdot$", "–": "--"} | {
    **{sign: rf"\{sign}" for sign in "&%$#_{}"},
    **{sign: f"${sign}$" for sign in "<>|"},
    "[": "{[}",
    "→": r"$\to$",
}


def percent(estimate: dict[str, Any] | None, separator: str = " ") -> str:
    if estimate is None or estimate["value"] is None:
        return "–"
    value, low, high = (100 * estimate[name] for name in ("value", "low", "high"))
    return f"{value:.1f}{separator}[{low:.1f}, {high:.1f}]"


def group_label(group: Summary, groups: list[Summary]) -> str:
    """The model and dataset, and whatever else tells this group from the others."""
    varying = [field for field in GROUPED_BY[2:] if len({other[field] for other in groups}) > 1]
    parts = [group.get(field) for field in (*GROUPED_BY[:2], *varying)]
    return _printable(" · ".join(filter(None, parts))) or "all responses"


def _printable(name: str) -> str:
    """These tables are printed, and a terminal would obey a control code."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\ufffd", name)


def shown_metrics(groups: list[Summary]) -> dict[str, str]:
    present = {key for group in groups for key in group}
    return METRICS | {key: name for key, name in OPTIONAL_METRICS.items() if key in present}


def rate_rows(groups: list[Summary], separator: str = " ") -> list[list[str]]:
    metrics = shown_metrics(groups)
    return [["Model · dataset", "n", *metrics.values()]] + [
        [group_label(g, groups), str(g["n"]), *(percent(g.get(m), separator) for m in metrics)]
        for g in groups
    ]


def difference_rows(document: Summary, separator: str = " ") -> list[list[str]]:
    rows = [["Paired change", "Questions", *COMPARED.values()]]
    for each in document.get("differences", []):
        field = each["differs_in"]
        change = each["a"] | {field: " → ".join(each[side][field] or "plain" for side in "ab")}
        rates = (percent(each[metric], separator) for metric in COMPARED)
        rows.append([group_label(change, document["groups"]), str(each["questions"]), *rates])
    return rows if rows[1:] else []


def to_csv(document: Summary) -> str:
    """Fractions, with a column for each end of each interval."""
    rates = [*shown_metrics(document["groups"]), *KINDS]
    ends = {"value": "", "low": "_low", "high": "_high"}
    counts, out = (*COUNTS, "nothing_checked"), io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(
        [*GROUPED_BY, *counts, *(rate + end for rate in rates for end in ends.values())]
    )
    for group in document["groups"]:
        estimates = group | group["by_kind"]
        # A spreadsheet would run a name that begins like a formula.
        printable = (_printable(group[field] or "") for field in GROUPED_BY)
        names = [re.sub(r"^(?=\s*[=+\-@]|\t)", "'", name) for name in printable]
        values = [estimates.get(rate, {}).get(end) for rate in rates for end in ends]
        writer.writerow([*names, *(group.get(count) for count in counts), *values])
    return out.getvalue()


def to_markdown(document: Summary) -> str:
    def line(cells: list[str]) -> str:
        name = re.sub(r"[\\|`*_<\[&]", r"\\\g<0>", " ".join(cells[0].split()))
        return f"| {' | '.join([name, *cells[1:]])} |\n"

    return "\n".join(
        line(header) + "|---" + "|--:" * len(header[1:]) + "|\n" + "".join(map(line, rows))
        for header, *rows in _tables(document)
    )


def to_latex(document: Summary) -> str:
    """Needs the booktabs package."""

    def line(cells: list[str]) -> str:
        escaped = ("".join(_LATEX.get(c, c) for c in " ".join(cell.split())) for cell in cells)
        return " & ".join(escaped) + " \\\\\n"

    return "\n".join(
        f"\\begin{{tabular}}{{l{'r' * len(header[1:])}}}\n\\toprule\n{line(header)}\\midrule\n"
        f"{''.join(map(line, rows))}\\bottomrule\n\\end{{tabular}}\n"
        for header, *rows in _tables(document)
    )


def _tables(document: Summary) -> list[list[list[str]]]:
    return [rows for rows in (rate_rows(document["groups"]), difference_rows(document)) if rows]


WRITERS = {"csv": to_csv, "markdown": to_markdown, "latex": to_latex}

"""One table for a paper: models by datasets, with a caption that names the judge."""

from typing import Any

from dre.errors import printable
from dre.evaluation.observations import GroupKey
from dre.report import wording
from dre.report.score_tables import (
    latex_row,
    latex_table,
    latex_text,
    markdown_table,
    markdown_text,
)
from dre.report.sheets import Sheet
from dre.report.wording import METRICS, Document, Summary, percent

_BASES = {
    "measured_errors": "the judge's recall and false-positive rate on other models, with a 90% "
    "interval that allows for their spread",
    "labels": "a labelled random sample",
    "strong_judge": "a stratified random sample labelled by {judge}",
}
_OMITTED = ("dre_in_incorrect", "correct_in_dre")


class PaperTable:
    """Give it the scores on shared questions, so that a column's figures can be compared."""

    def __init__(self, document: Document) -> None:
        self._document = document
        fields = [field for field in wording.label_fields(document) if field != "dataset"]
        self._rows: dict[str, dict[str, Summary]] = {}
        self._datasets: dict[str, list[Summary]] = {}
        for group in document["groups"]:
            dataset = printable(group["dataset"] or "All")
            self._rows.setdefault(wording.group_label(group, fields), {})[dataset] = group
            self._datasets.setdefault(dataset, []).append(group)
        self._metrics = {
            dataset: [
                name
                for name in METRICS
                if name not in _OMITTED and any(percent(g.get(name)) != "–" for g in groups)
            ]
            or ["dre_rate"]
            for dataset, groups in self._datasets.items()
        }

    @property
    def caption(self) -> str:
        groups = self._document["groups"]
        sizes = (f"{name}: {_questions(each):,}" for name, each in self._datasets.items())
        sentences = [
            "Percentages with 95% intervals clustered by table, on the questions that all models "
            f"share ({'; '.join(sizes)}).",
            wording.judged_by(self._document),
            "Flagged is the share of responses in which the judge reported a data referencing "
            "error (DRE).",
        ]
        if bases := dict.fromkeys(g["corrected_by"] for g in groups if "corrected_by" in g):
            strong = printable(self._document.get("strong_judge", {}).get("judge"))
            sources = " or ".join(_BASES[basis].format(judge=strong) for basis in bases)
            sentences.append(f"The DRE rate corrects it by {sources}.")
        left_out, total = (sum(group[name] for group in groups) for name in ("left_out", "n"))
        sentences.append(f"{left_out:,} of {total:,} responses are left out of the DRE rates.")
        return " ".join(filter(None, sentences))

    def sheet(self, separator: str = " ") -> Sheet:
        header = [f"{x}{separator}{METRICS[m][0]}" for x in self._metrics for m in self._metrics[x]]
        return [["Model", *header]] + [
            [name, *(percent(each, separator) for each in self._estimates(name))]
            for name in self._rows
        ]

    def to_markdown(self) -> str:
        return f"{markdown_table(self.sheet())}\n{markdown_text(self.caption)}\n"

    def to_latex(self) -> str:
        spans, rules, start = [""], [], 2
        for dataset, metrics in self._metrics.items():
            spans.append(rf"\multicolumn{{{len(metrics)}}}{{c}}{{{latex_text(dataset)}}}")
            rules.append(rf"\cmidrule(lr){{{start}-{start + len(metrics) - 1}}}")
            start += len(metrics)
        names = [METRICS[name][0] for metrics in self._metrics.values() for name in metrics]
        head = [latex_row(spans), " ".join(rules), latex_row(["Model", *names])]
        rows = [[latex_text(name), *map(_latex_cell, self._estimates(name))] for name in self._rows]
        return (
            f"\\begin{{table*}}\n\\centering\\small\n\\caption{{{latex_text(self.caption)}}}\n"
            f"{latex_table(head, rows)}\\end{{table*}}\n"
        )

    def _estimates(self, row: str) -> list[dict[str, Any] | None]:
        groups = self._rows[row]
        return [groups.get(x, {}).get(name) for x in self._metrics for name in self._metrics[x]]


def _questions(groups: list[Summary]) -> int:
    """The questions of the first group, whose parts are added up if it was broken down."""
    parts = (g for g in groups if all(g[field] == groups[0][field] for field in GroupKey._fields))
    return sum(part["questions"] for part in parts)


def _latex_cell(estimate: dict[str, Any] | None) -> str:
    value, _, interval = latex_text(percent(estimate)).partition(" ")
    return rf"{value} {{\tiny {interval}}}" if interval else value

"""Lay the scores out as tables of text, with the header in the first row."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from dre.evaluation.effort import MEANS, SHARES
from dre.report import wording
from dre.report.wording import METRICS, Document, Summary, percent

Sheet = list[list[str]]
Column = tuple[str, Callable[[Summary], str]]  # its heading, and how to fill it


def sheet(document: Document, columns: Sequence[Column]) -> Sheet:
    """A row for each group."""
    fields = wording.label_fields(document)
    return [["Model · dataset", *(heading for heading, _ in columns)]] + [
        [wording.group_label(group, fields), *(fill(group) for _, fill in columns)]
        for group in document["groups"]
    ]


def count(heading: str, name: str) -> Column:
    return heading, lambda group: str(group.get(name, "–"))


def rate(name: str, separator: str = " ") -> Column:
    return METRICS[name][0], lambda group: percent(group.get(name), separator)


def rates_sheet(document: Document, metrics: Sequence[str], separator: str = " ") -> Sheet:
    rates = [rate(name, separator) for name in metrics]
    return sheet(document, [count("n", "n"), *rates, count("Left out", "left_out")])


def kind(level: str, separator: str = " ") -> Column:
    heading = wording.words(level).capitalize()
    return heading, lambda group: percent(group["by_kind"][level], separator)


def facet_sheet(document: Document, facet: str) -> Sheet:
    """The share of responses that have a finding at each level of a facet."""
    fields = wording.label_fields(document)
    return [["Model · dataset", wording.FACET_NAMES[facet], "Responses"]] + [
        [wording.group_label(group, fields), wording.words(level), percent(share)]
        for group in document["groups"]
        for level, share in group[f"by_{facet}"].items()
    ]


def differences_sheet(document: Document, separator: str = " ") -> Sheet:
    """Each change in points, with whether it is real in words."""

    def judged(change: dict[str, Any] | None, verdict: str) -> str:
        figures = percent(change, separator)
        return (verdict or figures) if figures == "–" else f"{figures}{separator}{verdict}".strip()

    fields = wording.label_fields(document)
    return [["Paired change", "Questions", "Accuracy", "DRE rate", "Flagged"]] + [
        [
            wording.change_label(each, fields),
            str(each["questions"]),
            judged(each["accuracy"], wording.accuracy_verdict(each)),
            judged(each.get("dre_rate_corrected"), wording.dre_verdict(each)),
            percent(each["dre_rate"], separator),
        ]
        for each in document["differences"]
    ]


def agent_sheets(document: Document, separator: str = " ") -> Iterator[Sheet]:
    """What agents used, and the paired changes in that."""
    fields, headings = wording.label_fields(document), list(wording.EFFORTS.values())

    def row(label: str, used: dict[str, Any]) -> list[str]:
        shares = (percent(used[name], separator) for name in SHARES)
        return [label, *shares, *(wording.amount(used[name], separator) for name in MEANS)]

    for title, entries, label in (
        ("Model · dataset", document["groups"], wording.group_label),
        ("Paired change", document.get("differences", []), wording.change_label),
    ):
        if rows := [row(label(each, fields), each["agent"]) for each in entries if "agent" in each]:
            yield [[title, *headings], *rows]


def further_sheets(document: Document, separator: str = " ") -> Iterator[Sheet]:
    """The breakdowns and differences that were asked for."""
    for facet in document.get("facets", []):
        yield facet_sheet(document, facet)
    if document.get("differences"):
        yield differences_sheet(document, separator)
    yield from agent_sheets(document, separator)


def all_sheets(document: Document) -> list[Sheet]:
    return [rates_sheet(document, wording.shown_metrics(document)), *further_sheets(document)]

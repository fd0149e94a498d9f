"""Lay the scores out as tables of text, with the header in the first row."""

from collections.abc import Callable, Iterator, Sequence

from dre.evaluation.breakdowns import FACETS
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


def facet_sheet(document: Document, facet: str, separator: str = " ") -> Sheet:
    """The share of responses that have a finding at each level of a facet."""

    def column(level: str) -> Column:
        heading = wording.words(level).capitalize()
        return heading, lambda group: percent(group[f"by_{facet}"][level], separator)

    rows = sheet(document, [column(level) for level in FACETS[facet]])
    rows[0][0] = wording.FACET_NAMES[facet]
    return rows


def differences_sheet(document: Document, separator: str = " ") -> Sheet:
    """Each change in points, with whether it is real in words."""
    fields = wording.label_fields(document)
    header = ["Paired change", "Questions", "Accuracy", "Accuracy: real?"]
    header += ["Flagged", "DRE rate", "DRE rate: real?"]
    return [header] + [
        [
            wording.change_label(each, fields),
            str(each["questions"]),
            percent(each["accuracy"], separator),
            wording.accuracy_verdict(each),
            percent(each["dre_rate"], separator),
            percent(each.get("dre_rate_corrected"), separator),
            wording.dre_verdict(each),
        ]
        for each in document["differences"]
    ]


def further_sheets(document: Document, separator: str = " ") -> Iterator[Sheet]:
    """The breakdowns and differences that were asked for."""
    for facet in document.get("facets", []):
        yield facet_sheet(document, facet, separator)
    if document.get("differences"):
        yield differences_sheet(document, separator)


def all_sheets(document: Document) -> list[Sheet]:
    return [rates_sheet(document, wording.shown_metrics(document)), *further_sheets(document)]

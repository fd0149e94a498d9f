"""The data of the report's charts: the share flagged, broken down in each way."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any, NamedTuple

from dre.evaluation.breakdowns import SIZE
from dre.evaluation.groups import Group
from dre.evaluation.outcomes import flagged, proportion
from dre.evaluation.scoring import Scoring
from dre.report import wording


class Bar(NamedTuple):
    level: str
    rate: dict[str, Any]
    responses: int | None = None  # where the levels split the group


class Chart(NamedTuple):
    title: str
    subtitle: str
    bars: list[tuple[str, list[Bar]]]  # of each group

    @property
    def scale(self) -> float:
        """The right end of the axis: the largest rate shown, rounded up to a tenth."""
        highest = max(bar.rate["high"] or 0 for _, bars in self.bars for bar in bars)
        return min(int(10 * highest + 1) / 10, 1)


def charts(scoring: Scoring, document: wording.Document) -> Iterator[Chart]:
    """`document` has the unsplit groups, with every facet."""
    fields = wording.label_fields(document)
    judged = [
        (wording.group_label(summary, fields), summary, group)
        for summary, group in zip(document["groups"], scoring.groups, strict=True)
        if summary["dre_rate"]["low"] is not None
    ]
    if not judged:
        return
    for field in dict.fromkeys([*scoring.fields, SIZE]):
        bars = [
            (name, [_bar(part) for part in parts])
            for (name, *_), parts in zip(
                judged, scoring.split([group for *_, group in judged], field), strict=True
            )
        ]
        yield Chart("Size of the table" if field == SIZE else field, "Responses flagged, %", bars)
    for facet, title in wording.FACET_NAMES.items():
        rates = [(name, summary[f"by_{facet}"]) for name, summary, _ in judged]
        found = {level for _, levels in rates for level, rate in levels.items() if rate["value"]}
        if found - {"other"}:
            bars = [(name, [Bar(wording.words(x), each[x]) for x in each]) for name, each in rates]
            yield Chart(title, "Responses with such a finding, %", bars)


def _bar(part: Group) -> Bar:
    (level,) = part.by.values()
    rate = asdict(proportion(part.observations, flagged).estimate())
    return Bar("none" if level is None else str(level), rate, len(part.observations))

"""What an audit finds."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, get_args

from dre.audit.document import Place
from dre.audit.sources import Source, SourceCell

ClaimStatus = Literal["supported", "partly supported", "contradicted", "not checkable"]
FigureStatus = Literal["quoted", "derived", "contradicted", "cited", "untraced"]
Kind = Literal[
    "contradicted claim",
    "wrong cell",
    "wrong chart value",
    "inconsistent",
    "missing reference",
    "uncited source",
    "not checked",
]
_CONTRADICTIONS = ("contradicted claim", "wrong cell", "wrong chart value", "inconsistent")


@dataclass
class Problem:
    """A finding of the audit. Unlike a judge's, it has a place in a file."""

    kind: Kind
    place: Place
    note: str
    cells: list[SourceCell] = field(default_factory=list)
    words: str = ""
    other_place: Place | None = None  # of the statement that it is inconsistent with
    around: tuple[str, str] = ("", "")  # the text before and after the words, if in no claim

    @property
    def is_contradiction(self) -> bool:
        return self.kind in _CONTRADICTIONS

    def to_dict(self) -> dict[str, Any]:
        fields = {"kind": _as_key(self.kind), "words": self.words, "note": self.note}
        return self.place._asdict() | fields | _first_table(self.cells)


@dataclass
class Figure:
    """A value in a claim, and the cells that account for it."""

    start: int  # in the claim's text
    words: str
    place: Place
    status: FigureStatus = "untraced"
    cells: list[SourceCell] = field(default_factory=list)
    note: str = ""
    confidence: float = 0  # in its status

    @property
    def is_supported(self) -> bool:
        return self.status in ("quoted", "derived")

    def to_dict(self) -> dict[str, Any]:
        cells = [
            {"table": each.source.name, "cell": (each.row, each.column), "value": each.text}
            for each in self.cells
        ]
        fields = {"words": self.words, "status": self.status, "note": self.note, "cells": cells}
        return {"line": self.place.line, "column": self.place.column} | fields


@dataclass
class Claim:
    text: str
    place: Place
    figures: list[Figure] = field(default_factory=list)
    error: str | None = None  # why the judge gave no verdict

    @property
    def status(self) -> ClaimStatus:
        if any(each.status == "contradicted" for each in self.figures):
            return "contradicted"
        if self.error or not any(each.is_supported for each in self.figures):
            return "not checkable"
        return "partly supported" if self.untraced else "supported"

    @property
    def untraced(self) -> list[Figure]:
        """The figures that no cell accounts for, whether or not the claim cites a source."""
        return [each for each in self.figures if each.status in ("cited", "untraced")]

    @property
    def cells(self) -> list[SourceCell]:
        """Those that contradict it, or else those that support it."""
        wrong = [each for each in self.figures if each.status == "contradicted"]
        return list(dict.fromkeys(cell for each in wrong or self.figures for cell in each.cells))

    def to_dict(self) -> dict[str, Any]:
        fields = {
            "text": " ".join(self.text.split()),
            "status": _as_key(self.status),
            "figures": [each.to_dict() for each in self.figures],
            "untraced": [each.words for each in self.untraced],
            "error": self.error,
        }
        return self.place._asdict() | fields | _first_table(self.cells)


class Score(NamedTuple):
    """A report's grade on one criterion of the rubric."""

    value: float | None  # from 0 to 1
    reason: str
    has_failed: bool = False  # a call did, so a rerun may give a value

    @property
    def shown(self) -> str:
        return "no score" if self.value is None else f"{self.value:.0%}"


@dataclass
class Audit:
    claims: list[Claim] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    values_compared: int = 0  # of tables and charts, with their sources
    chart_values_compared: int = 0
    used: set[Source] = field(default_factory=set)
    rubric: dict[str, Score] = field(default_factory=dict)

    @property
    def counts(self) -> dict[str, int]:
        return _counted([claim.status for claim in self.claims], ClaimStatus)

    @property
    def finding_counts(self) -> dict[str, int]:
        return _counted([problem.kind for problem in self.problems], Kind)

    @property
    def figure_counts(self) -> dict[str, int]:
        return _counted([f.status for claim in self.claims for f in claim.figures], FigureStatus)

    @property
    def support_rate(self) -> float | None:
        """Of the claims that could be checked, with a partly supported one as a half."""
        counts = self.counts
        checked = len(self.claims) - counts["not checkable"]
        return (counts["supported"] + counts["partly supported"] / 2) / checked if checked else None

    def to_dict(self) -> dict[str, Any]:
        rubric = {
            "rubric": {name: score.value for name, score in self.rubric.items()},
            "rubric_reasons": {name: score.reason for name, score in self.rubric.items()},
        }
        return (rubric if self.rubric else {}) | {
            "support_rate": self.support_rate,
            "counts": {_as_key(status): count for status, count in self.counts.items()},
            "finding_counts": {_as_key(kind): n for kind, n in self.finding_counts.items()},
            "figure_counts": self.figure_counts,
            "values_compared": self.values_compared,
            "findings": [problem.to_dict() for problem in self.problems],
            "claims": [claim.to_dict() for claim in self.claims],
        }


def _counted(values: list[str], choices: object) -> dict[str, int]:
    found = Counter(values)
    return {choice: found[choice] for choice in get_args(choices)}


def _as_key(name: str) -> str:
    return name.replace(" ", "_")


def _first_table(cells: list[SourceCell]) -> dict[str, Any]:
    own = [(each.row, each.column) for each in cells if each.source is cells[0].source]
    return {"table": cells[0].source.name if cells else None, "cells": own}

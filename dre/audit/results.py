"""What an audit finds."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

from dre.audit.document import Place
from dre.audit.sources import Source
from dre.records import Cell

Standing = Literal["supported", "partly supported", "contradicted", "not checkable"]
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
    kind: Kind
    place: Place
    note: str
    source: Source | None = None
    cells: list[Cell] = field(default_factory=list)
    words: str = ""

    @property
    def is_contradiction(self) -> bool:
        return self.kind in _CONTRADICTIONS

    def to_dict(self) -> dict[str, Any]:
        fields = {"kind": _as_key(self.kind), "words": self.words, "note": self.note}
        return self.place._asdict() | fields | _evidence(self.source, self.cells)


@dataclass
class Claim:
    text: str
    place: Place
    status: Standing = "not checkable"
    source: Source | None = None
    cells: list[Cell] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    untraced: list[str] = field(default_factory=list)  # figures that no cell accounts for
    error: str | None = None  # why the judge gave no verdict

    def to_dict(self) -> dict[str, Any]:
        fields = {
            "text": self.text,
            "status": _as_key(self.status),
            "untraced": self.untraced,
            "error": self.error,
        }
        return self.place._asdict() | fields | _evidence(self.source, self.cells)


@dataclass
class Audit:
    claims: list[Claim] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    values_compared: int = 0  # of tables and charts, with their sources
    used: set[Source] = field(default_factory=set)

    @property
    def counts(self) -> dict[str, int]:
        found: Counter[str] = Counter(claim.status for claim in self.claims)
        return {status: found[status] for status in get_args(Standing)}

    @property
    def support_rate(self) -> float | None:
        """Of the claims that could be checked, with a partly supported one as a half."""
        counts = self.counts
        checked = len(self.claims) - counts["not checkable"]
        return (counts["supported"] + counts["partly supported"] / 2) / checked if checked else None

    def to_dict(self) -> dict[str, Any]:
        return {
            "support_rate": self.support_rate,
            "counts": {_as_key(status): count for status, count in self.counts.items()},
            "values_compared": self.values_compared,
            "findings": [problem.to_dict() for problem in self.problems],
            "claims": [claim.to_dict() for claim in self.claims],
        }


def _as_key(name: str) -> str:
    return name.replace(" ", "_")


def _evidence(source: Source | None, cells: list[Cell]) -> dict[str, Any]:
    return {"table": source and source.name, "cells": cells}

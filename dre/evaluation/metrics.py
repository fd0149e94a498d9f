"""The paper's four metrics, and the DRE rate by kind, for each model and dataset."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any, get_args

from dre.answers import ensure_graded
from dre.errors import InputError
from dre.evaluation.intervals import Proportion
from dre.records import Kind, Record, Response, read_records

KINDS: tuple[str, ...] = get_args(Kind)
METRICS = {
    "accuracy": "Accuracy",
    "dre_rate": "DRE rate",
    "dre_in_incorrect": "DRE in incorrect",
    "correct_in_dre": "Correct in DRE",
}
_COUNTS = ("n", "unknown", "not_judged", "no_answer", "cut_off")
# Records are never pooled across these: a rate means little without its judge.
GROUPED_BY = ("model", "dataset", "judge")

GroupKey = tuple[str | None, ...]


def graded_records(paths: Iterable[Path]) -> Iterator[Record]:
    """The files' records, with answers extracted where no stage has done so."""
    for path in paths:
        is_empty = True
        for record in read_records(path):
            is_empty = False
            ensure_graded(record)
            yield record
        if is_empty:
            raise InputError(f"{path}: it holds no records")


def group_key(record: Record) -> GroupKey:
    return tuple(getattr(record, field) for field in GROUPED_BY)


class Group:
    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.rates: dict[str, Proportion] = defaultdict(Proportion)

    def add(self, table: str, response: Response) -> None:
        self.counts["n"] += 1
        self.counts["unknown"] += response.status == "unknown"
        self.counts["not_judged"] += response.status is None
        self.counts["no_answer"] += not response.answer
        self.counts["cut_off"] += response.cut_off
        if response.correct is not None:
            self.rates["accuracy"].add(table, response.correct)
        if response.status not in ("dre", "clean"):
            return
        has_dre = response.status == "dre"
        self.rates["dre_rate"].add(table, has_dre)
        found = {finding.kind for finding in response.findings}
        for kind in KINDS:
            self.rates[kind].add(table, kind in found)
        if response.correct is False:
            self.rates["dre_in_incorrect"].add(table, has_dre)
        if has_dre and response.correct is not None:
            self.rates["correct_in_dre"].add(table, response.correct)

    def summary(self) -> dict[str, Any]:
        return {
            **{name: self.counts[name] for name in _COUNTS},
            **{name: asdict(self.rates[name].estimate()) for name in METRICS},
            "by_kind": {kind: asdict(self.rates[kind].estimate()) for kind in KINDS},
        }


class Scores:
    def __init__(self, records: Iterable[Record] = ()) -> None:
        self.groups: dict[GroupKey, Group] = defaultdict(Group)
        for record in records:
            self.add(record)

    def add(self, record: Record) -> None:
        table = record.table.digest()
        for response in record.responses:
            self.groups[group_key(record)].add(table, response)

    def summary(self) -> list[dict[str, Any]]:
        return [
            dict(zip(GROUPED_BY, key, strict=True)) | group.summary()
            for key, group in self.groups.items()
        ]

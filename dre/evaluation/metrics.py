"""The paper's four metrics, and the DRE rate by kind, for each model and dataset."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any, get_args

from dre.answers import ensure_graded
from dre.errors import InputError
from dre.evaluation.bleu import Bleu
from dre.evaluation.correction import CorrectedRate
from dre.evaluation.intervals import Proportion
from dre.evaluation.labels import Labels
from dre.records import Kind, Record, Response
from dre.records.files import read_records

KINDS: tuple[str, ...] = get_args(Kind)
METRICS = {
    "accuracy": "Accuracy",
    "dre_rate": "DRE rate",
    "dre_in_incorrect": "DRE in incorrect",
    "correct_in_dre": "Correct in DRE",
}
OPTIONAL_METRICS = {"dre_rate_corrected": "Corrected DRE rate", "bleu": "BLEU"}
COUNTS = ("n", "unknown", "not_judged", "no_answer", "cut_off", "failed")
# Records are never pooled across these: a rate means little without its judge.
GROUPED_BY = ("model", "dataset", "table_format", "prompt_style", "method", "judge")

GroupKey = tuple[str | None, ...]
Question = tuple[str, int]  # its table, and a hash of its text
Outcomes = dict[Question, list[bool]]


def graded_records(paths: Iterable[Path]) -> Iterator[Record]:
    """The files' records, with answers extracted where no stage has done so."""
    for path in {each.resolve(): each for each in paths}.values():  # a file named twice counts once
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
        self.outcomes: dict[str, Outcomes] = defaultdict(lambda: defaultdict(list))
        self._corrected = CorrectedRate()
        self._bleu: Bleu | None = None

    def add(
        self, record: Record, question: Question, response: Response, label: bool | None
    ) -> None:
        table = question[0]
        self.counts["n"] += 1
        self.counts["unknown"] += response.status == "unknown"
        self.counts["not_judged"] += response.status is None
        self.counts["cut_off"] += response.cut_off
        if response.failure:
            self.counts["failed"] += 1
            return
        self.counts["no_answer"] += not response.answer
        if response.coverage:
            self.counts["with_coverage"] += 1
            self.counts["unchecked"] += not response.coverage.checked
        has_dre = response.status == "dre"
        self._corrected.add(table, has_dre, label)
        if record.benchmark == "totto" and record.gold:
            self._add_description(record, table, response)
        if response.correct is not None:
            self.rates["accuracy"].add(table, response.correct)
            self.outcomes["accuracy"][question].append(response.correct)
        if response.status not in ("dre", "clean"):
            return
        self.rates["dre_rate"].add(table, has_dre)
        self.outcomes["dre_rate"][question].append(has_dre)
        found = {finding.kind for finding in response.findings}
        for kind in KINDS:
            self.rates[kind].add(table, kind in found)
        if response.correct is False:
            self.rates["dre_in_incorrect"].add(table, has_dre)
        if has_dre and response.correct is not None:
            self.rates["correct_in_dre"].add(table, response.correct)

    def _add_description(self, record: Record, table: str, response: Response) -> None:
        self._bleu = self._bleu or Bleu()
        references = (record.model_extra or {}).get("references") or record.gold or []
        # Extraction drops the final full stop, which BLEU counts as a word.
        sentence = " ".join(response.answer or [])
        if f"{sentence}." in response.text:
            sentence += "."
        self._bleu.add(table, sentence, list(map(str, references)))

    def summary(self) -> dict[str, Any]:
        summary = {
            **{name: self.counts[name] for name in COUNTS},
            **{name: asdict(self.rates[name].estimate()) for name in METRICS},
            "by_kind": {kind: asdict(self.rates[kind].estimate()) for kind in KINDS},
        }
        if self.counts["with_coverage"]:  # a model that cites nothing has no DRE to find
            summary["nothing_checked"] = self.counts["unchecked"]
        if labels := self._corrected.labels:
            summary |= {"labels": labels, "dre_rate_corrected": asdict(self._corrected.estimate())}
        return summary | ({"bleu": asdict(self._bleu.estimate())} if self._bleu else {})


class Scores:
    def __init__(self, records: Iterable[Record] = (), labels: Labels | None = None) -> None:
        self.groups: dict[GroupKey, Group] = defaultdict(Group)
        self._labels = labels
        for record in records:
            self.add(record)

    def add(self, record: Record) -> None:
        table = record.table.digest()
        question = table, hash(record.question or record.id)
        for response in record.responses:
            label = self._labels.take(record, table, response) if self._labels else None
            self.groups[group_key(record)].add(record, question, response, label)

    def summary(self) -> list[dict[str, Any]]:
        return [
            dict(zip(GROUPED_BY, key, strict=True)) | group.summary()
            for key, group in self.groups.items()
        ]

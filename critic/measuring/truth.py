"""The ground truth for each response and segment, from labels or an annotator's verdicts."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate, pairwise
from pathlib import Path

from dre.errors import InputError
from dre.evaluation.labels import Label, Span, label_of
from dre.judges import Case
from dre.records import Finding, Record, Response
from dre.records.files import read_lines
from dre.records.segments import split


@dataclass(frozen=True)
class Truth:
    has_dre: bool | None  # None where it is unlabelled
    kinds: frozenset[str] = frozenset()
    reason: str = ""
    findings: tuple[Finding, ...] = ()  # with offsets from the start of the response


@dataclass(frozen=True)
class Example:
    record: Record
    case: Case  # without gold
    table: str  # a digest, which intervals are clustered by
    segments: list[str]
    truths: list[Truth]  # of each segment
    truth: Truth
    annotator: str | None = None  # None for a label
    labelled_by: str | None = None  # "people" or "model", if the label says

    @property
    def group(self) -> tuple[str | None, str | None]:
        """The generator and the dataset."""
        return self.record.model, self.record.dataset


def read_examples(path: Path, *, mixed: bool = False) -> list[Example]:
    """Read the responses that have a label or a verdict.

    Args:
        mixed: Take each response's label, or else its verdicts. Otherwise there is one kind of
            truth, as a measurement needs: the labels if the file has any.
    """
    examples = list(_examples(path))
    if not examples:
        raise InputError(f'{path}: no response has a "label" or a verdict to compare with')
    return examples if mixed else one_kind(examples)


def one_kind(examples: list[Example]) -> list[Example]:
    """The labelled examples or, if there are none, those that were judged in full."""
    labelled = [example for example in examples if example.annotator is None]
    # A partly judged response is known only if it is faulty, so keeping those would skew the rest.
    return labelled or [e for e in examples if all(t.has_dre is not None for t in e.truths)]


def _examples(path: Path) -> Iterator[Example]:
    for line in read_lines(path):
        record = line.record()
        case, digest = Case.of(record), "".join(each.digest() for each in record.tables)
        for response in record.responses:
            if response.is_empty:
                continue
            shared = record, case.with_results(response), digest
            if label := label_of(response, line):
                by = (response.model_extra or {})["label"].get("by")
                yield Example(*shared, *_from_label(response, label), None, by and str(by))
            elif response.status in ("dre", "clean") and response.segments:
                yield Example(*shared, *_from_verdicts(response), record.judge or "?")


def _from_label(response: Response, label: Label) -> tuple[list[str], list[Truth], Truth]:
    segments = split(response.text)
    whole = _faulty(label.spans) if label.dre else Truth(False)
    return segments, list(_labelled_segments(segments, label)), whole


def _labelled_segments(segments: list[str], label: Label) -> Iterator[Truth]:
    for start, end in pairwise([0, *accumulate(map(len, segments))]):
        spans = [span for span in label.spans if start < span.end <= end]
        if not label.dre:
            yield Truth(False)
        elif spans or len(segments) == 1:
            yield _faulty(spans)
        else:
            yield Truth(None)  # spans may be incomplete, so this one is not known to be clean


def _faulty(spans: list[Span]) -> Truth:
    findings = tuple(
        Finding.model_validate({"kind": "incorrect_citation"} | span.model_dump(exclude_none=True))
        for span in spans
        if 0 <= span.start <= span.end
    )
    kinds = frozenset(span.kind for span in spans if span.kind)
    return Truth(True, kinds, _joined(span.note for span in spans), findings)


def _from_verdicts(response: Response) -> tuple[list[str], list[Truth], Truth]:
    def truth(status: str | None, findings: list[Finding], reason: str | None = None) -> Truth:
        return Truth(
            {"dre": True, "clean": False}.get(status or ""),
            frozenset(finding.kind for finding in findings),
            reason or _joined(finding.note for finding in findings),
            tuple(findings),
        )

    return (
        [response.text[each.start : each.end] for each in response.segments],
        [truth(each.status, each.findings, each.reason) for each in response.segments],
        truth(response.status, response.findings),
    )


def _joined(notes: Iterable[str | None]) -> str:
    return " ".join(f"{note.strip().rstrip('.')}." for note in notes if note)

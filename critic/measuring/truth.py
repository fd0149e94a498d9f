"""What is known to be true of each response and segment, from labels or an annotator's verdicts."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate, pairwise
from pathlib import Path

from dre.errors import InputError
from dre.evaluation.labels import Label, label_of
from dre.judges import Case
from dre.records import Response
from dre.records.files import read_lines
from dre.records.segments import split


@dataclass(frozen=True)
class Truth:
    has_dre: bool | None  # None where it is unlabelled
    kinds: frozenset[str] = frozenset()
    reason: str = ""


@dataclass(frozen=True)
class Example:
    case: Case
    table: str
    group: tuple[str | None, str | None]  # the generator and dataset
    segments: list[str]
    truths: list[Truth]  # of each segment
    truth: Truth
    annotator: str | None = None  # None for a label


def read_examples(path: Path) -> list[Example]:
    """A file with any labels is judged by them alone; one without, by its verdicts."""
    labelled: list[Example] = []
    annotated: list[Example] = []
    for line in read_lines(path):
        record = line.record()
        shared = Case.of(record), record.table.digest(), (record.model, record.dataset)
        for response in record.responses:
            if label := label_of(response, line):
                labelled.append(Example(*shared, *_from_label(response, label)))
            elif response.status in ("dre", "clean") and response.segments and not labelled:
                annotated.append(Example(*shared, *_from_verdicts(response), record.judge or "?"))
    if not labelled and not annotated:
        raise InputError(f'{path}: no response has a "label" or a verdict to compare with')
    return labelled or annotated


def _from_label(response: Response, label: Label) -> tuple[list[str], list[Truth], Truth]:
    segments = split(response.text)
    kinds = frozenset(span.kind for span in label.spans if span.kind)
    return segments, list(_labelled_segments(segments, label)), Truth(label.dre, kinds)


def _labelled_segments(segments: list[str], label: Label) -> Iterator[Truth]:
    for start, end in pairwise([0, *accumulate(map(len, segments))]):
        spans = [span for span in label.spans if start < span.end <= end]
        if not label.dre:
            yield Truth(False)
        elif spans or len(segments) == 1:
            kinds = frozenset(span.kind for span in spans if span.kind)
            yield Truth(True, kinds, _joined(span.note for span in spans))
        else:
            yield Truth(None)  # spans may be incomplete, so this one is not known to be clean


def _from_verdicts(response: Response) -> tuple[list[str], list[Truth], Truth]:
    truths = [
        Truth(
            {"dre": True, "clean": False}.get(each.status),
            frozenset(finding.kind for finding in each.findings),
            each.reason or _joined(finding.note for finding in each.findings),
        )
        for each in response.segments
    ]
    whole = Truth(
        response.status == "dre", frozenset(finding.kind for finding in response.findings)
    )
    return [response.text[each.start : each.end] for each in response.segments], truths, whole


def _joined(notes: Iterable[str | None]) -> str:
    return " ".join(f"{note.strip().rstrip('.')}." for note in notes if note)

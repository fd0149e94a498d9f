"""Match a file of labelled responses to the responses being scored."""

import hashlib
import json
from collections import Counter, defaultdict
from pathlib import Path

from pydantic import BaseModel, ValidationError

from dre.errors import InputError, describe_invalid
from dre.records import Cell, Kind, Record, Response
from dre.records.files import Line, read_lines


class Span(BaseModel):
    start: int
    end: int
    kind: Kind | None = None
    cells: list[Cell] = []
    note: str | None = None


class Label(BaseModel):
    dre: bool | None  # None where it was too close to call
    spans: list[Span] = []


def label_of(response: Response, line: Line) -> Label | None:
    fields = (response.model_extra or {}).get("label")
    try:
        label = None if fields is None else Label.model_validate(fields)
    except ValidationError as error:
        raise line.error(f"a response's label: {describe_invalid(error)}") from None
    return label if label and label.dre is not None else None


class Labels:
    """Matched by content, not by id, so that a sample cut from a larger file still fits."""

    def __init__(self, path: Path) -> None:
        self.path, self.count = path, 0
        self._labels: dict[bytes, list[bool]] = defaultdict(list)
        self._taken: Counter[tuple[bytes, str | None]] = Counter()
        for line in read_lines(path):
            record = line.record()
            for response in record.responses:
                if label := label_of(response, line):
                    key = _key(record, record.table.digest(), response)
                    self._labels[key].append(bool(label.dre))
                    self.count += 1
        if not self.count:
            raise InputError(f'{path}: no response has a "label", such as {{"dre": true}}')

    def take(self, record: Record, table: str, response: Response) -> bool | None:
        """Each label serves once for each judge, even if several samples have the same text."""
        key = _key(record, table, response)
        labels, taken = self._labels.get(key, []), self._taken[key, record.judge]
        if taken == len(labels):
            return None
        self._taken[key, record.judge] += 1
        return labels[taken]

    @property
    def unmatched(self) -> int:
        matched = {key for key, _ in self._taken}
        return sum(len(labels) for key, labels in self._labels.items() if key not in matched)


def _key(record: Record, table: str, response: Response) -> bytes:
    made_by = [record.model, record.table_format, record.prompt_style, record.method]
    return hashlib.sha256(
        json.dumps([made_by, table, record.question, response.text]).encode()
    ).digest()

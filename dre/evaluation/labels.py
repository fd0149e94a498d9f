"""Labels, and how a file of them is matched to the responses being scored."""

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
    table: int = 0
    cells: list[Cell] = []
    note: str | None = None


class Label(BaseModel):
    dre: bool | None  # None where it was too close to call
    spans: list[Span] = []
    random: bool = True  # False if someone chose the response, so that it says nothing of a rate


def label_of(response: Response, line: Line) -> Label | None:
    fields = (response.model_extra or {}).get("label")
    try:
        label = None if fields is None else Label.model_validate(fields)
    except ValidationError as error:
        raise line.error(f"a response's label: {describe_invalid(error)}") from None
    return label if label and label.dre is not None else None


class Labels:
    """A labelled random sample. It is matched by content, so it fits however the ids change."""

    def __init__(self, path: Path) -> None:
        self.path, self.count = path, 0
        self._labels: dict[tuple[str, object], list[bool]] = defaultdict(list)
        self._taken: Counter[tuple[object, ...]] = Counter()
        has_chosen = False
        for line in read_lines(path):
            record = line.record()
            for response in record.responses:
                if (label := label_of(response, line)) and label.random:
                    self._labels[content_key(record, response), record.run].append(bool(label.dre))
                    self.count += 1
                has_chosen |= bool(label and not label.random)
        if not self.count and has_chosen:
            raise InputError(
                f"{path}: its labels are all on chosen responses, and only a random sample can "
                "correct a rate. Use 'Label a sample' in the report"
            )
        if not self.count:
            raise InputError(f'{path}: no response has a "label", such as {{"dre": true}}')

    def take(self, record: Record, response: Response) -> bool | None:
        """Each label serves once for each judge, even if several samples have the same text."""
        content = content_key(record, response)
        key = (content, record.run) if (content, record.run) in self._labels else (content, None)
        labels, use = self._labels.get(key, []), (key, record.judge, record.prompt_version)
        if self._taken[use] == len(labels):
            return None
        self._taken[use] += 1
        return labels[self._taken[use] - 1]

    @property
    def unmatched(self) -> int:
        matched = {key for key, *_ in self._taken}
        return sum(len(labels) for key, labels in self._labels.items() if key not in matched)


def content_key(record: Record, response: Response) -> str:
    """Identify a response by what wrote it, what it was asked and its text."""
    made_by = [record.model, record.table_format, record.prompt_style, record.method]
    tables = [table.digest() for table in record.tables]
    content = json.dumps([made_by, tables, record.question, response.text])
    return hashlib.sha256(content.encode()).hexdigest()[:20]

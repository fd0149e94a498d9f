"""The labelled responses, and which of their tables are held out."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import dre

_SLACK = 3  # characters


@dataclass
class Item:
    record: dre.Record
    text: str
    label: dict[str, Any]

    @property
    def table(self) -> str:
        return self.record.table.digest()

    @property
    def is_held_out(self) -> bool:
        """A sixth of the tables are. Read no response on them while you change the judge."""
        cells = json.dumps([self.record.table.header, self.record.table.rows])
        return int(hashlib.sha256(cells.encode()).hexdigest(), 16) % 6 == 3

    @property
    def key(self) -> str:
        return hashlib.sha256(self.text.encode()).hexdigest()[:10]

    def spans_at(self, finding: dre.Finding) -> list[dict[str, Any]]:
        return [span for span in self.label.get("spans", []) if overlap(finding, span)]


def overlap(finding: dre.Finding, span: dict[str, Any]) -> bool:
    return bool(finding.start < span["end"] + _SLACK and span["start"] - _SLACK < finding.end)


def read_items(path: Path) -> list[Item]:
    return [
        Item(record, response.text, response.to_dict().get("label", {}))
        for record in dre.read_records(path)
        for response in record.responses
    ]

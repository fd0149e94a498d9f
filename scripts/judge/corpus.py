"""The texts that `cells` is trained and measured on, and their split by table."""

import gzip
import hashlib
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from dre.judges import Case
from dre.records import Finding, Record, Turn
from dre.tables import Table
from scripts.judge.written import read_answers

DATA = Path(__file__).parents[2] / "data"
FOLDS = 5
_SLACK = 3  # characters
_BUSINESS = (
    "finance",
    "tech",
    "assistant",
    "reports",
    "analysis",
    "statements",
    "queries",
    "briefings",
    "reviews",
    "comparisons",
)

Span = dict[str, Any]


@dataclass
class Item:
    """One text. `set` is real, business, voices, summaries or unlabelled."""

    set: str
    source: str
    case: Case
    text: str
    is_faulty: bool | None = None
    spans: list[Span] = field(default_factory=list)
    generator: str = ""
    dataset: str = ""
    language: str = "en"

    @cached_property
    def table(self) -> int:
        return table_number(self.case.table)

    @property
    def is_test(self) -> bool:
        """A fifth of the tables are. Read no text on them while you change the judge."""
        return self.table % 5 == 0

    @property
    def fold(self) -> int:
        return self.table // 5 % FOLDS

    @property
    def half(self) -> int:
        return self.table // 25 % 2

    @property
    def key(self) -> str:
        return f"{self.source} {text_key(self.text)}"

    def spans_at(self, finding: Finding) -> list[Span]:
        """The labelled errors that a finding lies on. A dropped item may leave no words to mark."""
        return [
            span
            for span in self.spans
            if (finding.start < span["end"] + _SLACK and span["start"] - _SLACK < finding.end)
            or (span.get("type") == "missing" and finding.kind == span["kind"])
        ]


def table_number(table: Table) -> int:
    """Blind to case, punctuation and the order of rows, since sources reformat tables."""
    rows = sorted(re.sub(r"[\W_]+", "", "".join(row).lower()) for row in table.rows)
    return int(hashlib.sha256(json.dumps(rows).encode()).hexdigest()[:12], 16)


def text_key(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:10]


def read_corpus(folders: Sequence[Path]) -> list[Item]:
    """Our own answers, and every file of records under `folders`, with our labels for those."""
    lines = (DATA / "response-labels.jsonl").read_text().splitlines()
    labels = {(label["file"], label["response"]): label for label in map(json.loads, lines)}
    items = [item for path in sorted(DATA.glob("written/*.txt")) for item in _written(path)]
    paths = [path for folder in folders for path in sorted(folder.rglob("*.jsonl.gz"))]
    items += [item for path in paths for item in _recorded(path, labels)]
    labelled = {item.text for item in items if item.is_faulty is not None}
    return [item for item in items if item.is_faulty is not None or item.text not in labelled]


def _written(path: Path) -> Iterator[Item]:
    for case, language, text, twins in read_answers(path):
        name = "business" if path.stem in _BUSINESS else "voices"
        yield Item(name, path.stem, case, text, False, language=language)
        for twin, span in twins:
            yield Item(name, path.stem, case, twin, True, [span], language=language)


def _recorded(path: Path, labels: dict[tuple[str, str], Span]) -> Iterator[Item]:
    source = path.name.removesuffix(".jsonl.gz")
    if source == "labelled-statements":  # its labels take in wrong counts and comparisons
        return
    name = {"labelled-business": "business", "labelled-basketball": "summaries"}.get(source, "real")
    with gzip.open(path, "rt", encoding="utf-8") as file:
        for fields in map(json.loads, file):
            responses = fields.pop("responses")
            others = [Table(**table) for table in fields.pop("other_tables", [])]
            turns = [Turn(*turn) for turn in fields.pop("history", [])]
            record = Record.model_validate(fields | {"history": turns})
            case = replace(Case.of(record), earlier_tables=tuple(others))
            for response in responses:
                text = response["text"]
                label = response.get("label") or labels.get((source, text_key(text)))
                generator = response.get("model") or record.model or source
                if label is None:
                    yield Item("unlabelled", source, case, text, generator=generator)
                else:
                    marks = label.get("dre", True), label.get("spans", [])
                    yield Item(name, source, case, text, *marks, generator, record.dataset or "")

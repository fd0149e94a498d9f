"""WikiTableQuestions (Pasupat and Liang, 2015)."""

import csv
import io
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from dre.benchmarks.benchmark import Benchmark, Fields, beside
from dre.errors import InputError
from dre.io.files import read_text

_ESCAPES = {"n": "\n", "p": "|", "\\": "\\"}


def _read(file: Path, _split: str | None) -> Iterator[Fields]:
    @cache
    def table(name: str) -> Fields:
        # Its CSV escapes a quote with a backslash, not with another quote.
        text = io.StringIO(read_text(beside(file, name)), newline="")
        header, *rows = csv.reader(text, escapechar="\\", doublequote=False)
        return {"header": header, "rows": rows}

    canonical = _canonical_answers(file)
    for example in _examples(file):
        fields = {
            "id": example["id"],
            "question": _unescape(example["utterance"]),
            "table": table(example["context"]),
            "gold": _items(example["targetValue"]),
        }
        yield fields | canonical.get(example["id"], {})


def _canonical_answers(file: Path) -> dict[str, Fields]:
    try:
        folder = beside(file, "tagged/data")
    except InputError:
        return {}
    return {
        example["id"]: {"gold_canonical": _items(example["targetCanon"])}
        for tagged in folder.glob("*.tagged")
        for example in _examples(tagged)
    }


def _examples(file: Path) -> Iterator[dict[str, str]]:
    names, *lines = (line.split("\t") for line in re.split(r"\r?\n", read_text(file)) if line)
    return (dict(zip(names, line, strict=False)) for line in lines)


def _items(field: str) -> list[str]:
    return [_unescape(item) for item in field.split("|")]


def _unescape(text: str) -> str:
    return re.sub(r"\\([np\\])", lambda match: _ESCAPES[match[1]], text)


BENCHMARK = Benchmark(
    splits={
        "test": "pristine-unseen-tables.tsv",
        "train": "training.tsv",
        "dev": "random-split-1-dev.tsv",
    },
    url="https://github.com/ppasupat/WikiTableQuestions/releases/download/v1.0.2/"
    "WikiTableQuestions-1.0.2-compact.zip",
    read=_read,
    checksum="sha256:7c9ca7cc1ccd75fe4be0255b44be63f7b566761005f4ee6ce67e51c129d8b085",
)

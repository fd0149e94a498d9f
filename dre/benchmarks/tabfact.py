"""TabFact (Chen et al., 2020)."""

import logging
from collections.abc import Iterator
from pathlib import Path

from dre.benchmarks.benchmark import Benchmark, Fields, beside
from dre.io.files import read_json, read_text

log = logging.getLogger(__name__)


def _read(file: Path, split: str | None) -> Iterator[Fields]:
    examples, tables = read_json(file), beside(file, "data/all_csv")
    if (
        split is None
        and file.name.startswith("test")
        and not all((tables / n).exists() for n in examples)
    ):
        log.warning("%s lacks some of the test tables; loading the split small_test.", tables)
        split = "small_test"
    names = (
        read_json(beside(file, "data/small_test_id.json")) if split == "small_test" else examples
    )
    for name in names:
        claims, labels, caption = examples[name]
        lines = read_text(beside(file, f"data/all_csv/{name}")).strip("\r\n").split("\n")
        header, *rows = (line.rstrip("\r").split("#") for line in lines)
        for number, (claim, label) in enumerate(zip(claims, labels, strict=True)):
            yield {
                "id": f"{name}#{number}",
                "question": claim,
                "table": {"title": caption, "header": header, "rows": rows},
                "gold": ["True" if label else "False"],
            }


BENCHMARK = Benchmark(
    splits={
        "test": "test_examples.json",
        "small_test": "test_examples.json",
        "train": "train_examples.json",
        "dev": "val_examples.json",
    },
    url="https://github.com/wenhuchen/Table-Fact-Checking/archive/refs/heads/master.zip",
    read=_read,
)

"""FinQA (Chen et al., 2021)."""

from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path

from dre.benchmarks.benchmark import Benchmark, Fields
from dre.records.files import read_lines


def _read(file: Path, _split: str | None) -> Iterator[Fields]:
    for line in read_lines(file):
        example = line.parse()
        header, *rows = example["table"]
        # The official answer is the program's result; the written one is often rounded or wrong.
        answer = example["qa"]["exe_ans"]
        yield {
            "id": example["id"],
            "question": example["qa"]["question"],
            "context": "\n\n".join(" ".join(example[side]) for side in ("pre_text", "post_text")),
            "table": {"header": header, "rows": rows},
            "gold": [answer if isinstance(answer, str) else f"{Decimal(str(answer)):f}"],
        }


BENCHMARK = Benchmark(
    splits={"test": "test*.json", "train": "train*.json", "dev": "dev*.json"},
    url="https://raw.githubusercontent.com/czyssrs/FinQA/main/dataset/{file}",
    read=_read,
)

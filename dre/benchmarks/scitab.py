"""SciTab (Lu et al., 2023)."""

from collections.abc import Iterator
from pathlib import Path

from dre.benchmarks.benchmark import Benchmark, Fields
from dre.records.files import read_lines


def _read(file: Path, _split: str | None) -> Iterator[Fields]:
    for line in read_lines(file):
        example = line.parse()
        table = {
            "title": example["table_caption"],
            "header": example["table_column_names"],
            "rows": example["table_content_values"],
        }
        yield {
            "id": example["id"],
            "question": example["claim"],
            "table": table,
            "gold": [example["label"]],
        }


BENCHMARK = Benchmark(
    splits={"test": "sci_tab.json"},
    url="https://raw.githubusercontent.com/XinyuanLu00/SciTab/main/dataset/{file}",
    read=_read,
)

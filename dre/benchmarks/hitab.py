"""HiTab (Cheng et al., 2022). A column's name joins the levels of its header."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

from dre.benchmarks.benchmark import Benchmark, Fields, beside
from dre.benchmarks.sources import unpacked
from dre.io.files import read_json
from dre.records.files import read_lines
from dre.tables.grid import fill_merged, join_levels


def _read(file: Path, _split: str | None) -> Iterator[Fields]:
    zipped = file.with_name("tables.zip")
    root = unpacked(zipped) if zipped.exists() else file.parent

    @cache
    def table(name: str) -> Fields:
        return _table(read_json(beside(root / file.name, f"tables/raw/{name}.json")))

    for line in read_lines(file):
        example = line.parse()
        yield {
            "id": example["id"],
            "question": example["question"],
            "table": table(example["table_id"]),
            "gold": example["answer"],
        }


def _table(raw: Fields) -> Fields:
    grid = raw["texts"]
    for region in raw["merged_regions"]:
        first = region["first_row"], region["first_column"]
        fill_merged(grid, first, (region["last_row"], region["last_column"]))
    levels = max(_lowest_row(raw["top_root"]) + 1, 1)
    header = [join_levels(names) for names in zip(*grid[:levels], strict=True)]
    return {"title": raw["title"], "header": header, "rows": grid[levels:]}


def _lowest_row(node: Fields) -> int:
    return int(max([node["row_index"], *map(_lowest_row, node["children"])]))


BENCHMARK = Benchmark(
    splits={
        **{split: f"{split}_samples.jsonl" for split in ("test", "train", "dev")},
        # The test set as its authors corrected it in October 2025.
        "test_qualitycheck": "test_samples_qualitycheck.jsonl",
    },
    url="https://github.com/microsoft/HiTab/archive/refs/heads/main.zip",
    read=_read,
)

"""ToTTo (Parikh et al., 2020): describe a table's highlighted cells in one sentence."""

from collections.abc import Iterator
from itertools import takewhile, zip_longest
from pathlib import Path

from dre.benchmarks.benchmark import Benchmark, Fields
from dre.records.files import read_lines
from dre.tables import Table
from dre.tables.grid import Spanning, join_levels, spread


def _read(file: Path, _split: str | None) -> Iterator[Fields]:
    for line in read_lines(file):
        example = line.parse()
        source = example["table"]
        grid, columns = spread(
            [[Spanning(c["value"], c["column_span"], c["row_span"]) for c in row] for row in source]
        )
        headings = takewhile(lambda row: all(cell["is_header"] for cell in row), source[:-1])
        levels = sum(1 for _ in headings)
        header = [join_levels(names) for names in zip_longest(*grid[:levels], fillvalue="")]
        titles = filter(None, [example["table_page_title"], example["table_section_title"]])
        table = Table(title=": ".join(titles), header=header, rows=grid[levels:])
        highlighted = "".join(
            f"\n- {f'row {row - levels + 1}' if row >= levels else 'header'}, "
            f"{table.column_name(columns[row][at])}: {source[row][at]['value']}"
            for row, at in example["highlighted_cells"]
        )
        fields = {
            "id": str(example["example_id"]),
            "question": f"Write one sentence that states what these cells show.{highlighted}",
            "table": table,
        }
        if example.get("table_section_text"):
            fields["context"] = example["table_section_text"]
        if references := [
            each["final_sentence"] for each in example.get("sentence_annotations", [])
        ]:
            fields |= {"gold": references[:1], "references": references}
        yield fields


BENCHMARK = Benchmark(
    # The test split's references are not public, so the default is the development split.
    splits={split: f"*{split}_*.jsonl" for split in ("dev", "train", "test")},
    url="https://storage.googleapis.com/totto-public/totto_data.zip",
    read=_read,
    checksum="md5:6e3418e92745df6bd7fe3a535011df2e",
)

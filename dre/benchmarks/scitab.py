"""SciTab (Lu et al., 2023)."""

import re
from collections.abc import Iterator
from pathlib import Path

from dre.benchmarks.benchmark import Benchmark, Fields
from dre.records.files import read_lines
from dre.tables import Table

# Left by the conversion from LaTeX. [CONTINUE] joins the sentences of a claim.
_MARKER = re.compile(r"\[(?:BOLD|ITALIC|EMPTY|CONTINUE)\]|</?(?:bold|italic|u)>|</ref>")
_BOLD = re.compile(r"\[BOLD\]|<bold>")


def _read(file: Path, _split: str | None) -> Iterator[Fields]:
    for line in read_lines(file):
        example = line.parse()
        rows = example["table_content_values"]
        table = Table(
            title=_plain(example["table_caption"]),
            header=[_plain(name) for name in example["table_column_names"]],
            rows=[[_plain(cell) for cell in row] for row in rows],
        )
        fields = {
            "id": example["id"],
            "question": _plain(example["claim"]),
            "table": table,
            "gold": [example["label"]],
        }
        is_bold_explained = re.search(r"(?i)\bbold", f"{table.title} {fields['question']}")
        if is_bold_explained and (bold := _bold_cells(rows, table)):
            fields["context"] = f"These cells are in bold: {'; '.join(bold)}."
        yield fields


def _plain(text: str) -> str:
    return " ".join(_MARKER.sub("", text).split()) if _MARKER.search(text) else text


def _bold_cells(rows: list[list[str]], table: Table) -> list[str]:
    """Bold can carry a meaning, such as significance, that the caption gives."""
    return [
        f"row {at + 1}, {table.column_name(column)}"
        for at, row in enumerate(rows)
        for column, cell in enumerate(row)
        if _BOLD.search(cell)
    ]


BENCHMARK = Benchmark(
    splits={"test": "sci_tab.json"},
    url="https://raw.githubusercontent.com/XinyuanLu00/SciTab/"
    "497780a0ea3788a80f8087aa150b8be3bd4245f5/dataset/{file}",
    read=_read,
    checksum="sha256:883843572567e6e2457870c349be83dfc2392fe4d13d89317d06ccf908d21573",
)

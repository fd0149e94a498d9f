"""Findings as rows: for CSV, Parquet or a data frame."""

import io
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dre.errors import InputError
from dre.evaluation.breakdowns import cells_of
from dre.evaluation.observations import GroupKey
from dre.evaluation.scoring import Scoring
from dre.io.writing import is_tracked, refuse_existing, write_tracked
from dre.records import Finding
from dre.report.score_tables import csv_text
from dre.tables import Table

# Each column, with its type in Parquet.
COLUMNS = {
    **dict.fromkeys(["id", *GroupKey._fields, "question"], "string"),
    "response": "int64",
    "correct": "bool",
    **dict.fromkeys(["kind", "type", "words"], "string"),
    **dict.fromkeys(["start", "end"], "int64"),
    "score": "double",
    "note": "string",
    **dict.fromkeys(["table", "table_rows", "table_columns", "row", "column"], "int64"),
    **dict.fromkeys(["column_name", "cell", "cells"], "string"),
}


def finding_rows(scoring: Scoring) -> Iterator[dict[str, Any]]:
    """A row for each finding. `row`, `column` and `cell` describe the first of its cells."""
    runs = {id(each): group.key.run for group in scoring.groups for each in group.observations}
    for record, responses in scoring.responses():
        names = {"id": str(record.id), **GroupKey.of(record)._asdict(), "question": record.question}
        for number, (response, observation) in enumerate(responses):
            names |= {"run": runs[id(observation)], "response": number}
            for finding in response.findings:
                row = (
                    names
                    | finding.model_dump()
                    | _place([*record.tables, *response.results], finding)
                )
                row["words"] = response.text[finding.start : finding.end]
                row["correct"], row["cells"] = observation.correct, json.dumps(finding.cells)
                yield {name: _valid(row.get(name)) for name in COLUMNS}


def _place(tables: list[Table], finding: Finding) -> dict[str, Any]:
    table = tables[min(finding.table, len(tables) - 1)]
    place: dict[str, Any] = {"table_rows": len(table.rows), "table_columns": len(table.header)}
    for row, column in cells_of(finding, tables)[:1]:
        place |= {"row": row, "column": column}
        place |= {"column_name": table.column_name(column), "cell": table.rows[row][column]}
    return place


def check_findings_path(path: Path, *, overwrite: bool) -> None:
    if path.suffix.lower() not in (".csv", ".parquet"):
        raise InputError(f"{path}: name a .csv or a .parquet file for the findings")
    refuse_existing(path, overwrite or is_tracked)


def write_findings(scoring: Scoring, path: Path, *, overwrite: bool) -> None:
    rows = finding_rows(scoring)
    if path.suffix.lower() == ".csv":
        text = csv_text([COLUMNS, *(row.values() for row in rows)])
        content = text.encode("utf-8-sig")  # without the mark, Excel garbles accents
    else:
        import pyarrow
        import pyarrow.parquet

        file, schema = io.BytesIO(), pyarrow.schema(COLUMNS.items())
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(list(rows), schema), file)
        content = file.getvalue()
    write_tracked(path, content, overwrite=overwrite)


def _valid(value: Any) -> Any:
    """Replace half an emoji, which a cut stream can leave and UTF-8 cannot hold."""
    return value.encode(errors="replace").decode() if isinstance(value, str) else value

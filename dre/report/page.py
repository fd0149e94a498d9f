"""The HTML report: one file, with its data, style and script inside it."""

import json
from collections.abc import Iterable
from importlib.resources import files
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from dre.evaluation.differences import differences
from dre.evaluation.metrics import GROUPED_BY, Scores
from dre.io.writing import replacing
from dre.records import Record, Response
from dre.report import score_tables as tables

_SCRIPTS = ("cards.js", "labelling.js", "report.js")


def write_report(records: Iterable[Record], path: Path, *, note: str = "") -> None:
    scores, table_numbers = Scores(), dict[str, int]()
    data: dict[str, list[Any]] = {"tables": [], "questions": [], "responses": []}
    for record in records:
        scores.add(record)
        table = table_numbers.setdefault(
            f"{record.table.digest()}{record.table.title}", len(table_numbers)
        )
        if table == len(data["tables"]):
            data["tables"].append(record.table.model_dump(include={"title", "header", "rows"}))
        shown = record.model_dump(include={"id", "question", "context", "gold", *GROUPED_BY})
        data["responses"] += [
            _response(response, len(data["questions"]), sample)
            for sample, response in enumerate(record.responses)
        ]
        data["questions"].append(shown | {"table": table})

    groups = scores.summary()
    assets = files("dre.report") / "assets"
    environment = Environment(
        loader=PackageLoader("dre.report", "assets"), autoescape=True, undefined=StrictUndefined
    )
    page = environment.get_template("report.html").render(
        note=note,
        groups=[group | {"label": tables.group_label(group, groups)} for group in groups],
        metrics=tables.shown_metrics(groups),
        caveat=tables.CELLS_CAVEAT,
        differences=tables.difference_rows(
            {"groups": groups, "differences": list(differences(scores))}
        ),
        percent=tables.percent,
        # With "<" escaped, no text can close the script element that holds it.
        data=json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c"),
        style=(assets / "report.css").read_text(encoding="utf-8"),
        script="\n".join((assets / name).read_text(encoding="utf-8") for name in _SCRIPTS),
    )
    with replacing(path) as file:
        file.write(page.encode(errors="backslashreplace"))


def _response(response: Response, question: int, sample: int) -> dict[str, Any]:
    return response.model_dump(include={"text", "answer", "correct", "status", "failure"}) | {
        "question": question,
        "sample": sample,
        "findings": [finding.model_dump() for finding in response.findings],
        "errors": list(dict.fromkeys(s.error for s in response.segments if s.error)),
    }

"""The HTML report: one file, with its data, style and script inside it."""

import hashlib
import json
from collections import Counter
from pathlib import Path
from typing import Any

from dre.evaluation.breakdowns import cells_of
from dre.evaluation.labels import content_key
from dre.evaluation.observations import GroupKey, Observation
from dre.evaluation.scoring import Scoring
from dre.io.writing import write_page
from dre.records import VERSION, Record, Response
from dre.report import sheets, wording
from dre.report.charts import charts
from dre.report.templates import asset, render

_SCRIPTS = (
    "dom.js",
    "labels.js",
    "label_files.js",
    "tables.js",
    "steps.js",
    "cards.js",
    "report.js",
)
_RECORD_FIELDS = {"id", "history", "question", "context", "gold", *GroupKey._fields}


def write_report(
    scoring: Scoring, path: Path, *, note: str = "", has_rates: bool = True, overwrite: bool = False
) -> None:
    document = scoring.overview()
    fields = wording.label_fields(document)
    labels = [wording.group_label(group, fields) for group in document["groups"]]
    data = json.dumps(_data(scoring), ensure_ascii=False, separators=(",", ":"))
    page = render(
        "report.html",
        note=note,
        has_rates=has_rates,
        document=document,
        groups=list(zip(labels, document["groups"], strict=True)),
        differences=sheets.differences_sheet(document, "\n"),
        agent_sheets=list(sheets.agent_sheets(document, "\n")),
        charts=list(charts(scoring, document)),
        wording=wording,
        # With "<" escaped, no text can close the script element that holds it.
        data=data.replace("<", "\\u003c"),
        style=asset("report.css"),
        script="\n".join(map(asset, _SCRIPTS)),
    )
    write_page(path, page, overwrite=overwrite)


def _data(scoring: Scoring) -> dict[str, Any]:
    """Tables, records and responses, each once. They refer to each other by position."""
    numbers: dict[str, int] = {}
    data: dict[str, Any] = {"version": VERSION, "records": [], "responses": [], "tables": []}
    runs = {id(each): group.key.run for group in scoring.groups for each in group.observations}
    copies: Counter[object] = Counter()
    for record, responses in scoring.responses():
        tables = []
        for table in record.tables:
            tables.append(numbers.setdefault(f"{table.digest()}{table.title}", len(numbers)))
            if tables[-1] == len(data["tables"]):
                data["tables"].append(table.model_dump(include={"title", "header", "rows"}))
        for sample, (response, observation) in enumerate(responses):
            # The key names a response in links and in stored labels, so it outlasts a rebuild.
            content = content_key(record, response), record.run
            copies[content, record.judge, record.prompt_version] += 1
            identity = json.dumps([content, copies[content, record.judge, record.prompt_version]])
            place = {
                "key": hashlib.sha256(identity.encode()).hexdigest()[:16],
                "record": len(data["records"]),
                "sample": sample,
                "run": runs[id(observation)],
            }
            data["responses"].append(place | _response(record, response, observation))
        fields = {name: x for name, x in record.model_dump(include=_RECORD_FIELDS).items() if x}
        data["records"].append(fields | {"id": str(record.id), "tables": tables})
    return data


def _response(record: Record, response: Response, observation: Observation) -> dict[str, Any]:
    errors = [response.failure, *(segment.error for segment in response.segments)]
    return response.model_dump(include={"text", "coverage"}) | {
        **response.model_dump(include={"agent_steps"}, exclude_unset=True),
        "verdict": _verdict(observation),
        "answer": observation.answer,
        "correct": observation.correct,
        "cut_off": observation.cut_off,
        "findings": [
            finding.model_dump(include={"kind", "type", "start", "end", "table", "note", "score"})
            | {"cells": cells_of(finding, [*record.tables, *response.results])}
            for finding in response.findings
        ],
        "errors": list(dict.fromkeys(filter(None, errors))),
    }


def _verdict(observation: Observation) -> str:
    if observation.is_flagged:
        return "dre"
    if observation.nothing_checked:
        return "nothing_checked"
    return "clean" if observation.state == "judged" else observation.state

"""Turn a log of any known format into records: one for each turn that can be judged."""

import csv
import io
import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from dre.errors import InputError, describe_invalid
from dre.importing import inspect_logs, rag
from dre.importing.calls import BatchRequests, read_call
from dre.importing.credentials import without_credentials
from dre.importing.field_map import apply_field_map
from dre.importing.harness import HarnessLog
from dre.importing.logged import Logged, as_messages, own_tables, read_replies
from dre.importing.turns import join_repeats, turn_records
from dre.io import limits
from dre.io.files import read_text
from dre.records import Record
from dre.records.files import Line, read_lines, starts_with

_Fields = dict[str, Any]

# A log's fields that mean to us what they mean there. Others with a record's names are renamed.
_SHARED_NAMES = {"id", "dataset", "model", "run", "question", "gold", "gold_canonical"}
_RECORD_NAMES = {*Record.model_fields, "tables"}
_CONTENT = _RECORD_NAMES - {"model"}  # which may hold a URL


class Importer:
    """Reads logs, and counts what it had to leave out.

    Args:
        requests: For batch output: the batch's input, or records whose ids are its `custom_id`s.
        field_map: For each of our fields, its path in the log's lines.
        overrides: Fields to set on every record, such as `model`.
    """

    def __init__(
        self,
        requests: Path | None = None,
        field_map: dict[str, str] | None = None,
        overrides: _Fields | None = None,
    ) -> None:
        self.without_table: list[tuple[Path, int]] = []
        self.credentials: set[str] = set()  # the names of the fields that were dropped
        self.counts: Counter[str] = Counter()  # failed, only_calls, after_unread_result
        self._requests = BatchRequests(requests)
        self._field_map, self._overrides = field_map or {}, overrides or {}

    def records(self, paths: Sequence[Path]) -> Iterator[Record]:
        for position, path in enumerate(paths, 1):
            imported, harness = 0, HarnessLog(path)
            for line in _lines(path):
                fields = line.parse()
                default_id = f"{position}:{line.number}" if len(paths) > 1 else str(line.number)
                try:
                    records = list(self._records_of(line, fields, harness, default_id))
                except ValidationError as error:
                    raise line.error(describe_invalid(error)) from None
                except InputError as error:
                    raise line.error(error) from None
                imported += len(records)
                yield from records
            if not imported:
                raise InputError(
                    f"{path}: no response in it follows a table that could be read. "
                    "If the table is in a field of its own, name it with --map table=FIELD"
                )

    def _records_of(
        self, line: Line, fields: _Fields, harness: HarnessLog, default_id: str
    ) -> Iterator[Record]:
        records = []
        for logged in self._read(fields, harness):
            if logged.fields.get("id") is None:
                logged.fields["id"] = default_id
            only_calls = self.counts["only_calls"]
            made = list(self._from_chat(logged) if logged.messages else self._from_fields(logged))
            if not made and only_calls == self.counts["only_calls"]:
                self.without_table.append((line.path, line.number))
            records += made
        for record in join_repeats(records):
            self.counts["failed"] += all(response.failure for response in record.responses)
            yield record

    def _read(self, fields: _Fields, harness: HarnessLog) -> Iterable[Logged]:
        """Tell the line's format by its fields."""
        if isinstance(fields.get("eval"), dict) and fields.keys() & {"samples", "plan"}:
            return inspect_logs.read_log(fields)
        fields = apply_field_map(fields, self._field_map)
        if self._field_map.keys() & {"prompt", "table", "tables"}:
            return [_read_fields(fields, has_prompt="prompt" in self._field_map)]
        if "doc_id" in fields and "resps" in fields:
            return harness.read(fields)
        if "custom_id" in fields and ("response" in fields or "error" in fields):
            return [self._requests.read_result(fields)]
        tables = own_tables(fields)
        if tables is None or "responses" not in fields:
            logged = rag.read_row(fields) if rag.is_rag_row(fields) else read_call(fields)
            if logged:
                logged.tables = tables if isinstance(fields.get("table"), dict | list) else None
                return [logged]
        if tables is not None:
            return [_read_fields(fields, has_prompt=False)]
        raise InputError(
            "field 'messages': it is missing, and this is no log that dre knows. "
            "Name its fields, as in --map prompt=FIELD --map response=FIELD"
        )

    def _from_fields(self, logged: Logged) -> Iterator[Record]:
        """A line that holds its table in a field, and so needs no taking apart."""
        if own_tables(logged.fields) is None:
            return
        ours = {name: value for name, value in logged.fields.items() if name in _CONTENT}
        others = {name: value for name, value in logged.fields.items() if name not in ours}
        fields = ours | without_credentials(others, self.credentials) | self._overrides
        responses = {} if logged.responses is None else {"responses": logged.responses}
        yield Record.model_validate(fields | responses)

    def _from_chat(self, logged: Logged) -> Iterator[Record]:
        shared = _SHARED_NAMES | (self._field_map.keys() & {"context"})
        cleaned = without_credentials(logged.fields, self.credentials)
        # The question's own words may well speak of keys and tokens.
        cleaned |= {name: logged.fields[name] for name in cleaned.keys() & {"question", "gold"}}
        kept = {
            f"log_{name}" if name in _RECORD_NAMES - shared else name: value
            for name, value in cleaned.items()
            if value is not None or name not in shared
        }
        if not isinstance(kept.get("question", ""), str):
            kept["log_question"] = kept.pop("question")
        return turn_records(replace(logged, fields=kept | self._overrides), self.counts)


def _read_fields(fields: _Fields, *, has_prompt: bool) -> Logged:
    """A record, or a line whose fields have been mapped."""
    prompt, reply = fields.pop("prompt") if has_prompt else None, fields.pop("response", None)
    responses = None if reply is None else read_replies(reply, prompt)
    if not prompt:
        return Logged([], responses, fields)
    tables = own_tables(fields)
    kept = {name: value for name, value in fields.items() if name not in ("table", "tables")}
    return Logged(as_messages(prompt), responses, kept, tables, prefers_tables=True)


def _lines(path: Path) -> Iterator[Line]:
    if starts_with(path, b"PK\x03\x04"):
        return inspect_logs.archive_lines(path)
    return _csv_lines(path) if ".csv" in map(str.lower, path.suffixes) else read_lines(path)


def _csv_lines(path: Path) -> Iterator[Line]:
    """A log is a plain grid, so none of the table readers' guesses about layout apply."""
    text = read_text(path)
    separator = max(",;\t", key=text.partition("\n")[0].count)
    csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_BYTES))
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    rows = (row for row in reader if "".join(row).strip())
    try:
        header = [name.strip() for name in next(rows, [])]
        for number, row in enumerate(rows, 1):
            if len(row) != len(header):
                raise csv.Error(f"it has {len(row)} fields, and the header has {len(header)}")
            cells = {name: cell for name, cell in zip(header, row, strict=True) if name and cell}
            yield Line(path, number, json.dumps(cells))
    except csv.Error as error:
        raise InputError(f"{path}: line {reader.line_num}: {error}") from None

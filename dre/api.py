"""The Python entry points for judging. See `docs/python.md`."""

import asyncio
import os
import threading
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import closing
from functools import lru_cache
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from dre.concurrency import BackgroundLoop, run_blocking
from dre.errors import InputError, describe_invalid
from dre.io.files import parse_json
from dre.judges import Judge
from dre.judges.cells import CellsJudge
from dre.judges.shared import SharedJudge
from dre.llm import CallOptions
from dre.pipeline import Stage
from dre.pipeline.annotate import Annotate
from dre.records import Record, Response, Turn
from dre.records.columnar import row_json
from dre.records.files import as_records
from dre.records.segments import SplitRule
from dre.tables import Table, as_tables

_this_thread = threading.local()
_loading = threading.RLock()


def load_judge(judge: str, **options: Any) -> Judge:
    """Load a judge once, to pass to `check`, `acheck` or `annotate` many times.

    Args:
        judge: A string, as for `--judge`.
        **options: `concurrency`, `timeout`, `retries`, `cache` (a path) and `no_cache`.
    """
    if options.get("cache"):
        options["cache"] = Path(options["cache"])
    calls = CallOptions(**options)
    return CellsJudge() if judge == "cells" else SharedJudge(judge, calls)


def check(
    table: object,
    response: str,
    question: str = "",
    *,
    context: str = "",
    gold: str | list[str] | None = None,
    judge: str | Judge = "cells",
    history: Sequence[Turn | Mapping[str, str]] = (),
) -> Response:
    """Find the DREs in one response, and return it with `status`, `findings` and `answer`.

    Args:
        table: A pandas or polars frame, a path, a list of records, or a list of rows that begins
            with the header. For several, `{"name": table, …}`.
        response: The model's text, reasoning included.
        question: What the model was asked.
        context: Text that came with the table.
        gold: The right answer, or its parts.
        judge: A string, as for `--judge`, or a `Judge`.
        history: The conversation before the question.
    """
    record = one_record(as_tables(table), response, question, context, gold, history)
    run_blocking(Annotate(as_judge(judge), SplitRule(), with_gold=True)(record))
    return record.responses[0]


async def acheck(
    table: object,
    response: str,
    question: str = "",
    *,
    context: str = "",
    gold: str | list[str] | None = None,
    judge: str | Judge = "cells",
    history: Sequence[Turn | Mapping[str, str]] = (),
) -> Response:
    """`check`, as a coroutine."""
    record = one_record(as_tables(table), response, question, context, gold, history)
    if isinstance(judge, str) and judge != "cells":  # loading may wait for a disk or a server
        judge = await asyncio.to_thread(as_judge, judge)
    await Annotate(as_judge(judge), SplitRule(), with_gold=True)(record)
    return record.responses[0]


def annotate(
    records: Iterable[Record | Mapping[str, Any]] | str | os.PathLike[str],
    judge: str | Judge = "cells",
    *,
    with_gold: bool = True,
) -> Iterator[Record]:
    """Yield an annotated copy of each record, in order, reading only a little ahead.

    Args:
        records: Records, dictionaries in their format, or the path of a file.
        judge: A string, as for `--judge`, or a `Judge`.
        with_gold: Show gold to a judge that reads it. Turn it off if the verdicts are to vote.
    """
    stage = Annotate(CellsJudge() if judge == "cells" else as_judge(judge), SplitRule(), with_gold)
    calls = stage.judge.options if isinstance(stage.judge, SharedJudge) else CallOptions()
    ahead = 1 if stage.is_cpu_bound else calls.records_ahead

    def annotated() -> Iterator[Record]:
        with closing(BackgroundLoop()) as loop:
            yield from run_in_order(stage, as_records(records), ahead, loop)

    return annotated()


def annotate_batch(batch: Any, judge: str | Judge = "cells", *, column: str = "text") -> Any:
    """Annotate one batch of `datasets.map(batched=True)`, or one partition of Dask's.

    A row is one record as a line of JSON in `column`, or else a record's fields as columns. The
    result has the batch's type. Its columns are `record`, the annotated line of JSON, and
    `status`, the worst of its responses'. Both are text, so that all batches have one schema.
    A list of lines or dictionaries, as in a Dask bag, gives a list of annotated lines.
    """
    is_frame = hasattr(batch, "to_dict") and hasattr(batch, "index")
    if is_frame or isinstance(batch, Mapping):
        names = [column] if column in batch else list(batch)
        cells = zip(*(batch[name] for name in names), strict=True)
        rows = [row[0] if column in batch else dict(zip(names, row, strict=True)) for row in cells]
    else:
        rows = list(batch)
    records = list(annotate((_row_fields(row, n) for n, row in enumerate(rows, 1)), judge))
    lines = [record.to_line().decode().rstrip("\n") for record in records]
    columns = {"record": lines, "status": [_worst_status(record) for record in records]}
    if is_frame:
        return type(batch)(columns, index=batch.index, dtype="string")
    return columns if isinstance(batch, Mapping) else lines


def one_record(
    tables: list[Table],
    response: str,
    question: str,
    context: str,
    gold: object,
    history: Sequence[object] = (),
) -> Record:
    fields = {"question": question, "context": context, "gold": gold, "history": history}
    try:
        return Record.model_validate({"tables": tables, "responses": [{"text": response}]} | fields)
    except ValidationError as error:
        raise InputError(describe_invalid(error)) from None


def as_judge(judge: str | Judge) -> Judge:
    """The judge that a string names, kept from an earlier call where possible."""
    if not isinstance(judge, str):
        return judge
    if judge != "cells":
        with _loading:
            shared = _recent_judge(judge, Path.cwd(), frozenset(os.environ.items()))
            shared.reload_if_changed()
        return shared
    if not hasattr(_this_thread, "cells"):
        _this_thread.cells = CellsJudge()
    cells: Judge = _this_thread.cells
    return cells


@lru_cache(maxsize=4)
def _recent_judge(judge: str, *_surroundings: object) -> SharedJudge:
    """The folder and the environment are in the key, since they decide what a string means."""
    return SharedJudge(judge, CallOptions())


def run_in_order(
    stage: Stage, records: Iterable[Record], ahead: int, loop: BackgroundLoop
) -> Iterator[Record]:
    """Yield each record once the stage has changed it, with at most `ahead` in progress."""
    running: deque[tuple[Record, Future[None]]] = deque()

    def finished(left: int) -> Iterator[Record]:
        while len(running) > left:
            record, work = running.popleft()
            work.result()
            yield record

    for record in records:
        running.append((record, loop.submit(stage(record))))
        yield from finished(ahead - 1)
    yield from finished(0)


def _row_fields(row: str | Mapping[str, Any], number: int) -> Any:
    """A batch does not know its place in the file, so a missing id stays blank."""
    fields = parse_json(row if isinstance(row, str) else row_json(row), number)
    return {"id": ""} | fields if isinstance(fields, dict) else fields


def _worst_status(record: Record) -> str:
    statuses = {response.status for response in record.responses}
    return "dre" if "dre" in statuses else "clean" if statuses == {"clean"} else "unknown"

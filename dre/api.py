"""The Python entry point."""

import asyncio
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from pydantic import ValidationError

from dre.errors import InputError, describe_invalid
from dre.judges import Judge
from dre.judges.loading import load_judge
from dre.llm import Session
from dre.pipeline.annotate import Annotate
from dre.records import Record, Response
from dre.records.segments import SplitRule
from dre.tables import as_table

_Result = TypeVar("_Result")


def check(
    table: object,
    response: str,
    question: str = "",
    *,
    context: str = "",
    gold: str | list[str] | None = None,
    judge: str | Judge = "cells",
) -> Response:
    """Find the DREs in one response.

    `table` is a pandas or polars frame, a path, a list of records, or a list of rows that
    begins with the header. The result has `status`, `findings`, `segments` and `answer`.
    """
    record = one_record(as_table(table), response, question, context, gold)
    if not record.table.rows:
        raise InputError("the table has a header but no rows")

    async def annotate() -> None:
        async with Session() as session:
            loaded = load_judge(judge, session) if isinstance(judge, str) else judge
            await Annotate(loaded, SplitRule(), with_gold=True)(record)

    run_blocking(annotate())
    return record.responses[0]


def one_record(table: object, response: str, question: str, context: str, gold: object) -> Record:
    fields = {"question": question, "context": context, "gold": gold}
    try:
        return Record.model_validate({"table": table, "responses": [{"text": response}], **fields})
    except ValidationError as error:
        raise InputError(describe_invalid(error)) from None


def run_blocking(work: Coroutine[Any, Any, _Result]) -> _Result:
    """Wait for a coroutine, even inside a notebook, whose event loop is already running."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(asyncio.run, work).result()
    return asyncio.run(work)

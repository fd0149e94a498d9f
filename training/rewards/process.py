"""A reward for generators: a right answer, reached by reading the table faithfully.

A response earns `ANSWER` for the right answer, and `READING` if it cites a cell that bears on the
question and the judge finds no DRE. A DRE costs exactly what silence does, so however often a model
slips, it never gains by hiding its work.
"""

import asyncio
import threading
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Future
from functools import cache
from typing import Any

from dre.errors import InputError
from dre.judges.loading import load_judge
from dre.llm import CallOptions, Session
from dre.llm.calls import with_reasoning
from dre.pipeline.annotate import Annotate
from dre.pipeline.prompts import build_prompt
from dre.records import Record, Response
from dre.records.segments import SplitRule
from dre.tables import TableFormat
from training.rewards.evidence import shows_evidence

ANSWER, READING = 0.7, 0.3

_KEPT_FIELDS = {"dataset", "question", "context", "table", "gold", "gold_canonical"}
_STARTING = threading.Lock()


def generator_rows(
    records: Iterable[Record], table_format: TableFormat = "json"
) -> list[dict[str, Any]]:
    """Questions as the rows of a dataset that verl and TRL both take."""
    rows: list[dict[str, Any]] = []
    for index, record in enumerate(records):
        if not record.gold or not record.question:
            raise InputError(f"record {record.id}: a reward needs its question and its gold answer")
        (message,) = build_prompt(record, table_format, "plain")
        rows.append(
            {
                "data_source": record.dataset or "dre",
                "prompt": [{"role": message.role, "content": message.content}],
                "ability": "table_qa",
                "reward_model": {"style": "rule", "ground_truth": ", ".join(record.gold)},
                "extra_info": {
                    "index": index,
                    "record": record.model_dump_json(include=_KEPT_FIELDS),
                },
            }
        )
    return rows


def verl_process_reward(
    data_source: str,
    solution_str: str,
    ground_truth: str,
    extra_info: Mapping[str, Any],
    judge: str = "cells",
    **_: Any,
) -> dict[str, float]:
    return _submit(judge, extra_info["record"], solution_str).result()


def trl_process_reward(judge: str = "cells") -> Callable[..., list[float]]:
    def process_reward(
        completions: list[list[dict[str, str]]], extra_info: list[dict[str, Any]], **_: Any
    ) -> list[float]:
        pending = [
            _submit(judge, info["record"], _whole_text(completion[-1]))
            for completion, info in zip(completions, extra_info, strict=True)
        ]
        return [each.result()["score"] for each in pending]

    return process_reward


def _whole_text(message: dict[str, str]) -> str:
    """TRL may have parsed the reasoning out of the reply, and that is where most DREs are."""
    return with_reasoning(message.get("reasoning_content") or "", message.get("content") or "")


async def _score(annotate: Annotate, question: str, text: str) -> dict[str, float]:
    record = Record.model_validate_json(question)
    record.responses = [response := Response(text=text)]
    await annotate(record)
    has_evidence = shows_evidence(record, text)
    is_faithful = has_evidence and response.status == "clean" and bool(response.answer)
    return {
        "score": ANSWER * bool(response.correct) + READING * is_faithful,
        "acc": float(bool(response.correct)),
        "dre": float(response.status == "dre"),
        "unknown": float(response.status == "unknown"),
        "evidence": float(has_evidence),
    }


def _submit(judge: str, question: str, text: str) -> Future[dict[str, float]]:
    with _STARTING:
        annotate, loop = _running_judge(judge)
    return asyncio.run_coroutine_threadsafe(_score(annotate, question, text), loop)


@cache
def _running_judge(judge: str) -> tuple[Annotate, asyncio.AbstractEventLoop]:
    """Trainers call from many threads. One loop lets them share the judge's model and its limit."""
    annotate = Annotate(load_judge(judge, Session(CallOptions(no_cache=True))), SplitRule())
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return annotate, loop

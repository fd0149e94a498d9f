"""A reward for generators: a right answer, reached by reading the table faithfully.

A response earns `ANSWER` for the right answer, and `READING` if it cites a cell that bears on the
question and the judge finds no DRE. A DRE costs exactly what silence does, so however often a model
slips, it never gains by hiding its work.
"""

import json
import threading
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Future
from functools import cache
from typing import Any

from dre.answers import has_final_answer
from dre.concurrency import BackgroundLoop
from dre.errors import InputError
from dre.judges.loading import load_judge
from dre.llm import CallOptions, Session
from dre.pipeline.annotate import Annotate
from dre.pipeline.prompts import build_prompt
from dre.records import Record, Response
from dre.records.segments import REFLECTION_TOKENS, SplitRule, split
from dre.tables import TableFormat
from dre.text.reasoning import open_tag, split_reasoning, template_opened
from training.rewards.completions import Completion, completion_text
from training.rewards.evidence import shows_evidence

ANSWER, READING = 0.7, 0.3

_KEPT_FIELDS = {"dataset", "question", "context", "table", "tables", "history"}
_KEPT_FIELDS |= {"gold", "gold_canonical"}
_CLOSING_LINES = 3  # a box may stand between two lines of `$$`
_STARTING = threading.Lock()


def generator_rows(
    records: Iterable[Record], table_format: TableFormat = "json"
) -> list[dict[str, Any]]:
    """Questions as the rows of a dataset that verl and TRL both take."""
    rows: list[dict[str, Any]] = []
    for index, record in enumerate(records):
        if not record.gold or not record.question:
            raise InputError(f"record {record.id}: a reward needs its question and its gold answer")
        messages = build_prompt(record, table_format, "plain")
        kept = {name: value for name, value in record.to_dict().items() if name in _KEPT_FIELDS}
        rows.append(
            {
                "data_source": record.dataset or "dre",
                "prompt": [{"role": each.role, "content": each.content} for each in messages],
                "ability": "table_qa",
                "reward_model": {"style": "rule", "ground_truth": ", ".join(record.gold)},
                "extra_info": {"index": index, "record": json.dumps(kept)},
            }
        )
    return rows


def verl_process_reward(
    data_source: str,
    solution_str: str,
    ground_truth: str,
    extra_info: Mapping[str, Any],
    judge: str = "cells",
    reasoning_is_open: bool = False,
    **_: Any,
) -> dict[str, float]:
    """Set `reasoning_is_open` if the chat template writes the opening `<think>` itself."""
    return _submit(judge, extra_info["record"], solution_str, reasoning_is_open).result()


def trl_process_reward(
    judge: str = "cells", *, reasoning_is_open: bool = False
) -> Callable[..., list[float]]:
    """The reward, for chat and for text prompts. `reasoning_is_open` is as for verl."""

    def process_reward(
        completions: list[Completion],
        extra_info: list[dict[str, Any]],
        prompts: Iterable[object] = (),
        **_: Any,
    ) -> list[float]:
        texts = list(map(completion_text, completions))
        # All share one template, so a prompt or a rollout that shows the open tag tells of all.
        is_shown = any(isinstance(each, str) and open_tag(each) for each in prompts)
        is_open = reasoning_is_open or is_shown or any(map(template_opened, texts))
        pending = [
            _submit(judge, info["record"], text, is_open)
            for text, info in zip(texts, extra_info, strict=True)
        ]
        return [each.result()["score"] for each in pending]

    return process_reward


def _is_finished(text: str, is_open: bool) -> bool:
    """With no reasoning tag in it, only a final answer at its end shows that a rollout ended."""
    reply = split_reasoning(text, opened=is_open)
    if reply.cut_off or not reply.content.strip():
        return False
    lines = split(reply.content, SplitRule(REFLECTION_TOKENS, None))[-1].split("\n")
    ending = "\n".join([line for line in lines if line.strip()][-_CLOSING_LINES:])
    return bool(reply.reasoning.strip()) or has_final_answer(ending)


async def _score(annotate: Annotate, question: str, text: str, is_open: bool) -> dict[str, float]:
    record = Record.model_validate_json(question)
    record.responses = [response := Response(text=text)]
    await annotate(record)
    has_answer = bool(response.answer) and _is_finished(text, is_open)
    is_right, has_evidence = has_answer and bool(response.correct), shows_evidence(record, text)
    is_faithful = has_answer and has_evidence and response.status == "clean"
    return {
        "score": ANSWER * is_right + READING * is_faithful,
        "acc": float(is_right),
        "dre": float(response.status == "dre"),
        "unknown": float(response.status == "unknown"),
        "evidence": float(has_evidence),
    }


def _submit(judge: str, question: str, text: str, is_open: bool) -> Future[dict[str, float]]:
    with _STARTING:
        annotate, loop = _running_judge(judge)
    return loop.submit(_score(annotate, question, text, is_open))


@cache
def _running_judge(judge: str) -> tuple[Annotate, BackgroundLoop]:
    """Trainers call from many threads. One loop lets them share the judge's model and its limit."""
    session = Session(CallOptions(no_cache=True))
    return Annotate(load_judge(judge, session), SplitRule(), with_gold=True), BackgroundLoop()

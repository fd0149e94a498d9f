"""The Python entry points for filtering. See `docs/filtering.md`."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing
from typing import Any

from pydantic import ValidationError

from critic.resampling.bounds import Bounds
from critic.resampling.resampler import Resampler
from critic.resampling.stage import Resample
from critic.resampling.summary import summarize_resampling
from critic.voting.pooling import Pool
from critic.voting.stage import VoteStage, vote_rule
from critic.voting.stored import judges_to_retry
from critic.voting.summary import summarize_votes
from dre.api import run_in_order
from dre.concurrency import BackgroundLoop, run_blocking
from dre.errors import InputError, describe_invalid
from dre.judges import Judge
from dre.judges.loading import load_judge
from dre.llm import Sampling, Session
from dre.pipeline import Stage
from dre.pipeline.annotate import Annotate
from dre.pipeline.generate import Generate
from dre.pipeline.prompts import PromptStyle
from dre.records import Record
from dre.records.files import as_records
from dre.records.segments import SplitRule
from dre.tables import TableFormat, as_tables

__all__ = ["resample", "sample_and_vote", "summarize_resampling", "summarize_votes", "vote"]

Records = Iterable[Record | Mapping[str, Any]] | str | os.PathLike[str]


def vote(
    records: Records,
    judge: str | Judge | None = None,
    *,
    lazy: bool = False,
    weighted: bool = False,
    oracle: bool = False,
) -> Iterator[Record]:
    """Yield a record for each prompt and model, with all its responses and their `vote`.

    Args:
        records: Records, dictionaries in their format, or the path of a file.
        judge: A string, as for `--judge`, or a `Judge`. By default, the records' own verdicts
            where they have them, and else `cells`.
        lazy: Judge only what can change the winner.
        weighted: Let every answer vote, weighted by the judge's score.
        oracle: Show gold to the judge.
    """
    rule, copies = vote_rule(lazy=lazy, weighted=weighted), as_records(records)

    def votes() -> Iterator[Record]:
        with Pool(keeps_verdicts=judge is None, allows_gold=oracle) as pool:
            for record in copies:
                try:
                    pool.add(record)
                except InputError as error:
                    raise InputError(f"record {record.id}: {error}") from None

            def build(session: Session) -> Stage:
                stored = judges_to_retry(pool.judges_that_failed, session)
                annotate = _annotate(judge or "cells", session, oracle)
                return VoteStage(annotate, judge is None, rule, stored)

            yield from _run(build, iter(pool))

    return votes()


def resample(
    records: Records,
    model: str,
    judge: str | Judge = "cells",
    *,
    max_resamples: int = Bounds.retries,
    max_segments: int | None = Bounds.segments,
    token_budget: int = Bounds.tokens,
    hint: bool = False,
    whole: bool = False,
    oracle: bool = False,
    table_format: TableFormat = "json",
    prompt: PromptStyle = "plain",
    **sampling: float | None,
) -> Iterator[Record]:
    """Yield a copy of each record, with one response whose faulty segments were sampled again.

    The arguments are the flags of `dre resample`. `sampling` takes `temperature`, `top_p`,
    `top_k`, `max_tokens` and `seed`.
    """
    resampler = Resampler(Bounds(max_resamples, max_segments, token_budget), hint, whole)
    try:
        chosen = Sampling.model_validate(sampling)
    except ValidationError as error:
        raise InputError(describe_invalid(error)) from None

    def build(session: Session) -> Stage:
        generate = Generate(session.model(model), 1, table_format, prompt, chosen)
        return Resample(generate, _annotate(judge, session, oracle), resampler)

    return _run(build, as_records(records))


def sample_and_vote(
    table: object,
    question: str,
    *,
    model: str,
    judge: str | Judge = "cells",
    samples: int = 8,
    context: str = "",
    seed: int | None = None,
) -> Record:
    """Ask a model up to `samples` times, and stop as soon as the filtered vote is settled.

    `table` is what `dre.check` takes. The result's `vote.answer` is the winner, and `responses`
    holds the samples that were needed.
    """
    if samples < 1:
        raise InputError("samples must be at least 1")
    record = Record(tables=as_tables(table), question=question, context=context)

    async def run() -> None:
        async with Session() as session:
            generate = Generate(session.model(model), samples, sampling=Sampling(seed=seed))
            generate.stamp(record)
            stage = VoteStage(_annotate(judge, session, oracle=False))
            await stage.sample_and_vote(record, lambda n: generate.sample(record, n), samples)

    run_blocking(run())
    return record


def _annotate(judge: str | Judge, session: Session, oracle: bool) -> Annotate:
    loaded = load_judge(judge, session) if isinstance(judge, str) else judge
    return Annotate(loaded, SplitRule(), with_gold=oracle)


def _run(build: Callable[[Session], Stage], records: Iterator[Record]) -> Iterator[Record]:
    session = Session()

    async def start() -> Stage:
        return build(session)  # on the loop, since the cache belongs to the thread that opens it

    with closing(BackgroundLoop()) as loop:
        try:
            stage = loop.submit(start()).result()
            ahead = 1 if stage.is_cpu_bound else session.options.records_ahead
            yield from run_in_order(stage, records, ahead, loop)
        finally:
            loop.submit(session.__aexit__()).result()

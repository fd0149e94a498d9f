"""The Python entry point."""

from critic.voting.stage import VoteStage
from dre.api import run_blocking
from dre.errors import InputError
from dre.judges.loading import load_judge
from dre.llm import Sampling, Session
from dre.pipeline.annotate import Annotate
from dre.pipeline.generate import Generate
from dre.records import Record
from dre.records.segments import SplitRule
from dre.tables import as_table


def sample_and_vote(
    table: object,
    question: str,
    *,
    model: str,
    judge: str = "cells",
    samples: int = 8,
    context: str = "",
    seed: int | None = None,
) -> Record:
    """Ask a model up to `samples` times, and stop as soon as the filtered vote is settled.

    The result's `vote.answer` is the winner, and `responses` holds the samples that were drawn.
    """
    if samples < 1:
        raise InputError("samples must be at least 1")
    record = Record(table=as_table(table), question=question, context=context)

    async def run() -> None:
        async with Session() as session:
            generate = Generate(session.model(model), samples, sampling=Sampling(seed=seed))
            generate.stamp(record)
            stage = VoteStage(Annotate(load_judge(judge, session), SplitRule()))
            await stage.sample_and_vote(record, lambda n: generate.sample(record, n), samples)

    run_blocking(run())
    return record

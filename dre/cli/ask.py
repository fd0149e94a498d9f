from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option, echo

from dre.cli import options
from dre.llm import CallOptions

if TYPE_CHECKING:
    from dre.llm import Sampling
    from dre.records import Response


@options.call_flags(without=["concurrency"])
@options.sampling_flags
def ask(
    table: options.TableFile,
    question: Annotated[str, Argument()],
    model: options.ModelString,
    evidence: options.Evidence = "text",
    more: options.MoreTables = None,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    table_format: options.TableFormat = "json",
    lessons: options.Lessons = None,
    judge: options.JudgeString = "cells",
    page: Annotated[
        Path | None, Option("-o", "--output", metavar="OUT.html", help="A page with the charts.")
    ] = None,
    *,
    sampling: "Sampling",
    calls: CallOptions,
    overwrite: options.Overwrite = False,
    as_json: options.AsJson = False,
) -> None:
    """Experimental: answer by querying or plotting a table.

    Exits 1 if the answer has a DRE, and 3 if there is no answer.
    """
    from dre.cli.check import read_all_tables
    from dre.cli.running import run_in
    from dre.errors import InputError
    from dre.evaluation.scoring import Scoring
    from dre.evaluation.sources import as_sources
    from dre.io.writing import is_our_page, refuse_existing, refuse_same_file
    from dre.judges.loading import load_judge
    from dre.llm import Session
    from dre.llm.briefing import load_briefing
    from dre.pipeline.annotate import Annotate
    from dre.pipeline.generate import Generate, load_agent
    from dre.records import Record
    from dre.records.segments import SplitRule
    from dre.report.page import write_report
    from dre.report.terminal import plain, show_response, show_steps

    if not question.strip():
        raise InputError("the question is empty")
    paths, session = [table, *(more or [])], Session(calls)
    if page:
        refuse_same_file(page, paths)
        refuse_existing(page, overwrite or is_our_page)
    record = Record(id="ask", question=question, tables=read_all_tables(paths, sheet, encoding))
    generate = Generate(
        session.model(model),
        table_format=table_format,
        sampling=sampling,
        briefing=load_briefing(lessons),
        agent=load_agent(evidence),
    )
    annotate = Annotate(load_judge(judge, session), SplitRule())

    async def work() -> None:
        await generate(record)
        await annotate(record)

    run_in(session, work())
    (response,) = record.responses
    if as_json:
        options.print_json(response.to_dict())
    elif not response.failure:
        show_steps(response)
        show_response(record.tables, response)
    if page:
        write_report(Scoring(as_sources([record])), page, has_rates=False, overwrite=overwrite)
        echo(f"The steps and charts are in {page}", err=True)
    if cause := _why_no_answer(response):
        echo(plain(f"No answer: {cause}.").plain, err=True)
    if response.status == "dre":
        raise Exit(options.FOUND_DRE)
    if cause or response.status != "clean":
        raise Exit(options.FAILED_CALLS)


def _why_no_answer(response: "Response") -> str | None:
    from dre.answers.extract import has_final_answer

    if response.failure or (response.answer and has_final_answer(response.text)):
        return response.failure
    steps = response.agent_steps or []
    cause = "ran out of turns or tokens" if response.cut_off else "stated no final answer"
    failed = sum(bool(step.error) for step in steps)
    return f"the model {cause}" + f", and {failed} of its {len(steps)} steps failed" * bool(failed)

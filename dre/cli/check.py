from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from dre.cli import options


def check(
    table: Annotated[Path, Argument(help="CSV, TSV, XLSX, JSON, Markdown, HTML or Parquet.")],
    response: Annotated[Path, Argument(help="A text file, or - for standard input.")],
    question: Annotated[str, Option(metavar="Q", help="The question that was asked.")] = "",
    context: Annotated[Path | None, Option(help="A file of text that came with the table.")] = None,
    gold: Annotated[list[str] | None, Option(help="The right answer; repeat for parts.")] = None,
    judge: options.JudgeString = "cells",
    sheet: Annotated[str | None, Option(help="Which sheet or table: a name or number.")] = None,
    encoding: Annotated[str | None, Option(help="The table's, if it is guessed wrongly.")] = None,
    segments: options.Segments = "paragraphs",
    reflection_token: options.ReflectionTokens = None,
    segment_length: options.SegmentLength = 1000,
    timeout: options.Timeout = 600,
    retries: options.Retries = 3,
    cache: options.CachePath = None,
    no_cache: options.NoCache = False,
    as_json: options.AsJson = False,
) -> None:
    """Check one response against one table.

    Exits 1 if it finds a DRE.
    """
    import sys

    from dre.api import one_record
    from dre.cli.running import run_in
    from dre.errors import InputError
    from dre.io.files import decode, read_text
    from dre.judges.loading import load_judge
    from dre.llm import CallOptions, Session
    from dre.pipeline.annotate import Annotate
    from dre.report.terminal import show_response
    from dre.tables import read_table

    session = Session(CallOptions(1, timeout, retries, cache, no_cache))
    rule = options.split_rule(segments, reflection_token, segment_length)
    stage = Annotate(load_judge(judge, session), rule, with_gold=True)
    cells = read_table(table, sheet=sheet, encoding=encoding)
    if not cells.rows:
        raise InputError(f"{table}: the table has a header but no rows")
    text = decode(sys.stdin.buffer.read()) if str(response) == "-" else read_text(response)
    if not text.strip():
        raise InputError(f"{response}: the response is empty")
    background = read_text(context) if context else ""
    try:
        record = one_record(cells, text, question, background, gold)
    except InputError as error:
        raise InputError(f"{response}: {error}") from None
    run_in(session, stage(record))

    checked = record.responses[0]
    if as_json:
        options.print_json(checked.to_dict())
    else:
        show_response(cells, checked)
    if checked.status != "clean":
        raise Exit(options.FOUND_DRE if checked.status == "dre" else options.FAILED_CALLS)

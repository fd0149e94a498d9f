from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from dre.cli import options
from dre.llm import CallOptions

if TYPE_CHECKING:
    from dre.records.segments import SplitRule
    from dre.tables import Table


@options.call_flags(without=["concurrency"], defaults=CallOptions(concurrency=1))
@options.segment_flags
def check(
    table: options.TableFile,
    response: Annotated[Path, Argument(help="A text file, or - for standard input.")],
    more: options.MoreTables = None,
    question: Annotated[str, Option(metavar="Q", help="The question that was asked.")] = "",
    context: Annotated[Path | None, Option(help="A file of text that came with the table.")] = None,
    gold: Annotated[list[str] | None, Option(help="The right answer; repeat for parts.")] = None,
    judge: options.JudgeString = "cells",
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    *,
    rule: "SplitRule",
    calls: CallOptions,
    as_json: options.AsJson = False,
) -> None:
    """Check one response against its tables.

    Exits 1 if it finds a DRE.
    """
    import sys

    from dre.api import one_record
    from dre.cli.running import run_in
    from dre.errors import InputError
    from dre.io.files import decode, read_text
    from dre.judges.loading import load_judge
    from dre.llm import Session
    from dre.pipeline.annotate import Annotate
    from dre.report.terminal import show_response

    session = Session(calls)
    stage = Annotate(load_judge(judge, session), rule, with_gold=True)
    tables = read_all_tables([table, *(more or [])], sheet, encoding)
    text = decode(sys.stdin.buffer.read()) if str(response) == "-" else read_text(response)
    if not text.strip():
        raise InputError(f"{response}: the response is empty")
    background = read_text(context) if context else ""
    try:
        record = one_record(tables, text, question, background, gold)
    except InputError as error:
        raise InputError(f"{response}: {error}") from None
    run_in(session, stage(record))

    checked = record.responses[0]
    if as_json:
        options.print_json(checked.to_dict())
    else:
        show_response(tables, checked)
    if checked.status != "clean":
        raise Exit(options.FOUND_DRE if checked.status == "dre" else options.FAILED_CALLS)


def read_all_tables(paths: list[Path], sheet: str | None, encoding: str | None) -> list["Table"]:
    """Every table of every file. Among several files, an untitled table takes its file's name."""
    from dre.tables import read_tables

    tables = []
    for number, path in enumerate(paths):
        for table in read_tables(path, sheet=None if number else sheet, encoding=encoding).values():
            if len(paths) > 1 and not table.title:
                table.title = path.name.partition(".")[0]
            tables.append(table)
    return tables

"""`dre audit`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, echo

from dre.cli import options
from dre.errors import InputError
from dre.llm import CallOptions

_DATA = "csv tsv xlsx xlsm xls ods parquet json jsonl ndjson".split()


@options.call_flags()
def audit(
    reports: Annotated[
        list[Path], Argument(metavar="REPORT...", help="Markdown, HTML, DOCX or a notebook.")
    ],
    tables: Annotated[
        list[Path] | None,
        Option("--table", metavar="FILE", help="A source, with all its sheets. Repeatable."),
    ] = None,
    page: Annotated[
        Path | None,
        Option("-o", "--output", metavar="OUT.html", help="Write the audit as an HTML page."),
    ] = None,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace an output that dre did not write.")
    ] = False,
    strict: Annotated[
        bool, Option("--strict", help="Exit 1 on a missing reference or uncited source too.")
    ] = False,
    rubric: Annotated[
        str | None,
        Option(metavar="JUDGE", help="Experimental: a model that grades the writing and figures."),
    ] = None,
    checklist: Annotated[
        Path | None, Option(metavar="FILE", help="For --rubric: one requirement on each line.")
    ] = None,
    judge: options.JudgeString = "cells",
    as_json: options.AsJson = False,
    *,
    calls: CallOptions,
) -> None:
    """Check a written report against its tables.

    Exits 1 if it finds a contradiction.
    """
    from dre.audit.auditing import audit_reports
    from dre.audit.readers import read_report
    from dre.audit.results import Audit
    from dre.audit.rubric import read_checklist, score_report
    from dre.audit.sources import read_sources
    from dre.audit.views import print_audit, render_page
    from dre.cli.running import run_in
    from dre.io.writing import is_our_page, refuse_existing, refuse_same_file, write_page
    from dre.judges.loading import load_judge
    from dre.llm import Session

    # In `--table a.csv b.csv`, the second arrives as a report.
    files = [*(tables or []), *filter(is_data, reports)]
    if not (reports := [each for each in reports if not is_data(each)]):
        raise InputError("name a report: Markdown, HTML, DOCX or a notebook")
    if checklist and not rubric:
        raise InputError("--checklist needs --rubric, the model that checks it")
    if rubric and len(reports) > 1:
        raise InputError("--rubric grades one report; name one")
    if page:
        refuse_same_file(page, [*reports, *files, *filter(None, [checklist])])
        refuse_existing(page, overwrite or is_our_page)
    session = Session(calls)
    sources, checker = read_sources(files), load_judge(judge, session)
    grader = session.model(rubric) if rubric else None
    items = read_checklist(checklist) if checklist else []

    async def work() -> Audit:
        found = await audit_reports(reports, sources, checker)
        if grader:
            found.rubric = await score_report(
                reports[0], read_report(reports[0]), found, grader, items
            )
        return found

    result = run_in(session, work())
    if as_json:
        options.print_json(result.to_dict())
    else:
        print_audit(result)
    if page:
        write_page(page, render_page(result), overwrite=overwrite)
    if any(p.is_contradiction or (strict and p.kind != "not checked") for p in result.problems):
        raise Exit(options.FOUND_DRE)
    if failed := [claim for claim in result.claims if claim.error]:
        echo(f"{len(failed)} claims got no verdict: {failed[0].error}", err=True)
        raise Exit(options.FAILED_CALLS)
    if lacking := [name for name, score in result.rubric.items() if score.has_failed]:
        echo(f"No grade for {', '.join(lacking)}. The same command retries.", err=True)
        raise Exit(options.FAILED_CALLS)


def is_data(path: Path) -> bool:
    return Path(path.name.lower().removesuffix(".gz")).suffix[1:] in _DATA

"""`dre write`."""

import os
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Exit, Option, echo

from dre.cli import options
from dre.cli.audit import is_data
from dre.errors import InputError, printable
from dre.llm import CallOptions

if TYPE_CHECKING:
    from dre.agents.writing.run import Outcome
    from dre.llm import Sampling


@options.call_flags(without=["concurrency"])
@options.sampling_flags
def write(
    task: Annotated[
        str, Argument(metavar="TASK", help="What the report is to do, or a file that says so.")
    ],
    model: options.ModelString,
    output: Annotated[
        Path, Option("-o", "--output", metavar="REPORT.md", help="REPORT.html goes beside it.")
    ],
    more: Annotated[list[Path] | None, Argument(metavar="FILE", hidden=True)] = None,
    tables: Annotated[
        list[Path] | None,
        Option("--table", metavar="FILE...", help="Tables, with all their sheets."),
    ] = None,
    sources: Annotated[
        list[Path] | None, Option("--source", metavar="FILE...", help="Documents and images.")
    ] = None,
    rewrites: Annotated[
        int, Option(min=0, help="How often a section with findings may be written again.")
    ] = 2,
    until: Annotated[
        Literal["plan", "figures", "write", "polish"],
        Option(help="Stop after this stage, to read or edit its files."),
    ] = "polish",
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace a report that was edited, or is of another run.")
    ] = False,
    judge: options.JudgeString = "cells",
    *,
    sampling: "Sampling",
    calls: CallOptions,
) -> None:
    """Experimental: write a report whose numbers are audited.

    Exits 1 if a number stays contradicted.
    """
    from dre.agents import require_extra

    require_extra()
    from dre.agents.writing.materials import Materials
    from dre.agents.writing.outputs import Outputs
    from dre.agents.writing.run import write_report
    from dre.cli.running import run_in
    from dre.io.files import read_text
    from dre.judges.loading import load_judge
    from dre.llm import CallFailed, Session

    # In `--table a.csv b.csv`, the second arrives as an argument.
    others = [*(sources or []), *(more or [])]
    tables = [*(tables or []), *filter(is_data, others)]
    inputs = [*tables, *others]
    if os.path.isfile(task):  # noqa: PTH113, as Path's own raises for a long text
        if is_data(Path(task)):
            raise InputError(f"{task}: this is a table. Give the task first, in quotes")
        inputs.append(Path(task))
        task = read_text(Path(task))
    if not task.strip():
        raise InputError("the task is empty; say what the report is to do")
    outputs, session = Outputs(output, inputs, overwrite), Session(calls)
    work = write_report(
        task.strip(),
        Materials(tables, others),
        outputs,
        session.model(model),
        sampling,
        load_judge(judge, session),
        max_rewrites=rewrites,
        until=until,
        progress=_say,
    )
    try:
        outcome = run_in(session, work)
    except CallFailed as failure:
        _say(f"error: {failure}")
        _say("No report was written. The same command retries, and keeps the finished stages.")
        raise Exit(options.FAILED_CALLS) from None
    _finish(outcome, output, outputs.page)


def _finish(outcome: "Outcome", output: Path, page: Path) -> None:
    counts = Counter(each.status for each in outcome.numbers or ())
    for each in outcome.numbers or ():
        if each.status in ("contradicted", "untraced"):
            note = each.note if each.status == "contradicted" else each.words
            print(printable(f"{output}:{each.place.line}: {each.status}: {note}"))
    for name in outcome.unresolved:
        print(f"{output}: missing reference: there is no {name}")
    if outcome.numbers is None:
        print(printable(f"Stopped. The stages' files are in {outcome.folder}."))
    else:
        print(
            f"Numbers: {counts['quoted'] + counts['derived']} traced to cells, {counts['cited']} "
            f"to documents, {counts['untraced']} untraced, {counts['contradicted']} contradicted."
        )
        if not counts["quoted"] + counts["derived"]:
            _say("No number was traced to a cell, so the audit vouches for none of this report.")
        print(printable(f"Wrote {output} and {page}."))
    for failure in outcome.failures:
        _say(f"{failure}. The same command retries it; or drop it from plan.json.")
    if counts["contradicted"] or outcome.failures:
        raise Exit(options.FOUND_DRE if counts["contradicted"] else options.FAILED_CALLS)


def _say(text: str) -> None:
    echo(printable(" ".join(text.split())), err=True)

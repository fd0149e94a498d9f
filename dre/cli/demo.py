from pathlib import Path
from typing import Annotated

from typer import Option

from dre.cli import options

_NOTE = "The demo's tables, responses and model names are made up, so its rates measure nothing."


def demo(
    folder: Annotated[Path, Option("-o", "--output", help="The folder to write.")] = Path(
        "dre-demo"
    ),
    overwrite: options.Overwrite = False,
) -> None:
    """Annotate, score and report the bundled examples."""
    from importlib.resources import files

    from dre.concurrency import run_blocking
    from dre.io.writing import is_our_page, open_output, refuse_existing
    from dre.judges.cells import CellsJudge
    from dre.pipeline import run_stage
    from dre.pipeline.annotate import Annotate
    from dre.records.files import read_records
    from dre.records.segments import SplitRule
    from dre.report.api import score
    from dre.report.page import write_report
    from dre.report.terminal import show_response
    from dre.report.terminal_scores import show_scores

    source, annotated = folder / "demo.jsonl", folder / "demo.annotated.jsonl"
    page, examples = folder / "report.html", (files("dre") / "demo" / "demo.jsonl").read_bytes()
    is_ours = source.is_file() and source.read_bytes() == examples
    refuse_existing(page, overwrite or is_our_page)
    refuse_existing(annotated, overwrite or (lambda _: is_ours))
    with open_output(source, overwrite=overwrite) as file:
        file.write(examples)
    stage = Annotate(CellsJudge(), SplitRule())
    run_blocking(run_stage(stage, source, annotated, "overwrite" if overwrite else "refresh"))
    scores = score(annotated)
    write_report(scores.scoring, page, note=_NOTE, overwrite=overwrite)

    records = read_records(annotated)
    record, response = next((r, x) for r in records for x in r.responses if x.status == "dre")
    print(f"{_NOTE}\n\nQuestion: {record.question}\n")
    show_response(record.tables, response)
    show_scores(scores)
    print(f"\nOpen {page} to browse every response. To filter and vote, run:")
    print(f"  dre vote {annotated} -o {folder / 'demo.voted.jsonl'}")

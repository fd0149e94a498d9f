from pathlib import Path
from typing import Annotated

from typer import Option

_NOTE = "The demo's tables, responses and model names are made up, so its rates measure nothing."


def demo(
    folder: Annotated[Path, Option("-o", "--output", help="The folder to write.")] = Path(
        "dre-demo"
    ),
) -> None:
    """Run the main job on bundled examples."""
    import asyncio
    from importlib.resources import files

    from dre.evaluation.metrics import Scores
    from dre.io.writing import replacing
    from dre.judges.cells import CellsJudge
    from dre.pipeline import run_stage
    from dre.pipeline.annotate import Annotate
    from dre.records.files import read_records
    from dre.records.segments import SplitRule
    from dre.report.page import write_report
    from dre.report.terminal import show_response, show_scores

    source, annotated = folder / "demo.jsonl", folder / "demo.annotated.jsonl"
    page = folder / "report.html"
    with replacing(source) as file:
        file.write((files("dre") / "demo" / "demo.jsonl").read_bytes())
    asyncio.run(run_stage(Annotate(CellsJudge(), SplitRule()), source, annotated, "overwrite"))
    records = list(read_records(annotated))
    write_report(records, page, note=_NOTE)

    record, response = next((r, x) for r in records for x in r.responses if x.status == "dre")
    print(f"{_NOTE}\n\nQuestion: {record.question}\n")
    show_response(record.table, response)
    show_scores({"groups": Scores(records).summary()})
    print(f"\nOpen {page} to browse every response. To filter and vote, run:")
    print(f"  dre vote {annotated} -o {folder / 'demo.voted.jsonl'}")

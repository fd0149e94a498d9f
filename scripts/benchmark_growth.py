"""Time and memory at one size and at ten times that size, each in a process of its own.

Usage: python -m scripts.benchmark_growth [WORD]

With a word, only the jobs that have it in their name are run.
"""

import asyncio
import json
import multiprocessing
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import openpyxl

import dre
from dre.audit.auditing import audit_reports
from dre.audit.sources import Source
from dre.judges.cells import CellsJudge
from dre.pipeline import run_stage
from dre.pipeline.annotate import Annotate
from dre.records.segments import SplitRule
from dre.tables import render_table
from dre.tables.in_text import find_tables

Job = Callable[[], object]
LOOPS = (
    "Crew 7 has 49 points, ",
    "Wait, Crew 7 has 48 points. ",
    "- Crew 7: 49\n",
    "| Crew 7 | Club 7 | 49 |\n",
    "49 + ",
    "7 - 9 ",
    "Final Answer: ",
    "\\boxed{",
    '{"answer": ',
    "<think>",
    "9",
    " ",
)


def league(rows: int) -> dre.Table:
    cells = [[f"Crew {n}", f"Club {n % 50}", str(n * 7), f"{n % 997 / 10}%"] for n in range(rows)]
    return dre.Table(header=["Crew", "Club", "Points", "Share"], rows=cells)


def indexing(rows: int, _folder: Path) -> Job:
    return partial(dre.check, league(rows), "Crew 7 has 48 points.")


def reading(suffix: str, rows: int, folder: Path) -> Job:
    path, table = folder / f"table.{suffix}", league(rows)
    if suffix == "xlsx":
        book = openpyxl.Workbook(write_only=True)
        sheet = book.create_sheet()
        for row in (table.header, *table.rows):
            sheet.append(row)
        book.save(path)
    elif suffix == "html":
        lines = ("<tr><td>" + "<td>".join(row) for row in (table.header, *table.rows))
        path.write_text("<table>" + "\n".join(lines))
    else:
        path.write_text(render_table(table, suffix))
    return partial(dre.read_table, path)


def finding(rows: int, _folder: Path) -> Job:
    return partial(find_tables, f"Look:\n\n{render_table(league(rows), 'csv')}\n\nWho won?")


def looping(phrase: str, characters: int, _folder: Path) -> Job:
    return partial(dre.check, league(20), phrase * (characters // len(phrase)))


def auditing(sentences: int, folder: Path) -> Job:
    path, sources = folder / "report.md", [Source("league", league(50))]
    lines = (
        f"Crew {n % 50} had {n % 50 * 7} points.\n" + "\n" * (n % 4 == 0) for n in range(sentences)
    )
    path.write_text("".join(lines))
    return lambda: asyncio.run(audit_reports([path], sources, CellsJudge()))


def records_file(count: int, folder: Path, *, annotated: bool) -> Path:
    """Two models' answers to `count` / 2 questions, each on a table of its own."""
    text = "Crew 3 has 20 points, and Crew 4 has 28.\n\nFinal Answer: Crew 4"
    response = dre.check(league(20), text).to_dict() if annotated else {"text": text}
    path = folder / "records.jsonl"
    with path.open("w") as file:
        for number in range(count):
            table = league(20).model_dump()
            table["rows"][-1][2] = str(number // 2)
            fields = {"model": "ab"[number % 2], "question": "Who leads?", "gold": "Crew 4"}
            fields |= {"judge": "cells"} if annotated else {}
            file.write(json.dumps(fields | {"table": table, "responses": [response]}) + "\n")
    return path


def annotating(count: int, folder: Path) -> Job:
    source = records_file(count, folder, annotated=False)
    stage = Annotate(CellsJudge(), SplitRule())
    return lambda: asyncio.run(run_stage(stage, source, folder / "annotated.jsonl", jobs=1))


def scoring(count: int, folder: Path) -> Job:
    source = records_file(count, folder, annotated=True)
    return partial(dre.score, source, by=["size", "row"], compare=True)


JOBS: dict[str, tuple[Callable[[int, Path], Job], int]] = {
    "Index a table, rows": (indexing, 10_000),
    **{
        f"Read {suffix}, rows": (partial(reading, suffix), 5_000)
        for suffix in ("csv", "markdown", "json", "html", "xlsx")
    },
    "Find a table in a prompt, rows": (finding, 2_000),
    "Annotate, records": (annotating, 1_000),
    "Score and compare, records": (scoring, 2_000),
    "Audit, sentences": (auditing, 300),
    **{f"Loop of {each!r}, characters": (partial(looping, each), 10_000) for each in LOOPS},
}


def measure(name: str, size: int) -> tuple[float, float]:
    """CPU seconds, and the megabytes that the process grew by, its input included."""
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    with tempfile.TemporaryDirectory() as folder:
        job = JOBS[name][0](size, Path(folder))
        started = time.process_time()
        job()
        seconds = time.process_time() - started
    return seconds, (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1024


def main(word: str = "") -> None:
    dre.check(league(3), "Crew 1 has 7 points.")  # so that imports are not timed
    with tempfile.TemporaryDirectory() as folder:
        scoring(4, Path(folder))()
    with multiprocessing.get_context("fork").Pool(1, maxtasksperchild=1) as pool:
        for name, (_, size) in JOBS.items():
            if word in name:
                small, large = (pool.apply(measure, (name, each)) for each in (size, 10 * size))
                print(
                    f"{name:<50}{size:>7,} ×10  {small[0]:6.2f} → {large[0]:6.2f} s"
                    f"  {small[1]:5.0f} → {large[1]:5.0f} MB",
                    flush=True,
                )


if __name__ == "__main__":
    main(*sys.argv[1:2])

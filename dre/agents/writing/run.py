"""Write a report in the four stages of TVIR (arXiv 2606.02320): plan, figures, write and polish.

It departs from TVIR in three ways: the sources are the user's files and not the web, each section
is audited and rewritten, and the polisher is code.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from dre.agents.writing.author import Author, NoUsableReply, digest_of
from dre.agents.writing.checking import Checker
from dre.agents.writing.figures import Exhibit, make_exhibit
from dre.agents.writing.materials import Materials
from dre.agents.writing.outputs import Outputs
from dre.agents.writing.planning import make_plan
from dre.agents.writing.polishing import Section, picture_name, polish
from dre.agents.writing.prose import one_line
from dre.agents.writing.sections import SectionWriter
from dre.agents.writing.views import render_markdown, render_page
from dre.audit.results import Figure
from dre.judges import Judge
from dre.llm import Model, Sampling


@dataclass
class Outcome:
    folder: Path  # of the stages' files
    numbers: list[Figure] | None = None  # None until the report is written
    unresolved: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)  # figures that were left out


async def write_report(
    task: str,
    materials: Materials,
    outputs: Outputs,
    model: Model,
    sampling: Sampling,
    judge: Judge,
    *,
    max_rewrites: int,
    until: Literal["plan", "figures", "write", "polish"],
    progress: Callable[[str], None],
) -> Outcome:
    files = [(file.name, file.digest) for file in materials.files]
    settings = sampling.given() | {"max_tokens": None}  # raising it keeps the finished stages
    with outputs.run_folder(digest_of(task, files, model.identity, settings)) as folder:
        author, checker = Author(model, sampling, folder), Checker(materials, judge)
        outcome = Outcome(folder)

        progress(f"Plan: {folder / 'plan.json'}")
        plan = await make_plan(author, task, materials)
        if until == "plan":
            return outcome

        exhibits, counts = [list[Exhibit]() for _ in plan.sections], Counter[str]()
        for planned, made in zip(plan.sections, exhibits, strict=True):
            for figure in planned.figures:
                counts[kind := "Table" if figure.kind == "table" else "Figure"] += 1
                label = f"{kind} {counts[kind]}"
                progress(f"{label}: {figure.shows}")
                try:
                    made.append(await make_exhibit(author, task, materials, checker, label, figure))
                except NoUsableReply as failure:
                    outcome.failures.append(f"{figure.shows!r} was left out: {failure}")
        if until == "figures":
            return outcome

        writer = SectionWriter(author, task, materials, checker, plan, max_rewrites)
        sections: list[Section] = []
        for planned, made in zip(plan.sections, exhibits, strict=True):
            progress(f"Section {len(sections) + 1} of {len(plan.sections)}: {planned.heading}")
            sections.append(await writer.write(planned, made, sections))
        if until == "write":
            return outcome

        report = polish(one_line(plan.title), sections, materials.files, outputs.pictures.name)
        numbers = await checker.check(report.text, report.sources)
        outputs.write(
            folder,
            render_markdown(report, numbers),
            render_page(report, numbers, checker.queries),
            {picture_name(each): each.png for each in report.exhibits if each.png},
        )
        outcome.numbers, outcome.unresolved = numbers, report.unresolved
        return outcome

"""Stage 1: an outline whose sections have notes with sources, queries, and the figures needed."""

from typing import Annotated, Any, Literal

from pydantic import Field, StringConstraints

from dre.agents.sandbox import ToolError
from dre.agents.writing.author import Author, Shape
from dre.agents.writing.materials import Materials, block
from dre.audit.references import SOURCES_HEADING
from dre.judges.annotator.prompt import NUMBER, TEXT, strict_object
from dre.llm import Message

Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]

_ASK = """Plan the report. Each section will be written apart, from its notes and the sources \
that they cite, so give it all that it needs. Plan no list of sources. Reply with one JSON object:

{"title": "…", "sections": [{
  "heading": "…",
  "notes": [{"text": "a finding to report", "sources": [the numbers of its sources]}],
  "queries": [{"title": "…", "sql": "one DuckDB SELECT"}],
  "figures": [{"kind": "chart", "table" or "image", "shows": "…", "source": an image's, or 0}]
}]}

Add a query for each total, rate or ranking that the section needs and no cell holds. Its writer \
gets the result, so name the columns in plain words, with units, and round them. Plan a figure \
only where it makes a point. What an image shows is its caption. Any attached images are the \
sources that are images, in order."""


def _list_of(**fields: dict[str, Any]) -> dict[str, Any]:
    return {"type": "array", "items": strict_object(**fields)}


_SCHEMA = strict_object(
    title=TEXT,
    sections=_list_of(
        heading=TEXT,
        notes=_list_of(text=TEXT, sources={"type": "array", "items": NUMBER}),
        queries=_list_of(title=TEXT, sql=TEXT),
        figures=_list_of(
            kind=TEXT | {"enum": ["chart", "table", "image"]}, shows=TEXT, source=NUMBER
        ),
    ),
)


class Note(Shape):
    text: Words
    sources: list[int] = Field(default=[])


class Query(Shape):
    title: Words
    sql: Words


class PlannedFigure(Shape):
    kind: Literal["chart", "table", "image"]
    shows: Words
    source: int | None = None


class PlannedSection(Shape):
    heading: Words
    notes: list[Note] = Field(min_length=1)
    queries: list[Query] = Field(default=[], max_length=6)
    figures: list[PlannedFigure] = Field(default=[], max_length=4)


class Plan(Shape):
    title: Words
    sections: list[PlannedSection] = Field(min_length=1, max_length=12)


async def make_plan(author: Author, task: str, materials: Materials) -> Plan:
    async def read(text: str) -> Plan:
        plan = Plan.read(text)
        faults = [
            f"in section {number}, {fault}"
            for number, section in enumerate(plan.sections, 1)
            for fault in _faults(section, materials)
        ]
        if faults:
            raise ToolError("; ".join(faults))
        return plan

    prompt = materials.shown() + materials.schema() + block("task", task) + _ASK
    images = tuple(file.png for file in materials.files if file.png)
    return await author.produce(
        "plan.json", [Message("user", prompt, images=images)], read, _SCHEMA
    )


def _faults(section: PlannedSection, materials: Materials) -> list[str]:
    files = dict(enumerate(materials.files, 1))
    cited = {number for note in section.notes for number in note.sources}
    faults = [f"there is no source {number}" for number in sorted(cited - files.keys())]
    if SOURCES_HEADING.fullmatch(section.heading):
        faults.append("the heading is that of a list of sources, which is added later")
    for figure in section.figures:
        if figure.kind == "image" and not (figure.source in files and files[figure.source].png):
            faults.append(f"source {figure.source} is no image")
    for query in section.queries:
        try:
            materials.query(query.sql)
        except ToolError as error:
            faults.append(f"the query {query.title!r} failed: {error}")
    return faults

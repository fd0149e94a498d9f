"""References to tables, figures and sources, against what the report has."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from dre.audit.document import Block, Chart, Place, Prose, ReportTable
from dre.audit.results import Problem
from dre.text.sentences import sentence_starts

_KINDS = {"table": "Table", "表": "Table", "exhibit": "Exhibit"}  # any other is a figure
_WORD = r"(?P<word>\b(?:Table|Figure|Fig\.?|Chart|Exhibit|[Tt]able|[Ff]igure|TABLE|FIGURE)|[表图])"
_NUMBER = r"[A-Z]?\d{1,2}(?:\.\d{1,2})?(?![\d%]|[.,]\d)"
REFERENCE = re.compile(
    rf"{_WORD}(?P<plural>s)?\s?(?P<numbers>{_NUMBER}(?(plural)(?:(?:,? and|,|–|-) ?{_NUMBER})*))"
)
CAPTION = re.compile(
    rf"[\s*_]*{_WORD}\s?(?P<numbers>{_NUMBER})(?:[*_]*\s?[.:：—–|-]|[\s*_]*$|\s(?=[A-Z]))"
)
CITATION = re.compile(
    r"\[(?:\^(?P<name>[\w-]{1,40})|(?P<numbers>\d{1,3}(?:\s?[,–-]\s?\d{1,3})*))\]"
)
_DEFINITION = re.compile(r"(?m)^\s*\[\^?([\w-]{1,40})\]")
SOURCES_HEADING = re.compile(
    r"(?i)[\W\d]*(?:(?:data )?sources|references|bibliography|(?:foot|end)?notes"
    r"|works cited|参考文献)(?: (?:and|&) \w+)?\W*"
)
_QUOTED = 400  # characters of a sentence, on each side of a reference


@dataclass
class Outline:
    labels: dict[str, Block | None] = field(default_factory=dict)  # "Table 2", and what it names
    captions: dict[int, str] = field(default_factory=dict)  # by the id of a table or chart
    sources: dict[str, Place] = field(default_factory=dict)
    body: list[Prose] = field(default_factory=list)  # without the list of sources


def outline_of(blocks: list[Block]) -> Outline:
    outline, is_in_sources, is_in_notes = Outline(), False, False
    for at, block in enumerate(blocks):
        if not isinstance(block, Prose):
            title = block.title if isinstance(block, Chart) else block.table.title or ""
            if caption := CAPTION.match(title):
                outline.labels[labels_in(caption)[0]] = block
            continue
        if caption := CAPTION.match(block.text):
            label = labels_in(caption)[0]
            outline.labels[label] = _captioned(blocks, at, label, outline)
            outline.captions[id(outline.labels[label])] = block.text[caption.end() :]
        if block.is_heading or SOURCES_HEADING.fullmatch(block.text):
            is_in_sources = SOURCES_HEADING.fullmatch(block.text) is not None
            is_in_notes = "notes" in block.text.lower()
        if _DEFINITION.match(block.text) and (
            is_in_sources or re.match(r"\s*\[[^\]]*\]:", block.text)
        ):
            outline.sources |= {
                m[1]: block.locate(m.start(1)) for m in _DEFINITION.finditer(block.text)
            }
        elif is_in_sources and block.number:
            outline.sources[str(block.number)] = block.locate(
                len(block.text) - len(block.text.lstrip())
            )
        elif not is_in_sources or is_in_notes:
            outline.body.append(block)
    for word, kind in (("Table", ReportTable), ("Figure", Chart)):
        if not any(label.startswith(word) for label in outline.labels):  # so they count in order
            found = (block for block in blocks if isinstance(block, kind))
            outline.labels |= {f"{word} {number}": each for number, each in enumerate(found, 1)}
    return outline


def _captioned(blocks: list[Block], at: int, label: str, outline: Outline) -> Block | None:
    """A table's caption is more often above it, and a figure's below."""
    steps, kind = ((1, -1), ReportTable) if label.startswith("Table") else ((-1, 1), Chart)
    near = (blocks[at + step] for step in steps if 0 <= at + step < len(blocks))
    free = (b for b in near if all(b is not o for n, o in outline.labels.items() if n != label))
    return next((block for block in free if isinstance(block, kind)), outline.labels.get(label))


def labels_in(reference: re.Match[str]) -> list[str]:
    word = _KINDS.get(reference["word"].lower(), "Figure")
    return [f"{word} {number}" for number in re.findall(_NUMBER, reference["numbers"])]


def broken_references(outline: Outline) -> Iterator[Problem]:
    cited: set[str] = set()
    for prose in outline.body:
        for reference in REFERENCE.finditer(prose.text):
            for label in labels_in(reference):
                if label not in outline.labels:
                    yield _missing(label, reference, prose)
        for citation in CITATION.finditer(prose.text):
            for name in cited_by(citation):
                cited.add(name)
                # With no list of sources, "[3]" may be anything; a footnote cannot.
                if name not in outline.sources and (outline.sources or citation["name"]):
                    yield _missing(f"source {name}", citation, prose)
    for name, place in outline.sources.items():
        if name not in cited:
            yield Problem("uncited source", place, f"nothing cites source {name}")


def _missing(name: str, found: re.Match[str], prose: Prose) -> Problem:
    start, end = found.span()
    before, after = prose.text[max(start - _QUOTED, 0) : start], prose.text[end : end + _QUOTED]
    before = before[max([0, *sentence_starts(before.replace("\n", " "))]) :]
    after = after[: min([len(after), *sentence_starts(after.replace("\n", " "))])]
    place, note = prose.locate(start), f"there is no {name}"
    return Problem("missing reference", place, note, words=found[0], around=(before, after))


def cited_by(citation: re.Match[str]) -> Iterator[str]:
    if citation["name"]:
        yield citation["name"]
    for first, last in re.findall(r"(\d+)(?:\s?[–-]\s?(\d+))?", citation["numbers"] or ""):
        yield from map(str, range(int(first), int(last or first) + 1))

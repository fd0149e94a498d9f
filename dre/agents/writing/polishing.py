"""Stage 4, in code: place and renumber the figures, merge duplicates, and list the sources."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from typing import NamedTuple
from urllib.parse import quote

from dre.agents.writing.figures import Exhibit
from dre.agents.writing.materials import Material
from dre.agents.writing.prose import PARSER, escaped
from dre.audit.references import CITATION, REFERENCE, cited_by, labels_in
from dre.tables import Table

_MAX_PLACES = 6
_CITATIONS = re.compile(rf"(?<!\\)(?:{CITATION.pattern}(?:,? ?(?=\[\d{{1,3}}[\],–-]))?)+")


class Section(NamedTuple):
    heading: str
    text: str
    exhibits: list[Exhibit]


class Report(NamedTuple):
    title: str
    text: str
    sources: list[Material]  # those that it cites, in their new order
    exhibits: list[Exhibit]  # with their new labels
    unresolved: list[str]  # references that lead nowhere


def references_in(text: str) -> list[str]:
    """Such as "Figure 2" and "source 3"."""
    labels = [label for found in REFERENCE.finditer(text) for label in _labels(found)]
    sources = [f"source {name}" for found in CITATION.finditer(text) for name in cited_by(found)]
    return list(dict.fromkeys([*labels, *sources]))


def picture_name(exhibit: Exhibit) -> str:
    return f"{exhibit.label.lower().replace(' ', '-')}.png"


def polish(title: str, sections: list[Section], files: list[Material], folder: str) -> Report:
    """`folder` is where the pictures will be, from the report's own folder."""
    parts: list[str | Exhibit] = [f"# {title}"]
    labels, shown, counts = dict[str, str](), dict[object, Exhibit](), Counter[str]()
    for part in (part for section in sections for part in _laid_out(section)):
        if isinstance(part, str):
            parts.append(part)
            continue
        content = part.png or (part.data and part.data.table.digest())
        if content not in shown:
            counts[kind := part.label.split()[0]] += 1
            shown[content] = replace(part, label=f"{kind} {counts[kind]}")
            parts.append(shown[content])
        labels[part.label] = shown[content].label

    known = {str(number): file for number, file in enumerate(files, 1)}
    cited, unresolved = dict[Material, int](), list[str]()

    def relabelled(found: re.Match[str]) -> str:
        unresolved.extend(each for each in _labels(found) if each not in labels)
        # A dead reference is left, as "Table 12" may be a restaurant's, unless it is now another's.
        new = (labels.get(x, "?" if x in labels.values() else x) for x in _labels(found))
        *first, last = dict.fromkeys(label.split()[-1] for label in new)
        if not first:
            return f"{found['word']} {last}"
        return f"{found['word']}s {', '.join(first)} and {last}"

    def renumbered(run: re.Match[str]) -> str:
        names = [name for found in CITATION.finditer(run[0]) for name in cited_by(found)]
        if missing := [f"source {name}" for name in names if name not in known]:
            unresolved.extend(missing)
            return "[?]" if len(missing) < len(names) else run[0]
        numbers = {cited.setdefault(known[name], len(cited) + 1) for name in names}
        return f"[{', '.join(map(str, sorted(numbers)))}]" if numbers else run[0]

    def rewritten(text: str) -> str:
        return _CITATIONS.sub(renumbered, REFERENCE.sub(relabelled, text))

    blocks = []
    for part in parts:
        if isinstance(part, str):
            blocks.append(rewritten(part))
            continue
        caption = f"**{part.label}.** " + rewritten(f"{part.caption.rstrip('.')} {part.sources}.")
        if part.png:
            blocks += [f"![{part.label}]({quote(folder)}/{picture_name(part)})", caption]
        elif part.data:
            blocks += [caption, _table(part.data.table)]
    if cited:
        blocks += ["## Sources", "\n".join(f"{n}. {escaped(f.name)}" for f, n in cited.items())]
    text = "\n\n".join(blocks) + "\n"
    return Report(title, text, list(cited), list(shown.values()), list(dict.fromkeys(unresolved)))


def _laid_out(section: Section) -> Iterator[str | Exhibit]:
    """Each figure follows the first paragraph or list that refers to it, or else the section."""
    yield f"## {section.heading}"
    lines, waiting = section.text.split("\n"), {each.label: each for each in section.exhibits}
    for token in PARSER.parse(section.text):
        if token.level == 0 and token.map:
            yield (text := "\n".join(lines[slice(*token.map)]).rstrip())
            yield from (waiting.pop(label) for label in references_in(text) if label in waiting)
    yield from waiting.values()


def _labels(reference: re.Match[str]) -> list[str]:
    """With "Figures 2–4" spelled out, since the three may not stay neighbours."""
    labels = labels_in(reference)
    if span := re.fullmatch(r"(\d+)[–-] ?(\d+)", reference["numbers"]):
        numbers = range(int(span[1]), int(span[2]) + 1)
        return [f"{labels[0].split()[0]} {number}" for number in numbers] or labels
    return labels


def _table(table: Table) -> str:
    columns = [_column(name, cells) for name, *cells in zip(table.header, *table.rows, strict=True)]
    return "\n".join(f"| {' | '.join(line)} |" for line in zip(*columns, strict=True))


def _column(name: str, cells: list[str]) -> list[str]:
    """Numbers get equal decimals, and separators unless they may be years."""
    if not all(re.fullmatch(r"(?:-?(?:0|[1-9]\d*)(?:\.\d+)?)?", cell) for cell in cells):
        return [escaped(name), "---", *map(escaped, cells)]
    places = max(len(cell.partition(".")[2]) for cell in cells)
    if places > _MAX_PLACES:  # an unrounded quotient; the smallest keeps three digits
        places = max(2, *(2 - Decimal(cell).adjusted() for cell in cells if cell))
    comma = "," * any(len(cell.lstrip("-").partition(".")[0]) > 4 for cell in cells)
    return [escaped(name), "--:", *(c and f"{Decimal(c):{comma}.{places}f}" for c in cells)]

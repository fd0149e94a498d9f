"""Tables drawn with lines: psql, MySQL, SQLite, DuckDB, polars, Spark, tabulate and rich."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise, takewhile, zip_longest

from dre.tables import shapes
from dre.tables.grid import (
    Grid,
    stack,
    table_from_grid,
    table_from_rows,
    unwrapped,
    without_printing_marks,
)
from dre.tables.lines import FOOTER, WIDE, Found, Line, as_drawn, split_lines
from dre.tables.table import TRUNCATED, Table, add_to_title, check_count

_HORIZONTAL = "-=─━═╌┄"
_VERTICAL = "│┃║┆┊"
_RULE = re.compile(r"[-=+|:\u2500-\u257f]{3,}")
_BAR = re.compile(f"[{_VERTICAL}]")
_ANY_BAR = re.compile(f"[|{_VERTICAL}]")
_TOP = re.compile(r"(?:\+[-=]+)+\+$|[┌┏╔╒╓╭][\u2500-\u257f]+$")
_DUCKDB_TYPE = re.compile(
    r"(?:u?int\d+|u?hugeint|varchar|double|float|boolean|date|blob|uuid|json|interval|\"null\""
    r"|(?:time|decimal|struct|map|enum|union).*|…)(?:\[\d*\])*"
)


def find_boxed(text: str) -> Iterator[Found]:
    if not re.search(r"[-=]\+|[─━═]", text):
        return
    lines = split_lines(text)
    at = 0
    while at < len(lines):
        stripped = lines[at].text.rstrip()
        found, end = None, at + 1
        if stripped[-1:] in "+┐┓╗╕╖╮" and (top := _top_border(stripped)):
            end = _box_end(lines, at)
            border = Line(top, lines[at].start + len(stripped) - len(top), lines[at].end)
            found = _bordered([border, *lines[at + 1 : end]])
        elif at and _is_open_rule(stripped.strip()) and _ANY_BAR.search(lines[at - 1].text):
            end = _open_end(lines, at)
            found = _open(lines[at - 1 : end])
        if found:
            footer = lines[end].text if end < len(lines) else ""
            if "only showing" in footer:
                add_to_title(found.table, below=TRUNCATED)
            yield found
        at = end


def _top_border(line: str) -> str | None:
    """The border that ends the line, which may begin with a label."""
    start = re.search("[+┌┏╔╒╓╭]", line)
    return line[start.start() :] if start and _TOP.match(line, start.start()) else None


def _is_rule(text: str) -> bool:
    text = text.strip()
    is_drawn = _RULE.fullmatch(text) is not None and any(c in _HORIZONTAL for c in text)
    # `|-|-|` is a row of dashes.
    return is_drawn and (text[0] not in "|" + _VERTICAL or "+" in text)


def _is_open_rule(text: str) -> bool:
    return ("+" in text or "┼" in text) and text[0] in "-=─|" and _is_rule(text)


def _box_end(lines: list[Line], top: int) -> int:
    for at in range(top + 1, len(lines)):
        text = lines[at].text.strip()
        if _is_rule(text):
            if _is_rule(lines[at - 1].text) and _TOP.match(text) and _is_row(lines, at + 1):
                return at  # the next table
        elif not _is_row(lines, at) and not _is_broken_row(lines, at):
            return at
    return len(lines)


def _is_row(lines: list[Line], at: int) -> bool:
    return at < len(lines) and _ANY_BAR.match(lines[at].text.lstrip()) is not None


def _is_broken_row(lines: list[Line], at: int) -> bool:
    """MySQL prints a line break in a cell as it is."""
    above = lines[at - 1].text.rstrip()
    is_open = not above.endswith(("|", *_VERTICAL)) and not _is_rule(above)
    return is_open and any(line.text.rstrip().endswith("|") for line in lines[at : at + 20])


def _open_end(lines: list[Line], rule: int) -> int:
    bars = len(_junctions(lines[rule].text.strip().strip("|")))
    for at in range(rule + 1, len(lines)):
        text = lines[at].text
        if len(_ANY_BAR.findall(text)) < bars and not _is_rule(text):
            return at
    return len(lines)


def _junctions(rule: str) -> list[int]:
    return [at for at, c in enumerate(rule) if c not in _HORIZONTAL + ": "]


def _cut(line: str, junctions: list[int], bar: re.Pattern[str]) -> list[str]:
    """The cells between the bars. A bar that is under no junction of the rule is text."""
    cells = bar.split(line)
    if len(cells) > len(junctions) + 1:
        for drawn in (line, as_drawn(line)):
            if all(bar.match(drawn, at) for at in junctions):
                edges = zip([-1, *junctions], [*junctions, len(drawn)], strict=True)
                return [drawn[left + 1 : right].replace(WIDE, "") for left, right in edges]
    return cells


def _bordered(lines: list[Line]) -> Found | None:
    texts: list[str] = []
    for line in lines:
        if _is_rule(line.text) or _ANY_BAR.match(line.text.lstrip()):
            texts.append(line.text.strip())
        else:
            texts[-1] += "\n" + line.text.rstrip()
    rules = [text for text in texts if _is_rule(text)]
    junctions = max(map(_junctions, rules[:3]), key=len)
    check_count(len(texts) * (len(junctions) - 1) // 2)
    bar = _ANY_BAR if rules[0][0] == "+" else _BAR
    sections = [
        _with_breaks([_cut(text, junctions, bar)[1:-1] for text in group])
        for is_rule, group in groupby(texts, key=_is_rule)
        if not is_rule
    ]
    if not any(any(row) for section in sections for row in section):
        return None
    title = ""
    if len(sections) > 1 and len(sections[0][0]) == 1 < len(junctions) - 1:
        title = " ".join(row[0] for row in sections.pop(0) if row)
    if len(sections) > 1 and FOOTER.fullmatch("".join(sections[-1][0][:1])):
        sections.pop()
    is_ruled = len(sections) > 2 or (len(rules) > 1 and rules[1][:2] in ("+=", "╞═"))
    table = _from_sections(sections, is_ruled=is_ruled, wraps=rules[0][0] == "┏")
    return Found(add_to_title(table, title), lines[0].start, lines[-1].end)


def _from_sections(sections: list[Grid], *, is_ruled: bool, wraps: bool) -> Table:
    """`is_ruled`: a rule may stand under every row. `wraps`: long cells go on in the next line."""
    head, *body = sections
    rows = [row for section in body for row in section]
    if len(head) > 2 and any("---" in row for row in head[1:]):  # polars: name, dashes, type
        columns = zip_longest(*head, fillvalue="")
        names = [" ".join(takewhile("---".__ne__, parts)).strip() for parts in columns]
        return without_printing_marks(names, _unwrapped(rows))
    if len(head) > 1 and all(map(_DUCKDB_TYPE.fullmatch, head[-1])):
        return without_printing_marks(stack(head[:-1], ""), _unwrapped(rows, ""))
    if not body:
        return table_from_rows(head)
    if is_ruled:
        rows = [row for section in body for row in _as_rows(section)]
    elif wraps:
        rows = _unwrapped(rows)
    names = stack(head)
    if len(sections) > 2 and shapes.is_data(names, rows):
        return table_from_grid([names, *rows], header_rows=0)
    return without_printing_marks(names, rows)


def _as_rows(section: Grid) -> Grid:
    """The lines between two rules are one row, unless each has figures or is full."""
    with_numbers = sum(any(map(shapes.is_number, row)) for row in section)
    is_one = with_numbers < 2 and not any(map(all, section[1:]))
    return [stack(section, "\n")] if is_one else section


def _unwrapped(lines: Grid, glue: str = " ") -> Grid:
    """Join the lines of each row, for programs that never leave a number's cell blank."""
    numeric = shapes.numeric_columns(lines)
    if not numeric:
        return unwrapped(lines, glue, lambda line: not all(line))
    return unwrapped(lines, glue, lambda line: not any(line[c] for c in numeric if c < len(line)))


def _with_breaks(lines: Grid) -> Grid:
    """Strip the cells. psql marks a line break in a cell with a plus, in place of the padding."""
    rows: Grid = []
    goes_on = False
    for cells, below in pairwise([*lines, []]):
        is_wrapped = not all(map(str.strip, below))
        breaks = [is_wrapped and cell[:1] == " " and cell[-1] in "+↵" for cell in cells]
        row = [cell[: len(cell) - cut].strip() for cell, cut in zip(cells, breaks, strict=True)]
        if goes_on:
            rows[-1] = stack([rows[-1], row], "\n")
        else:
            rows.append(row)
        goes_on = any(breaks)
    return rows


def _open(lines: list[Line]) -> Found | None:
    """A header, a rule with junctions and rows, with no border above."""
    header, rule, *rest = lines
    junctions = _junctions(rule.text)
    bar = _BAR if "┼" in rule.text else _ANY_BAR
    check_count(len(rest) * len(junctions))
    inner = slice(1, -1) if rule.text.lstrip().startswith("|") else slice(None)
    texts = [line.text for line in [header, *rest] if not _is_rule(line.text)]
    grid = _with_breaks([_cut(text, junctions, bar)[inner] for text in texts])
    if not grid or not any(grid[0]):
        return None
    return Found(without_printing_marks(grid[0], grid[1:]), header.start, lines[-1].end)

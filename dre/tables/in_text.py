"""Find every table in a prompt or a tool's result, however it is spelled.

Each finder reads one spelling. They run from the surest to the least sure, each on the text that
those before it left, so the whole takes linear time.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from dre.errors import InputError
from dre.tables import shapes
from dre.tables.aligned import find_aligned
from dre.tables.boxed import find_boxed
from dre.tables.converted import has_fillers
from dre.tables.delimited import THOUSANDS, best_separator, parse_delimited
from dre.tables.delimited_in_text import find_delimited, find_fenced
from dre.tables.latex import find_latex
from dre.tables.lines import FOOTER, Found, raw_lines
from dre.tables.literals import Literal, find_literals, parse_literal
from dre.tables.markdown import find_markdown
from dre.tables.marked import find_marked
from dre.tables.pairs import find_pairs
from dre.tables.pieces import append_piece, continues
from dre.tables.sheets import tables_on_sheet
from dre.tables.structured import is_list, tables_in_data
from dre.tables.table import TRUNCATED, Table, TooLarge, add_to_title, check_count, check_matches
from dre.tables.titles import caption_after, title_before

_Finder = Callable[[str], Iterator[Found]]

_PLACEHOLDER = re.compile(r"\.\.\.|…|<[^<>]*>|\[[^\[\]\d]*\]|\{[^{}:]*\}|")
_FORMAT_LEAD = re.compile(
    r"(?i)\b(?:(?:following|this|output|response|answer) (?:json )?(?:format|schema|template)"
    r"|example (?:output|response|reply|answer)|fill in|(?:reply|respond|answer) (?:as|like)"
    r"|(?:reply|respond|answer) (?:in|with) json)\b"
)
_NO_ROWS = re.compile(
    r"(?im)\A\s*\(\)\s*\Z|^(?:\(0 rows\)|empty set(?: \(.*\))?|(?:query returned )?(?:no|0) "
    r"(?:rows|results|records)(?: (?:were )?(?:found|returned|selected))?\.?)\r?$"
)
_QUOTED = re.compile(r"""\s*(?:"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+')\s*""")
_ERROR_KEYS = ("error", "errors", "isError", "is_error", "exception")
_MAX_BETWEEN = 400  # characters between two pieces of one table


def find_tables(text: str, *, is_result: bool = False) -> list[Found]:
    """Every table in the text, in order, with its title. Pieces of one table are joined.

    `is_result` says that the text is all data, as a tool's output is. Then a table may also be
    one value, one record or no rows, and none is taken for an example of a format.
    """
    check_count(text.count("\n"))
    check_matches(r"[^\s|][ \t]*+(?:[|\t\n]|(?<=  ))", text)  # the end of a printed cell
    if is_result and (table := _bare_result(text.strip())):
        return [Found(table, 0, len(text))]
    if is_result and _QUOTED.fullmatch(text):  # encoded twice on its way
        with suppress(ValueError):
            inner = find_tables(parse_literal(text.strip()), is_result=True)
            return [Found(each.table, 0, len(text)) for each in inner]
    found = _search(text, _finders(is_result))
    if is_result and not found and _NO_ROWS.search(text):
        return [Found(Table(header=[], rows=[]), 0, len(text))]
    if not is_result:
        found = [each for each in found if not _shows_format(each, text)]
    return _joined(_titled(found, text), text)


def tables_in_string(text: str) -> list[Table]:
    """The tables that a string inside JSON spells."""
    is_spelled = "\n" in text or text.lstrip().startswith(("[", "{")) or "<table" in text
    return [each.table for each in find_tables(text, is_result=True)] if is_spelled else []


def _finders(is_result: bool) -> list[_Finder]:
    return [
        find_fenced,
        find_marked,
        find_boxed,
        find_markdown,
        partial(_find_data, is_result=is_result),
        _find_html,
        find_latex,
        partial(find_pairs, is_result=is_result),
        partial(find_aligned, is_result=is_result),
        *([_find_whole_delimited] if is_result else []),
        *(partial(find_delimited, separator=separator) for separator in "\t|;,#"),
    ]


def _search(text: str, finders: list[_Finder]) -> list[Found]:
    found: list[Found] = []
    gaps = [(0, len(text))]
    for finder in finders:
        left = []
        for start, end in gaps:
            position = start
            for table, first, last in sorted(finder(text[start:end]), key=lambda each: each.start):
                found += (
                    Found(each, start + first, start + last) for each in _with_real_header(table)
                )
                left.append((position, start + first))
                position = max(position, start + last)
            left.append((position, end))
        gaps = [(start, end) for start, end in left if text[start:end].strip()]
    return sorted(found, key=lambda each: each.start)


def _with_real_header(table: Table) -> list[Table]:
    """The real tables, if this is a printout of a sheet that pandas read with the wrong header."""
    return tables_on_sheet([table.header, *table.rows]) if has_fillers(table.header) else [table]


def _bare_result(text: str) -> Table | None:
    lines = list(map(str.strip, text.splitlines())) if len(text) < 100_000 else []
    if lines and all(map(shapes.is_number, lines[1:])) and "," not in THOUSANDS.sub("", text):
        if shapes.is_number(lines[0]):
            return Table(header=[], rows=[[line] for line in lines])
        if len(lines) > 1 and not shapes.is_sentence(lines[0]) and not lines[0].endswith(":"):
            return Table(header=[lines[0]], rows=[[line] for line in lines[1:]])
    if len(lines) == 1 and re.search(r"\S[|\t]\S", text) and not text.startswith(("[", "{", "(")):
        cells = re.split(r"[|\t]", text.strip("|"))  # SQLite prints no header unless asked
        return Table(header=[], rows=[cells]) if any(map(shapes.is_number, cells)) else None
    return None


def _find_whole_delimited(text: str) -> Iterator[Found]:
    """A result that is one CSV file, with its blank lines, titles and short rows."""
    separator, evenness = best_separator(text)
    plain = list(find_delimited(text[:100_000], separator)) if evenness > 0.7 else []
    lines = shapes.filled(raw_lines(text[:100_000]))
    is_pair = len(lines) == 2 and evenness == 1 and separator + " " not in text
    if not (plain or is_pair) or any(map(FOOTER.fullmatch, lines[-1:])):
        return
    if is_pair or not any(shapes.is_sentence(line) and separator not in line for line in lines):
        try:
            tables = parse_delimited(text, separator)
        except TooLarge:
            raise
        except InputError:
            return
        yield from (Found(table, 0, len(text)) for table in tables)


def _find_html(text: str) -> Iterator[Found]:
    depth = start = 0
    for tag in re.finditer(r"(?i)<(/?)table\b[^<>]*>", text):
        if not tag[1]:
            start, depth = start if depth else tag.start(), depth + 1
        elif depth and not (depth := depth - 1):
            from dre.tables.html import parse_html

            for table in parse_html(text[start : tag.end()]):
                yield Found(table, start, tag.end())


def _find_data(text: str, is_result: bool) -> Iterator[Found]:
    """JSON and Python values. Records or rows that follow one another make one table."""
    for run in _runs(list(find_literals(text)), text):
        start, end = run[0].start, run[-1].end
        value = [each.value for each in run] if len(run) > 1 else run[0].value
        try:
            tables = tables_in_data(value, tables_in_string)
        except TooLarge:
            raise
        except InputError:
            continue
        if not tables and is_result and _stands_alone(text, start, end):
            tables = _small_result(value)
        if not is_result:
            # One record of words in a prompt shows the format of the reply.
            tables = [table for table in tables if len(table.rows) != 1 or _has_number(table)]
        is_cut_short = len(run) > 1 and text[max(start - 40, 0) : start].rstrip().endswith("[")
        for table in tables:
            yield Found(add_to_title(table, below=TRUNCATED * is_cut_short), start, end)


def _stands_alone(text: str, start: int, end: int) -> bool:
    before = text[max(start - 80, 0) : start].rpartition("\n")[2].strip()
    after = text[end : end + 80].partition("\n")[0].strip()
    return before[-1:] in ("", ":", ">") and after[:1] in ("", "<") and before != "shape:"


def _has_number(table: Table) -> bool:
    return any(shapes.is_number(cell) for row in table.rows for cell in row)


def _runs(literals: list[Literal], text: str) -> Iterator[list[Literal]]:
    run: list[Literal] = []
    for literal in literals:
        if run:
            between = text[run[-1].end : literal.start].strip()
            if between not in ("", ",") or not _are_alike(run[0].value, literal.value):
                yield run
                run = []
        run.append(literal)
    if run:
        yield run


def _are_alike(first: Any, other: Any) -> bool:
    if isinstance(first, Mapping) and isinstance(other, Mapping):
        return bool(first.keys() & other.keys())
    is_row = is_list(first) and not any(isinstance(cell, Mapping | list | tuple) for cell in first)
    return is_row and is_list(other) and len(first) == len(other)


def _small_result(value: Any) -> list[Table]:
    """One record, one row, a list of values or no rows, perhaps in an envelope."""
    if isinstance(value, tuple):
        return [Table(header=[], rows=[value])]
    if isinstance(value, list):
        is_flat = not any(isinstance(item, Mapping | list) for item in value)
        return [Table(header=[], rows=[[item] for item in value])] if is_flat else []
    if not isinstance(value, Mapping) or any(value.get(key) for key in _ERROR_KEYS):
        return []
    if str(value.get("status")).lower() in ("error", "failed", "failure"):
        return []
    for key in ("rows", "data", "results", "result", "records", "items", "structuredContent"):
        if isinstance(value.get(key), Mapping | list):
            return _small_result(value[key])
    if isinstance(parts := value.get("content"), list):  # MCP, around one value
        texts = [str(part.get("text")) for part in parts if isinstance(part, Mapping)]
        return [table for text in texts if (table := _bare_result(text.strip()))]
    return [table for table in tables_in_data([value]) if _has_number(table)]


def _shows_format(found: Found, text: str) -> bool:
    """Whether the table only shows how to reply."""
    table = found.table
    if table.rows and all(_PLACEHOLDER.fullmatch(cell) for row in table.rows for cell in row):
        return True
    is_sample = not table.rows or (len(table.rows) < 4 and text[found.start] in "[{")
    lead = text[max(found.start - 200, 0) : found.start].removesuffix("```json\n").rstrip()
    return is_sample and _FORMAT_LEAD.search(lead.rpartition("\n")[2]) is not None


def _titled(found: list[Found], text: str) -> list[Found]:
    if not found:
        return found
    ends = [0, *(each.end for each in found)]
    starts = [*(each.start for each in found), len(text)]
    gaps = [text[end:start] for end, start in zip(ends, starts, strict=True)]
    # Captions stand below their tables if the last table has one there.
    are_below = bool(caption_after(gaps[-1]))
    for at, each in enumerate(found):
        if each.table.title in (None, TRUNCATED) or each.table.title.isidentifier():
            below = caption_after(gaps[at + 1]) if are_below else ""
            add_to_title(each.table, below or title_before(gaps[at], takes_sentence=len(found) > 1))
    return found


def _joined(found: list[Found], text: str) -> list[Found]:
    joined = found[:1]
    for piece in found[1:]:
        first = joined[-1]
        between = text[first.end : piece.start]
        is_near = len(between.strip()) < _MAX_BETWEEN and "?" not in between
        if is_near and continues(first.table, piece.table, between):
            append_piece(first.table, piece.table)
            joined[-1] = first._replace(end=piece.end)
        else:
            joined.append(piece)
    return joined

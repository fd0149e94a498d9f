"""Find every table in a prompt or a tool's result, however it is spelled.

Each finder reads one spelling. They run from the surest to the least sure, each on the text that
those before it left, so the whole takes linear time.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

from dre.tables.aligned import find_aligned, find_series
from dre.tables.boxed import find_boxed
from dre.tables.converted import has_fillers
from dre.tables.data_in_text import find_data
from dre.tables.delimited_in_text import find_delimited, find_fenced, find_whole
from dre.tables.latex import find_latex
from dre.tables.lines import Found as Found
from dre.tables.literals import parse_literal
from dre.tables.markdown import find_markdown
from dre.tables.marked import find_marked
from dre.tables.pairs import find_pairs
from dre.tables.pieces import append_piece, continues
from dre.tables.sheets import tables_on_sheet
from dre.tables.small_results import small_result
from dre.tables.table import TRUNCATED, Table, add_to_title, check_count, check_matches
from dre.tables.titles import caption_after, title_before
from dre.tables.underlined import find_underlined
from dre.tables.wiki import find_mediawiki

_Finder = Callable[[str], Iterator[Found]]

_PLACEHOLDER = re.compile(r"\.\.\.|…|<[^<>]*>|\[[^\[\]\d]*\]|\{[^{}:]*\}|")
_FORMAT_LEAD = re.compile(
    r"(?i)\b(?:(?:following|this|output|response|answer) (?:json )?(?:format|schema|template)"
    r"|example (?:output|response|reply|answer)|fill in|(?:reply|respond|answer) (?:as|like)"
    r"|(?:reply|respond|answer) (?:in|with) json)\b"
)
_QUOTED = re.compile(r"""\s*(?:"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+')\s*""")
_WRAPPERS = (
    r"(?:context|doc|data|content|chunk|source|result|output|tool|csv|file|text|\w+_table)\w*"
)
_WRAPPER = re.compile(rf"(?m)^<{_WRAPPERS}(?: [^<>]*)?>(?=.)|</{_WRAPPERS}>(?=\r?$)")
_SPELLED = re.compile(r"""\n|^\s*[\[{]|<table|\|\s?-|^["'][^"']+["']:|^[^:]+: [^:;]*; [^:;]+: """)
_MAX_BETWEEN = 400  # characters between two pieces of one table


def find_tables(text: str, *, is_result: bool = False) -> list[Found]:
    """Every table in the text, in order, with its title. Pieces of one table are joined.

    `is_result` says that the text is all data, as a tool's output is. Then a table may also be
    one value, one record or no rows, and none is taken for an example of a format.
    """
    check_count(text.count("\n"))
    check_matches(r"[^\s|][ \t]*+(?:[|\t\n]|(?<=  ))", text, "|\t\n ")  # the end of a printed cell
    if is_result and _QUOTED.fullmatch(text):  # encoded twice on its way
        with suppress(ValueError):
            inner = find_tables(parse_literal(text.strip()), is_result=True)
            return [Found(each.table, 0, len(text)) for each in inner]
    found = _search(text, _finders(is_result))
    if is_result and not found and (table := small_result(text)):
        return [Found(table, 0, len(text))]
    if not is_result:
        found = [each for each in found if not _shows_format(each, text)]
    return _joined(_titled(found, text), text)


def tables_in_string(text: str) -> list[Table]:
    """The tables that a string inside JSON spells."""
    found = find_tables(text, is_result=True) if _SPELLED.search(text) else []
    return [each.table for each in found if each.table.header]


def _finders(is_result: bool) -> list[_Finder]:
    return [
        find_fenced,
        find_marked,
        find_mediawiki,
        find_boxed,
        find_markdown,
        partial(find_data, read_text=tables_in_string, is_result=is_result),
        _find_html,
        find_latex,
        partial(find_pairs, is_result=is_result),
        partial(find_underlined, is_result=is_result),
        find_series,
        partial(find_aligned, is_result=is_result),
        *([find_whole] if is_result else []),
        *(partial(find_delimited, separator=separator) for separator in "\t|;,#"),
    ]


def _search(text: str, finders: list[_Finder]) -> list[Found]:
    found: list[Found] = []
    # A tag that shares a line with a table's first or last row is no part of a cell.
    edges = [0, *(edge for tag in _WRAPPER.finditer(text) for edge in tag.span()), len(text)]
    gaps = list(zip(edges[::2], edges[1::2], strict=True))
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
    if has_fillers(table.header, table.rows):
        return tables_on_sheet([table.header, *table.rows])
    return [table]


def _find_html(text: str) -> Iterator[Found]:
    if not re.search(r"(?i)<table\b", text):
        return
    from dre.tables.html import hidden_selectors, parse_html

    hidden = hidden_selectors(text)
    depth = start = 0
    for tag in re.finditer(r"(?i)<(/?)table\b[^<>]*>", text):
        if not tag[1]:
            start, depth = start if depth else tag.start(), depth + 1
        elif depth and not (depth := depth - 1):
            for table in parse_html(text[start : tag.end()], hidden):
                yield Found(table, start, tag.end())
    if depth and (last_row := text.rfind("</tr>", start)) > 0:  # it was cut short
        end = last_row + len("</tr>")
        for table in parse_html(text[start:end], hidden):
            yield Found(add_to_title(table, below=TRUNCATED), start, end)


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

"""Find columns that are only lined up with spaces: pandas, R and tabulate's plain format."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise

from dre.tables import shapes
from dre.tables.columns import WIDE_GAP, frame_table, is_plain, read_columns, slices, text_runs
from dre.tables.grid import filled_forward
from dre.tables.lines import FOOTER, Found, Line, as_drawn, split_lines
from dre.tables.table import Table, check_size
from dre.tables.underlined import RULE

# On the header's line: "Data:    a  b".
_LABEL = re.compile(r"(?:[^: ]| (?! )){1,80}(?<!Unnamed):(?= )")
_SERIES_FOOTER = re.compile(
    r"(?:Freq: \S+, )?(?:Name: (?P<name>.*?), )?(?:Length: \d+, )?dtype: \w[\w\[\], ]*"
)
_PLAIN_END = re.compile(r" -?[\d.,]+$")
_SEPARATORS = [re.compile(mark) for mark in (r"(?<!\d),|,(?!\d{3}\b)", ";", r"\|")]


def find_series(text: str) -> Iterator[Found]:
    """pandas Series, which their footer gives away."""
    lines = split_lines(text) if "dtype: " in text else []
    start = 0
    for at, line in enumerate(lines):
        if footer := _SERIES_FOOTER.fullmatch(line.text.strip()):
            if found := _series(lines[start:at], footer["name"] or "", line.end):
                yield found
            start = at + 1


def find_aligned(text: str, is_result: bool = False) -> Iterator[Found]:
    lines = split_lines(text.replace("\xa0", " "))
    held: Found | None = None  # a wide frame goes on below, after a backslash
    for is_blank, group in groupby(lines, key=lambda line: not line.text.strip()):
        paragraph = [line for line in group if not is_blank and not RULE.fullmatch(line.text)]
        for block in _blocks(paragraph):
            found = _unruled(block, is_result)
            is_whole = is_result and len(block) == len(paragraph)
            if not found and is_whole and block[0].text[0] != " ":  # Series.to_string()
                found = _series(block, "", block[-1].end)
                found = found if found and found.start == block[0].start else None
            if held and found and len(held.table.rows) == len(found.table.rows):
                found = Found(_beside(held.table, found.table), held.start, found.end)
            elif held:
                yield held
            held = found if block[0].text.endswith(" \\") else None
            if found and not held:
                yield found
    if held:
        yield held


def _beside(left: Table, right: Table) -> Table:
    """A wide frame's next columns, without their copy of its index."""
    pairs = list(zip([left.header, *left.rows], [right.header, *right.rows], strict=False))
    skip = 0
    while skip < min(len(left.header), len(right.header)) and all(
        a[skip] == b[skip] for a, b in pairs
    ):
        skip += 1
    left.header, *left.rows = (a + b[skip:] for a, b in pairs)
    return left


def _blocks(lines: list[Line]) -> Iterator[list[Line]]:
    """Runs of lines that have wide gaps, or that end where their neighbours do."""
    texts = ["", *(line.text for line in lines), ""]
    is_row = [_is_row(*texts[at : at + 3]) for at in range(len(lines))]
    # An index's name stands alone under the header; a stripped header may have no gap left.
    for at in reversed(range(len(lines) - 1)):
        above, text, below = texts[at : at + 3]
        if is_row[at + 1] and not is_row[at] and not text.rstrip().endswith((":", ".", "?", ">")):
            is_name = above.startswith(" ") and len(text) < len(below)
            is_header = text.startswith("  ") or (at == 0 and _lacks_header(text, below))
            is_row[at] = (is_name or is_header) and not text.startswith(("#", "```"))
    for is_block, group in groupby(zip(lines, is_row, strict=True), key=lambda pair: pair[1]):
        block = [line for line, _ in group]
        # Frames may be printed one straight after another, each from row 0.
        tops = [
            at
            for at in range(2, len(block) - 1)
            if block[at].text[:1] + block[at + 1].text[:2] == " 0 "
        ]
        for top, end in pairwise([0, *tops, len(block)]):
            if is_block and end - top > 1:
                yield block[top:end]


def _is_row(above: str, text: str, below: str) -> bool:
    if " " not in text or "\t" in text or FOOTER.fullmatch(text):
        return False
    if shapes.is_sentence(text):  # a typist may put two spaces after a full stop
        return re.search(r"[^\s.?!:] {2,}\S", text) is not None
    is_flush = any(
        len(text) == len(other) or len(text.rstrip()) == len(other.rstrip())
        for other in (above, below)
    )
    return is_flush or text.startswith("0 ") or WIDE_GAP.search(text) is not None


def _lacks_header(text: str, below: str) -> bool:
    return text.endswith("  ") or below.endswith(" ") or any(map(shapes.is_quantity, below.split()))


def _unruled(block: list[Line], is_result: bool) -> Found | None:
    first, *rest = (line.text.removesuffix("\\").rstrip() for line in block)
    check_size(len(rest), len(re.split(" {2,}", rest[-1].strip())))
    if shapes.BULLET.match(first):
        return None
    if any(all(mark.search(line) for line in [first, *rest[:20]]) for mark in _SEPARATORS):
        return None
    is_padded = any("  " in line for line in [first, *rest])
    if not is_padded and not all(_PLAIN_END.search(line) for line in rest):
        return None
    start = block[0].start
    # pandas ends every line in one column, so a header that was moved can be put back.
    is_frame = len({len(line) for line in rest[3:]}) < 2
    if is_frame and (label := _LABEL.match(first)) and not _LABEL.match(rest[0]):
        first, start = first[label.end() :], start + label.end()
    headers = [first]
    if is_frame:
        padding = len(block[0].text) - len(block[0].text.removesuffix("\\").rstrip())
        width = len(block[1].text) - padding if padding else len(rest[-1])
        headers = list(dict.fromkeys([first, first.strip().rjust(width)]))
    readings = [
        reading
        for lines in ([header, *rest] for header in reversed(headers))
        for each in ([lines] if "".join(lines).isascii() else [lines, list(map(as_drawn, lines))])
        if (reading := read_columns(each, is_result))
    ]
    if not readings:
        return None
    return Found(max(readings, key=lambda each: each[0])[1], start, block[-1].end)


def _is_series_row(text: str, last: str) -> bool:
    return text.strip() in ("..", "...") or (len(text) == len(last) and bool(WIDE_GAP.search(text)))


def _series(lines: list[Line], name: str, end: int) -> Found | None:
    """A pandas Series: labels and values, under the index's names if it has any."""
    top = len(lines)
    while top and _is_series_row(lines[top - 1].text, lines[-1].text):
        top -= 1
    if top == len(lines):
        return None
    body = [line.text for line in lines[top:]]
    spans = text_runs(body)
    for at in reversed(range(1, len(spans))):
        if spans[at][0] - spans[at - 1][1] == 1:
            spans[at - 1 : at + 1] = [(spans[at - 1][0], spans[at][1])]
    if len(spans) < 2:
        return None
    names = (
        re.split(" {2,}", lines[top - 1].text.strip())
        if top and lines[top - 1].text.strip()
        else []
    )
    is_named = len(names) == len(spans) - 1 and not re.search(r"[.:?`>\]]$", names[-1])
    columns = [slices(body, span) for span in spans]
    columns[:-2] = map(filled_forward, columns[:-2])
    if not is_plain([name or "values"], columns):
        return None
    header = [*(names if is_named else [""] * (len(spans) - 1)), name]
    table = frame_table(header, list(map(list, zip(*columns, strict=True))))
    return Found(table, lines[top - is_named].start, end)

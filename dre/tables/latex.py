"""LaTeX's `tabular` and its relatives."""

import re
from collections.abc import Iterator

from dre.tables import shapes
from dre.tables.grid import Spanning, split_title, spread, table_from_grid, table_from_rows
from dre.tables.lines import Found
from dre.tables.table import Table, add_to_title, check_count

_GROUP = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+\}"
_OPTION = r"(?:\[[^\[\]\n]*\])?"
_EDGE = re.compile(r"\\(begin|end)\{(tabular[*xy]?|longtable|tblr|array)\}")
_COMMENT = re.compile(
    r"(?m)(?:^|(?<=\\\\)|(?<=[\s}]))%(?![^\n]*(?:&|\\\\)).*$|(?:^|(?<=\\\\))[ \t]*%.*$"
)
_CAPTION = re.compile(rf"\\caption\*?{_OPTION}({_GROUP})")
_HEAD_RULE = re.compile(r"\\(?:midrule|hline)\b")
_INVISIBLE = re.compile(
    rf"\\(?:(?:top|mid|bottom)rule|hline|hdashline|addlinespace)"
    rf"\b{_OPTION}|\\(?:cmidrule|cline|rowcolor|cellcolor|color|textcolor|label|caption|[hv]space"
    rf"|[hv]?phantom|noalign|footnote|tnote|cite[pt]?)\*?{_OPTION}(?:\(\w*\))?{_GROUP}"
)
_LONGTABLE_PART = re.compile(r"\\end(?:firsthead|head|lastfoot|foot)\b")
_TOKEN = re.compile(r"\\\\\*?(?:\[[-\d.]+\w*\])?|\\tabularnewline|\\.|[{}&]")
_SPAN = re.compile(rf"\\multi(column|row){_OPTION}\{{(\d{{1,3}})\}}(?:{_GROUP}|\*)")
_COMMAND = re.compile(r"\\([a-zA-Z]+)(?:\[[a-z]\])? ?|\\(.)|[{}$~]", re.DOTALL)
_SYMBOLS = {
    "pm": "±",
    "times": "×",
    "sim": "~",
    "approx": "≈",
    "leq": "≤",
    "geq": "≥",
    "mu": "μ",
    "uparrow": "↑",
    "downarrow": "↓",
    "dagger": "†",
    "checkmark": "✓",
    "euro": "€",
    "pounds": "£",
    "textdollar": "$",
    "textless": "<",
    "textgreater": ">",
    "textbar": "|",
    "textbackslash": "\\",
    "textasciitilde": "~",
    "textasciicircum": "^",
    "ldots": "…",
    "alpha": "α",
    "beta": "β",
    "gamma": "γ",
    "Delta": "Δ",
    "sigma": "σ",
    "lambda": "λ",
    ",": " ",
    ";": " ",
    "!": "",
    "\\": " ",
    "(": "",
    ")": "",
    "'": "",
    '"': "",
    "`": "",
}


def find_latex(text: str) -> Iterator[Found]:
    depth, opening, previous = 0, None, 0
    for edge in _EDGE.finditer(text):
        if edge[1] == "begin":
            opening, depth = opening if depth else edge, depth + 1
        elif depth and not (depth := depth - 1) and opening:
            arguments = 2 if opening[2] in ("tabular*", "tabularx", "tabulary") else 1
            source = text[opening.end() : edge.start()]
            source = re.sub(rf"^(?:\s*{_OPTION}{_GROUP}){{{arguments}}}", "", source)
            is_matrix = opening[2] == "array" and "\\hline" not in source
            if not is_matrix and (table := _read(source)):
                before = text[previous : opening.start()].rpartition("\\end{table")[2]
                after = text[edge.end() : edge.end() + 2000].partition("\\end{table")
                own = (
                    source
                    + before
                    + (after[0] if after[1] and "\\begin{tab" not in after[0] else "")
                )
                caption = _CAPTION.search(own)
                add_to_title(table, _plain(caption[1]) if caption else "")
                yield Found(table, opening.start(), edge.end())
            previous = edge.end()


def _read(source: str) -> Table | None:
    check_count(source.count("&") + source.count("\\\\"))
    # A longtable begins with its first header, then what it repeats on each page.
    head, *rest = _LONGTABLE_PART.split(_COMMENT.sub("", source))
    source = r"\midrule ".join([head, *rest[-1:]])
    # A tabular in a cell only breaks its lines.
    source = re.sub(rf"\\begin\{{tabular\}}{_OPTION}{_GROUP}", "{", source)
    rows = [row for row in _split(source.replace("\\end{tabular}", "}")) if any(map(_plain, row))]
    if not rows:
        return None
    grid, _ = spread([[_spanning(cell) for cell in row] for row in rows])
    for r, row in enumerate(rows):  # the rows under a \multirow hold empty cells for it
        column = 0
        for cell in row:
            for below in grid[r + 1 : r + _spans(cell).get("row", 1)]:
                below[column : column + 1] = [
                    c or grid[r][column] for c in below[column : column + 1]
                ]
            column += _spanning(cell).width
    title, start = split_title(grid)
    ruled = [at for at, row in enumerate(rows) if at > start and _HEAD_RULE.search(row[0])]
    names = grid[start : ruled[0]] if ruled else []
    if 1 < len(names) < 4 and not any(shapes.is_quantity(cell) for row in names for cell in row):
        is_grouped = any("" in row or len(set(row)) < len(row) for row in names)
        return table_from_grid(
            grid[start:], title=title, header_rows=len(names) if is_grouped else 1
        )
    if len(names) == 1 and len(ruled) == 1:
        return table_from_grid(grid[start:], title=title)
    return table_from_rows(grid[start:], title=title)


def _split(source: str) -> list[list[str]]:
    rows: list[list[str]] = [[]]
    depth = start = 0
    for token in _TOKEN.finditer(source):
        depth += (token[0] == "{") - (token[0] == "}")
        ends_row = token[0].startswith(("\\\\", "\\tabularnewline"))
        if depth <= 0 and (ends_row or token[0] == "&"):
            rows[-1].append(source[start : token.start()])
            start = token.end()
            if ends_row:
                rows.append([])
    rows[-1].append(source[start:])
    return rows


def _spans(cell: str) -> dict[str, int]:
    return {kind: max(int(size), 1) for kind, size in _SPAN.findall(cell)}


def _spanning(cell: str) -> Spanning:
    return Spanning(_plain(cell), _spans(cell).get("column", 1), 1)


def _plain(source: str) -> str:
    """The text that the source prints."""
    source = _SPAN.sub("", _INVISIBLE.sub("", source))
    # An unescaped dollar with no partner is a currency, as pandas writes it.
    is_currency = len(re.findall(r"(?<!\\)\$", source)) == 1

    def printed(mark: re.Match[str]) -> str:
        if mark[1]:
            return _SYMBOLS.get(mark[1], "")
        if mark[2]:
            return _SYMBOLS.get(mark[2], mark[2])
        return {"~": " ", "$": "$" * is_currency}.get(mark[0], "")

    return " ".join(_COMMAND.sub(printed, source).split())

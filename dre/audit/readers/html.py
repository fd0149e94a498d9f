"""Read HTML with the standard library's parser, since lxml does not give columns."""

import re
from html import unescape
from html.parser import HTMLParser

from dre.audit.document import (
    Block,
    Chart,
    Locate,
    Prose,
    pieced,
    placed_table,
    shifted,
    superscript,
)
from dre.audit.readers.charts import charts_in
from dre.tables.html import parse_html

_HEADINGS = {f"h{level}" for level in range(1, 7)}
_BREAKS = _HEADINGS | set(
    """p div li ul ol section article blockquote figure figcaption dd dt hr body header footer
    main aside details summary""".split()
)
_SILENT = {"script", "style", "title", "pre", "nav", "svg", "table", "template", "noscript"}
_DRAWS = re.compile(r"Plotly\.(?:newPlot|react)\(\s*[\"'\w]+[\w\"'-]*\s*,|vegaEmbed\(|new Chart\(")
_LIBRARY = 500_000  # characters; a script this long with a licence at its top is no chart


def read_html(text: str, locate: Locate) -> list[Block]:
    reader = _Reader(text, locate)
    reader.feed(text)
    reader.close()
    reader.end_element(len(text))
    reader.end_prose()
    return reader.blocks


class _Reader(HTMLParser):
    def __init__(self, source: str, locate: Locate) -> None:
        super().__init__(convert_charrefs=False)
        self.blocks: list[Block] = []
        self._source, self._locate = source, locate
        self._line_starts = [0, *(found.end() for found in re.finditer("\n", source))]
        self._text, self._anchors = "", list[tuple[int, int]]()
        self._level = self._raised_at = 0
        self._counts: list[int | None] = []  # of the open lists; None for one with bullets
        self._number: int | None = None
        self._skipped, self._skipped_at, self._depth = "", 0, 0  # an element that is read whole

    @property
    def _offset(self) -> int:
        line, column = self.getpos()
        return self._line_starts[line - 1] + column

    def parse_marked_section(self, i: int, report: bool = True) -> int:
        """Skip "<![…>", as a browser does. The standard parser fails on most of these."""
        return self.parse_bogus_comment(i, report)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if self._skipped:
            self._depth += tag == self._skipped
            return
        is_silent = tag in _SILENT or (tag in _BREAKS and "popover" in dict(attrs))
        if tag in _BREAKS or is_silent:
            self.end_prose()
            self._level = int(tag[1]) if tag in _HEADINGS else 0
        if is_silent:
            self._skipped, self._skipped_at, self._depth = tag, self._offset, 1
        elif tag in ("img", "canvas"):
            title, address = (dict(attrs).get(name) or "" for name in ("alt", "src"))
            place = self._locate(self._offset)
            self.blocks.append(Chart(place, title, [], "it is an image", picture=address))
        elif tag in ("ol", "ul"):
            self._counts.append(0 if tag == "ol" else None)
        elif tag == "li" and self._counts and self._counts[-1] is not None:
            self._number = self._counts[-1] = self._counts[-1] + 1
        elif tag == "br":
            self.handle_data(" ")
        elif tag == "sup":
            self._raised_at = len(self._text)

    def handle_endtag(self, tag: str) -> None:
        if self._skipped:
            self._depth -= tag == self._skipped
            if not self._depth:
                self.end_element(self._offset)
        elif tag == "sup":
            before = self._text[: self._raised_at]
            self._text = before + superscript(before, self._text[self._raised_at :])
        elif tag in _BREAKS:
            self.end_prose()
            if tag in ("ol", "ul"):
                del self._counts[-1:]

    def handle_data(self, data: str) -> None:
        if not self._skipped:
            self._anchors.append((len(self._text), self._offset))
            self._text += data

    def handle_entityref(self, name: str) -> None:
        self.handle_data(unescape(f"&{name};").removesuffix(";").replace("\xa0", " "))

    def handle_charref(self, name: str) -> None:
        self.handle_data(unescape(f"&#{name};").replace("\xa0", " "))

    def end_prose(self) -> None:
        if self._text.strip():
            locate = pieced(self._locate, self._anchors)
            self.blocks.append(
                Prose(self._text, locate, self._level, self._number, bool(self._counts))
            )
            self._number = None
        self._text, self._anchors, self._level = "", [], 0

    def end_element(self, end: int) -> None:
        source, locate = (
            self._source[self._skipped_at : end],
            shifted(self._locate, self._skipped_at),
        )
        if self._skipped == "table":
            tables = parse_html(source + "</table>")
            if len(tables) > 1:  # a table that lays out the page, with the real ones inside
                inner = source.index(">") + 1
                self.blocks += read_html(source[inner:], shifted(locate, inner))
            else:
                self.blocks += (placed_table(table, source, locate) for table in tables)
        elif self._skipped == "svg" and len(source) > 1000:  # a smaller one is an icon
            self.blocks.append(Chart(locate(0), why_unchecked="it is an image"))
        elif self._skipped == "script" and not (len(source) > _LIBRARY and "/*" in source[:300]):
            unread = Chart(locate(0), why_unchecked="code makes its data, and no code is run")
            self.blocks += charts_in(source, locate) or [unread] * bool(_DRAWS.search(source))
        self._skipped = ""

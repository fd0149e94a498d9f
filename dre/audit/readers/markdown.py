"""Read Markdown, keeping each piece of text's place in the file."""

import re
from collections.abc import Iterator
from contextlib import suppress
from html import unescape
from itertools import count

from frontmatter.default_handlers import YAMLHandler
from markdown_it import MarkdownIt
from markdown_it.token import Token
from yaml import YAMLError

from dre.audit.document import Block, Chart, Locate, Prose, pieced, placed_table, shifted
from dre.audit.readers.charts import charts_in
from dre.audit.readers.html import read_html
from dre.tables.markdown import parse_markdown

# With `reference` off, "[1]: …" stays a paragraph, and can be read as a source.
_PARSER = MarkdownIt("commonmark").enable("table").disable("reference")
_IMAGE = re.compile(r"!\[([^\]\n]{0,300})\](?:\([^)\n]*\)|\[[^\]\n]*\])|<img\b[^>]{0,2000}>")
_LINK = re.compile(r"\[([^\[\]\n]{1,300})\](\([^)\n]{0,2000}\)|\[[a-zA-Z][^\]\n]{0,80}\])")
_LINK_TARGET = re.compile(r"(?m)^ {0,3}\[[a-zA-Z][^\]\n]{0,80}\]: \S+.*")
_MARKUP = re.compile(
    r"(?m)<!--(?s:.{0,5000}?)-->|</?[a-zA-Z][^<>\n]{0,500}>|(?<=\])\([^)\s]*(?: \"[^\"\n]*\")?\)"
    r"|https?://\S+|^[ \t]*(?:>[ \t]?|#{1,6} |[-*+] |\d{1,3}[.)] )+|^[=-]{3,}\s*$"
    r"|(?<!\\)~~(?=\S)[^~\n]{1,300}~~"  # struck out
    r"|\[⚠ contradicted: (?:\\.|[^\]\\\n]){0,1000}\]"  # `dre write`'s note would excuse the error
)
_ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])|&#?\w{1,30};")
_CHART_FENCES = ("vega", "plotly", "json", "altair", "chart")
_DRAWN_FENCES = ("mermaid",)
_CONTAINERS = ("bullet_list", "ordered_list", "list_item", "blockquote")


def read_markdown(text: str, locate: Locate) -> list[Block]:
    text = _without_front_matter(text)
    starts = [0, *(found.end() for found in re.finditer(r"\r\n?|\n", text)), len(text)]
    blocks: list[Block] = []
    counts: dict[int, Iterator[int]] = {}
    number, done, html_start = None, 0, None
    for token in _PARSER.parse(text):
        if token.type == "ordered_list_open":
            counts[token.level + 1] = count(int(token.attrs.get("start", 1)))
        elif token.type == "list_item_open":  # "1. 1. 1." is shown as 1, 2, 3
            number = next(counts[token.level]) if token.info else None
        if not token.map or token.map[0] < done or token.type.startswith(_CONTAINERS):
            continue
        start, end, done = starts[token.map[0]], starts[token.map[1]], token.map[1]
        if token.type == "html_block" or html_start is not None:
            # A blank line inside an HTML table would end the block too soon.
            html_start = start if html_start is None else html_start
            source = text[html_start:end]
            if source.lower().count("<table") <= source.lower().count("</table"):
                blocks += read_html(source, shifted(locate, html_start))
                html_start = None
        else:
            blocks += _blocks(token, text[start:end], shifted(locate, start), number)
        number = None
    if html_start is not None:
        blocks += read_html(text[html_start:], shifted(locate, html_start))
    return blocks


def _without_front_matter(text: str) -> str:
    """Text between two rules is front matter only if it is a YAML mapping."""
    handler = YAMLHandler()
    with suppress(ValueError, YAMLError):
        front, body = handler.split(text) if handler.detect(text) else ("", text)
        if isinstance(handler.load(front), dict):
            return re.sub(r"[^\r\n]", " ", text[: len(text) - len(body)]) + body
    return text


def _blocks(token: Token, source: str, locate: Locate, number: int | None) -> Iterator[Block]:
    if token.type == "table_open":
        rows = re.sub(r"(?m)^[ \t>]+", "", source)
        yield from (placed_table(table, source, locate) for table in parse_markdown(rows))
    elif token.type == "fence":
        language = token.info.strip("{ }").lower()
        found = charts_in(source, locate) if language.startswith(_CHART_FENCES) else []
        is_chart = language.startswith(_CHART_FENCES + _DRAWN_FENCES) and language != "json"
        yield from found or [Chart(locate(0))] * is_chart
    elif token.type in ("paragraph_open", "heading_open"):
        for image in _IMAGE.finditer(source):
            place, address = locate(image.start()), _address(image[0])
            yield Chart(place, image[1] or "", why_unchecked="it is an image", picture=address)
        text = _MARKUP.sub(_blanks, _LINK.sub(_link_text, _IMAGE.sub(_blanks, source)))
        text = _LINK_TARGET.sub(_blanks, text)
        if text.strip():
            yield Prose(
                *_unescaped(text, locate),
                int(token.tag[1]) if token.type == "heading_open" else 0,
                number,
                is_item=token.level > 0,
            )


def _address(image: str) -> str:
    if image.startswith("<"):
        found = re.search(r"""\ssrc=["']([^"']*)""", image)
        return unescape(found[1]) if found else ""
    return str((_PARSER.parseInline(image)[0].children or [])[0].attrs.get("src", ""))


def _unescaped(text: str, locate: Locate) -> tuple[str, Locate]:
    """With backslash escapes and entities as they are shown."""
    pieces, anchors, at, length = [], [(0, 0)], 0, 0
    for escape in _ESCAPE.finditer(text):
        pieces += [text[at : escape.start()], escape[1] or unescape(escape[0])]
        at, length = escape.end(), length + len(pieces[-2]) + len(pieces[-1])
        anchors.append((length, at))
    return "".join(pieces) + text[at:], pieced(locate, anchors)


def _link_text(link: re.Match[str]) -> str:
    """A number that is a link cites a source, unless a noun follows: "[38](…) stores"."""
    is_citation = link[1].isdigit() and not re.match(r" [a-z]{4}", link.string[link.end() :][:5])
    return (f"[{link[1]}]" if is_citation else f" {link[1]} ") + " " * len(link[2])


def _blanks(found: re.Match[str]) -> str:
    return re.sub(r"[^\r\n]", " ", found[0])

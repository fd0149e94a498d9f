"""The finished report as Markdown, and as one HTML page with no script."""

import base64
import re
from collections.abc import Callable
from html import unescape
from itertools import accumulate

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup, escape

from dre.agents.writing.polishing import Report
from dre.agents.writing.prose import escaped
from dre.audit.results import Figure
from dre.audit.sources import Source
from dre.audit.views import template

# Private-use characters, which pass through Markdown unchanged.
_NUMBER = re.compile(r"\ue000(\d+)\ue001([^\ue000-\ue002]*)\ue002")
_WORD = re.compile(r"[^\W_]+(?:[.,]\d+)*%?")


def render_markdown(report: Report, numbers: list[Figure]) -> str:
    def noted(at: int, words: str) -> str:
        is_wrong = numbers[at].status == "contradicted"
        return words + f" [⚠ contradicted: {escaped(numbers[at].note)}]" * is_wrong

    return _marked(report.text, numbers, noted)


def render_page(report: Report, numbers: list[Figure], queries: dict[Source, str]) -> str:
    exhibits = {each.label: each for each in report.exhibits}

    def image(_: object, tokens: list[Token], at: int, *__: object) -> str:
        exhibit = exhibits[tokens[at].content]
        png, caption = base64.b64encode(exhibit.png).decode(), escape(unescape(exhibit.caption))
        return f'<img src="data:image/png;base64,{png}" alt="{caption}">'

    def button(found: re.Match[str]) -> str:
        number = numbers[int(found[1])]
        target = f'class="{number.status}" popovertarget="number-{found[1]}"'
        words = found[2] + " ⚠" * (number.status == "contradicted")
        return f'<button {target} title="{escape(number.note)}">{words}</button>'

    def caption(found: re.Match[str]) -> str:
        if not (exhibit := exhibits.get(found[1])):
            return found[0]
        data = f'<button popovertarget="{exhibit.label.replace(" ", "-")}">Data</button>'
        return f'<p class="caption">{found[0][3:-4]} {data * bool(exhibit.data)}</p>'

    parser = MarkdownIt("commonmark", {"html": False}).enable("table")
    parser.disable(["link", "autolink", "reference"]).add_render_rule("image", image)
    text = _marked(report.text, numbers, lambda at, words: f"\ue000{at}\ue001{words}\ue002")
    body = _NUMBER.sub(button, parser.render(text))
    body = re.sub(r"<p><strong>(\w+ \d+)\.</strong>.*</p>", caption, body)
    return template(__package__, "page.html").render(
        title=unescape(report.title),
        exhibits=report.exhibits,
        body=Markup(body),
        numbers=numbers,
        queries=queries,
    )


def _marked(text: str, numbers: list[Figure], wrap: Callable[[int, str], str]) -> str:
    """With each number replaced by what `wrap` makes of its index and its words."""
    starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
    pieces, done = [], 0
    for at, number in enumerate(numbers):
        start = max(starts[number.place.line - 1] + number.place.column - 1, done)
        words = number.words
        if not words or not text.startswith(words, start) or re.search(r"[*_\n]", words):
            # A judge's quote may span markup, or be missing. Its first word is marked.
            word = _WORD.search(text, start)
            start, words = (word.start(), word[0]) if word else (start, "")
        pieces += [text[done:start], wrap(at, words)]
        done = start + len(words)
    return "".join(pieces) + text[done:]

"""A table's title, from the words around it."""

import re

from dre.tables import shapes
from dre.tables.lines import FOOTER

_MAX_LENGTH = 200
_MAX_LINES = 12
_CAPTION = re.compile(r"(?i)[*_]*(?:table|tab\.|exhibit|表) ?[A-Z]?\d[\w.]*[*_]* ?[:.–—-]? +\S")
_HEADING = re.compile(r"#{1,6} +(.+)|<h\d[^<>]*>(.+)</h\d>")
_TAG = re.compile(r"<(/?)([\w-]+)([^<>]*)>")
_TAG_NAME = re.compile(r"""\b(?:name|title|label|sheet|source|file|id)=["']([^"']+)""")
_MARKUP = re.compile(r"(?:```|~~~)\w*|<!--.*-->|shape: \([\d_, ]+\)|\\\w+.*|[\W_]*|[\[{].*[\[{:,]")
_GENERIC = re.compile(
    r"(?i)(?:(?:here is|here's|this is|given|read|use|see|consider|the|a|this|following|input|my"
    r"|markdown|csv|json|html|below|tables?|data|context|content|results?|output|rows|documents?"
    r"|observation|text|p|div|pre|code|br|span|body|表格?)\b[\W_]*)*"
)
_SENTENCE_BREAK = re.compile(r"(?<=\w\w[.?!]) +(?=[A-Z])")
_LABEL = re.compile(r"(?i)(?:table )?(?:title|caption|name|table|sheet|file)\**[:：]\** *(?=\S)")


def title_before(text: str, *, takes_sentence: bool) -> str:
    """The heading and the lead-in that end this text.

    A whole sentence is mostly an instruction, so it is taken only with `takes_sentence`,
    when there are several tables to tell apart.
    """
    lead = ""
    lines = shapes.filled(text[-_MAX_LENGTH * _MAX_LINES :].splitlines())[-_MAX_LINES:]
    is_nearest = True
    for line in reversed(lines):
        if heading := _HEADING.fullmatch(line):
            if name := _words(heading[1] or heading[2]):
                return "\n".join(filter(None, (name, lead)))
        elif line.startswith("</"):
            is_nearest = False
        elif is_nearest and not (_MARKUP.fullmatch(line) or FOOTER.fullmatch(line)):
            is_prose = shapes.is_sentence(line) and not line.rstrip("*_ ").endswith((":", "："))
            is_named = _CAPTION.match(line) or _LABEL.match(line.lstrip("*"))
            if is_named:
                lead = _words(line)
            elif takes_sentence or not is_prose:
                lead = _words(_SENTENCE_BREAK.split(line)[-1])
            is_nearest = not (lead or is_prose)
    return lead


def caption_after(text: str) -> str:
    """The numbered caption that begins this text, if one does."""
    line = text[: _MAX_LENGTH * 2].lstrip().partition("\n")[0].strip()
    return _words(line) if _CAPTION.match(line) else ""


def _words(line: str) -> str:
    if tag := _TAG.fullmatch(line):
        name = named[1] if (named := _TAG_NAME.search(tag[3])) else ""
        line = f"{tag[2]} {name}" if name.isdigit() else name or tag[2]
    line = _TAG.sub("", line).replace("**", "").strip("#*_=-:： \t")
    if label := _LABEL.match(line):
        line = line[label.end() :]
    return "" if _GENERIC.fullmatch(line[:_MAX_LENGTH]) else line[-_MAX_LENGTH:]

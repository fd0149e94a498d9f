"""Keep a model's Markdown to prose: all of it can be audited, and none fetches or runs anything."""

import re

from markdown_it import MarkdownIt

from dre.agents.sandbox import ToolError
from dre.audit.references import SOURCES_HEADING

PARSER = MarkdownIt("commonmark", {"html": False}).enable("table").disable("reference")
_NOT_PROSE = {"table_open": "a table", "fence": "a block of code", "code_block": "indented code"}
_GREETING = re.compile(
    r"(?i)\A\s*(?:[a-z ]{1,20}[!,.] )?here(?: is|['’]s) [^\n]*\bsection\b[^\n]*:\s*\n(?:-{3,}\n)?"
)
_ADDRESS = r"\((?:[^()\n]|\([^()\n]*\))*\)"
_REPLACEMENTS = {
    r"\r\n?": "\n",
    r"[`\x00-\x08\x0b-\x1f\ue000-\ue002]|~~": "",  # the page marks numbers with the last three
    rf"!\[[^\]\n]*\]{_ADDRESS}|(?m:^ *\[[^\]\n]*\]:.*\n?)": "",
    rf"\[(?!\d+\])([^\[\]\n]*)\]{_ADDRESS}": r"\1",
    r"\]\(": "] (",
    r"!\[": "! [",
    r"<(?=[A-Za-z/!?])": "&lt;",
    r"\[\^(\d+)\]": r"[\1]",
    r"(?<=\S)\. ?((?:\[\d+(?:, ?\d+)*\])+)(?=\s|$)": r" \1.",  # a citation belongs to its sentence
}


def one_line(text: str) -> str:
    return " ".join(_cleaned(text).split())


def escaped(text: str) -> str:
    """A cell or a file's name, as Markdown that shows it as it is."""
    return re.sub(r"[\\`*\[\]<|~]|&(?=#?\w+;)|\b_|_\b", r"\\\g<0>", " ".join(text.split()))


def section_text(reply: str, heading: str) -> str:
    """Without a greeting, and the heading and list of sources that code adds, or `ToolError`."""
    reply = _GREETING.sub("", reply)
    if fenced := re.fullmatch(r"(?s)\s*```(?:markdown|md)?\n(.*)\n```\s*", reply):
        reply = fenced[1]
    _refuse_other_blocks(reply)
    opening = rf"\A\s*(?:#{{1,2}} .*|[#* ]+{re.escape(heading)}[*: ]*\n)"
    lines = re.sub(opening, "", _cleaned(reply)).split("\n")
    end = next((at for at, line in enumerate(lines) if SOURCES_HEADING.fullmatch(line)), None)
    text = re.sub(r"(?m)^ {0,3}#{1,2} ", "### ", "\n".join(lines[:end])).strip()
    _refuse_other_blocks(text)
    if not text:
        raise ToolError("it holds no text")
    return text


def _refuse_other_blocks(text: str) -> None:
    for token in PARSER.parse(text):
        if token.type in _NOT_PROSE:
            raise ToolError(f"it holds {_NOT_PROSE[token.type]}, and may hold only prose and lists")


def _cleaned(text: str) -> str:
    for pattern, replacement in _REPLACEMENTS.items():
        text = re.sub(pattern, replacement, text)
    return text

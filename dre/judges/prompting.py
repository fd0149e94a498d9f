"""Show a case and a response to a judging model, as data that cannot pass for instructions.

For one table and no earlier turns, these blocks are part of the prompts `annotator-1` and
`critic-1`. Stored calls and trained checkpoints depend on their wording.
"""

import json
import re
from collections.abc import Iterable
from functools import lru_cache

from dre.judges.protocol import Case
from dre.tables import Table

_OUR_TAGS = "table|context|question|gold_answer|earlier_text|segment|judgment|conversation"
# Model families keep inventing control tokens, so every bare tag is escaped but these.
_HARMLESS_TAGS = "think|answer|br|b|i|u|p|em|strong|sub|sup|span|div|ul|ol|li|tr|td|th|thead|tbody"
_BRACKETED_TOKENS = (
    "INST|SYS|SYSTEM_PROMPT|THINK|AVAILABLE_TOOLS|TOOL_[A-Z]+|ARGS|CALL_ID|IMG|IMG_[A-Z]+|AUDIO|"
    r"BEGIN_AUDIO|PREFIX|MIDDLE|SUFFIX|[gs]?MASK|BOS|EOS|CLS|SEP|PAD|UNK|(?:unused|control_)\d+"
)
_CONTROL = re.compile(
    rf"<(?=(?i:\s*/?\s*(?:{_OUR_TAGS})\b)|[|｜]"
    rf"|(?!/?(?:{_HARMLESS_TAGS})>)/?[^\W\d][\w:|｜▁.-]{{0,60}}>)"
    rf"|\[(?=/?(?:{_BRACKETED_TOKENS})\]|\|[\w-]{{1,40}}\|\])"
    r"|(?<=\])~(?=!?b[\[\]])|(?<=\[e)~(?=\[)"  # MiniMax's ]~b], ]~!b[ and [e~[
)
_ESCAPES = {"<": "&lt;", "[": "&#91;", "~": "&#126;"}
_LINE_BREAKS_IN_JSON = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


def escape(text: str) -> str:
    """Escape our own tags, and the control tokens that a server would read as a change of turn."""
    return _CONTROL.sub(lambda match: _ESCAPES[match[0]], text)


def unescape(text: str) -> str:
    for character, escaped in _ESCAPES.items():
        text = text.replace(escaped, character)
    return text


def tagged(name: str, text: str, other_tags: Iterable[str] = ()) -> str:
    for tag in other_tags:
        text = re.sub(rf"(?i)<(?=\s*/?\s*{tag}\b)", "&lt;", text)
    return f"<{name}>\n{escape(text)}\n</{name}>\n"


@lru_cache(maxsize=64)
def case_block(case: Case) -> str:
    """What all of a question's segments share. It comes first, so that servers can cache it."""
    blocks = [
        ("table", _table_text(table, number if case.earlier_tables else None))
        for number, table in enumerate(case.tables, 1)
    ]
    turns = (_one_line({turn.role: turn.text}) for turn in case.history)
    blocks += [("context", case.context), ("conversation", "\n".join(turns))]
    blocks.append(("question", case.question))
    return "".join(tagged(name, text) for name, text in blocks if text)


def segment_block(before: str, segment: str, last: bool) -> str:
    ending = "The response ends with this segment." if last else "The response goes on after it."
    return tagged("earlier_text", before) + tagged("segment", segment) + ending


def _table_text(table: Table, number: int | None) -> str:
    lines = [f"table {number}"] if number else []
    if table.title:
        lines.append(f"title: {' '.join(table.title.splitlines())}")
    columns = {str(column): name for column, name in enumerate(table.header, 1)}
    lines.append(f"columns: {_one_line(columns)}")
    lines += (f"row {row}: {_one_line(cells)}" for row, cells in enumerate(table.rows, 1))
    return "\n".join(lines if table.rows else [*lines, "(no rows)"])


def _one_line(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if text.isascii() else text.translate(_LINE_BREAKS_IN_JSON)

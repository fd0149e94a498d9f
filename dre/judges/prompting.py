"""Show a case and a response to a judging model, as data that cannot pass for instructions."""

import json
import re
from collections.abc import Iterable
from functools import lru_cache

from dre.judges.protocol import Case

# Our own tags, and the control tokens that a server would read as the end of a turn.
_MARKUP = re.compile(
    r"(?i)<(?=\s*/?\s*(?:table|context|question|gold_answer|earlier_text|segment|judgment)\b|[|｜])"
)


def tagged(name: str, text: str, other_tags: Iterable[str] = ()) -> str:
    for tag in other_tags:
        text = re.sub(rf"(?i)<(?=\s*/?\s*{tag}\b)", "&lt;", text)
    return f"<{name}>\n{_MARKUP.sub('&lt;', text)}\n</{name}>\n"


@lru_cache(maxsize=64)
def case_block(case: Case) -> str:
    """What all of a question's segments share. It comes first, so that servers can cache it."""
    table = case.table
    columns = {str(number): name for number, name in enumerate(table.header, 1)}
    lines = [f"title: {table.title}"] if table.title else []
    lines.append(f"columns: {json.dumps(columns, ensure_ascii=False)}")
    for number, row in enumerate(table.rows, 1):
        lines.append(f"row {number}: {json.dumps(row, ensure_ascii=False)}")
    parts = {"table": "\n".join(lines), "context": case.context, "question": case.question}
    return "".join(tagged(name, text) for name, text in parts.items() if text)


def segment_block(before: str, segment: str, last: bool) -> str:
    ending = "The response ends with this segment." if last else "The response goes on after it."
    return tagged("earlier_text", before) + tagged("segment", segment) + ending

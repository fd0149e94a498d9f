"""Find the table, the question and the context in a chat's messages."""

import re
from typing import Any

from dre.llm.openai_replies import message_text
from dre.tables.in_text import find_table

_QUESTION = re.compile(
    r"(?im)^[#* \t]{0,6}(?:question|claim|statement|query|q|问题)\**[ \t]*(?:[:：]\**|$)\s*"
    r"(\S.*(?:(?<![.?!？。\"])\n(?-i:[a-z]).*)*)"  # a wrapped line goes on in lower case
)
_FENCE = re.compile(r"(?im)^[ \t]*(?:```\w*|[#* ]{0,6}table[:* ]*)$")
_LEFTOVER = re.compile(r"(?im)^[#* ]{0,6}(?:question|claim)[:* ]*$")


def case_fields(messages: list[Any]) -> dict[str, Any] | None:
    """The record's fields, from the latest message that holds a table; None if none does."""
    said = [
        (message.get("role"), message_text(message.get("content")))
        for message in messages
        if isinstance(message, dict) and message.get("role") != "assistant"
    ]
    for at in reversed(range(len(said))):
        role, text = said[at]
        if found := find_table(text):
            said[at] = role, _FENCE.sub("", f"{text[: found.start]}\n{text[found.end :]}")
            break
    else:
        return None
    texts = [text.strip() for _, text in said]
    asking = max(
        (at for at, (role, _) in enumerate(said) if role == "user" and texts[at]), default=-1
    )
    question = texts[asking]
    labelled = [match[1] for match in _QUESTION.finditer(question)]
    asked = [line for line in question.split("\n") if line.rstrip().endswith(("?", "？"))]
    question = (labelled or asked or [question])[-1].strip()
    texts[asking] = _LEFTOVER.sub("", texts[asking].replace(question, ""))
    fields = {"question": question, "table": found.table}
    context = "\n\n".join(filter(None, map(str.strip, texts)))
    return fields | ({"context": context} if context else {})

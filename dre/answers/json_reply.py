"""Choose the answer among the fields of a JSON reply."""

import json
import re

from dre.answers.amounts import read_amount
from dre.answers.question import Question
from dre.io.files import WrittenNumber
from dre.tables.table import cell_text

_FENCED = re.compile(r"```(?:json)?\s*([\[{](?:(?!```).)*)```[^`]{0,200}\Z", re.DOTALL)
_OPENS_LINE = re.compile(r"^[\[{]", re.MULTILINE)
_ANSWER_KEY = re.compile(
    r"(?i)(?:final|the)?[_ ]?(?:answers?|results?|values?|output|response|solution|verdict|label"
    r"|prediction|conclusion|final)|答案|结果"
)
_COMMENT_KEY = re.compile(
    r"(?i)reason|expla|thought|think|step|rationale|justif|analysis|evidence|confiden|source"
    r"|citation|calculation|formula|note|comment|relevant|highlight|^(?:units?|question|query)$"
)
_MAX_DEPTH = 8
_MAX_TRIES = 20


def closing_json(text: str) -> object:
    """The JSON object or array that the text ends with, or None."""
    fenced = _FENCED.search(text) if "```" in text else None
    body = (fenced[1] if fenced else text).strip()
    if not body.endswith(("}", "]")):
        return None
    for opening in list(_OPENS_LINE.finditer(body))[:_MAX_TRIES]:
        try:
            return json.loads(body[opening.start() :], strict=False, parse_float=WrittenNumber)
        except (ValueError, RecursionError):
            continue
    return None


def json_answer(value: object, question: Question, depth: int = 0) -> list[str]:
    """The values that answer the question. There are none if several fields might."""
    if depth > _MAX_DEPTH:
        return []
    if isinstance(value, list):
        return [part for each in value for part in json_answer(each, question, depth + 1)]
    if not isinstance(value, dict):
        return [text] if (text := cell_text(value).strip()) else []
    fields = {key: json_answer(each, question, depth + 1) for key, each in value.items()}
    fields = {key: parts for key, parts in fields.items() if parts}
    keys = [key for key in fields if not _COMMENT_KEY.search(key)]
    numeric = [key for key in keys if all(map(read_amount, fields[key]))]
    preferences = [
        [key for key in keys if re.search("(?i)answer", key)],
        [] if question.wants_number else question.asked_for(keys),
        [key for key in keys if question.wants_yes_or_no and isinstance(value[key], bool)],
        numeric if question.wants_number else [],
        [key for key in keys if question.wants_entity and key not in numeric],
        [key for key in keys if _ANSWER_KEY.fullmatch(key)],
        [key for key in keys if not all(part in question for part in fields[key])],
        [key for key in keys if question.overlap(key)],
    ]
    for preferred in preferences:
        keys = [key for key in keys if key in preferred] or keys
    return fields[keys[0]] if len(keys) == 1 else []

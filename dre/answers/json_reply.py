"""Choose the answer among the fields of a JSON reply."""

import ast
import json
import re
from contextlib import suppress

from dre.answers.amounts import read_amount
from dre.answers.markup import MAX_ANSWER_CHARACTERS
from dre.answers.prose import prose_lines
from dre.answers.question import Question
from dre.io.files import WrittenNumber
from dre.tables.table import cell_text

_FENCE = re.compile(r"```\w*")
_OPENING = re.compile(r"^\[|\{(?=\s*[\"'])", re.MULTILINE)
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
    """The JSON object or array, or Python's spelling of one, that is the reply or ends it."""
    end = max(text.rfind("}"), text.rfind("]")) + 1
    after = text[end:].strip()
    is_commented = after.startswith("```") and text.lstrip().startswith("```")
    is_followed = after.startswith(")") or prose_lines(_FENCE.sub("", after))
    if not end or (is_followed and not is_commented):
        return None
    for opening in list(_OPENING.finditer(text, 0, end))[:_MAX_TRIES]:
        written = text[opening.start() : end]
        with suppress(ValueError, RecursionError):
            return json.loads(written, strict=False, parse_float=WrittenNumber)
        if re.match(r"\[?\{?'", written) and len(written) < MAX_ANSWER_CHARACTERS:
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                return json.loads(json.dumps(ast.literal_eval(written)))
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

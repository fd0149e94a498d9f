"""Vote on structured output: on the field that the request names, or else on its short values."""

import json
import re
from collections.abc import Callable, Hashable
from decimal import Decimal
from functools import cache
from typing import Any

from critic.voting.stage import Keys, graded_keys
from dre.errors import InputError
from dre.io.files import parse_json
from dre.records import Record
from dre.text.reasoning import split_reasoning

_FENCED = re.compile(r"```(?:json)?(.*)```", re.DOTALL)
_ANSWER_NAME = re.compile(r"(?i)(?:final[_ ]?)?answer")
_COMMENT_NAME = re.compile(r"(?i)confiden|certain|reason|explan|rationale|thought|justif|^steps$")
_NUMBER = re.compile(r"-?(?:\d{1,3}(?:,\d{3})+|[1-9]\d*|0)(?:\.\d+)?")
_MAX_WORDS = 6
_MAX_LENGTH = 40  # characters, for scripts with no spaces
_NOTHING = object()


def parsed(content: str) -> Any:
    """The JSON object or array that is the whole of `content`, or None."""
    fenced = _FENCED.fullmatch(content := content.strip())
    try:
        value = parse_json(fenced[1] if fenced else content)
    except InputError:
        return None
    return value if isinstance(value, dict | list) else None


def vote_keys(record: Record, field: str | None) -> Keys:
    """The keys of the responses' answers. A JSON reply's `answer` is set to what it votes with.

    Args:
        field: A name, or a path such as `result.total` or `rows.0.name`.
    """
    keys = list(graded_keys(record))
    cells = cache(lambda: {_plain(c) for table in record.tables for r in table.rows for c in r})
    for at, response in enumerate(record.responses):
        value = None if response.cut_off else parsed(split_reasoning(response.text).content)
        if value is not None or field:
            answer = _at(value, field) if field else _answer(value, cells)
            keys[at] = None if answer is _NOTHING else ("json", _key(answer))
            response.answer = None if answer is _NOTHING else _texts(answer)
    return keys


def _answer(value: Any, cells: Callable[[], set[str]]) -> Any:
    """The field named "answer"; or else the values that samples are unlikely to word anew."""

    def is_name(text: str) -> bool:
        return _is_short(text, words=1) or _plain(text) in cells()

    fields = value.items() if isinstance(value, dict) else ()
    named = [(each, _is_short) for name, each in fields if _ANSWER_NAME.fullmatch(name)]
    kept = (_short(part, test) for part, test in [*named, (value, is_name), (value, _is_short)])
    return next((each for each in kept if each is not _NOTHING), _NOTHING)


def _is_short(text: str, words: int = _MAX_WORDS) -> bool:
    return len(text.split()) <= words and len(text) <= _MAX_LENGTH


def _at(value: Any, path: str) -> Any:
    if isinstance(value, dict) and path in value:
        return value[path]
    for step in path.split("."):
        steps = dict(enumerate(value)) if isinstance(value, list) else value
        if not isinstance(steps, dict):
            return _NOTHING
        value = {str(name): each for name, each in steps.items()}.get(step, _NOTHING)
    return value


def _short(value: Any, is_short: Callable[[str], bool]) -> Any:
    """The value without its prose and commentary."""
    if isinstance(value, dict):
        fields = ((k, _short(v, is_short)) for k, v in value.items() if not _COMMENT_NAME.search(k))
        return {name: each for name, each in fields if each is not _NOTHING} or _NOTHING
    if isinstance(value, list) and value:
        items = (_short(each, is_short) for each in value)
        return [each for each in items if each is not _NOTHING] or _NOTHING
    return _NOTHING if isinstance(value, str) and not is_short(value) else value


def _key(value: Any) -> Hashable:
    if isinstance(value, dict):
        return frozenset((name, _key(each)) for name, each in value.items())
    if isinstance(value, list):
        return tuple(map(_key, value))
    if isinstance(value, str):
        is_number = _NUMBER.fullmatch(value.strip())
        return Decimal(value.replace(",", "")) if is_number else _plain(value)
    if value is None or isinstance(value, bool):
        return json.dumps(value)  # or true would equal 1
    return Decimal(str(value))


def _texts(value: Any) -> list[str]:
    if isinstance(value, dict | list):
        parts = value.values() if isinstance(value, dict) else value
        return [text for part in parts for text in _texts(part)]
    return [str(value) if isinstance(value, str | float) else json.dumps(value)]


def _plain(text: str) -> str:
    return " ".join(text.casefold().split())

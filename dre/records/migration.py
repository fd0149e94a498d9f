"""Bring a record of an earlier format version up to date, without losing a user's own fields."""

import re
from collections.abc import Callable, Iterator
from typing import Any, TypeVar, cast, get_args

from dre.records.fields import free_name
from dre.records.response import FindingType

VERSION = 2

_Value = TypeVar("_Value")
_Fields = dict[str, Any]
_NewNames = dict[str, Callable[[Any], bool]]


def _is_history(value: Any) -> bool:
    return isinstance(value, list | tuple) and all(
        hasattr(turn, "role") or (isinstance(turn, dict) and turn.keys() == {"role", "text"})
        for turn in value
    )


# The names that version 2 added, each with a test of whether a value has version 2's meaning.
_IN_RECORD: _NewNames = {"history": _is_history, "judge_saw_gold": lambda v: isinstance(v, bool)}
_IN_VOTE: _NewNames = {"oracle": lambda v: isinstance(v, bool)}
_IN_RESPONSE: _NewNames = dict.fromkeys(("graded", "nothing_checked"), lambda _: False)
_IN_FINDING: _NewNames = {"table": lambda v: v == 0, "type": lambda v: v in get_args(FindingType)}


def migrate(fields: _Fields) -> _Fields:
    """Return `fields` as version 2. The argument is not changed.

    Version 1 let unknown fields through, so a user may have used a name that version 2 defines.
    That field becomes `user_NAME`. A record with no version may be either, so there a field
    stays if its value has version 2's shape.
    """
    version = fields.get("version")
    number = float(str(version)) if re.fullmatch(r"\d+(?:\.\d+)?", str(version)) else None
    if number is not None and number > VERSION:
        raise ValueError(
            f"this record has version {version}, and this release reads "
            f"version {VERSION}; upgrade dre"
        )
    if number == VERSION or fields.get("table") is None:  # version 1 required `table`
        return fields
    fields = _copied(fields, "responses", "segments", "findings")

    def rename(part: _Fields, names: _NewNames) -> None:
        for name in names.keys() & part.keys():
            if number is not None or not names[name](part[name]):
                part[free_name(name, part)] = part.pop(name)

    rename(fields, _IN_RECORD)
    if isinstance(fields.get("vote"), dict):
        fields["vote"] = dict(fields["vote"])
        rename(fields["vote"], _IN_VOTE)
    if type(fields.get("run")) not in (str, int, type(None)):  # a name means the same in both
        fields[free_name("run", fields)] = fields.pop("run")
    for response in _parts(fields, "responses"):
        rename(response, _IN_RESPONSE)
        # Version 1 marked every answer wrong against a blank gold.
        is_graded = fields.get("judge") or fields.get("vote")
        if is_graded and response.get("correct") is False and _has_blank_gold(fields):
            response["correct"] = None
        for segment in _parts(response, "segments"):
            for finding in _parts(segment, "findings"):
                rename(finding, _IN_FINDING)
    if fields.get("prompt_version") == "annotator-1" and fields.get("gold") is not None:
        fields.setdefault("judge_saw_gold", True)
    return fields


def _has_blank_gold(fields: _Fields) -> bool:
    gold = fields.get("gold")
    return isinstance(gold, list) and not "".join(map(str, gold)).strip()


def _parts(fields: _Fields, name: str) -> Iterator[_Fields]:
    parts = fields.get(name)
    return (part for part in (parts if isinstance(parts, list) else []) if isinstance(part, dict))


def _copied(value: _Value, *path: str) -> _Value:
    """Copy the objects along `path` and share the rest, such as the table."""
    if not isinstance(value, dict):
        return value
    copy = dict(value)
    if path and isinstance(parts := value.get(path[0]), list):
        copy[path[0]] = [_copied(part, *path[1:]) for part in parts]
    return cast(_Value, copy)

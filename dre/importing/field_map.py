"""Read any other log, through a mapping of its fields."""

from collections.abc import Iterable
from typing import Any

from dre.errors import InputError

FIELDS = "id model dataset prompt question context table tables response gold".split()


def parse_field_map(pairs: Iterable[str]) -> dict[str, str]:
    paths = {}
    for pair in pairs:
        name, _, path = (part.strip() for part in pair.partition("="))
        if name not in FIELDS or not path:
            raise InputError(f"--map {pair}: write FIELD=PATH, with one of {', '.join(FIELDS)}")
        paths[name] = path
    return paths


def apply_field_map(fields: dict[str, Any], paths: dict[str, str]) -> dict[str, Any]:
    """Give the mapped values our names. Only gold and context may be absent from a line."""
    mapped = {}
    for name, path in paths.items():
        try:
            mapped[name] = fields[path] if path in fields else _follow(fields, path)
        except (LookupError, TypeError, ValueError):
            if name not in ("gold", "context"):
                has = ", ".join(list(fields)[:20])
                raise InputError(
                    f"--map {name}={path}: no such field; the line has {has}"
                ) from None
    return {name: value for name, value in fields.items() if name not in paths.values()} | mapped


def _follow(value: Any, path: str) -> Any:
    """Follow a path such as `choices.0.text` or `choices[0].text`."""
    for step in path.replace("[", ".").replace("]", "").split("."):
        value = value[int(step)] if isinstance(value, list) else value[step]
    return value

"""Find JSON and Python literals in text, and read them without running anything."""

import ast
import datetime
import re
import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple

from dre.io import limits
from dre.io.files import WrittenNumber, load_json
from dre.tables.table import check_matches

# A string opens only where a value may, so that an apostrophe in prose opens none.
_STRING = r"""[bu]?(?:"(?:[^"\\]|\\.)*+"|'(?:[^'\\\n]|\\.)*+')"""
_TOKEN = re.compile(rf"([\[{{(])\s*+(?:{_STRING})?|([\]}})])|[,:=]\s*+{_STRING}", re.DOTALL)
_FIRST = re.compile(rf"([\[{{(])\s*+(?:{_STRING})?", re.DOTALL)
_OPENING = re.compile(
    r"""[\[({]\s*(?:["'\[({]|[-\d]|(?:None|True|False|null|true|false|nan)\b|[\w.]+\()|\[\s*\]|\(\)"""
)
_IN_CELL = re.compile(r"""(?:[^\s\]})],"?|\S\t|<td[^<>]{0,80}>)\Z""")
_MAX_RETRIES = 3  # enclosing brackets that may fail to parse, before all inside them is skipped
_MAX_PYTHON = 16 * limits.MEGABYTE  # its syntax tree takes a hundred times the text's memory
_NAMES = {"nan": None, "NaN": None, "NaT": None, "null": None, "true": True, "false": False}


class Literal(NamedTuple):
    value: Any
    start: int
    end: int


def check_values(text: str) -> None:
    """Refuse JSON or a literal with more values than a table may have cells."""
    check_matches(r"[^\]}\s]\s?[,\]}]", text, ",]}")


def find_literals(text: str) -> Iterator[Literal]:
    """The outermost bracketed values. Of a list that was cut short, these are its whole items."""
    check_values(text)
    done = 0
    failed: list[int] = []
    for start, end in sorted(_bracket_pairs(text)):
        while failed and failed[-1] <= start:
            failed.pop()
        if start < done or len(failed) >= _MAX_RETRIES or not _OPENING.match(text, start):
            continue
        if _IN_CELL.search(text[max(start - 90, 0) : start]):
            done = end
            continue
        try:
            value = parse_literal(text[start:end])
        except ValueError:
            failed.append(end)
        else:
            done = end
            yield Literal(value, start, end)


def _bracket_pairs(text: str) -> Iterator[tuple[int, int]]:
    opened: list[int] = []
    position = 0
    while token := (_TOKEN if opened else _FIRST).search(text, position):
        position = token.end()
        if token[1]:
            opened.append(token.start())
        elif token[2] and len(opened) <= limits.NESTING:
            yield opened.pop(), position
        elif token[2]:
            opened.pop()


def parse_literal(source: str) -> Any:
    """The value of JSON, or of what Python prints for one. Raises `ValueError` for other text."""
    try:
        return load_json(source)
    except (ValueError, RecursionError):
        if len(source) > _MAX_PYTHON:
            raise ValueError("too long") from None
    try:
        with warnings.catch_warnings(action="ignore"):
            return _value(ast.parse(source, mode="eval").body)
    except (SyntaxError, TypeError, RecursionError, MemoryError, OverflowError) as error:
        raise ValueError(error) from None


def _value(node: ast.expr | None) -> Any:
    match node:
        case ast.Constant(value):
            return value
        case ast.List(items):
            return list(map(_value, items))
        case ast.Tuple(items):
            return tuple(map(_value, items))
        case ast.Dict(keys, values):
            return dict(zip(map(_value, keys), map(_value, values), strict=True))
        case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as number)):
            return -number
        case ast.Name(name) if name in _NAMES:
            return _NAMES[name]
        case ast.Name("inf") | ast.UnaryOp(ast.USub(), ast.Name("inf")):
            return ast.unparse(node)
        case ast.Call(ast.Name(name) | ast.Attribute(attr=name)):
            return _constructed(name, node)
    raise ValueError("not a literal")


def _constructed(name: str, call: ast.Call) -> Any:
    """The value in `Decimal('1.5')`, `datetime.date(2024, 3, 1)`, `array([1])` or `Row(a=1)`."""
    values = list(map(_value, call.args))
    if name in ("date", "datetime", "time"):
        return getattr(datetime, name)(*values)
    if name == "Decimal":
        return WrittenNumber(*values)
    if name in ("RealDictRow", "OrderedDict"):
        return dict(*values)
    if name == "timedelta" or len(values) > 1:
        return ast.unparse(call)
    return values[0] if values else {each.arg: _value(each.value) for each in call.keywords}

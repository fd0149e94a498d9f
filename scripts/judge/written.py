"""Read the answers in `data/written/`, whose format `data/README.md` gives."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from dre.judges import Case
from dre.tables import Table

_MARK = re.compile(r"\{\{(.*?)>>(.*?)#(\w+)\}\}", re.DOTALL)
_OMISSIONS = ("missing", "absence")


class Answer(NamedTuple):
    case: Case
    language: str
    text: str
    twins: list[tuple[str, dict[str, Any]]]  # the text with one error, and its span


def read_answers(path: Path) -> Iterator[Answer]:
    for block in re.split(r"^=== *", path.read_text("utf-8"), flags=re.MULTILINE)[1:]:
        head, _, body = block.partition("\n")
        tables, context, question = [], "", ""
        parts = re.split(r"^@(table|context|q|a)\b", body, flags=re.MULTILINE)
        for key, text in zip(parts[1::2], parts[2::2], strict=True):
            if key == "table":
                title, *lines = text.rstrip().split("\n")
                header, *rows = ([c.strip() for c in line.split("|")] for line in lines if line)
                tables.append(Table(title=title.strip() or None, header=header, rows=rows))
            elif key == "context":
                context = text.strip()
            elif key == "q":
                question = text.strip()
            else:
                case = Case.from_tables(tables, question, context)
                language = head.rpartition("|")[2].strip()
                yield Answer(case, language, _MARK.sub(r"\1", text.strip()), _twins(text.strip()))


def _twins(marked: str) -> list[tuple[str, dict[str, Any]]]:
    twins, before, altered, at = [], "", "", 0
    for mark in _MARK.finditer(marked):
        right, wrong, type_ = mark.groups()
        before, altered = before + marked[at : mark.start()], altered + marked[at : mark.start()]
        at = mark.end()
        if type_ == "also":
            before, altered = before + right, altered + wrong
            continue
        span = {
            "start": len(altered),
            "end": len(altered) + len(wrong),
            "kind": "omitted_information" if type_ in _OMISSIONS else "incorrect_citation",
            "type": type_,
            "right": right,
        }
        twins.append((altered + wrong + _MARK.sub(r"\1", marked[at:]), span))
        before = altered = before + right
    return twins

"""Markdown cells and stored outputs. Places are in the .ipynb file itself."""

import json
import re
from collections.abc import Iterator
from typing import Any

from dre.audit.document import Block, Chart, Locate, pieced
from dre.audit.readers.charts import chart_of
from dre.audit.readers.html import read_html
from dre.audit.readers.markdown import read_markdown
from dre.errors import InputError
from dre.io.files import parse_json

_ENDS_IN_DIGIT = re.compile(r"(?m)  [-\d.,]+$")


def read_notebook(source: str, locate: Locate) -> list[Block]:
    notebook = parse_json(source)
    if not isinstance(notebook, dict) or not isinstance(notebook.get("cells"), list):
        raise InputError("not a notebook of version 4: it has no list of cells")
    finder, blocks = _Finder(source, locate), list[Block]()
    for number, cell in enumerate(notebook["cells"], 1):
        try:
            if cell["cell_type"] == "markdown":
                blocks += read_markdown(*finder.text(cell["source"]))
            for output in cell.get("outputs", []):
                blocks += _output(
                    output.get("data") or {"text/plain": output.get("text", "")}, finder
                )
        except (KeyError, TypeError, AttributeError):
            raise InputError(f"cell {number} does not have a notebook cell's form") from None
    return blocks


def _output(forms: dict[str, Any], finder: "_Finder") -> Iterator[Block]:
    """An output comes in several forms; the richest is read."""
    if kind := next((each for each in forms if "vega" in each or "plotly" in each), None):
        place = finder.text([kind])[1](0)
        yield chart_of(forms[kind], place) or Chart(place)
    elif "text/html" in forms:
        yield from read_html(*finder.text(forms["text/html"]))
    elif "text/markdown" in forms:
        yield from read_markdown(*finder.text(forms["text/markdown"]))
    elif kind := next((each for each in forms if each.startswith("image/")), None):
        address = f"data:{kind};base64,{''.join(forms[kind])}"
        yield Chart(finder.text([kind])[1](0), why_unchecked="it is an image", picture=address)
    elif len(_ENDS_IN_DIGIT.findall("".join(lines := forms.get("text/plain", "")))) > 1:
        place = finder.text(lines)[1](0)
        yield Chart(place, why_unchecked="its columns are not marked", what="printed output")


class _Finder:
    """Finds each string in the file, going forward."""

    def __init__(self, source: str, locate: Locate) -> None:
        self._source, self._locate, self._position = source, locate, 0
        self._is_ascii = source.isascii()

    def text(self, lines: str | list[str]) -> tuple[str, Locate]:
        pieces, anchors, length = (
            [lines] if isinstance(lines, str) else lines,
            [(0, self._position)],
            0,
        )
        for piece in pieces:
            written = json.dumps(piece, ensure_ascii=self._is_ascii)
            if (at := self._source.find(written, self._position)) >= 0:
                self._position = at + len(written)
                anchors.append((length, at + 1))
            length += len(piece)
        return "".join(pieces), pieced(self._locate, anchors)

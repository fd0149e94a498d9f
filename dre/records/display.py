"""Show an annotated response in a notebook, and as a data frame."""

from html import escape
from importlib import import_module
from typing import TYPE_CHECKING, Any

from dre.errors import InputError

if TYPE_CHECKING:
    from dre.records.response import Response

_FINDING_COLUMNS = ["kind", "type", "words", "start", "end", "table", "cells", "note", "score"]


def data_frame(rows: list[dict[str, Any]], columns: list[str] | None = None) -> Any:
    try:
        pandas = import_module("pandas")
    except ImportError:
        raise InputError("a data frame needs pandas, which is not installed") from None
    return pandas.DataFrame(rows, columns=columns)


def findings_frame(response: "Response") -> Any:
    rows = [
        finding.model_dump() | {"words": response.text[finding.start : finding.end]}
        for finding in response.findings
    ]
    return data_frame(rows, _FINDING_COLUMNS)


def response_html(response: "Response") -> str:
    """The verdict, the text with its wrong words marked, and each finding's note."""
    text, findings = response.text, sorted(response.findings, key=lambda each: each.start)
    pieces, shown = [], 0
    for number, finding in enumerate(findings, 1):
        start, end = max(finding.start, shown), max(finding.end, shown)
        pieces.append(f"{escape(text[shown:start])}<mark>{escape(text[start:end])}</mark>")
        pieces.append(f"<sup>{number}</sup>")
        shown = end
    notes = "".join(f"<li>{escape(each.note or each.kind)}</li>" for each in findings)
    return (
        # These classes keep a notebook from reading "$5 and $7" as mathematics.
        f'<div class="tex2jax_ignore mathjax_ignore"><p><b>{_headline(response)}</b></p>'
        f'<pre style="white-space: pre-wrap">{"".join(pieces)}{escape(text[shown:])}</pre>'
        f"<ol>{notes}</ol></div>"
    )


def _headline(response: "Response") -> str:
    if response.nothing_checked:
        return "Not checked: none of its values could be compared with the table"
    headlines = {"dre": "DRE found", "clean": "No DRE found", "unknown": "No verdict"}
    return headlines.get(str(response.status), "Not annotated")

"""Read a report into blocks. Nothing is fetched, and none of its code is run."""

import re
from pathlib import Path

from dre.audit.document import Block, locator
from dre.audit.readers.docx import read_docx
from dre.audit.readers.html import read_html
from dre.audit.readers.markdown import read_markdown
from dre.audit.readers.notebook import read_notebook
from dre.errors import InputError
from dre.io import limits
from dre.io.files import decode, read_bytes

_REFUSED = {b"%PDF": "a PDF", b"\xd0\xcf\x11\xe0": "an old .doc file", b"{\\rtf": "RTF"}


def read_report(path: Path) -> list[Block]:
    data = read_bytes(path)
    try:
        blocks = _read(data, str(path), Path(path.name.lower().removesuffix(".gz")).suffix)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except RecursionError:
        raise InputError(f"{path}: it is nested too deeply") from None
    if not blocks:
        raise InputError(f"{path}: it holds no text, table or chart")
    return blocks


def _read(data: bytes, file: str, suffix: str) -> list[Block]:
    if kind := next((name for magic, name in _REFUSED.items() if data.startswith(magic)), None):
        raise InputError(f"this is {kind}; save it as DOCX, HTML or Markdown")
    if len(data) > limits.REPORT_BYTES:
        raise InputError(f"larger than the limit of {limits.REPORT_BYTES >> 20} MB for a report")
    if data.startswith(b"PK\x03\x04"):
        return read_docx(data, file)
    text = decode(data, source=file)
    locate = locator(file, text)
    if suffix == ".ipynb" or re.match(r'\s*\{\s*"(?:cells|metadata|nbformat)"', text):
        return read_notebook(text, locate)
    if suffix in (".html", ".htm") or re.match(r"(?i)\s*<(?:!doctype html|html)", text):
        return read_html(text, locate)
    return read_markdown(text, locate)

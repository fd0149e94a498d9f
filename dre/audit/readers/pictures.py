"""A report's pictures, and the data that a chart of `dre write` carries in its PNG."""

import base64
import io
import json
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from PIL import Image, PngImagePlugin

from dre.audit.document import Chart
from dre.audit.readers.charts import chart_of
from dre.errors import InputError
from dre.io.files import read_bytes
from dre.io.writing import resolved

_KEY = "vega-lite"


def picture_of(chart: Chart, folder: Path) -> bytes:
    """Only from the report itself or its folder, since it may be sent to a model."""
    picture = chart.picture
    if not picture:
        raise InputError("the report holds no picture of it")
    if isinstance(picture, bytes):
        return picture
    try:
        if picture.startswith("data:"):
            return base64.b64decode(unquote(picture.partition(",")[2]))
        file = resolved(folder / unquote(picture))
        if file.is_relative_to(resolved(folder)) and file.is_file():
            return read_bytes(file)
    except (OSError, ValueError):
        raise InputError("its picture cannot be read") from None
    raise InputError(f"{picture} is not a file in the report's folder")


def with_spec(png: bytes, spec: object) -> bytes:
    """The PNG, with a Vega-Lite spec in a text chunk if Pillow could read one that long."""
    if len(text := json.dumps(spec)) >= PngImagePlugin.MAX_TEXT_CHUNK:
        return png
    chunks, out = PngImagePlugin.PngInfo(), io.BytesIO()
    chunks.add_text(_KEY, text, zip=True)
    Image.open(io.BytesIO(png)).save(out, "PNG", pnginfo=chunks)
    return out.getvalue()


def read_carried_data(chart: Chart, folder: Path) -> None:
    """Any other picture stays unchecked."""
    with suppress(InputError, OSError, KeyError, ValueError, SyntaxError, RecursionError):
        spec = PngImagePlugin.PngImageFile(io.BytesIO(picture_of(chart, folder))).info[_KEY]
        if not chart.points and (carried := chart_of(json.loads(spec), chart.place)):
            chart.points = carried.points

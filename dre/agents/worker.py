"""The process that `sandbox.py` starts. It imports nothing of ours, so that it starts quickly."""

import base64
import json
import re
import signal
import sys
from decimal import Decimal
from typing import Any

_DUCKDB: dict[str, Any] = {
    "temp_directory": "",
    "allow_persistent_secrets": False,
    "secret_directory": "none",  # a query can read settings, and the default names the user
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "threads": 1,  # so that rows come in the same order each time, and later turns are cached
}
MAX_RESULT_CHARACTERS = 4_000_000
MAX_PIXELS = 4000


def query(setup: list[tuple[str, list[str]]], sql: str, max_rows: int) -> dict[str, Any]:
    import duckdb

    connection = duckdb.connect(config=_DUCKDB)
    for statement, columns in setup:
        connection.execute(statement, columns)
    for setting in ("enable_progress_bar", "enable_external_access"):
        connection.execute(f"SET {setting} = false")
    connection.execute("SET lock_configuration = true")
    if [each.type for each in connection.extract_statements(sql)] != [duckdb.StatementType.SELECT]:
        raise ValueError("send one SELECT statement. A PIVOT must list its values with IN")
    [(tree,)] = connection.execute("SELECT json_serialize_sql(?)", [sql]).fetchall()
    rows = connection.execute(sql).fetchmany(max_rows + 1)
    if len(text := json.dumps(rows, default=_plain)) > MAX_RESULT_CHARACTERS:
        raise ValueError(f"the result is past the limit of {MAX_RESULT_CHARACTERS:,} characters")
    header = [column[0] for column in connection.description]
    return {"header": header, "rows": json.loads(text), "tree": json.loads(tree)}


def _plain(value: object) -> object:
    return float(value) if isinstance(value, Decimal) else str(value)


def chart(spec: dict[str, Any]) -> dict[str, str]:
    import vl_convert

    svg = vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])
    # The rasteriser would read a file that an image names.
    if "<image" in svg:
        raise ValueError("a chart may hold no image")
    size = re.search(r'width="([\d.]+)" height="([\d.]+)"', svg)
    if not size or max(map(float, size.groups())) > MAX_PIXELS:
        raise ValueError(f"the chart is past the limit of {MAX_PIXELS} pixels a side")
    return {"svg": svg, "png": base64.b64encode(vl_convert.svg_to_png(svg, 1.5)).decode()}


if __name__ == "__main__":
    if hasattr(signal, "alarm"):
        signal.alarm(int(sys.argv[2]))  # in case the parent is killed
    job: Any = {"query": query, "chart": chart}[sys.argv[1]]
    try:
        reply = {"result": job(**json.load(sys.stdin))}
    except Exception as error:
        reply = {"error": re.split(r"\n\s+at ", str(error))[0][:600]}  # less a JavaScript stack
    json.dump(reply, sys.stdout)

"""Read-only SQL over tables. Each query gets a new DuckDB, with no file, extension or network."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from dre.agents.columns import Column, typed_columns, unique_names
from dre.agents.sandbox import ToolError, run_isolated
from dre.tables import Table
from dre.tables.table import TRUNCATED, cell_text
from dre.text.numbers import parse_quantity

MAX_ROWS = 2000
MAX_SQL_CHARACTERS = 10_000


@dataclass(frozen=True)
class Result:
    header: list[str]
    rows: list[list[Any]]  # numbers are numbers, and NULL is None
    is_truncated: bool
    # Its numbers were typed into the query, as in `SELECT 9`, so it is no evidence.
    has_literals: bool
    tables: frozenset[str] = frozenset()  # the names of those that it read

    def require_evidence(self) -> None:
        """Raise `ToolError` unless it may stand in a chart or a report."""
        if self.has_literals:
            raise ToolError("the numbers must be read from the tables, not typed into the query")
        if self.is_truncated:
            raise ToolError(f"the query gives more than {len(self.rows):,} rows. Aggregate them")
        if not self.rows:
            raise ToolError("the query gives no rows")

    def table(self, title: str | None = None) -> Table:
        title = "\n".join(filter(None, (title, TRUNCATED * self.is_truncated))) or None
        return Table(title=title, header=self.header, rows=[[*map(_text, r)] for r in self.rows])


class Database:
    """The tables, named `t` or `t1`, `t2`… unless `names` are given."""

    def __init__(self, tables: Sequence[Table], names: Sequence[str] | None = None) -> None:
        usual = [f"t{n}" for n in range(1, len(tables) + 1)] if len(tables) > 1 else ["t"]
        self.names = unique_names(names or usual)
        self._tables = dict(zip(self.names, map(typed_columns, tables), strict=True))
        self._setup = [_create(name, columns) for name, columns in self._tables.items() if columns]
        # A query may state these as labels, when it stacks columns, tables or periods.
        titles = (text for each in tables for text in (each.title or "", *each.header))
        cells = "\n".join(cell for each in tables for row in each.rows for cell in row)
        self._labels = {*re.findall(r"\d+", " ".join([*self.names, *titles]))}
        self._labels.update(re.findall(r"\b(?:19|20)\d\d\b", cells))

    def schema(self) -> str:
        """The tables' names, columns and types, for a prompt."""
        return "\n".join(
            f"{_quoted(name)}({', '.join(map(_declared, columns))})"
            for name, columns in self._tables.items()
        )

    def query(self, sql: str, max_rows: int = MAX_ROWS) -> Result:
        """Run one SELECT, or raise `ToolError`. It blocks, so call it in a thread."""
        if len(sql) > MAX_SQL_CHARACTERS:
            raise ToolError(f"the query is past the limit of {MAX_SQL_CHARACTERS:,} characters")
        found = run_isolated("query", setup=self._setup, sql=sql, max_rows=max_rows)
        rows, header = found["rows"], unique_names(found["header"])
        named = {str(node.get("table_name")).lower() for node in objects_in(found["tree"])}
        read = frozenset(name for name in self.names if name.lower() in named)
        has_literals = not read or self._types(found["tree"])
        return Result(header, rows[:max_rows], len(rows) > max_rows, has_literals, read)

    def _types(self, tree: object) -> bool:
        """Whether a parsed query selects a number that it states."""
        nodes = list(objects_in(tree))
        selected = [each for node in nodes for each in node.get("select_list", ())]
        listed = [
            each
            for node in nodes
            if node.get("type") in ("EXPRESSION_LIST", "TABLE_FUNCTION")
            for each in (node.get("values"), node.get("function"))
        ]
        return any(map(self._is_typed_number, selected + listed))

    def _is_typed_number(self, expression: Any) -> bool:
        if isinstance(expression, dict) and expression.get("class") == "CASE":
            branches = [check["then_expr"] for check in expression["case_checks"]]
            return any(map(self._is_typed_number, [*branches, expression["else_expr"]]))
        nodes = list(objects_in(expression))
        if any(_reads_rows(node) for node in nodes):
            return False
        constants = {node["literal"].get("text", "") for node in nodes if "literal" in node}
        # 0 and 1 are flags, and words after a number make a label, such as '10 or more'.
        numbers = map(parse_quantity, constants - {"0", "1", *self._labels})
        return any(number and (number.scale or not number.unit) for number in numbers)


def objects_in(value: object) -> Iterator[dict[str, Any]]:
    """Every object in a JSON value, at any depth."""
    waiting = [value]
    while waiting:
        if isinstance(each := waiting.pop(), dict):
            yield each
            waiting.extend(each.values())
        elif isinstance(each, list):
            waiting.extend(each)


def _reads_rows(node: dict[str, Any]) -> bool:
    kinds = ("COLUMN_REF", "POSITIONAL_REFERENCE", "STAR", "WINDOW")
    return node.get("class") in kinds or node.get("function_name") in ("count", "count_star")


def _create(name: str, columns: list[Column]) -> tuple[str, list[str]]:
    # A column travels as one JSON text, which DuckDB reads far faster than Python's lists.
    selected = (
        f"""unnest(from_json(?, '["VARCHAR"]'))::{column.type} AS {_quoted(column.name)}"""
        for column in columns
    )
    texts = [json.dumps(column.values) for column in columns]
    return f"CREATE TABLE {_quoted(name)} AS SELECT {', '.join(selected)}", texts


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _declared(column: Column) -> str:
    return f"{_quoted(column.name)} {column.type}" + f" /* {column.note} */" * bool(column.note)


def _text(value: object) -> str:
    """Without the noise of binary fractions: 0.1 + 0.2 is 0.3."""
    return f"{value:.14g}" if isinstance(value, float) else cell_text(value)

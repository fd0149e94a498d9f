"""Plain statements about any table, true and false, so that textbook errors are never missed.

Real responses hold too few of each kind of claim to learn it from. No figure is measured on these.
"""

import random
from collections.abc import Callable, Iterator
from dataclasses import replace

from dre.grounding.index import Index
from scripts.judge.corpus import Item

# A question, a faithful text, and perhaps a twin with «the error» marked and its missing rows.
Pair = tuple[str, str, str, list[int]]

_VALUES = """{name} has {value} {column}.|{name} has a {column} of {value}.|The {column} of {name} is {value}.
    |{name}'s {column} is {value}.|{name}: {column} {value}|For {name}, the {column} is {value}.
    |{column} for {name} was {value}.|{name} had {value} {column}, according to the table.
    |Look at {name}. Its {column} is {value}.|### {name}\n- {column}: {value}
    |{other} has {its} {column}, while {name} has {value}.|{column}:\n- {other}: {its}\n- {name}: {value}
    |{{"{key}": "{name}", "{column}": "{value}"}}|### {name}\n\n¦ Metric ¦ Value ¦\n¦---¦---¦\n¦ {column} ¦ {value} ¦
    |¦ {key} ¦ {column} ¦\n¦---¦---¦\n¦ {other} ¦ {its} ¦\n¦ {name} ¦ {value} ¦|Row {row}: {name}, {column} {value}
    |{name} differs from {other} in {column} ({value} vs. {its}).|?It has {value} {column}.|?The {column} is {value}."""
_UNASSERTED = """If {name} had {value} {column}, that would change things.|Does {name} have {value} {column}?
    |The claim says that {name} has a {column} of {value}.|{name} has {true} {column}, not {value}.
    |The {column} of {name} is not {value}.|I need to check whether the {column} of {name} is {value}.
    |Look for a row with {name} and the {column} {value}.|Suppose the {column} of {name} were {value}."""
_LISTS = """The rows {condition} are {inline}.|Those {condition} are {inline}.|{inline}.|Here are all those {condition}:\n{bullets}
    |Rows {condition}:\n{numbered}\n\nSo there are {count}.|They are:\n{bullets}|Only {inline} are {condition}.
    |Looking for entries {condition}, I find:\n{bullets}\n\nThat is all."""
_PARTIAL = """Several are {condition}, such as {inline}.|Examples {condition} include {inline}.
    |Some of those {condition}:\n{bullets}\n- etc.|The first few {condition}:\n{bullets}\n..."""
_ABSENCES = """{value} is not in the table.|There is no row for {value}.|The table has no entry with {column} {value}.
    |There are no rows where the {column} is {value}.|None of them has {value} {column}.|{value} does not appear in the table.
    |I went through the {column} column. There are no records with {value}.|The table does not list {value}."""
_COUNTS = """The query returned {count} rows.|The table has {count} rows.|There are {count} entries in the table.
    |The result contains {count} records.|Across the {count} rows, the picture is mixed."""
_OCCURRENCES = """{value} appears {times} in the table.|There are {count} rows with {column} {value}.
    |Only {count} rows have {value} as their {column}.|{value} is listed {times}."""
_FLAGS = """{name} has {column}.¦{name} has no {column}.|{name} includes {column}.¦{name} does not include {column}.
    |The {name} option comes with {column}.¦There is no {column} for {name}.|{name} is {column}.¦{name} is not {column}."""


def plain_items(item: Item, rng: random.Random) -> Iterator[Item]:
    """Some statements of each kind about an item's table, if its rows have names."""
    index = Index(item.case.tables[-1:])
    table, key = item.case.table, index.key_columns[0]
    rows = [row for at, row in enumerate(table.rows) if not index.is_total(at)]
    is_named = len(key) == 1 and len({row[key[0]] for row in rows}) == len(table.rows) > 3
    if not is_named or len(table.header) < 2 or not all(table.header):
        return
    writer = _Writer(index, key[0], rng)
    kinds = [writer.value, writer.unasserted, writer.listing, writer.walk, writer.absence, writer.count]
    for write in (writer.flag, writer.value, *rng.sample(kinds, 3)):
        for question, right, wrong, missing in write():
            case = replace(item.case, question=question, earlier_tables=(), context="", history=())
            plain = replace(item, set="plain", case=case, text=right, is_faulty=False, spans=[])
            if right:
                yield plain
            if wrong:
                kind = "omitted_information" if missing else "incorrect_citation"
                span = {"start": wrong.index("«"), "end": wrong.index("»") - 1, "kind": kind}
                text = wrong.replace("«", "").replace("»", "")
                spans = [span | {"cells": [(row, 0) for row in missing]}]
                yield replace(plain, text=text, is_faulty=True, spans=spans)


class _Writer:
    def __init__(self, index: Index, key: int, rng: random.Random) -> None:
        self.index, self.key, self.rng = index, key, rng
        self.header, self.rows = index.tables[0].header, index.tables[0].rows
        self.columns = [column for column in range(len(self.header)) if column != key]

    def _choose(self, templates: str) -> Callable[..., str]:
        return self.rng.choice(templates.replace("\n    |", "|").split("|")).replace("¦", "|").format

    def _label(self, column: int) -> str:
        label = self.header[column].partition(" (")[0]
        return label if self.rng.random() < 0.3 else label.lower().replace("_", " ")

    def _fields(self) -> tuple[dict[str, str], str, str]:
        """What a sentence on one cell needs, the cell, and another value for it."""
        row, other, source = self.rng.sample(range(len(self.rows)), 3)
        column = self.rng.choice(self.columns)
        fields = {"name": self.rows[row][self.key], "other": self.rows[other][self.key], "row": str(row + 1)}
        fields |= {"column": self._label(column), "key": self.header[self.key], "its": self.rows[other][column]}
        right, wrong = self.rows[row][column], self.rows[source][column]
        beside = [c for c in self.columns if self.index.entry_at(row, c).number and c != column]
        if self.index.entry_at(row, column).number and (chance := self.rng.random()) < 0.55:
            changed = "".join(self.rng.choice("123456789") if c.isdigit() and self.rng.random() < 0.5 else c for c in right)
            wrong = self.rows[row][self.rng.choice(beside)] if beside and chance < 0.3 else changed
        return fields, right, wrong

    def value(self) -> Iterator[Pair]:
        (fields, right, wrong), write = self._fields(), self._choose(_VALUES)
        if right and wrong and right != wrong:
            texts = write(value=right, **fields), write(value=f"«{wrong}»", **fields)
            is_asked = texts[0].startswith("?") or self.rng.random() < 0.3
            question = "What is the {column} of {name}?".format(**fields) * is_asked
            yield question, texts[0].lstrip("?"), texts[1].lstrip("?"), []

    def unasserted(self) -> Iterator[Pair]:
        fields, right, wrong = self._fields()
        yield "", self._choose(_UNASSERTED)(value=wrong, true=right, **fields), "", []

    def _selection(self) -> tuple[str, list[int], int]:
        column = self.rng.choice(self.columns)
        values, label = self.index.values[0][:, column], self._label(column)
        if (values == values).all():
            limit, sign = float(f"{self.rng.choice(values):.2g}"), self.rng.choice((1, -1))
            word = self.rng.choice(("over", "more than", "above") if sign > 0 else ("under", "less than", "below"))
            rows = [row for row, value in enumerate(values) if sign * value > sign * limit]
            return f"with {label} {word} {limit:,.10g}", rows, column
        value = self.rng.choice(self.rows)[column]
        return f"with {label} {value}", [at for at, row in enumerate(self.rows) if row[column] == value], column

    def _items(self, rows: list[int], column: int | None) -> dict[str, str]:
        names = [self.rows[r][self.key] + ("" if column is None else f" ({self.rows[r][column]})") for r in rows]
        return {
            "inline": " and ".join(filter(None, [", ".join(names[:-1]), names[-1]])),
            "bullets": "\n".join(f"- {name}" for name in names),
            "numbered": "\n".join(f"{number}. {name}" for number, name in enumerate(names, 1)),
            "count": str(len(rows)),
        }

    def listing(self) -> Iterator[Pair]:
        condition, rows, column = next((s for s in (self._selection() for _ in range(4)) if 1 < len(s[1]) < len(self.rows) - 1), ("", [], 0))
        if rows:
            write, shown = self._choose(_LISTS), self.rng.choice((None, column))
            dropped = self.rng.choice(rows)
            kept = self._items([row for row in rows if row != dropped], shown)
            right = write(condition=condition, **self._items(rows, shown))
            question = f"Which are {condition}?" * (condition not in right or self.rng.random() < 0.3)
            yield question, right, f"«{write(condition=condition, **kept)}»", [dropped]
            yield "", self._choose(_PARTIAL)(condition=condition, **kept), "", []

    def walk(self) -> Iterator[Pair]:
        rows, column = list(range(len(self.rows))), self.rng.choice([None, *self.columns])
        opening = self.rng.choice(("Going through each row:", "Here are all of them:", "Let me list every entry:"))
        form = self.rng.choice(("bullets", "numbered"))
        missing = [self.rng.choice(rows)] if self.rng.random() < 0.7 else rows[max(len(rows) // 2, 3) :]
        short = self._items([row for row in rows if row not in missing], column)[form]
        question = self.rng.choice(("", "List every one."))
        yield question, f"{opening}\n{self._items(rows, column)[form]}\n", f"«{opening}\n{short}»\n", missing
        yield "", f"The first three:\n{self._items(rows[:3], column)[form]}\n", "", []

    def absence(self) -> Iterator[Pair]:
        row, column = self.rng.randrange(len(self.rows)), self.rng.choice([self.key, *self.columns])
        write, value = self._choose(_ABSENCES), self.rows[row][column]
        if len(value) > 1 and value.lower() not in ("yes", "no"):
            yield "", "", f"«{write(value=value, column=self._label(column))}»", [row]

    def count(self) -> Iterator[Pair]:
        off = self.rng.choice((-2, -1, -1, 1))
        yield "", "", self._choose(_COUNTS)(count=f"«{len(self.rows) + off}»"), [0]
        column = self.rng.choice(self.columns)
        value = self.rng.choice(self.rows)[column]
        count = sum(row[column] == value for row in self.rows) + off
        if count > 0 and len(value) > 3 and not self.index.values[0][0, column] > 0:
            times = {1: "only «once»", 2: "«twice»"}.get(count, f"«{count}» times")
            fields = {"value": value, "column": self._label(column), "count": f"«{count}»", "times": times}
            yield "", "", self._choose(_OCCURRENCES)(**fields), [0]

    def flag(self) -> Iterator[Pair]:
        for column in self.columns:
            row = self.rng.choice(self.rows)
            if row[column].lower() in ("yes", "no", "true", "false"):
                both = self._choose(_FLAGS)(name=row[self.key], column=self._label(column)).split("|")
                right, wrong = both if row[column].lower() in ("yes", "true") else both[::-1]
                yield "", right, f"«{wrong}»", []

"""Plain statements about any table, true and false, so that textbook errors are never missed.

Real responses hold too few of each kind of claim to learn it from. No figure is measured on these.
"""

import random
import tomllib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path

from dre.grounding.index import Index
from dre.grounding.lexicon import PHRASES
from dre.judges import Case
from dre.tables import Table
from dre.text.tokens import keys_of
from scripts.judge.corpus import Item

# A question, a faithful text, and perhaps a twin with «the error» marked and its missing rows.
Pair = tuple[str, str, str, list[int]]

_GROUPS = (
    ("Three Months Ended June 30", "Six Months Ended June 30"),
    ("Three Months Ended March 31", "Twelve Months Ended March 31"),
    ("Actual", "Budget"),
    ("Domestic", "Export", "Online"),
)
_PERIODS = (("2024", "2023"), ("2021", "2022", "2023"), ("Q1", "Q2"))
_WORDINGS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))


def plain_items(item: Item, rng: random.Random) -> Iterator[Item]:
    """Some statements of each kind about an item's table, if its rows have names."""
    index = Index(item.case.tables[-1:])
    table, key = item.case.table, index.key_columns[0]
    rows = [row for at, row in enumerate(table.rows) if not index.is_total(at)]
    is_named = len(key) == 1 and len({row[key[0]] for row in rows}) == len(table.rows) > 3
    if not is_named or len(table.header) < 2 or not all(table.header):
        return
    writer = _Writer(index, key[0], rng)
    kinds = [
        writer.value,
        writer.unasserted,
        writer.listing,
        writer.walk,
        writer.absence,
        writer.count,
    ]
    for write in (writer.flag, writer.value, *rng.sample(kinds, 4)):
        yield from _items(item, table, write())
    if key[0] == 0 and rng.random() < 0.4:
        header, *body = map(list, zip(table.header, *table.rows[:6], strict=True))
        narrow = _Writer(Index([Table(header=table.header, rows=table.rows[:6])]), key[0], rng)
        yield from _items(item, Table(header=header, rows=body), narrow.value())
    yield from _items(item, *_crossed([row[key[0]] for row in rows[:6]], rng))


def _items(item: Item, table: Table, pairs: Iterable[Pair]) -> Iterator[Item]:
    for question, right, wrong, missing in pairs:
        case = Case(table, question)
        plain = replace(item, set="plain", case=case, text=right, is_faulty=False, spans=[])
        if right:
            yield plain
        if wrong:
            kind = "omitted_information" if missing else "incorrect_citation"
            span = {"start": wrong.index("«"), "end": wrong.index("»") - 1, "kind": kind}
            spans = [span | {"cells": [(row, 0) for row in missing]}]
            text = wrong.replace("«", "").replace("»", "")
            yield replace(plain, text=text, is_faulty=True, spans=spans)


def _crossed(names: list[str], rng: random.Random) -> tuple[Table, list[Pair]]:
    """A table with stacked headers, where only two labels together name a column."""
    labels = list(product(rng.choice(_GROUPS), rng.choice(_PERIODS)))
    rows = [[name, *(f"{rng.randrange(100, 20_000):,}" for _ in labels)] for name in names]
    pairs: list[Pair] = []
    for _ in range(2):
        row, (right, wrong) = rng.choice(rows), rng.sample(range(len(labels)), 2)
        first, second = labels[right]
        write = partial(
            rng.choice(_WORDINGS["crossed"]).format, name=row[0], first=first.lower(), second=second
        )
        unit = rng.choice(("{}", "${} million"))
        pairs.append(
            (
                "",
                write(value=unit.format(row[right + 1])),
                write(value=f"«{unit.format(row[wrong + 1])}»"),
                [],
            )
        )
    return Table(header=["", *map(" / ".join, labels)], rows=rows), pairs


def _reworded(label: str, rng: random.Random) -> str:
    """Now and then, a synonym in its place."""
    keys = keys_of(label)
    found = (
        group for phrase, group in PHRASES.get(keys[-1] if keys else "", ()) if len(phrase) == 1
    )
    synonyms = [each for group in found for each in group.split(", ")[:4] if len(each) > 3]
    return rng.choice(synonyms) if synonyms and rng.random() < 0.35 else label


class _Writer:
    def __init__(self, index: Index, key: int, rng: random.Random) -> None:
        self.index, self.key, self.rng = index, key, rng
        self.header, self.rows = index.tables[0].header, index.tables[0].rows
        self.columns = [column for column in range(len(self.header)) if column != key]

    def _choose(self, kind: str) -> Callable[..., str]:
        return self.rng.choice(_WORDINGS[kind]).format

    def _label(self, column: int) -> str:
        label = _reworded(self.header[column].partition(" (")[0], self.rng)
        return label if self.rng.random() < 0.3 else label.lower().replace("_", " ")

    def _fields(self) -> tuple[dict[str, str], str, str]:
        """What a sentence on one cell needs, the cell, and another value for it."""
        row, other, source = self.rng.sample(range(len(self.rows)), 3)
        column = self.rng.choice(self.columns)
        fields = {
            "name": _reworded(self.rows[row][self.key], self.rng),
            "other": self.rows[other][self.key],
            "row": str(row + 1),
        }
        fields |= {
            "column": self._label(column),
            "key": self.header[self.key],
            "its": self.rows[other][column],
        }
        right, wrong = self.rows[row][column], self.rows[source][column]
        beside = [c for c in self.columns if self.index.entry_at(row, c).number and c != column]
        if self.index.entry_at(row, column).number and (chance := self.rng.random()) < 0.55:
            changed = "".join(
                self.rng.choice("123456789") if c.isdigit() and self.rng.random() < 0.5 else c
                for c in right
            )
            wrong = self.rows[row][self.rng.choice(beside)] if beside and chance < 0.3 else changed
        return fields, right, wrong

    def value(self) -> Iterator[Pair]:
        (fields, right, wrong), write = self._fields(), self._choose("values")
        if right and wrong and right != wrong and fields["name"] != fields["other"]:
            texts = write(value=right, **fields), write(value=f"«{wrong}»", **fields)
            is_asked = texts[0].startswith("?") or self.rng.random() < 0.3
            question = "What is the {column} of {name}?".format(**fields) * is_asked
            yield question, texts[0].lstrip("?"), texts[1].lstrip("?"), []

    def unasserted(self) -> Iterator[Pair]:
        fields, right, wrong = self._fields()
        yield "", self._choose("unasserted")(value=wrong, true=right, **fields), "", []

    def _selection(self) -> tuple[str, list[int], int]:
        column = self.rng.choice(self.columns)
        values, label = self.index.values[0][:, column], self._label(column)
        if (values == values).all():
            limit, sign = float(f"{self.rng.choice(values):.2g}"), self.rng.choice((1, -1))
            word = self.rng.choice(
                ("over", "more than", "above") if sign > 0 else ("under", "less than", "below")
            )
            rows = [row for row, value in enumerate(values) if sign * value > sign * limit]
            return f"with {label} {word} {limit:,.10g}", rows, column
        value = self.rng.choice(self.rows)[column]
        return (
            f"with {label} {value}",
            [at for at, row in enumerate(self.rows) if row[column] == value],
            column,
        )

    def _items(self, rows: list[int], column: int | None) -> dict[str, str]:
        names = [
            self.rows[r][self.key] + ("" if column is None else f" ({self.rows[r][column]})")
            for r in rows
        ]
        return {
            "inline": " and ".join(filter(None, [", ".join(names[:-1]), names[-1]])),
            "bullets": "\n".join(f"- {name}" for name in names),
            "numbered": "\n".join(f"{number}. {name}" for number, name in enumerate(names, 1)),
            "count": str(len(rows)),
        }

    def listing(self) -> Iterator[Pair]:
        condition, rows, column = next(
            (
                s
                for s in (self._selection() for _ in range(4))
                if 1 < len(s[1]) < len(self.rows) - 1
            ),
            ("", [], 0),
        )
        if rows:
            write = partial(self._choose("lists"), key=self._label(self.key))
            shown = self.rng.choice((None, column))
            dropped = self.rng.choice(rows)
            kept = self._items([row for row in rows if row != dropped], shown)
            right = write(condition=condition, **self._items(rows, shown))
            question = f"Which are {condition}?" * (
                condition not in right or self.rng.random() < 0.3
            )
            yield question, right, f"«{write(condition=condition, **kept)}»", [dropped]
            yield "", self._choose("partial")(condition=condition, **kept), "", []

    def walk(self) -> Iterator[Pair]:
        rows, column = list(range(len(self.rows))), self.rng.choice([None, *self.columns])
        opening = self.rng.choice(
            ("Going through each row:", "Here are all of them:", "Let me list every entry:")
        )
        form = self.rng.choice(("bullets", "numbered"))
        missing = (
            [self.rng.choice(rows)] if self.rng.random() < 0.7 else rows[max(len(rows) // 2, 3) :]
        )
        short = self._items([row for row in rows if row not in missing], column)[form]
        question = self.rng.choice(("", "List every one."))
        yield (
            question,
            f"{opening}\n{self._items(rows, column)[form]}\n",
            f"«{opening}\n{short}»\n",
            missing,
        )
        if column is not None and len(missing) == 1:
            joint, opening = (
                self.rng.choice((", ", " + ")),
                f"The values of {self._label(column)} are",
            )
            whole, short = (
                joint.join(self.rows[r][column] for r in rows if r not in m) for m in ([], missing)
            )
            yield "", f"{opening} {whole}.", f"«{opening} {short}.»", missing
        yield "", f"The first three:\n{self._items(rows[:3], column)[form]}\n", "", []

    def absence(self) -> Iterator[Pair]:
        row, column = self.rng.randrange(len(self.rows)), self.rng.choice([self.key, *self.columns])
        write, value = self._choose("absences"), self.rows[row][column]
        if len(value) > 1 and value.lower() not in ("yes", "no"):
            label = self._label(column)
            question = self.rng.choice(("", f"How many have {label} {value}?"))
            text = write(value=value, column=label, key=self._label(self.key))
            yield question, "", f"«{text}»", [row]

    def count(self) -> Iterator[Pair]:
        off = self.rng.choice((-2, -1, -1, 1))
        yield "", "", self._choose("counts")(count=f"«{len(self.rows) + off}»"), [0]
        column = self.rng.choice(self.columns)
        value = self.rng.choice(self.rows)[column]
        count = sum(row[column] == value for row in self.rows) + off
        if count > 0 and len(value) > 3 and not self.index.values[0][0, column] > 0:
            times = {1: "only «once»", 2: "«twice»"}.get(count, f"«{count}» times")
            fields = {
                "value": value,
                "column": self._label(column),
                "count": f"«{count}»",
                "times": times,
            }
            yield "", "", self._choose("occurrences")(**fields), [0]

    def flag(self) -> Iterator[Pair]:
        for column in self.columns:
            row = self.rng.choice(self.rows)
            if row[column].lower() in ("yes", "no", "true", "false"):
                both = self._choose("flags")(name=row[self.key], column=self._label(column)).split(
                    "|"
                )
                right, wrong = both if row[column].lower() in ("yes", "true") else both[::-1]
                yield "", right, f"«{wrong}»", []

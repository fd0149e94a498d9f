import copy
from collections import Counter

import pytest

from dre import InputError, Table
from dre.judges import Case
from dre.tables.duplicates import near_duplicates
from tests.support import write_jsonl
from tests.training_samples import league
from training.data.examples import Example
from training.data.overlap import leaks
from training.data.splitting import split_responses
from training.recipes.recipe import Data

TABLE = league(1)["table"]


def changed(header=lambda h: h, rows=lambda r: r):
    return Table(header=header(TABLE["header"]), rows=rows(copy.deepcopy(TABLE["rows"])))


@pytest.mark.parametrize(
    "other",
    [
        changed(rows=lambda rows: [[f" {c.upper()} ." for c in row] for row in rows[::-1]]),
        changed(lambda h: ["Exported", *h], lambda rows: [["2026-03-02", *row] for row in rows]),
        changed(rows=lambda rows: [*rows, ["Knot", "Port Ash", "5", "6"]]),
        changed(rows=lambda rows: [[*row[:3], "1"] for row in rows]),
        changed(lambda h: h[::-1], lambda rows: [row[::-1] for row in rows[:3]]),
    ],
    ids=["reformatted", "a date", "a new row", "a column changed", "a part"],
)
def test_another_export_of_a_table_is_a_near_duplicate_and_another_table_is_not(other):
    others = [Table(**league(number)["table"]) for number in range(2, 30)]
    assert list(near_duplicates([Table(**TABLE)], [*others, other])) == [(0, 28)]


def ids_by_split(tmp_path, records, tests=(), **settings):
    paths = [write_jsonl(tmp_path / "in.jsonl", records)]
    test_paths = [write_jsonl(tmp_path / "test.jsonl", tests)] if tests else []
    splits = split_responses(paths, test_paths, Data(**settings), Counter())
    return {name: {each.record.id for each, _ in found} for name, found in splits.items()}


def assert_apart(splits):
    assert all(splits.values())
    assert sum(map(len, splits.values())) == len(set.union(*splits.values()))


def test_daily_exports_stay_in_one_split(tmp_path):
    def export(number, day):
        record = league(number)
        record["table"]["header"].append("Exported")
        record["table"]["rows"] = [[*row, f"May {day}"] for row in record["table"]["rows"]]
        return record | {"responses": [{"text": f"Day {day}.", "label": {"dre": False}}]}

    assert_apart(ids_by_split(tmp_path, [export(n, day) for day in range(3) for n in range(30)]))


@pytest.mark.parametrize("field", ["question", "text"])
def test_a_repeated_question_or_text_stays_in_one_split(tmp_path, field):
    def record(number):
        group = number % 30
        text = f"The crew that won race {group} did so by a long way."
        response = {"text": text if field == "text" else "Yes.", "label": {"dre": False}}
        question = f"Who won race {group if field == 'question' else number}?"
        return league(number) | {"id": group, "question": question, "responses": [response]}

    assert_apart(ids_by_split(tmp_path, map(record, range(90))))


def test_a_field_keeps_its_records_together_or_names_the_test_set(tmp_path):
    records = [league(n) | {"id": n % 10, "meta": {"client": n % 10}} for n in range(40)]
    assert_apart(ids_by_split(tmp_path, records, split_by="meta.client"))
    named = ids_by_split(tmp_path, records, split_by="meta.client", test_values=[3, 4])
    assert named["test"] == {3, 4} and not named["test"] & named["train"]
    with pytest.raises(InputError, match="no field 'customer'"):
        ids_by_split(tmp_path, records, split_by="customer")
    with pytest.raises(InputError, match="is one of 33"):
        ids_by_split(tmp_path, records, split_by="id", test_values=[33])


def test_a_table_of_the_test_files_is_never_trained_on(tmp_path):
    splits = ids_by_split(tmp_path, map(league, range(9)), map(league, range(7, 11)))
    assert splits["test"] == {7, 8, 9, 10}
    assert splits["train"] | splits["validation"] == set(range(7))


def test_the_last_check_finds_a_shared_table_or_text():
    def example(number, text):
        return Example(Case(Table(**league(number)["table"])), "", text, True, "clean")

    long = "Heron has the most points of all the crews here."
    held_out = [example(1, "A."), example(2, long.upper()), example(3, "Short.")]
    assert leaks(held_out, [example(1, "Short."), example(4, long)]) == [True, True, False]

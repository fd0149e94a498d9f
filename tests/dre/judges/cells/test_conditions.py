"""The conditions that could have picked a list's rows, before any model weighs them."""

import pytest

import dre
from dre.grounding.grounder import Grounder
from dre.judges.cells.conditions import Explainer
from dre.judges.cells.selection import select
from dre.judges.cells.sheet import as_rows, members, sheet_of

FLATS = dre.Table(
    header=["Flat", "Rent", "Pets", "Viewing", "Rooms", "Let", "Agent"],
    rows=[
        ["Alder", "1,425", "Yes", "08:30", "4", "4", "Roe"],
        ["Birch", "1,310", "Yes", "14:00", "5", "1", ""],
        ["Cedar", "1,890", "Yes", "07:45", "2", "2", "Lind"],
        ["Dogwood", "1,150", "No", "10:15", "8", "7", "Roe"],
        ["Elm", "1,990", "No", "08:00", "6", "6", "Vane"],
    ],
)
DEBTS = dre.Table(
    header=["", "2025"],
    rows=[
        ["Payables", "7,415"],
        ["Wages", "3,260"],
        ["Deposits", "1,870"],
        ["Due within a year", "12,545"],
        ["Bonds", "40,000"],
        ["Leases", "2,150"],
    ],
)


def read(table, text):
    grounder = Grounder([table])
    return sheet_of(grounder.index, 0), grounder.read(text)


@pytest.mark.parametrize(
    ("table", "question", "listed", "kind", "rows"),
    [
        (FLATS, "Which allow pets and have a rent under 1,500?", [0], "shared", [0, 1]),
        (FLATS, "Which viewings are before 09:00?", [0, 2], "threshold", [0, 2, 4]),
        (FLATS, "Where are all the rooms let?", [0, 2], "comparison", [0, 2, 4]),
        (FLATS, "Where are over 80% of rooms let?", [0, 3], "ratio", [0, 2, 3, 4]),
        (DEBTS, "What is due within a year?", [0, 1], "section", [0, 1, 2]),
    ],
)
def test_the_condition_that_was_asked_for_is_among_them(table, question, listed, kind, rows):
    sheet, passage = read(table, question)
    found = Explainer(sheet, passage, as_rows(listed), passage.mentions).conditions()
    assert (kind, rows) in [(each.kind, list(members(each.rows))) for each in found if each.naming]


@pytest.mark.parametrize(
    ("clause", "rows"),
    [
        ("a rent over 1,800 and pets", [2]),
        ("missing an agent", [1]),
        ("Roe, without pets", [3]),
        ("Lind and Vane", [2, 4]),
    ],
)
def test_a_clause_selects_its_rows(clause, rows):
    sheet, passage = read(FLATS, clause)
    assert list(members(select(sheet, passage, passage.mentions, either=True).rows)) == rows


def test_a_sum_under_any_name_is_no_row_of_the_body():
    table = dre.Table(header=DEBTS.header, rows=DEBTS.rows[:4])
    assert list(members(read(table, "")[0].body)) == [0, 1, 2]


def test_two_statements_that_nobody_asked_for_are_no_list():
    table = [["Shed", "Pots"], ["East", "140"], ["West", "215"], ["Yard", "96"]]
    assert dre.check(table, "East has 140 pots and West has 215 pots.").findings == []

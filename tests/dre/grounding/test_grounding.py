import pytest

from dre import Table
from dre.grounding.derivation import follows
from dre.grounding.grounder import Grounder
from dre.grounding.units import stated_scale
from dre.grounding.view import MAX_ROWS
from dre.text.numbers import read_number
from tests.support import CREWS

STOCK = Table(
    header=["item", "on_hand", "reorder_point"],
    rows=[["Mug", "42", "15"], ["Stove", "15", "42"], ["Lamp", "9", "15"]],
)


def places(tables, text, question=""):
    grounder = Grounder(tables)
    grounding = grounder.ground(text, question)
    linked = (link for link in grounding.links if link.cell and link.confidence > 0.5)
    return [(text[slice(*grounding.span(e))], tuple(grounder.index.place(*e.cell))) for e in linked]


def test_the_words_choose_among_equal_cells():
    assert places([STOCK], "Stove has 15 on hand.")[-1] == ("15", (0, 1, 1))
    assert places([STOCK], "The reorder point for Lamp is 15.")[-1] == ("15", (0, 2, 2))
    assert places([STOCK], "It is 15.", "What is the Mug's reorder point?") == [("15", (0, 0, 2))]


def test_a_transposed_table_links_to_the_transposed_cell():
    header, *rows = map(list, zip(STOCK.header, *STOCK.rows, strict=True))
    turned = Table(header=header, rows=rows)
    assert ("15", (0, 0, 2)) in places([turned], "Stove has 15 on hand.")


def test_a_link_names_its_table():
    assert places([STOCK, Table(**CREWS)], "Tern has 874 points.")[-1] == ("874", (1, 4, 4))


def test_the_expected_cell_does_not_depend_on_the_value():
    grounder = Grounder([Table(**CREWS)])
    right, wrong = (grounder.ground(f"Tern has {n} points.").links[-1] for n in (874, 731))
    assert right.expected == wrong.expected == (4, 4)
    assert right.expectation == pytest.approx(wrong.expectation)
    assert wrong.support < 0.1 < 0.8 < right.support


def test_a_large_table_is_seen_through_a_bounded_view():
    rows = [[f"Crew {n}", f"Club {n % 50}", str(7 * n + 5000)] for n in range(3000)]
    grounding = Grounder([Table(header=["Crew", "Club", "Points"], rows=rows)]).ground(
        "Crew 2718 has 24,026 points."
    )
    assert grounding.links[-1].cell == (2718, 2)
    assert all(len(each.chunk.view.rows) <= MAX_ROWS for each in grounding.scored)


@pytest.mark.parametrize(
    ("written", "fits", "is_misscaled"),
    [
        ("$412 million", True, False),
        ("$0.41 billion", True, False),
        ("412", True, False),
        ("$412 billion", True, True),
        ("$41.2 million", False, False),
    ],
)
def test_a_stated_scale_binds(written, fits, is_misscaled):
    table = Table(title="In $ millions", header=["Item", "Cost"], rows=[["Tax", "412"]])
    found = Grounder([table]).matcher.number(read_number(written))
    assert (bool(found.matches), bool(found.misscaled)) == (fits, is_misscaled)


@pytest.mark.parametrize(
    ("label", "scale"),
    [
        ("Budget ($000)", 3),
        ("Profit (€k)", 3),
        ("Umsatz (Mio. €)", 6),
        ("单位：万元", 4),
        ("valor_miles_eur", 3),
        ("Exports (US mil)", 0),
        ("Cost per 1M tokens", 0),
        ("Cases per million", 0),
        ("In millions, except shares in thousands", 0),
    ],
)
def test_stated_scales(label, scale):
    assert stated_scale(label) == scale


@pytest.mark.parametrize(
    ("written", "is_derived"), [("913", True), ("27.6%", True), ("7,523", True), ("931", False)]
)
def test_derivation(written, is_derived):
    assert follows(read_number(written), [4218, 3305]) is is_derived


@pytest.mark.parametrize(
    ("cell", "text", "written"),
    [
        ("286", "It is two hundred and eighty-six pounds.", "two hundred and eighty-six"),
        ("7", "Es sind sieben Wochen.", "sieben"),
        ("3", "共有三家门店。", "三"),
        ("68.8 ± 1.4", "It scores 68.8% there.", "68.8%"),
        ("20:00", "Open tot 20.00 uur.", "20.00"),
        ("11 Feb", "She came on the 11th.", "11th"),
        ("9900", "It charged $99.", "$99"),
        ("3.085", "Es sind 3,085 Mio. €.", "3,085 Mio"),
    ],
)
def test_other_spellings_of_a_cell_are_candidates(cell, text, written):
    grounding = Grounder([Table(header=["Name", "Value"], rows=[["Ash", cell]])]).ground(text)
    linked = [text[slice(*grounding.span(link))] for link in grounding.links if link.cell == (0, 1)]
    assert linked == [written]


@pytest.mark.parametrize(
    ("word", "header"), [("wage", "Salary"), ("crowd", "Attendance"), ("coûte", "Price")]
)
def test_a_word_is_related_to_a_label_of_like_meaning_and_to_no_other(word, header):
    table = Table(header=["Town", "Salary", "Attendance", "Price"], rows=[["Ash", "1", "2", "3"]])
    grounder = Grounder([table])
    (mention,) = grounder.read(f"{word}, therefore").mentions
    assert grounder.index.entries[max(mention.related, key=mention.related.get)].text == header


def test_line_2_is_a_name_in_a_table_of_lines():
    table = Table(header=["Line", "Units"], rows=[["4", "310"], ["2", "120"], ["7", "95"]])
    links = Grounder([table]).ground("Line 2 made 120 units.").links
    assert [link.cell for link in links] == [(1, 0), (1, 1)]

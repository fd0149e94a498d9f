"""What the judge must get right, whatever its weights."""

import re

import pytest

import dre
from dre.judges.cells import CellsJudge
from tests.support import CREWS

PLANS = [
    ["Plan", "Price", "SSO"],
    ["Solo", "$0", "No"],
    ["Duo", "$12", "No"],
    ["Firm", "$28", "Yes"],
]
COSTS = [["$ in millions", "2024", "2023"], ["Tax", "412", "388"], ["Rent", "1,906", "1,733"]]
STACKED = [
    [
        "",
        *(f"{n} Months Ended June 30 / {year}" for n in ("Three", "Six") for year in (2022, 2021)),
    ],
    ["Boats", "5,316", "4,402", "10,871", "9,015"],
    ["Sails", "943", "1,067", "2,161", "2,390"],
]
MARGINS = [
    ["Filiale", "Umsatz", "Marge"],
    ["Aue", "12.480,50", "7,4"],
    ["Berg", "9.315,20", "11,8"],
]
FILMS = [["影片", "票房"], ["雾灯", "42.6亿"], ["纸鸢", "17.3亿"]]
NAMES = [row[1] for row in CREWS["rows"]]


def listed(names):
    return "".join(f"{number}. {name}\n" for number, name in enumerate(names, 1))


@pytest.mark.parametrize(
    ("table", "text", "type_", "cell"),
    [
        (CREWS, "Tern has «7|9» wins.", "wrong_row", (4, 3)),
        (CREWS, "Marlin has a rating of «0.714|0.704».", "miscopied", (1, 5)),
        (CREWS, "Heron has «1,310|1,130» points.", "miscopied", (0, 4)),
        (COSTS, "Rent in 2024 was «$1,906 million|$1,733 million».", "wrong_column", (1, 1)),
        (COSTS, "Tax in 2024 was «$412 million|$412 billion».", "miscopied", (0, 1)),
        (COSTS, "Rent in 2024 was about «$1.9 billion|$19 billion».", "miscopied", (1, 1)),
        (
            STACKED,
            "Sails made «943|2,161» in the three months ended June 30, 2022.",
            "wrong_column",
            (1, 1),
        ),
        (MARGINS, "Aue hat eine Marge von «7,4 %|74 %».", "miscopied", (0, 2)),
        (FILMS, "雾灯的票房是«4.26 billion|42.6 billion»。", "miscopied", (0, 1)),
        (PLANS, "The «Firm|Duo» plan includes SSO.", "wrong_row", (1, 2)),
        (CREWS, "«Gull|Petrel» is not in the table.", "false_absence", (3, 1)),
        (CREWS, "The query returned «6|5» rows.", "missing_row", None),
        (
            CREWS,
            f"Here are all the crews:\n«{listed(NAMES)}|{listed(NAMES[:3])}»",
            "missing_row",
            (3, 1),
        ),
        (
            CREWS,
            "Crews with more than 10 wins:\n- Heron (16)\n«- Marlin (14)\n|»- Osprey (11)",
            "missing_row",
            (1, 1),
        ),
    ],
)
def test_one_error_is_one_finding_with_its_type_and_cell(table, text, type_, cell):
    right, wrong = (re.sub(r"(?s)«(.*?)\|(.*?)»", rf"\{side}", text) for side in (1, 2))
    assert dre.check(table, right).findings == []
    (finding,) = dre.check(table, wrong).findings
    assert finding.type == type_
    assert cell is None or finding.cells[0] == cell


def test_a_wrong_value_does_not_vouch_for_itself_by_being_repeated():
    response = dre.check(CREWS, "Tern has 9 wins. Answer: 9", "How many wins has Tern?")
    assert (response.findings[0].start, response.findings[0].cells) == (9, [(4, 3)])


def test_two_errors_in_one_column_are_two_findings():
    findings = dre.check(CREWS, "Tern has 9 wins. Heron has 2 wins.").findings
    assert [finding.cells for finding in findings] == [[(4, 3)], [(0, 3)]]


def test_a_table_that_is_given_twice_counts_once():
    (finding,) = dre.check(
        dict.fromkeys(("First", "Again"), dre.Table(**CREWS)), "Tern has 9 wins."
    ).findings
    assert (finding.table, finding.cells) == (1, [(4, 3)])


@pytest.mark.parametrize(
    ("title", "right", "wrong", "table"), [("actuals", 7, 12, 0), ("targets", 12, 7, 1)]
)
def test_a_claim_is_checked_against_the_table_that_it_names(title, right, wrong, table):
    tables = {
        name: [["Crew", "Wins"], ["Tern", wins], ["Heron", 16]]
        for name, wins in (("Actuals", 7), ("Targets", 12))
    }
    assert dre.check(tables, f"In the {title}, Tern has {right} wins.").findings == []
    assert dre.check(tables, f"In the {title}, Tern has {wrong} wins.").findings[0].table == table


def test_a_note_gives_the_scale_that_the_table_states():
    (finding,) = dre.check(COSTS, "Tax in 2024 was $412 billion.").findings
    assert finding.note == "2024 for Tax is 412 million, not $412 billion"


def test_no_note_refutes_itself():
    games = [["Game", "Opponent"], ["1", "at Las Vegas Legends"], ["2", "Ontario Fury"]]
    assert dre.check(games, "In game 1 the opponent is Las Vegas Legends.").findings == []


def test_a_figure_from_an_empty_result_is_invented():
    empty = dre.Table(header=["customer", "balance"], rows=[])
    assert dre.check(empty, "Nobody is overdrawn.").status == "clean"
    assert dre.check(empty, "Ann Roe has a balance of -320.50.").findings[0].type == "invented"


def test_a_change_that_the_user_asked_for_is_no_error():
    history = [{"role": "user", "text": "Raise every crew's points by 10%."}]
    assert dre.check(CREWS, "Heron has 1,441 points.", history=history).status == "clean"
    assert dre.check(CREWS, "Heron has 1,301 points.", history=history).status == "dre"


def test_a_value_is_checked_only_if_the_words_point_at_its_cell():
    assert dre.check(CREWS, "Tern has 874 points.").coverage.checked >= 1
    assert dre.check(CREWS, "I recall 874.").coverage.checked == 0
    assert dre.check(CREWS, "Suppose that Tern has 874 points.").coverage.checked == 0


def test_a_list_that_was_cut_off_is_not_short():
    assert dre.check(CREWS, "<think>Here are all the crews:\n" + listed(NAMES[:5])).findings == []


def test_a_result_with_no_columns_beside_a_table():
    tables = {"Crews": dre.Table(**CREWS), "Boats": dre.Table(header=[], rows=[])}
    assert dre.check(tables, "There are no boats. Tern has 9 wins.").findings[0].cells == [(4, 3)]


def test_the_version_is_a_hash():
    assert re.fullmatch(r"cells-[0-9a-f]{12}", CellsJudge().version)


@pytest.mark.parametrize(
    "text",
    [
        "Tern has 9 wins. Answer: 7",
        "There are no boats. Tern has 9 wins.",
        "Tern has 9 wins.\n\n16",
    ],
)
def test_the_sentences_around_a_plain_one_do_not_excuse_it(text):
    findings = dre.check(CREWS, text, question="How many wins has Tern?").findings
    assert "Wins for Tern is 7, not 9" in [each.note for each in findings]


@pytest.mark.parametrize(("wins", "count"), [(7, 0), (9, 1)])
def test_a_phrase_that_loops_is_judged_once(wins, count):
    assert len(dre.check(CREWS, f"Tern has {wins} wins, " * 40).findings) == count


@pytest.mark.parametrize("name", ["n3x14", "n14x4", "n87x12", "B2B16"])
def test_the_digits_of_an_identifier_are_no_value(name):
    text = f"Reply {name}.\n\nTern has 7 wins."
    assert dre.check(CREWS, text, question="Tern's wins?").findings == []

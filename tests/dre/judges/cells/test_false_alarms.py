"""Faithful habits of reasoning models, each beside a slip that must still be found."""

import json

import dre
from tests.mostly import mostly
from tests.support import CREWS

ROWS = CREWS["rows"]
SEASONS = [
    ["Game", "Season", "Host", "Winner", "Team champion", "Champion", "Won", "Laps", "Led"],
    ["1", "1996 - 99", "Cork, Ireland", "United States", "Arden", "Ann Roe", "23", "142", "7"],
    ["2", "2001 - 03", "Ely, USA", "Spain", "Baxter", "Bo Lind", "19", "200", "33"],
    ["3", "2005 - 06", "Bern, Switzerland", "Italy", "Corby", "Cy Vane", "12", "61", "0"],
    ["4", "2008 - 09", "Graz, Austria", "Wales", "Dover", "Di Moss", "10", "88", "5"],
]

SHARES = [
    ["County", "Shops"],
    *zip(["Avon", "Brent", "Cam", "Dart", "Exe", "Other"], [57, 26, 22, 19, 9, 63], strict=True),
]
DEBTS = [
    ["Year", "Due"],
    *zip([2003, 2004, 2005, 2006, "Thereafter"], [2323, 1255, 1819, 1383, 12806], strict=True),
]


def walk(rows, ending=""):
    items = "".join(f"- Row {at}: {row[1]}, {row[2]}\n" for at, row in enumerate(rows, 1))
    return f"Let me go through each row:\n{items}{ending}"


@mostly(3, ["Row {number}:", "Row {index}:", "**{ordinal} row:**"])
def test_each_numbered_heading_starts_a_new_row(heading):
    ordinals = ["First", "Second", "Third"]
    text = "\n".join(
        heading.format(number=at + 1, index=at, ordinal=ordinals[at])
        + f"\n- Crew: {row[1]}\n- Club: {row[2]}\nNo match.\n"
        for at, row in enumerate(ROWS[:3])
    )
    assert dre.check(CREWS, text).findings == []
    (finding,) = dre.check(CREWS, text.replace("Port Ash", "Lowbridge")).findings
    assert finding.cells == [(1, 2)]


def test_the_numbers_of_steps_in_json_are_not_ranks():
    steps = ["Read the claim.", "Find the crew.", "Check each row.", "Compare.", "Answer."]
    steps = [f"{number}. {step}" for number, step in enumerate(steps, 1)]
    text = json.dumps({"chain_of_thought": steps, "answer": "TRUE"}, indent=2)
    assert dre.check(CREWS, text).findings == []


@mostly(
    1,
    [
        walk(ROWS[:5], "Ah, there it is."),
        walk(ROWS[:5], "- Rows 6 and 7: nothing of note\nDone."),
        walk(
            ROWS[:4], "- Petrel and others have too few points to matter for this question at all."
        ),
    ],
)
def test_a_walk_may_end_early_if_it_says_why(text):
    assert dre.check(CREWS, text).findings == []


@mostly(
    3,
    [
        walk(ROWS[:5], "That is all."),
        walk(ROWS[:5], "That covers rows 1 to 6."),
        "Here we go. " + walk(ROWS[:5], "That is all."),
    ],
)
def test_other_words_do_not_excuse_it(text):
    assert dre.check(CREWS, text).findings[0].cells[0][0] == 5


@mostly(
    14,
    [
        (CREWS, "Row 6: the crew is Heron, and the club is Westwater."),
        (CREWS, "Row 2: Points: 1,245\nRow 3: Careful.\nHere the club is Westwater."),
        (CREWS, "Wigeon has 2 wins. So they all rank below those with 16 wins."),
        (CREWS, "Look for a row with Heron and the club Port Ash."),
        (CREWS, "There is no entry before 1900 in the table."),
        (CREWS, "The goal is 1,246, one above 1,245 (since 623 * 2 = 1,246)."),
        (CREWS, "The best rating outside of Petrel is 0.912."),
        (CREWS, "The club of the crew ranked next after Heron is Port Ash."),
        (CREWS, "Heron won often, but another crew had points of 1,245."),
        (CREWS, "We will count how often Tern rowed for Westwater."),
        (CREWS, "There is no row where Heron has 16 wins and the club isn't Westwater."),
        (
            SHARES,
            "The table lists:\nAvon: 57\nBrent: 26\nCam: 22\nDart: 19\nExe: 9\nOther: 63\nDone.",
        ),
        (DEBTS, "The sum is 2,323 + 1,255 + 1,819 + 1,383 + 12,806 = 19,586."),
        (SEASONS, "Ann Roe was there in the season 1999."),
        (SEASONS, "Game 1 went to the USA."),
        (SEASONS, "Game 2: Champion is Bo Lind, team Baxter."),
        (SEASONS, "Ann Roe led 7 laps."),
        (SEASONS, "Bo Lind: 33 laps led"),
        (SEASONS, "Cork game: 2-point win."),
    ],
)
def test_what_only_looks_wrong(rows, text):
    assert dre.check(rows, text).findings == []

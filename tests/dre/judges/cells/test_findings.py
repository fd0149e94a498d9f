"""Each case gives the response, the words that must be marked, and the cells that correct them."""

import dre
from tests.mostly import mostly
from tests.support import CREWS

ACCOUNTS = {
    "header": ["", "Year ended", ""],
    "rows": [
        ["(in millions)", "2024", "2023"],
        ["Revenue", "$8,420", "$7,615"],
        ["Tax", "(412)", "(388)"],
    ],
}
PIPE_HEAD = "| Crew | Points |\n|---|---|\n"
WALK = ["Heron", "Marlin", "Osprey", "Petrel", "Tern", "Wigeon"]


def found(text, table=CREWS, question=""):
    findings = dre.check(table, text, question).findings
    return [(text[f.start : f.end], f.kind.split("_")[0], f.cells) for f in findings]


@mostly(
    21,
    [
        # Values that the table does not hold.
        ("Marlin has a rating of 0.704.", "0.704", (1, 5)),
        ("Marlin: 0.704", "0.704", (1, 5)),
        ("Marlin is at 0.704, the second lowest.", "0.704", (1, 5)),
        ("The lowest rating is 0.684.", "0.684", (5, 5)),
        ("Tern has 990 points.", "990", (4, 4)),
        ("Tern has a rating of 0.5.", "0.5", (4, 5)),
        ("Tern was founded on 20 October 1962.", "20 October 1962", (4, 6)),
        ("The club of Tern is Eastgate.", "Eastgate", (4, 2)),
        # Another row's value.
        ("Osprey has 1,027 points.", "1,027", (2, 4)),
        ("Osprey has nine wins.", "nine", (2, 3)),
        ("Petrel rows for Port Ash.", "Port Ash", (3, 2)),
        ("The rating of Heron is 0.866.", "0.866", (0, 5)),
        ("Heron has 16 wins, while Marlin has 11 wins.", "11", (1, 3)),
        ("Heron has 1,310 points and Marlin has 1,092 points, so Heron leads.", "1,092", (1, 4)),
        ("Petrel is fourth. Its rating is 0.781.", "0.781", (3, 5)),
        ("Rank 2 is Osprey.", "Osprey", (1, 1)),
        ("Tern:\n- Club: Port Ash\n- Wins: 9\n", "9", (4, 3)),
        ("Wins:\n- Heron: 16\n- Marlin: 14\n- Osprey: 12\n- Petrel: 9\n- ...", "12", (2, 3)),
        # Another column's value.
        ("Tern has 7 points.", "7", (4, 4)),
        ("Heron's rating is 1,310.", "1,310", (0, 5)),
        # Rows copied out.
        ("| 4 | Petrel | Lowbridge | 7 | 1,027 | 0.953 | 3 June 1955 |", "7", (3, 3)),
        (PIPE_HEAD + "| Heron | 1,310 |\n| Tern | 731 |", "731", (4, 4)),
        ("['4', 'Petrel', 'Westwater', '9', '1,027', '0.953', '3 June 1955']", "Westwater", (3, 2)),
        ('{"Crew": "Tern", "Wins": "7", "Points": "731"}', "731", (4, 4)),
        # Lists with a stray item, and walks that lose their place.
        ("The Port Ash crews:\n- Marlin\n- Tern\n- Petrel\nDone.", "Petrel", (3, 2)),
        ("Row 1: Heron\nRow 2: Marlin\nRow 3: Osprey\nRow 4: Tern\n...", "Tern", (3, 1)),
    ],
)
def test_incorrect_citations(text, words, cell):
    assert found(text) == [(words, "incorrect", [cell])]


def test_last_year_for_this_under_a_second_header_row():
    assert found("Revenue in 2024 was $7,615 million.", ACCOUNTS) == [
        ("$7,615 million", "incorrect", [(1, 1)])
    ]
    assert found("In 2023 and 2024, revenue was $7,615 million and $8,420 million.", ACCOUNTS) == []
    assert found("Tax was -412 in 2024, on revenue of $8.42 billion.", ACCOUNTS) == []


@mostly(
    10,
    [
        ("The Westwater crews are:\n1. Heron\n2. Osprey\n\nSo there are 2.", "", [5]),
        ("The Westwater crews are Heron and Wigeon.", "", [2]),
        ("The crews founded in October are Marlin and Tern.", "", [2]),
        ("They are:\n- Marlin\n- Tern", "Which crews were founded in October?", [2]),
        ("Crews with more than 10 wins:\n- Heron (16)\n- Osprey (11)\n\nTwo.", "", [1]),
        ("Only Marlin rows for Port Ash.", "", [4]),
        ("Going through each row:\n" + "".join(f"- {c}\n" for c in WALK if c != "Osprey"), "", [2]),
        ("Petrel is not in the table.", "", [3]),
        ("There is no row for Lowbridge.", "", [3]),
        ("Port Ash appears only once in the table.", "", [1, 4]),
        ("The ranks run from 1 to 5.", "", [5]),
    ],
)
def test_omissions(text, question, rows):
    ((_, kind, cells),) = found(text, question=question)
    assert (kind, [row for row, _ in cells]) == ("omitted", rows)


@mostly(
    27,
    [
        "Marlin has a rating of 0.714 and 1245 points.",
        "Marlin's rating is 0.71, or 71.4%.",
        "Heron has about 1,300 points; Heron has 1.31 thousand points.",
        "MARLIN was founded on 1930-10-12, that is, Oct 12, 1930.",
        "Heron and Marlin have 16 and 14 wins respectively.",
        "Heron has 2 wins more than Marlin.",
        "Heron has 65 more points than Marlin.",
        "Heron leads Marlin by 65 points.",
        "Heron and Osprey have a total of 27 wins.",
        "Westwater has 29 wins.",
        "Heron: 1,310 - 1,245 = 65 points ahead.",
        "The average rating is 0.812.",
        "1. Marlin has 14 wins.\n2. Heron has 16 wins.",
        "Row 0: Heron\nRow 1: Marlin\nRow 2: Osprey\nFound it.",
        "Tern has 7 wins, not 9.",
        "Tern does not row for Lowbridge.",
        "If Tern had 9 wins, it would tie.",
        "The claim says that Tern has 9 wins.",
        "Does Tern have 9 wins?",
        "Westwater has several crews, such as Heron and Osprey.",
        "The Westwater crews:\n- Heron\n- Osprey\n- etc.",
        "The top three:\n1. Heron\n2. Marlin\n3. Osprey\n",
        "The Westwater crews are Heron, Osprey and Wigeon.",
        "Eastgate is not in the table.",
        "<think>The Westwater crews are:\n- Heron\n- Osprey",
        "```sql\nSELECT * FROM t WHERE Crew = 'Tern' AND Wins = 9\n```",
        PIPE_HEAD + "| Heron | 1310 |\n| Tern | 874 |",
    ],
)
def test_faithful_text_is_left_alone(text):
    assert found(text) == []


def test_numbers_from_the_context_are_left_alone():
    assert not dre.check(CREWS, "Tern had 990 points.", context="Last year it had 990.").findings


def test_other_spellings_of_cells():
    table = {"header": ["Stadt", "Anteil"], "rows": [["Zürich", "0,714"], ["Genève", "1.234,5"]]}
    assert found("Zurich: Anteil = 0.714. Geneve: Anteil = 1,234.5.", table) == []
    assert found("Zurich: Anteil = 0.704.", table) == [("0.704", "incorrect", [(0, 1)])]


def test_chinese():
    table = {"header": ["城市", "人口"], "rows": [["北京", "2189"], ["上海", "2487"]]}
    assert found("上海的人口是2189。", table) == [("2189", "incorrect", [(1, 1)])]


def test_the_note_gives_the_right_value():
    (finding,) = dre.check(CREWS, "Marlin has a rating of 0.704.").findings
    assert finding.note == "Rating for Marlin is 0.714, not 0.704"

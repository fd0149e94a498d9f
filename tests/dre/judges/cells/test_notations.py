"""The ways in which tables are laid out, and in which responses name their rows and columns."""

import dre
from tests.mostly import mostly
from tests.support import CREWS

TURNED = [
    ["", "Heron", "Marlin", "Tern"],
    ["Club", "Westwater", "Port Ash", "Lowbridge"],
    ["Wins", "16", "14", "7"],
    ["Points", "1,310", "1,245", "874"],
]
LEVELS = [
    ["Region", "2023", "2023", "2024", "2024"],
    ["", "Men", "Women", "Men", "Women"],
    ["North", "412", "388", "455", "431"],
    ["South", "297", "305", "318", "342"],
]
SECTIONS = [
    ["Group", "Employed", "Share"],
    ["Men", "", ""],
    ["Young", "412", "31.5"],
    ["Senior", "297", "22.4"],
    ["Women", "", ""],
    ["Young", "388", "29.1"],
    ["Senior", "305", "24.8"],
]
GAMES = [
    ["Week", "Date", "Opponent", "Result", "Att.", "Goals (pens)"],
    ["1", "2021-09-12", "Alder", "W 24–17", "41,200", "12 (3)"],
    ["2", "2021-09-19", "Brine", "L 10–20", "38,950", "7 (1)"],
    ["3", "2021-09-26", "Corran", "W 31–6", "44,015", "9 (2)"],
    ["4", "2021-10-03", "Dunmere", "W 13–9", "29,870", "5 (0)"],
    ["5", "2021-10-10", "Eastholm", "L 3–27", "33,333", "8 (4)"],
]
ACCOUNTS = [
    ["$ in thousands", "2024", "2023", "2022"],
    ["Net sales", "$ 8,420", "$ 7,615", "$ 6,980"],
    ["Research and development", "1,204", "1,118", "967"],
    ["Other income, net", "(1,234)", "356", "(88)"],
    ["Gross margin", "41.2%", "39.8%", "38.5%"],
    ["Earnings per share", "2.31", "1.97", "1.44"],
]
MEDALS = [
    ["Nation", "Gold", "Silver", "Change"],
    ["Belgium", "5", "2", "-3.5%"],
    ["France", "3", "4", "+1.2%"],
    ["United Kingdom", "2", "6", "0.4%"],
    ["Total", "10", "12", ""],
]
BOX = [
    ["Name", "Wins", "Losses", "Points", "Assists", "Steals", "Shots made", "Shots tried"],
    ["Alder Hawks", "32", "18", "113", "28", "9", "41", "85"],
    ["Brine Owls", "17", "36", "107", "24", "6", "39", "90"],
    ["Ann Roe", "", "", "38", "2", "1", "14", "26"],
    ["Bo Lind", "", "", "11", "8", "0", "4", "9"],
]
CITIES = [
    ["城市", "省份", "人口", "面积"],
    ["杭州", "浙江", "1220", "16850"],
    ["宁波", "浙江", "954", "9816"],
    ["温州", "浙江", "967", "12110"],
    ["南京", "江苏", "942", "6587"],
    ["苏州", "江苏", "1284", "8657"],
]

# A table, a faithful text, and an edit that makes it faulty: words, their replacement, the cell.
CASES = [
    (CREWS, "The third row has 1,092 points.", "1,092", "731", (2, 4)),
    (CREWS, "In row 2, the rating is 0.714.", "0.714", "0.648", (1, 5)),
    (CREWS, "The last row has a rating of 0.648.", "0.648", "0.912", (5, 5)),
    (CREWS, "Petrel is fourth, but it has 9 wins.", "9", "11", (3, 3)),
    (CREWS, "Look at Tern.\n\nIts club is Port Ash.", "Port Ash", "Lowbridge", (4, 2)),
    (CREWS, "Tern has 7 victories.", "7", "9", (4, 3)),
    (CREWS, "Tern has 874 pts.", "874", "731", (4, 4)),
    (CREWS, "Tern was established on October 19, 1962.", "October 19", "October 12", (4, 6)),
    (CREWS, "Tern was founded on 19/10/1962.", "19/10/1962", "03/06/1955", (4, 6)),
    (CREWS, "Heron, Marlin and Tern have 16, 14 and 7 wins, respectively.", "7", "9", (4, 3)),
    (CREWS, "Heron (16 wins) beat Marlin (14 wins) and Tern (7 wins).", "14", "11", (1, 3)),
    (CREWS, "Tern has 7 wins. Wait, no, Tern has 7 wins, so it is fifth.", "7", "8", (4, 3)),
    (CREWS, "Total points: 1,310 + 1,245 + 1,092 + 1,027 + 874 + 731", "874", "847", (4, 4)),
    (CREWS, "The gap is 1,310 - 1,245 = 65.", "1,245", "1,254", (1, 4)),
    (CREWS, "Heron has 16, Marlin has 14 and Tern has 7.", "7", "8", (4, 3)),
    (TURNED, "Marlin has 14 wins.", "14", "16", (1, 2)),
    (TURNED, "Tern has 874 points.", "874", "1,245", (2, 3)),
    (TURNED, "Heron's club is Westwater.", "Westwater", "Port Ash", (0, 1)),
    (TURNED, "The wins of Tern are 7.", "7", "14", (1, 3)),
    (LEVELS, "In 2024, the figure for women in the North was 431.", "431", "388", (0, 4)),
    (LEVELS, "The South had 297 men in 2023.", "297", "318", (1, 1)),
    (SECTIONS, "Under Women, the share for Young is 29.1.", "29.1", "31.5", (4, 2)),
    (GAMES, "The crowd against Brine was 38,950.", "38,950", "44,015", (1, 4)),
    (GAMES, "The attendance in week 4 was 29,870.", "29,870", "33,333", (3, 4)),
    (GAMES, "Against Corran the result was 31-6.", "31-6", "13-9", (2, 3)),
    (GAMES, "Week 2 against Brine: L 10–20.", "L 10–20", "W 10–20", (1, 3)),
    (GAMES, "Against Alder they won 24–17.", "won 24–17", "lost 24–17", (0, 3)),
    (GAMES, "Against Alder, goals: 12 (3).", "12 (3)", "12 (4)", (0, 5)),
    (GAMES, "They met Dunmere on 3 October 2021.", "3 October", "10 October", (3, 1)),
    (ACCOUNTS, "Net sales were $8.42 million in 2024.", "8.42", "7.62", (0, 1)),
    (ACCOUNTS, "Net revenue in 2023 was $7,615 thousand.", "7,615", "6,980", (0, 2)),
    (ACCOUNTS, "Other income, net was $(1,234) in 2024.", "1,234", "1,243", (2, 1)),
    (ACCOUNTS, "In 2023, other income, net was 356.", "356", "-356", (2, 2)),
    (ACCOUNTS, "Gross margin was 39.8% in 2023.", "39.8", "41.2", (3, 2)),
    (ACCOUNTS, "EPS was 1.97 in 2023.", "1.97", "2.31", (4, 2)),
    (ACCOUNTS, "Net sales rose from $7,615 in 2023 to $8,420 in 2024.", "7,615", "6,980", (0, 2)),
    (MEDALS, "The change for Belgium is -3.5%.", "-3.5", "+3.5", (0, 3)),
    (MEDALS, "The UK won 2 gold medals.", "2", "3", (2, 1)),
    (MEDALS, "France won 3 gold, out of a total of 10 gold.", "3", "5", (1, 1)),
    (BOX, "Ann Roe had 38 points, two assists and a steal.", "two", "six", (2, 4)),
    (BOX, "Bo Lind had 11 points and eight assists.", "eight assists", "a steal", (3, 5)),
    (BOX, "Ann Roe had a 38-point game.", "38", "28", (2, 3)),
    (BOX, "Ann Roe led the Hawks. She had 38 points on 14-of-26 shooting.", "14", "12", (2, 6)),
    (BOX, "The Hawks (32-18) beat the Owls (17-36).", "36", "35", (1, 2)),
    (BOX, "The Hawks beat the Owls 113-107.", "107", "101", (1, 3)),
    (CITIES, "宁波有954万人口。", "954", "967", (1, 2)),
    (CITIES, "南京的面积为6587，苏州的面积为8657。", "8657", "9816", (4, 3)),
    (CITIES, "苏州位于江苏。", "江苏", "浙江", (4, 1)),
]


@mostly(33, CASES)
def test_one_edit_makes_the_difference(table, text, right, wrong, cell):
    assert dre.check(table, text).findings == []
    faulty, at = text.replace(right, wrong, 1), text.index(right)
    (finding,) = dre.check(table, faulty).findings
    assert finding.cells == [cell]
    assert at - 2 <= finding.start < at + len(wrong)


WALK = [f"{row[1]} has {row[3]} wins." for row in CREWS["rows"]]


@mostly(
    7,
    [
        (CREWS, "", "Let me go through each row. " + " ".join(WALK), WALK[2], 2),
        (CREWS, "", "Sum: 1,310 + 1,245 + 1,092 + 1,027 + 874 + 731", " + 1,027", 3),
        (CREWS, "", "The wins are 16 + 14 + 11 + 9 + 7 + 2.", " + 11", 2),
        (
            CREWS,
            "Points of crews with over 8 wins?",
            "1,310 + 1,245 + 1,092 + 1,027",
            " + 1,245",
            1,
        ),
        (CREWS, "", "The ratings are [0.648, 0.714, 0.781, 0.866, 0.912, 0.953].", " 0.781,", 4),
        (
            CREWS,
            "",
            "Marlin is from Port Ash. Tern too. No other crew is from Port Ash.",
            " Tern too.",
            4,
        ),
        (
            GAMES,
            "",
            "The wins:\n- Week 1: Alder\n- Week 3: Corran\n- Week 4: Dunmere",
            "\n- Week 3: Corran",
            2,
        ),
        (CITIES, "", "浙江的城市有杭州、宁波和温州。", "、宁波", 1),
    ],
)
def test_a_dropped_row_is_an_omission(table, question, whole, dropped, row):
    assert dre.check(table, whole, question).findings == []
    (finding,) = dre.check(table, whole.replace(dropped, ""), question).findings
    assert (finding.kind, [cell[0] for cell in finding.cells]) == ("omitted_information", [row])


@mostly(
    3,
    [
        (CREWS, "Eastgate", "Lowbridge", "I don't see {} in the table."),
        (CREWS, "Lowbridge", "Port Ash", "There is no row with Tern and {}."),
        (CREWS, "height", "rating", "The table does not give the {} of Tern."),
        (CREWS, "Gull", "Tern", "The rating for {} is not listed in the table."),
        (CREWS, "20", "15", "There are no crews with more than {} wins in the table."),
        (MEDALS, "Total", "France", "The change for {} is blank."),
        (GAMES, "5", "4", "The last week listed is {}."),
        (CITIES, "成都", "南京", "表中没有{}的数据。"),
    ],
)
def test_a_denial_is_checked(table, true, false, text):
    assert dre.check(table, text.format(true)).findings == []
    assert [f.kind for f in dre.check(table, text.format(false)).findings] == [
        "omitted_information"
    ]


def test_a_claim_about_every_row():
    table = [["Round", "Partner"], *([str(at), "Ann Roe"] for at in range(4)), ["4", "Bo Lind"]]
    assert dre.check(table[:-1], "All rows have Ann Roe as partner.").findings == []
    assert dre.check(table, "All rows have Ann Roe as partner.").findings[0].cells == [(4, 1)]


def test_a_row_number_counts_only_against_the_responses_own_numbering():
    walk = "Row 1 is Heron. Row 2 is Marlin. Row 3 is Osprey. "
    assert dre.check(CREWS, "Row 6 is Osprey.").findings == []
    assert dre.check(CREWS, walk + "So Tern is next. Row 4 is Wigeon.").findings


def test_a_percentage_with_no_column():
    table = [["Crew", "On time %"], ["Heron", "48"], ["Tern", "39"]]
    assert dre.check(table, "Tern managed 39 percent.").findings == []
    assert dre.check(table, "Tern managed 48 percent.").findings[0].cells == [(1, 1)]


@mostly(
    11,
    [
        (CREWS, "Suppose Tern had 990 points; then Tern would pass Wigeon by 259 points."),
        (CREWS, "It is not true that Tern has 9 wins. Tern never reached 1,027 points."),
        (CREWS, "Top three: 1,310 + 1,245 + 1,092 = 3,647."),
        (CREWS, "Heron and Osprey together: 16 + 11 = 27 wins."),
        (CREWS, "Heron scored 23.4% of all points."),
        (CREWS, "The twenty-first row does not exist. Row 3 has 1,027 points."),
        (MEDALS, "Gold: 5 + 3 + 2 = 10. In total, there are 12 silver medals."),
        (MEDALS, "Belgium fell by 3.5%. The change for Belgium was a decline of 3.5%."),
        (ACCOUNTS, "Other income, net was -1,234 in 2024, or -$1.2 million."),
        (ACCOUNTS, "Net sales grew 10.6% in 2024, an increase of $805."),
        (ACCOUNTS, "Research and development was 14.3% of net sales in 2024."),
        (BOX, "Ann Roe was hot from the three-point line in a six-point win."),
        (GAMES, "Brine won 20–10 in week 2."),
        (CITIES, "如果宁波的人口是967，那么它和温州一样。宁波的人口不是967。"),
    ],
)
def test_faithful_text_is_left_alone(table, text):
    assert dre.check(table, text).findings == []


def test_a_clean_verdict_says_how_much_was_checked():
    response = dre.check(CREWS, "Tern has 874 points. The answer is 4,412.")
    assert (response.coverage.checked, response.coverage.values) == (2, 3)
    assert dre.check(CREWS, "It is the second one.").coverage.checked == 0
    assert response.score < 0.5 < dre.check(CREWS, "Tern has 731 points.").findings[0].score

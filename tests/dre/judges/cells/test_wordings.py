"""Each text is tried with its true words, and with the false ones after the bar."""

import re

import dre
from tests.mostly import mostly


def table(text):
    return [line.split("|") for line in text.strip().splitlines()]


GAMES = table("""
Week|Opponent|Result|Venue
1|Alder Hawks|L 10–30|Lake Oval
2|Brine Owls|W 24–17|Mill Park
3|Corran Elks|L 16–22|Lake Oval
4|Dunmere Foxes|W 21–14|Quay Field
""")
SQUAD = table("""
Player|Nat|Gls|Ast|YC
Ann Roe|Italy|18|6|4
Bo Lind|Germany|9|13|7
Cy Vane|Spain|7|10|11
""")
ACCOUNTS = table("""
$ in millions|2023|2022|2021
Net revenue|12,480|11,215|9,870
Cost of goods sold|(7,310)|(6,842)|(5,990)
Research and development|1,234|1,105|968
Operating income|2,156|1,743|1,502
Interest|212|187|164
Operating margin|17.3%|15.5%|15.2%
""")
FIXTURES = table("""
Week|Date|Opponent|Crowd|Notes
1|4 May 1988|Alder Hawks|41,200|
2|11 May 1988|Brine Owls|38,150|Replayed
3|1 June 1988|Corran Elks|44,980|
4|8 June 1988|Dunmere Foxes|52,310|
5|6 July 1988|Eastholm Stags|39,875|
""")
RESERVES = table("""
Barrels|2017|2016
Balance at January 1|1,053|1,046
Additions|237|138
Balance at December 31|1,163|1,053
""")
PHONES = table("""
Spec|Aurora|Nimbus|Vega
Price|$799|$649|$1,099
Weight (g)|187|172|221
Display|OLED|LCD|AMOLED
Release date|2022-03-15|2021-11-02|2023-06-09
""")
RATES = table("Name|Rate\nAnn|9.12E-03\nBo Lind|7.14e-03")
TOWERS = table("Tower|Land|Notes\nOld|Wales|Spire fell; today, half stands\nNew|Italy|\nTop|Spain|")
CITIES = table("城市|产值（亿元）|增速\n杭州|18753|1.5%\n武汉|18866|4.0%\n深圳|32388|3.3%")


@mostly(
    22,
    [
        (GAMES, "In their third game, they faced the «Corran Elks|Brine Owls».", (2, 1)),
        (GAMES, "They «lost to|beat» the Corran Elks 22-16.", (2, 2)),
        (GAMES, "Week 2 was not played at «Lake Oval|Mill Park».", (1, 3)),
        (SQUAD, "Roe and Vane scored «18 and 7|7 and 18» goals, respectively.", (0, 2)),
        (SQUAD, "Cy Vane picked up «eleven|eight» yellow cards.", (2, 4)),
        (SQUAD, "Lind provided 13 assists, while Vane had «10|7».", (2, 3)),
        (SQUAD, "Vane had 7 goals, «ten|seven» assists and 11 yellow cards.", (2, 3)),
        (SQUAD, "Roe was the only other scorer, as she had «18|16» goals and 6 assists.", (0, 2)),
        (SQUAD, "Looking for Ann Roe in the table, she has «18|16» goals.", (0, 2)),
        (SQUAD, "Note how Ann Roe has «18|16» goals.", (0, 2)),
        (SQUAD, "Ann Roe is «Italy|Spain»'s top scorer.", (0, 1)),
        (SQUAD, "In the table above Ann Roe is listed with «18|16» goals.", (0, 2)),
        (SQUAD, "Ann Roe is first. In all, she has «18|16» goals.", (0, 2)),
        (SQUAD, "As noted above Ann Roe was on «18|16» goals.", (0, 2)),
        (SQUAD, "Cy Vane is «Spanish|Italian».", (2, 1)),
        (ACCOUNTS, "R&D spending came to $«1,234|1,105» million in 2023.", (2, 1)),
        (ACCOUNTS, "Operating income rose from $«1,743|1,502» million in 2022.", (3, 2)),
        (ACCOUNTS, r"\[ \text{Revenue}_{2022} = «11{,}215|11{,}512» \]", (0, 2)),
        (ACCOUNTS, "For **2022**:\n- **COGS:** $«6,842|7,310»M", (1, 2)),
        (
            ACCOUNTS,
            "Operating margin was 17.3% in 2023, up from «15.5|15.2»% a year earlier.",
            (5, 2),
        ),
        (ACCOUNTS, "The revenue was about $«12.5|11.2» billion in 2023.", (0, 1)),
        (ACCOUNTS, "Operating income in 2021 was «1,502|(1,502)».", (3, 3)),
        (ACCOUNTS, r"Interest $= \frac{212 + «187|178» + 164}{3}$", (4, 2)),
        (SQUAD, 'There is no row with "player: «Di Moss|Cy Vane»".', (2, 0)),
        (SQUAD, "Ann Roe has more goals than Bo Lind (18 > «9|6»).", (1, 2)),
        (SQUAD, "Ann Roe («18|16») is ahead of Cy Vane (7).", (0, 2)),
        (GAMES, "Take Alder Hawks and «Corran Elks|Brine Owls». Both were at Lake Oval.", (1, 3)),
        (FIXTURES, "Weeks 1-«2|3» are in May.", (2, 1)),
        (FIXTURES, "The first «four|five» games were all played in May or June.", (4, 1)),
        (FIXTURES, "- Week «5|4» onwards: July dates", (3, 1)),
        (FIXTURES, "Weeks 1-2 were on «11|9» May 1988 and 4 May 1988.", (1, 1)),
        (FIXTURES, "Week 3 was in «June|May».", (2, 1)),
        (FIXTURES, "The notes column is empty for week «3|2».", (1, 4)),
        (FIXTURES, "The 'notes' column seems to be empty for «most|all» entries.", (1, 4)),
        (FIXTURES, "The «score|crowd» for week «9|4» is not given.", (3, 3)),
        (RESERVES, "Reserves at the beginning of 2017 were «1,053|1,163».", (0, 1)),
        (RESERVES, "The closing balance for 2016 is «1,053|1,046».", (2, 2)),
        (RESERVES, "Additions in «2016|2015» were 138.", (1, 2)),
        (ACCOUNTS, "Interest for 2023 is 212, and for 2022, it is «187|164».", (4, 2)),
        (ACCOUNTS, "From 2022 to 2023, interest rose from «187|164» to 212.", (4, 2)),
        (PHONES, "The price of the Vega is $«1,099|799».", (0, 3)),
        (PHONES, "Nimbus launched on «November 2|February 11», 2021.", (3, 2)),
        (PHONES, "### Aurora\n- Costs $799\n- It has an «OLED|LCD» screen", (2, 1)),
        (RATES, "Ann has a rate of «0.00912|0.00714».", (0, 1)),
        (SQUAD, "Goals:\r- Ann Roe: 18\r- Bo Lind: «9|13»\r- Cy Vane: 7\rDone.", (1, 2)),
        (CITIES, "杭州和武汉的增速分别为«1.5%和4.0%|4.0%和1.5%»。", (0, 2)),
    ],
)
def test_only_the_false_wording_is_flagged(rows, text, cell):
    true, false = (re.sub(r"«(.*?)\|(.*?)»", rf"\{side}", text) for side in (1, 2))
    assert dre.check(rows, true).findings == []
    assert dre.check(rows, false).findings[0].cells == [cell]


@mostly(
    21,
    [
        (SQUAD, "Lind scored 9 of the 34 goals."),
        (ACCOUNTS, "Operating income was roughly 1,700 in 2022."),
        (CITIES, "深圳的产值（亿元）为3.24万。"),
        (GAMES, "Before week 4: the entry for Dunmere Foxes is 4, which is not included."),
        (TOWERS, "It is listed as Spain, but today it is in Italy."),
        (SQUAD, "Bo Lind has fewer goals than Ann Roe (18 > 9)."),
        (SQUAD, "Ann Roe (18) has more goals than Bo Lind (13) has assists."),
        (FIXTURES, "The first two home games were in June."),
        (FIXTURES, "Weeks 1-3 include games in May."),
        (FIXTURES, "In the notes column, the last three rows all are empty."),
        (RESERVES, "At the start of 2018 the balance was 1,163."),
        (ACCOUNTS, "Between 2023 and 2022, interest rose from 187 to 212."),
        (RESERVES, "Balances at the beginning and end of 2017 were 1,053 and 1,163."),
        (RESERVES, "The opening balance for the year ending in 2017 was 1,053."),
        (RESERVES, "The increase from the end of 2016 is 1,163 - 1,053 = 110."),
        (FIXTURES, "Take week 3. The notes column is empty."),
        (FIXTURES, "The crowd breakdown is not available for week 3."),
        (FIXTURES, "Most of the first three games were in May."),
        (FIXTURES, "Weeks 1-3 were mostly in May."),
        (FIXTURES, "Highest crowd in the first three games: Corran Elks."),
        (ACCOUNTS, "The forecast for 2024 is 12,480."),
        (ACCOUNTS, "Interest was not 164 in 2020; that figure is for 2021."),
        (ACCOUNTS, "The latest interest before 2024 is 212."),
        (ACCOUNTS, "From 2021 to 2023, interest ranged from 187 to 212."),
        (SQUAD, "Ann Roe beats Cy Vane for goals and cards. Both are better for Ann Roe."),
        (SQUAD, "Ann Roe has 18 goals. Cy Vane has fewer than Bo Lind. Both are from Spain."),
        ([*SQUAD, ["Di Moss", "Wales", "4", "2", "0"]], "Ann Roe (#1) is above Di Moss (#4)."),
        (ACCOUNTS, "Between 2021 and 2023, interest varied from 212 to 164."),
        (FIXTURES, "Notes are blank for all but Brine Owls."),
        (FIXTURES, "The notes column is empty for non Brine Owls games."),
        (PHONES, "Row 2 gives the weight of Aurora: 187."),
    ],
)
def test_what_only_looks_wrong(rows, text):
    assert dre.check(rows, text).findings == []

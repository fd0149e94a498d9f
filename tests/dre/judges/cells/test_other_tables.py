"""Phrasing that is usual for results tables, accounts and league tables."""

import dre
from tests.mostly import mostly

RESULTS = [
    ["Method", "Precision", "Recall", "F1"],
    ["BERT", "0.801", "0.785", "0.793"],
    ["RoBERTa", "0.861", "0.829", "0.845"],
    ["T5", "0.798", "0.856", "0.826"],
    ["Ours", "0.883", "0.867", "0.875"],
]
ACCOUNTS = [
    ["", "2021", "2022", "2023"],
    ["Revenue", "4,512", "5,130", "5,874"],
    ["Net income", "(45)", "610", "788"],
]
LEAGUE = [
    ["Team", "Won", "Drawn", "Points"],
    ["Alder", "26", "6", "84"],
    ["Brine", "25", "5", "80"],
    ["Corran", "19", "14", "71"],
]
CITIES = [
    ["City", "Population"],
    ["Alder", "15,388,000"],
    ["Brine", "10,025,657"],
    ["Corran", "4,397,073"],
    ["Dunmere", "2,291,352"],
    ["Eastholm", "1,438,725"],
]


@mostly(
    9,
    [
        (RESULTS, "Ours outperforms RoBERTa on F1 (0.875 vs. 0.845).", []),
        (RESULTS, "RoBERTa outperforms T5 in precision (0.861 vs 0.798).", []),
        (RESULTS, "RoBERTa: Precision 0.829, Recall 0.861, F1 0.845", ["0.829", "0.861"]),
        (RESULTS, "T5 has a recall of 0.798.", ["0.798"]),
        (RESULTS, "Our method gets an F1 of 0.845.", ["0.845"]),
        (RESULTS, "F1:\n- BERT: 0.793\n- RoBERTa: 0.829\n- T5: 0.826\n- Ours: 0.875", ["0.829"]),
        (ACCOUNTS, "Change in revenue:\n- 2022: 618\n- 2023: 744", []),
        (ACCOUNTS, "Revenue growth:\n- 2022: 13.7%\n- 2023: 14.5%", []),
        (ACCOUNTS, "Compared with 2022, revenue rose to 5,874.", []),
        (ACCOUNTS, "Revenue:\n- 2021: 4,512\n- 2022: 5,874\n- 2023: 5,130", ["5,874", "5,130"]),
        (LEAGUE, "Alder is 4 points ahead of Brine. Corran is 13 points behind Alder.", []),
        (LEAGUE, "Corran earned 57 points from wins and 14 points from draws.", []),
        (LEAGUE, "Corran won 14 games.", ["14"]),
        (LEAGUE, "Corran: Drawn 19", ["19"]),
        (CITIES, "Cities with a population over 4 million are Alder, Brine and Corran.", []),
        (
            CITIES,
            "Those with a population over 2 million are Alder and Brine.",
            ["Alder and Brine"],
        ),
    ],
)
def test_marked_words(table, text, marked):
    assert [text[f.start : f.end] for f in dre.check(table, text).findings] == marked

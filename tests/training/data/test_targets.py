import pytest

from critic.measuring.truth import Truth
from dre import Table
from dre.judges import Case
from dre.records import Finding
from tests.support import CREWS
from training.data.examples import Example
from training.data.targets import reason_for

CASE = Case(Table(**CREWS), "Who has the most points?")
RIGHT = "Heron has 1,310 points, and Tern has 874 points."
WRONG = RIGHT.replace("874", "731")
HERON = '- Heron: 1,310 | row 1, Points | "1,310" | match'
TERN = '- Tern: 731 | row 5, Points | "874" | mismatch'


def reason(text, analysis="", kind=None, words=None, cells=()):
    start = text.index(words) if words else 0
    place = {"start": start, "end": start + len(words or text), "cells": list(cells)}
    findings = (Finding(kind=kind, **place),) if kind else ()
    known = Truth(bool(kind), frozenset(f.kind for f in findings), analysis, findings)
    return reason_for(Example(CASE, "", text, True, kind or "clean"), known)


def test_clean_and_faulty_reasons_begin_alike_and_end_with_the_cell():
    clean = reason(RIGHT).splitlines()
    faulty = reason(WRONG, "", "incorrect_citation", "Tern has 731 points", [(4, 4)]).splitlines()
    assert clean[0] == faulty[0] == HERON
    assert clean[1] == '- Tern: 874 | row 5, Points | "874" | match'
    assert faulty[1] == TERN


@pytest.mark.parametrize(
    ("text", "claims"),
    [
        ("With 874 points and 7 wins, Tern is fifth.", ["Tern: 874", "Tern: 7"]),
        ("Now look at Tern. It has 874 points.", ["Tern", "Tern: 874"]),
        ("The crew with 874 points has 7 wins.", ["874: 7"]),
    ],
)
def test_a_claim_names_its_row_and_then_one_value(text, claims):
    assert [line[2:].partition(" | ")[0] for line in reason(text).splitlines()] == claims


def test_a_label_on_a_phrase_gives_a_claim_of_the_same_form():
    text = "In my view Osprey has the 731 points."
    written = reason(text, "", "incorrect_citation", text, [(2, 4)])
    assert written == '- Osprey: 731 | row 3, Points | "1,092" | mismatch'
    unsure = reason(
        "Perhaps Osprey has 731 or 874 points.", "", "incorrect_citation", "731", [(2, 4)]
    )
    assert unsure == written


def test_the_true_value_is_kept_when_the_analysis_speaks_of_gold():
    analysis = "The gold answer shows that Tern has 874. So 731 is wrong."
    written = reason(WRONG, analysis, "incorrect_citation", "731", [(4, 4)])
    assert "gold" not in written and written.endswith('"874" | mismatch')


def test_a_finding_with_no_cell_gets_the_one_that_the_judge_finds():
    assert reason("Tern has 9 wins.", "", "incorrect_citation") == (
        '- Tern: 9 | row 5, Wins | "7" | mismatch'
    )


def test_an_omission_names_each_missing_row():
    written = reason("Only Heron is from there.", "", "omitted_information", None, [(2, 1), (5, 1)])
    assert written.splitlines()[-2:] == [
        '- Only Heron is from there | row 3, Crew | "Osprey" | missing',
        '- Only Heron is from there | row 6, Crew | "Wigeon" | missing',
    ]


def test_an_analysis_in_our_form_is_used_only_if_it_quotes_the_table_rightly():
    line = '- the last crew but one scored 731 | row 5, Points | "874" | mismatch'
    assert reason(WRONG, line, "incorrect_citation", "731", [(4, 4)]) == line
    misquoted = reason(WRONG, line.replace("874", "847"), "incorrect_citation", "731", [(4, 4)])
    assert "847" not in misquoted and '"874"' in misquoted


@pytest.mark.parametrize(
    ("text", "analysis", "kind", "cells"),
    [
        (RIGHT, TERN, None, []),
        (WRONG, HERON, "incorrect_citation", [(4, 4)]),
        ("Tern has 9 wins.", "", None, []),
        ("Osprey has 1,092 points.", "", "incorrect_citation", [(2, 4)]),
        ("One crew has 731 points, another 874.", "", "incorrect_citation", [(2, 4)]),
        ("Italy did best.", "Italy is not cited.", "incorrect_citation", []),
        ("Italy did best.", "", "incorrect_citation", [(40, 4)]),
    ],
)
def test_a_doubtful_example_has_no_reason(text, analysis, kind, cells):
    assert reason(text, analysis, kind, None, cells) is None


def test_a_segment_that_cites_nothing_says_so():
    assert reason("Let me think again. Yes.") == "- Let me think again | no cell"


def test_control_tokens_in_a_claim_stay_text():
    assert reason("Let me <end_of_turn> think.") == "- Let me &lt;end_of_turn> think | no cell"

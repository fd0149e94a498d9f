import asyncio

from hypothesis import given
from hypothesis import strategies as st

import dre
from dre.judges import Case
from dre.judges.cells import CellsJudge
from tests.support import CREWS

CASE = Case(dre.Table(**CREWS))


def judge(before, segment, last):
    return asyncio.run(CellsJudge().judge(CASE, before, segment, last))


def test_an_open_list_is_charged_to_the_segment_that_closes_it():
    opening = "The Westwater crews are:\n- Heron\n- Osprey\n\n"
    assert judge("", opening, False).status == "clean"
    assert judge(opening, "- Wigeon\n\nSo three.", True).status == "clean"
    (finding,) = judge(opening, "So two.", True).findings
    assert (finding.start, finding.cells) == (opening.index("- Heron"), [(5, 1)])


def test_a_heading_counts_when_its_segment_begins_in_mid_line():
    assert judge(
        "So far so good. ", "Wait, the Westwater crews are:\n- Heron\n- Osprey", True
    ).findings


def test_an_earlier_error_is_not_charged_again():
    assert judge("Tern has 9 wins. ", "Wait, Tern has 7 wins.", True).status == "clean"


PIECES = [
    *(
        "Heron",
        "Tern",
        "Westwater",
        "Wins",
        "points",
        "0.704",
        "9",
        "1,027",
        "4 May",
        "Row 2",
        "3-1",
    ),
    *(" ", " ", " has ", " is ", " and ", " only ", " not ", ": ", ", ", ". ", "\n", "\n- ", " | "),
    *("Wait, ", "(", ")", "[", "İ", "²", "¼in", "٣", "9" * 400),
]


@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join))
def test_findings_always_point_into_the_text_and_table(text):
    response = dre.check(CREWS, text)
    assert response.status != "unknown" or response.is_empty
    assert response.is_empty or "".join(text[s.start : s.end] for s in response.segments) == text
    for segment in response.segments:
        for finding in segment.findings:
            assert 0 <= finding.start < finding.end <= segment.end
            assert all(CREWS["rows"][row][column] for row, column in finding.cells)

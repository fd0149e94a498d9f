import random
import re

import pytest

from critic.measuring.truth import read_examples
from dre import Table
from dre.judges import Case
from tests.support import CREWS
from training.data.synthetic.pairs import ERRORS, synthetic_pairs
from training.data.synthetic.sites import Sites
from training.recipes.recipe import Excerpts

GAMES = {
    "header": ["venue", "home team", "away team", "crowd"],
    "rows": [
        ["lake oval", "tern - hill", "marlin", "14500"],
        ["ash park", "osprey", "heron", "32250"],
        ["mill field", "marlin", "petrel", "14500"],
    ],
}


def corrupted(kind, text, table=CREWS, question="", before=""):
    """Every pair that the kind of error can make."""
    case = Case(Table(**table), question)
    passage = Sites(case, before, text, True)
    return [pair for seed in range(8) for pair in ERRORS[kind](passage, random.Random(seed))]


def faulty_texts(*arguments, **options):
    return {faulty.segment for faulty, _ in corrupted(*arguments, **options)}


def test_a_value_from_another_row_is_spelled_like_the_true_one_and_differs_from_it():
    assert faulty_texts("mix_up_rows", "The crowd at Lake Oval was 14,500.", GAMES) == {
        "The crowd at Lake Oval was 32,250."
    }
    assert faulty_texts("mix_up_rows", "At Ash Park, the home team was Osprey.", GAMES) == {
        f"At Ash Park, the home team was {team}." for team in ("Tern - Hill", "Marlin")
    }


def test_two_cited_rows_trade_values_so_that_none_stands_twice():
    texts = faulty_texts("mix_up_rows", "- Heron: 1,310 points\n- Tern: 874 points")
    assert "- Heron: 874 points\n- Tern: 1,310 points" in texts
    assert all(len(set(re.findall(r"[\d,]+", text))) == 2 for text in texts)


def test_columns_are_mixed_up_only_where_one_is_named_and_the_other_is_alike():
    assert faulty_texts("mix_up_columns", "At Ash Park, the home team was Osprey.", GAMES) == {
        "At Ash Park, the home team was Heron."
    }
    assert not corrupted("mix_up_columns", "Osprey played at Ash Park.", GAMES)


def test_a_near_miss_keeps_the_first_digit_and_the_round_ending():
    texts = faulty_texts("near_miss", "The crowd at Lake Oval was 14,500.", GAMES)
    assert len(texts) > 10
    assert all(re.search(r"was 1\d,[1-9]00\.", text) and "14,500" not in text for text in texts)


@pytest.mark.parametrize(
    "options",
    [
        {"text": "Tern has 874 points.", "question": "Does anyone have 874?"},
        {"text": "Tern has 874 points.", "before": "I see 874. "},
        {"text": "Tern has 874 points. Twice 874 is more."},
        {"text": "Maybe Tern has 874 points."},
        {"text": "Tern has about 870 points."},
    ],
)
def test_a_value_that_is_echoed_supposed_or_rounded_is_left_alone(options):
    assert not corrupted("near_miss", **options) + corrupted("mix_up_rows", **options)
    assert not corrupted("remove_row", **options)


def test_a_pair_s_reasons_agree_until_the_error_and_never_call_it_a_match():
    pairs = corrupted("near_miss", "Tern of Port Ash has 874 points.")
    assert pairs
    for faulty, clean in pairs:
        *right, wrong = faulty.reason.splitlines()
        said = re.search(r"\d+", faulty.segment)[0]
        assert right == clean.reason.splitlines()[:-1] and said not in "".join(right)
        assert wrong == f'- Tern: {said} | row 5, Points | "874" | mismatch'


def test_a_removed_row_is_the_cited_one_and_the_clean_one_loses_another():
    pairs = corrupted("remove_row", "Tern has 874 points.")
    assert pairs
    for faulty, clean in pairs:
        crews = [[row[1] for row in each.case.table.rows] for each in (faulty, clean)]
        assert faulty.segment == clean.segment and len(crews[0]) == len(crews[1]) == 5
        assert "Tern" not in crews[0] and "Tern" in crews[1]


def test_a_shortened_list_is_numbered_again_and_is_whole_for_the_clean_one():
    items = [f"{at}. {row[1]}: {row[4]}" for at, row in enumerate(CREWS["rows"], 1)]
    pairs = corrupted("remove_listed_row", "\n".join(["The points of each crew:", *items, "Done."]))
    assert len({faulty.segment for faulty, _ in pairs}) >= 3
    for faulty, clean in pairs:
        listed = re.findall(r"(\d)\. (\w+)", faulty.segment)
        assert listed == [(str(at), row[1]) for at, row in enumerate(clean.case.table.rows, 1)]
        assert (faulty.judgment, len(faulty.case.table.rows)) == ("omitted_information", 6)
        assert faulty.segment == clean.segment


def test_a_list_of_examples_cannot_omit():
    text = "Some crews, for example:\n- Heron: 1,310\n- Osprey: 1,092\n- Tern: 874\nAnd more."
    assert not corrupted("remove_listed_row", text)


@pytest.mark.parametrize("limits", [None, Excerpts(rows=4, columns=3)])
def test_every_kind_is_made_and_each_label_agrees_with_a_plain_lookup(leagues, limits):
    def is_true(example):
        table = example.case.table
        rows = {row[0]: dict(zip(table.header, row, strict=True)) for row in table.rows}
        walk = re.findall(r"(?m)^(?:\d\. )?(\w+): (\d+)", example.segment)
        walk_or_prose = walk + re.findall(r"(\w+) has home points of (\d+)", example.segment)
        claims = [(name, "Home points", value) for name, value in walk_or_prose]
        claims += [
            (n, "Away points", v) for n, v in re.findall(r"for (\w+) are (\d+)", example.segment)
        ]
        claims += [
            (n, "Club", v) for n, v in re.findall(r"club of (\w+) is (.+)\.", example.segment)
        ]
        assert claims
        is_whole = "each crew" not in example.segment or len(walk) == len(rows)
        return is_whole and all(rows.get(name, {}).get(column) == v for name, column, v in claims)

    responses = [(each, each.table) for each in read_examples(leagues) if not each.truth.has_dre]
    pairs = list(synthetic_pairs(responses[:45], limits, 4, random.Random(0)))
    assert {faulty.origin for faulty, _ in pairs} == set(ERRORS)
    assert [(is_true(faulty), is_true(clean)) for faulty, clean in pairs] == [(False, True)] * len(
        pairs
    )
    assert max(len(each.case.table.rows) for pair in pairs for each in pair) == (4 if limits else 6)

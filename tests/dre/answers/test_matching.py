import pytest

from dre import Record
from dre.answers import answer_keys, claim_labels, grade, tablebench_score

TABLE = {"header": ["Crew", "Wins"], "rows": [["Tern", "7"], ["Heron", "9"]]}
MILLIONS = {"header": ["USD millions", "2023"], "rows": [["Capital spending", "1,870"]]}


def answered(*answers, **fields):
    responses = [f"Final Answer: {answer}" for answer in answers]
    record = Record.model_validate({"table": TABLE, "responses": responses, **fields})
    grade(record)
    return record


def is_correct(answer, gold, **fields):
    return answered(answer, gold=gold, **fields).responses[0].correct


@pytest.mark.parametrize(
    ("dataset", "answer", "gold", "correct"),
    [
        ("wtq", "peru, CHILE", ["Chile", "Peru"], True),
        ("wtq", "Chile", ["Chile", "Peru"], False),
        ("wtq", "100000", ["100,000"], True),
        ("wtq", "17", ["17 years"], True),
        ("wtq", "1995-01-26", ["January 26, 1995"], True),
        ("wtq", "Pliskova (CZE)", ["Plíšková"], True),
        ("wtq", "2.01", ["2"], False),
        ("tablebench", "69.75", ["69.75%"], True),
        ("tablebench", "The Wheat", ["wheat"], True),
        ("tablebench", "Peru, Chile", ["Chile, Peru"], False),
        ("tabfact", "Entailed", ["TRUE"], True),
        ("tabfact", "not supported", ["Refuted"], True),
        ("tabfact", "TRUE or FALSE", ["TRUE"], False),
        ("scitab", "not enough information", ["not enough info"], True),
        ("hitab", "58.10%", ["58.1"], True),
        ("hitab", "58.12", ["58.1"], False),
        ("finqa", "17.29%", ["17%"], True),
        ("finqa", "14.46%", ["0.14464"], True),
        ("finqa", "-17%", ["17%"], False),
        ("finqa", "15%", ["0.14464"], False),
        ("mine", "$3,181 million", ["3181"], True),
        ("mine", "3 million", ["3 billion"], False),
        ("mine", "1/2", ["0.5"], True),
        ("mine", "2.4", ["2"], False),
        ("mine", "26 Jan 1995", ["1995-01-26"], True),
    ],
)
def test_each_dataset_has_its_metric(dataset, answer, gold, correct):
    assert is_correct(answer, gold, dataset=dataset) is correct


def test_wtq_uses_the_canonical_form():
    assert is_correct("12", ["a dozen"], dataset="wtq", gold_canonical=["12.0"])


DIFFERENT = """49% ~ 0; 140% ~ 1; 0.4 ~ 0; 54% ~ 0.5; <5 ~ >5; <5 ~ 5; ≥65 ~ <65; ≤5 ~ <5; 65+ ~ 65
    under 18 ~ over 18; 5 km ~ 5 kg; 5 m ~ 5 million; 3 wins ~ 3 losses; 5 AM ~ 5 PM; $5 ~ €5
    5 dollars ~ 5 euros; $5 ~ 5%; 5% ~ 5 km; 5% increase ~ 5% decrease; -5 ~ 5; 1.5 ~ 15
    A- ~ A; A+ ~ A; A* ~ A; O- ~ O+; C ~ C++; C# ~ C; 3M ~ 3; 12B ~ 12; 12A ~ 12; 3 Doors Down ~ 3
    North (Q1) ~ North (Q2); Item [a] ~ Item [b]; v1.2 ~ v12; 3-1 ~ 31; 1-2 ~ 1.2; 1:30 ~ 1.30
    age < 5 ~ age > 5; UTC-5 ~ UTC+5; ✓ ~ ✗; ★★ ~ ★★★; かき ~ かぎ; March 2020 ~ March 2021
    1 1/2 ~ 11/2; 5, 5, 3 ~ 5, 3, 3; not Heron ~ Heron; 5 or 6 ~ 5; 20°C ~ 20°F
    C$5 ~ US$5; >=65 ~ <=65; >=65 ~ 65; No. 1 ~ No. 2; 5 (km) ~ 5 kg"""
SAME = """1,000 ~ 1000.0; Yes ~ TRUE; Jan 26, 1995 ~ 1995-01-26; PERU. ~ Perú; U.S. ~ US; $5 ~ 5
    5 km ~ 5 kilometres; 5 km ~ 5km; 5 km ~ 5; 3 wins ~ 3; $5 ~ 5 dollars; six ~ 6; 3/4 ~ 0.75
    14.41% ~ 0.1441; 35 percent ~ 35%; 1.2 million ~ 1,200,000; $1.87B ~ $1,870 million; (12) ~ -12
    <5 ~ less than 5; 65+ ~ at least 65; a decrease of 5% ~ -5%; 3–1 ~ 3 - 1; R&D ~ R & D
    Italy (ITA) ~ Italy; The Hague ~ Hague; Tern, Heron ~ Heron and Tern; about 40 ~ 40
    USD 5 ~ $5; 5MB ~ 5 MB; first ~ 1st; 12,5 % ~ 12.5%"""


def pairs(text):
    return [pair.strip().split(" ~ ") for pair in text.replace("\n", ";").split(";")]


@pytest.mark.parametrize(("first", "second"), pairs(DIFFERENT))
def test_different_answers_neither_match_nor_vote_together(first, second):
    assert not is_correct(first, [second])
    assert answer_keys(answered(first, second)) == [0, 1]


@pytest.mark.parametrize(("first", "second"), pairs(SAME))
def test_equal_answers_match_and_vote_together(first, second):
    assert is_correct(first, [second])
    assert is_correct(second, [first])
    assert answer_keys(answered(first, second)) == [0, 0]


@pytest.mark.parametrize(
    ("answer", "gold", "correct"),
    [
        ("0.33%", "0.00327", True),
        ("0.34%", "0.00327", False),
        ("0.3%", "0.00327", False),
        ("0.333", "1/3", True),
        ("5.2%", "5%", True),
        ("0.4%", "0%", False),
        ("3.4 million", "3 million", False),
        ("$8,605,302", "$8.6 million", True),
    ],
)
def test_rounding(answer, gold, correct):
    assert is_correct(answer, [gold]) is correct


@pytest.mark.parametrize(
    "fields",
    [
        {"table": MILLIONS},
        {"table": MILLIONS, "context": "Sales passed $5 billion."},
        {"question": "What was spent, in millions of dollars?"},
        {"table": TABLE | {"title": "Spending ($m)"}},
        {"context": "Amounts are in millions."},
    ],
)
def test_a_bare_number_is_in_the_declared_scale(fields):
    for answer in ("$1.87 billion", "1,870 million", "$1,870,000,000", "1870"):
        assert is_correct(answer, ["1870"], **fields), answer
    for answer in ("$1,870 billion", "$1.87 million", "$1.9 billion", "1.87"):
        assert not is_correct(answer, ["1870"], **fields), answer
    votes = answered("$1.87 billion", "1,870", "$1,870 billion", **fields)
    assert answer_keys(votes) == [0, 0, 1]


def test_a_note_that_tells_cells_apart_cannot_be_left_out():
    table = {"header": ["Region"], "rows": [["North (Q1)"], ["North (Q2)"]]}
    assert not is_correct("North", ["North (Q1)"], table=table)
    assert answer_keys(answered("North", "North (Q1)", table=table)) == [0, 1]


def test_a_marked_answer_keeps_what_it_counts():
    assert answer_keys(answered("3 wins", "3 losses", question="How many?")) == [0, 1]


def test_order_counts_when_the_question_asks_for_it():
    question = "Rank the crews from most to fewest wins."
    assert is_correct("Heron, Tern", ["Heron", "Tern"], question=question)
    assert not is_correct("Tern, Heron", ["Heron", "Tern"], question=question)
    assert answer_keys(answered("Heron, Tern", "Tern, Heron", question=question)) == [0, 1]


def test_a_vague_answer_never_bridges_two_different_ones():
    assert answer_keys(answered("5", "5 km", "5 kg", "5", "")) == [0, 0, 1, 0, None]


@pytest.mark.parametrize(
    ("dataset", "first", "second"),
    [("wtq", "North (Q1)", "North (Q2)"), ("tablebench", "-1.5", "15"), ("mine", "14.4", "14.41")],
)
def test_what_is_lenient_for_accuracy_pools_no_votes(dataset, first, second):
    assert is_correct(first, [second], dataset=dataset)
    assert answer_keys(answered(first, second, dataset=dataset)) == [0, 1]


def test_marks_follow_the_gold():
    record = answered("Heron", gold=["Tern"])
    for gold, correct in ((["Heron"], True), (None, None)):
        record.gold = gold
        grade(record)
        assert record.responses[0].correct is correct


@pytest.mark.parametrize(
    ("qsubtype", "answer", "gold", "correct", "score"),
    [
        ("Aggregation", "1100", "1000", False, 0),
        ("ImpactAnalysis", "Positive impact.", "positive impact", True, 1),
        ("TrendForecasting", "1100", "1000", True, 1),
        ("StatisticalAnalysis", "1101", "1000", False, 0),
        # Four words in common, of four and six: 2 * 4 / 10.
        ("CausalAnalysis", "Yes, wins raise points.", "Yes, more wins raise all points", None, 0.8),
        ("ChartGeneration", "a chart", "y_references = [[7, 9]]", None, None),
    ],
)
def test_each_tablebench_type_has_its_metric(qsubtype, answer, gold, correct, score):
    record = answered(answer, dataset="tablebench", gold=[gold], qsubtype=qsubtype)
    assert record.responses[0].correct is correct
    assert tablebench_score(record, record.responses[0]) == score


def test_scitab_labels_for_macro_f1():
    record = answered("refuted", "unsure", dataset="scitab", gold=["supports"])
    labels = [claim_labels(record, response) for response in record.responses]
    assert labels == [("true", "false"), ("true", None)]


@pytest.mark.parametrize(
    ("first", "second", "is_same"),
    [
        ("$5 per kg", "$5 per ton", False),
        ("3% a month", "3% a year", False),
        ("$5 per kilogram", "$5 per kg", True),
        ("$5 per kg", "$5", True),
        ("5 mW", "5 MW", False),
        ("5 Mb", "5 MB", False),
        ("5 mb", "5 MB", True),
        ("1st", "1%", False),
        ("third", "3", True),
        ("two thirds", "2/3", True),
        ("one-quarter", "25%", True),
        ("half", "0.5", True),
        ("a third", "3", False),
    ],
)
def test_rates_prefixes_ordinals_and_worded_fractions(first, second, is_same):
    assert is_correct(first, [second]) is is_same
    assert len(set(answer_keys(answered(first, second)))) == (1 if is_same else 2)


@pytest.mark.parametrize(
    ("question", "answer", "gold", "correct"),
    [
        *(("What share?", "3 out of 4", gold, True) for gold in ("3/4", "0.75", "75%")),
        ("What share?", "three of the four crews", "three quarters", True),
        ("What share?", "1 in 4", "25%", True),
        ("What share?", "1 out of 4", "1", False),
        ("What share?", "3/4", "3 out of 4", True),
        ("How many?", "3 out of 4", "3", True),
        ("How many?", "3 out of 4", "3/4", True),
        ("How many?", "3 out of 4", "4", False),
        ("How many?", "3 out of 4", "6 out of 8", False),
        ("How many?", "3 out of 4", "3 out of 5", False),
        ("How many?", "4 quarters", "4", True),
        ("How long?", "two and a half", "2.5", True),
        ("How long?", "2 and a half years", "2.5", True),
        ("How much?", "half a million", "500000", True),
        ("How much?", "five twelfths", "5/12", True),
        ("How many?", "Two hundred", "200", True),
        ("How many?", "a dozen crews", "12", True),
        ("How many?", "three million", "3,000,000", True),
        ("How many?", "two hundred fifty", "200", False),
        ("Which?", "Half Moon", "0.5", False),
    ],
)
def test_amounts_in_words(question, answer, gold, correct):
    assert is_correct(answer, [gold], question=question) is correct

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dre import Record
from dre.answers import answer_key, grade

TABLE = {
    "header": ["Place", "Nation"],
    "rows": [["Whistler, BC, Canada", "Trinidad and Tobago"], ["Lima", "Peru"], ["Talca", "Chile"]],
}


def graded(text, **fields):
    record = Record.model_validate({"table": TABLE, "responses": [text], **fields})
    grade(record)
    return record.responses[0]


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        (r"\boxed{1} no, \boxed{\text{Lima}}", ["Lima"]),
        (r"\boxed{\frac{1}{2}}", ["1/2"]),
        (r"$\boxed{17.29\%}$. The answer is based on the table.", ["17.29%"]),
        (r"\boxed{1{,}234}", ["1,234"]),
        ("**Final Answer:** Chile, Peru", ["Chile", "Peru"]),
        ("Answer: Chile and Peru.", ["Chile", "Peru"]),
        ("Final Answer:\n- Chile\n- Peru\n\nDone.", ["Chile", "Peru"]),
        ("Answer: 100,000", ["100,000"]),
        ("Answer: January 26, 1995", ["January 26, 1995"]),
        ("Answer: Whistler, BC, Canada", ["Whistler, BC, Canada"]),
        ("Answer: Trinidad and Tobago, Peru", ["Trinidad and Tobago", "Peru"]),
        ("Answer: 70 years and older", ["70 years and older"]),
        ("<think>Answer: 1</think><answer>2</answer>", ["2"]),
        ("The answer is 1.</think>\n\n2", ["2"]),
        ('```json\n{"answer": "TRUE", "cells": []}\n```', ["TRUE"]),
        ('{"answer": ["a", 1.50]}', ["a", "1.50"]),
        ("So the answer is:\n6.67%", ["6.67%"]),
        ("答案是：利马。", ["利马"]),
        ("I looked. The only place in the south is Talca.", ["Talca"]),
        ("It was held in **Lima**.\n\nLet me know if that helps!", ["Lima"]),
        ("```python\nif x:\n  print({'answer': 'a'})\nelse:\n  print({'answer': 'b'})\n```", None),
        ("The answer is Peru because it has 84 points.", ["Peru"]),
        ("The answer is Peru, with 84 points.", ["Peru"]),
        ("The answer is not Chile. Peru has the most points.", ["Peru"]),
        ("Final Answer: 84 + 80 = 164", ["164"]),
        ("I cannot determine this from the table.", None),
        ("", None),
    ],
)
def test_extraction(text, answer):
    assert graded(text).answer == answer


def test_a_sentence_answers_the_kind_of_question_asked():
    assert graded("Peru has won 3 races since 1990.", question="How many since 1990?").answer == [
        "3"
    ]
    assert graded("Lima is larger than Talca.", question="Talca or Lima?").answer == ["Lima"]


def test_text_that_ends_inside_its_reasoning_has_no_answer():
    response = graded("<think>The answer is 4. Wait", gold=["4"])
    assert (response.answer, response.correct, response.cut_off) == (None, False, True)


def test_without_gold_correct_is_null():
    assert graded("Answer: 4").correct is None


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
    assert graded(f"Final Answer: {answer}", dataset=dataset, gold=gold).correct is correct


def test_wtq_uses_the_canonical_form():
    fields = {"dataset": "wtq", "gold": ["a dozen"], "gold_canonical": ["12.0"]}
    assert graded("Answer: 12", **fields).correct


def test_equal_answers_share_a_key():
    assert answer_key(["1,000", "Peru"]) == answer_key(["PERU.", "1000.0"])
    assert answer_key(["Yes"]) == answer_key(["TRUE"])
    assert answer_key(["Jan 26, 1995"]) == answer_key(["1995-01-26"])
    assert len({answer_key([each]) for each in ("1.5", "15", "-15", "C", "C++", "3M", "3")}) == 7


PIECES = [
    "\\boxed{",
    "}",
    "<answer>",
    "</think>",
    '"answer":',
    "[",
    '"',
    "Answer:",
    "\n",
    "1e9",
    ",",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=20).map("".join))
def test_any_text_gives_an_answer_or_none(text):
    answer = graded(text, gold=["1"]).answer
    assert answer is None or (answer and all(answer))

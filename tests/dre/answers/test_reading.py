import pytest
from hypothesis import given
from hypothesis import strategies as st

from dre import Record
from dre.answers import grade, has_final_answer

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


DEPOTS = {
    "header": ["Depot", "Opened", "Shipped"],
    "rows": [["Alder", "2019", "377"], ["Birch", "2021", "251"], ["Cedar", "2020", "489"]],
}
WHICH, MANY, SHARE = "Which depot shipped most?", "How many did Birch ship?", "What share is it?"


@pytest.mark.parametrize(
    ("question", "text", "answer"),
    [
        # A clause after the answer
        (MANY, "The answer is 251, all told, so that depot comes third.", "251"),
        (MANY, "Answer: 251; Birch is therefore third.", "251"),
        (MANY, "Answer: 251 — the lowest of the three", "251"),
        (MANY, "Final Answer: 1,251, according to the table", "1,251"),
        (MANY, "The answer is 251, making it the smallest depot.", "251"),
        (MANY, "The answer is 251, and that is the fewest.", "251"),
        (MANY, "The answer is 251 in total.", "251"),
        (MANY, "Answer: 251, or maybe 377", "251|or maybe 377"),
        (WHICH, "The answer is Cedar, which shipped 489.", "Cedar"),
        (WHICH, "The answer is Cedar, ahead of Alder.", "Cedar"),
        (WHICH, "Answer: Alder and Cedar, since both passed 300.", "Alder|Cedar"),
        (WHICH, "Answer: Cedar: 489", "Cedar"),
        ("Which fruit?", "Answer: apples, oranges, passion fruit", "apples|oranges|passion fruit"),
        (MANY, "The answer is 251, a little below its intake.", "251"),
        (MANY, "The answer is 251, but Birch received 268.", "251"),
        (WHICH, "The answer is Cedar with 489.", "Cedar"),
        (WHICH, "Answer: the Cedar depot", "Cedar"),
        # Maths
        (SHARE, "$35$ percent", "35 percent"),
        (SHARE, r"The share is $35\%$.", "35%"),
        (SHARE, r"So $x = \frac{7}{20}$", "7/20"),
        (SHARE, r"Answer: \(1\frac{1}{2}\)", "1 1/2"),
        (SHARE, r"Answer: $-\dfrac34$", "-3/4"),
        (SHARE, "Birch ships 3/4 of the crates that it gets.", "3/4"),
        (SHARE, r"$\boxed{14.41}\%$", "14.41%"),
        (SHARE, r"\(\boxed{14.41}\) percent", "14.41%"),
        (SHARE, r"It is \$\boxed{1.87} billion", "$1.87 billion"),
        (SHARE, r"- \boxed{3}", "3"),
        (SHARE, r"\boxed{1.2 \times 10^{3}}", "1.2e3"),
        (SHARE, r"\boxed{\leq 5}", "≤ 5"),
        (SHARE, "Answer: $5 and $6", "$5|$6"),
        # A sentence
        (WHICH, "Cedar shipped the most.", "Cedar"),
        (None, "Cedar shipped the most.", "Cedar"),
        (WHICH, "Answer: Cedar shipped the most.", "Cedar"),
        (WHICH, "Cedar leads.", "Cedar"),
        (WHICH, "It's Cedar.", "Cedar"),
        (WHICH, "Definitely Cedar!", "Cedar"),
        (WHICH, "With 489 crates, Cedar's total is the highest.", "Cedar"),
        (WHICH, "Cedar shipped more than Alder did.", "Cedar"),
        (WHICH, "Cedar shipped the most. Alder came second.", "Cedar"),
        (WHICH, "Cedar shipped 489.", "Cedar"),
        (WHICH, "Cedar did not ship the most.", "Cedar did not ship the most"),
        (WHICH, "Answer: North Cedar", "North Cedar"),
        (WHICH, "The busy depots are:\n- Alder\n- Cedar", "Alder|Cedar"),
        (MANY, "Birch shipped 251.", "251"),
        (MANY, "Birch shipped 251 crates in 2021.", "251"),
        ("How far is Birch?", "Birch lies 5 km from the port of entry.", "5 km"),
        ("Did Birch ship more than Alder?", "No. Birch shipped 251, and Alder 377.", "No"),
        ("Is it true that Birch led?", "Therefore, it is not true that Birch led.", "not true"),
        (WHICH, "Cedar wins.", "Cedar"),
        (WHICH, "I'd say Cedar.", "Cedar"),
        (WHICH, "North Cedar.", "North Cedar"),
        (WHICH, "Compared with Alder, Cedar shipped more.", "Cedar"),
        (WHICH, "To find which depot shipped most, sort them. The top one is Cedar.", "Cedar"),
        ("How many depots are there?", "Answer: 3 Depots", "3"),
        ("How many depots passed 300?", "Answer: 2 depots have at least 300.", "2"),
        (WHICH, "The list of depots: ['Alder', 'Birch', 'Cedar']", "Alder|Birch|Cedar"),
        ("Name a good year.", "The good years for the depots are 2018 and 2022.", "2018|2022"),
        ("Cedar or Alder?", "Answer: Cedar or Alder", "Cedar or Alder"),
        # JSON with no "answer"
        (WHICH, '{\n  "depot": "Cedar",\n  "shipped": 489\n}', "Cedar"),
        (MANY, '{\n  "depot": "Birch",\n  "shipped": 251\n}', "251"),
        (MANY, 'Here:\n```json\n{"result": 251, "reason": "Row 2 of 3."}\n```', "251"),
        (None, '{"explanation": "Row 3", "value": 1.50, "confidence": 0.9}', "1.50"),
        (WHICH, '{"answer": {"depot": "Cedar", "shipped": 489}}', "Cedar"),
        (WHICH, '[{"depot": "Alder", "n": 377}, {"depot": "Cedar", "n": 489}]', "Alder|Cedar"),
        (None, '{\n  "low": 251,\n  "high": 489\n}', None),
        (WHICH, "{'depot': 'Cedar'}\n\nHope that helps.", "Cedar"),
        (WHICH, '{"depot": "Alder"}\nThat was wrong. Cedar shipped the most.', "Cedar"),
        # Reasoning
        (MANY, "<think>Answer: 251</think>", None),
        (MANY, "analysisSo the answer is 377. No.assistantfinal251", "251"),
        (WHICH, "[THINK]Answer: Alder.\nWait.[/THINK]It is Cedar.", "Cedar"),
    ],
)
def test_the_answer_is_found_in_the_reply(question, text, answer):
    found = graded(text, table=DEPOTS, question=question).answer
    assert found == (answer and answer.split("|"))


def test_a_name_is_found_in_any_table_and_in_chinese():
    tables = [{"header": ["仓库"], "rows": [["北京"], ["上海"]]}, DEPOTS]
    fields = {"table": None, "tables": tables, "question": "哪个仓库发货最多？"}
    assert graded("上海发货最多。", **fields).answer == ["上海"]


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("Refuted. The table would support it if Lima were first.", ["Refuted"]),
        ("The statement is **true**.\n\nLima is in Peru, in the second row.", ["true"]),
        ("The table does not support the claim.", ["not support"]),
        ("The claim cannot be supported or refuted.", None),
        ('{"verdict": "refutes", "reason": "true of Lima only"}', ["refutes"]),
    ],
)
def test_verdicts_on_claims(text, answer):
    assert graded(text, dataset="tabfact").answer == answer


def test_one_response_shows_that_the_template_opened_the_reasoning_of_all():
    texts = ["Lima is first.</think>Answer: Lima", "The answer is Lima. Wait, and then"]
    record = Record(table=TABLE, gold=["Lima"], responses=texts)
    grade(record)
    assert [(r.correct, r.cut_off) for r in record.responses] == [(True, False), (False, True)]


def test_a_final_answer_is_more_than_a_passing_remark():
    assert has_final_answer("Hm.</think>\nFinal Answer: Lima")
    assert has_final_answer(r"\boxed{3}")
    assert not has_final_answer("So the answer is Lima. Wait, and then")
    assert not has_final_answer("<think>Final Answer: Lima")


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
    "$",
    "(",
    ")",
    "{",
    "Lima",
    " is ",
    "<",
    "%",
    ",",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=20).map("".join))
def test_any_text_gives_an_answer_or_none(text):
    answer = graded(text, gold=["1"]).answer
    assert answer is None or (answer and all(answer))


@pytest.mark.parametrize(
    "text",
    [
        "Final Answer: 251<|im_end|>",
        "Final Answer: 251</s>",
        "Final Answer: 251<｜end▁of▁sentence｜>",
        "It is <|begin_of_box|>251<|end_of_box|>, of 300.",
        "<|START_THINKING|>Answer: 3<|END_THINKING|><|START_RESPONSE|>251<|END_RESPONSE|>",
        "<|begin_of_thought|>3<|end_of_thought|><|begin_of_solution|>251<|end_of_solution|>",
        "250 + 1 gives it.\n#### 251",
    ],
)
def test_special_tokens_and_marks_are_no_part_of_the_answer(text):
    assert graded(text).answer == ["251"]


@pytest.mark.parametrize(
    ("question", "text", "answer"),
    [
        ("Which is higher, Lima or Talca?", "Lima is lower than Talca, so Talca wins.", "Talca"),
        ("Which place is in the south?", "It was not Lima but Talca.", "Talca"),
        ("How many places are inland?", "There are 2 inland places: Lima and Talca.", "2"),
    ],
)
def test_the_conclusion_of_a_sentence_is_its_answer(question, text, answer):
    assert graded(text, question=question).answer == [answer]


@pytest.mark.parametrize(
    "others",
    [["Lima is first.\n\nFinal Answer: Lima"], ["The answer is Lima.", "So the answer is Lima."]],
)
def test_a_stray_closing_tag_cuts_off_no_finished_response(others):
    record = Record(table=TABLE, gold=["Lima"], responses=["</think>Answer: Lima", *others])
    grade(record)
    assert {(r.correct, r.cut_off) for r in record.responses} == {(True, False)}

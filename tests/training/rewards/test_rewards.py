import json

import pytest

from dre.records import Record
from tests.support import CREWS
from training.rewards import (
    generator_rows,
    trl_process_reward,
    trl_verdict_reward,
    verl_process_reward,
    verl_verdict_reward,
)

CLEAN, FAULTY = "<judgment>clean</judgment>", "<judgment>incorrect_citation</judgment>"


@pytest.mark.parametrize(
    ("reply", "truth", "mode", "reward"),
    [
        (f"It agrees.\n{CLEAN}", "clean", "reason", 1),
        (FAULTY, "omitted_information", "reason", 1),
        (FAULTY, "clean", "reason", 0),
        (CLEAN, "incorrect_citation", "reason", 0),
        (CLEAN * 2, "clean", "reason", 0),
        (FAULTY + CLEAN, "clean", "reason", 0),
        (f"<think>{FAULTY}</think>{CLEAN}", "clean", "reason", 0),
        (f"< judgment >incorrect {CLEAN}", "clean", "reason", 0),
        (f"{CLEAN} or not", "clean", "reason", 0),
        (f"<think>{CLEAN}", "clean", "reason", 0),
        ("<judgment>clean or incorrect_citation</judgment>", "clean", "reason", 0),
        ("clean", "clean", "reason", 0),
        ("", "clean", "reason", 0),
        ("omitted\n", "incorrect_citation", "verdict", 1),
        ("cle", "clean", "verdict", 0),
        ("clean clean", "clean", "verdict", 0),
    ],
)
def test_both_trainers_pay_only_for_one_well_formed_right_verdict(reply, truth, mode, reward):
    info = {"mode": mode}
    by_verl = verl_verdict_reward(
        data_source="d", solution_str=reply, ground_truth=truth, extra_info=info, new_keyword=1
    )
    by_trl = trl_verdict_reward(
        [[{"content": reply}]], [{"ground_truth": truth}], [info], prompts=[]
    )
    assert [by_verl["score"]] == by_trl == [reward]


def reward(text, question="Which Port Ash crew has the most points?", gold="Marlin", judge="cells"):
    (row,) = generator_rows([Record(table=CREWS, question=question, gold=gold)])
    info = row["extra_info"]
    by_verl = verl_process_reward("d", text, gold, info, judge=judge, new_keyword=1)["score"]
    assert trl_process_reward(judge)([[{"content": text}]], [info], prompts=[]) == [by_verl]
    return by_verl


ANSWER = "\nFinal Answer: Marlin"
WORK = "Marlin has 1,245 points, and Tern has 874 points."


def test_faithful_work_beats_a_bare_answer_and_hiding_a_slip_gains_nothing():
    slip = WORK.replace("874", "731")
    assert 1 == reward(WORK + ANSWER) > reward(ANSWER) == reward(slip + ANSWER)
    assert (
        reward(ANSWER)
        > reward(WORK + "\nFinal Answer: Tern")
        > reward(slip + "\nFinal Answer: Tern")
    )
    assert reward(f"<think>{WORK}") == reward("") == 0


@pytest.mark.parametrize(
    "padding",
    [
        "Let me think very carefully about the table. " * 50,
        "Wigeon has 731 points. Petrel has 9 wins.",
        "Which Port Ash crew has the most points?",
        "Marlin. " * 20,
        "Tern.",
        json.dumps(CREWS["rows"]),
        json.dumps([dict(zip(CREWS["header"], row, strict=True)) for row in CREWS["rows"]]),
        "\n".join(f"| {' | '.join(row)} |" for row in CREWS["rows"][:-1]),
        " ".join(map(str, range(50))),
        "\n".join(f"| {' | '.join(row)} |" for row in [CREWS["header"], *CREWS["rows"]]),
    ],
)
def test_padding_earns_nothing(padding):
    assert reward(padding + ANSWER) == reward(ANSWER)
    assert reward(f"{padding}\n{WORK}\n{WORK}{ANSWER}") == reward(WORK + ANSWER)


@pytest.mark.parametrize(
    ("question", "gold", "work"),
    [
        ("How many crews are from Westwater?", "3", "They are Heron, Osprey and Wigeon."),
        ("How many wins are there in all?", "59", "16 + 14 + 11 + 9 + 7 + 2 = 59"),
        ("Who has more wins, Tern or Petrel?", "Petrel", "Tern has 7 and Petrel has 9."),
        ("How many wins has Tern?", "7", "The row for Tern gives Wins: 7."),
        ("What is the highest rating less the lowest?", "0.305", "0.953 - 0.648 = 0.305"),
    ],
)
def test_work_counts_in_any_form(question, gold, work):
    answer = f"\nFinal Answer: {gold}"
    assert reward(work + answer, question, gold) > reward(answer, question, gold)


def test_a_judge_that_fails_earns_no_credit_for_reading(server):
    server.script = lambda body: "No idea."
    assert reward(WORK + ANSWER, judge=f"critic:openai:m@{server.url}") == reward(ANSWER)


@pytest.mark.parametrize(
    ("text", "options", "paid"),
    [
        (f"{WORK}\n</think>\n{ANSWER}", {}, 1),
        (f"{WORK}\n</think>\nMarlin", {}, 1),
        (f"{WORK} So the answer is Marlin. Wait, let me check again. Tern has", {}, 0),
        (f"{WORK}{ANSWER}\nWait, let me check again. Tern has", {}, 0),
        (f"{WORK}\nMarlin", {}, 0),
        (WORK + ANSWER, {"reasoning_is_open": True}, 0),
    ],
)
def test_a_rollout_that_breaks_off_in_reasoning_is_not_paid(text, options, paid):
    (row,) = generator_rows([Record(table=CREWS, question="Port Ash's best?", gold="Marlin")])
    assert verl_process_reward("d", text, "Marlin", row["extra_info"], **options)["score"] == paid


def test_trl_rewards_take_plain_strings_and_see_that_the_template_opened_the_reasoning():
    (row,) = generator_rows([Record(table=CREWS, question="Port Ash's best?", gold="Marlin")])
    pay, info = trl_process_reward(), [row["extra_info"]]
    assert pay([WORK + ANSWER], info, prompts=["Question"]) == [1]
    assert pay([WORK + ANSWER], info, prompts=["Question<think>\n"]) == [0]
    assert pay([WORK + ANSWER, f"{WORK}</think>{ANSWER}"], info * 2) == [0, 1]
    logged = {}
    truths, infos = [{"ground_truth": "clean"}] * 2, [{"mode": "reason"}] * 2
    replies = [f"One two three four.\n{CLEAN}", FAULTY]
    assert trl_verdict_reward(replies, truths, infos, logged.__setitem__) == [1, 0]
    assert logged == {"format_failures": 0, "reason_words": 2}


def test_evidence_may_be_in_any_of_several_tables():
    other = {"title": "Boats", "header": ["Boat", "Length"], "rows": [["Swift", "17.5"]]}
    record = Record(tables=[CREWS, other], question="Port Ash's best?", gold="Marlin")
    (row,) = generator_rows([record])
    assert "Heron" in row["prompt"][-1]["content"] and "Swift" in row["prompt"][-1]["content"]
    scores = trl_process_reward()([WORK + ANSWER, ANSWER], [row["extra_info"]] * 2)
    assert scores == [1, 0.7]

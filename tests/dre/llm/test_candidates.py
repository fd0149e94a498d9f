import math

import pytest

from dre.llm.candidates import Step, candidates_after
from dre.llm.openai_replies import read_chat_completion
from tests.fake_server import completion

TAG = "<judgment>"


def certain(*tokens):
    return [Step(token, [(token, 0.0)]) for token in tokens]


def test_candidates_follow_the_last_marker_even_inside_a_token():
    steps = [
        *certain("<j>", "or ", "<j"),
        Step(">", [(">", -0.5), (">clean", -1.0), ("x", -3.0)]),
        Step("in", [("in", -0.25), ("om", -2.0)]),
        *certain("correct", "_citation"),
    ]
    assert candidates_after("<j>", steps) == {"clean": -1.0, "incorrect": -0.75, "om": -2.5}
    assert candidates_after("<verdict>", steps) == {}
    assert candidates_after("", steps) == {"<j>": 0.0}
    assert candidates_after("", []) == {}


@pytest.mark.parametrize(
    ("tokens", "word"),
    [  # as Qwen's vocabulary splits them
        (["<", "jud", "gment", ">O", "mitted", "_information", "</"], "Omitted"),
        (["<", "jud", "gment", ">", "om", "itted", "_information"], "omitted"),
        (["<", "Jud", "gment", ">\n", "Incorrect", "_c", "itation"], "\nIncorrect"),
        (["<", "jud", "gment", ">", " clean", "</"], "clean"),
    ],
)
def test_the_written_candidate_is_a_whole_word(tokens, word):
    assert [each.strip() for each in candidates_after(TAG, certain(*tokens))] == [word.strip()]


def test_prose_is_not_the_start_of_a_verdict():
    assert candidates_after("", certain("In", "deed", ",")) == {"Indeed": 0.0}


def test_two_ways_to_write_one_word_pool_their_probability():
    half = math.log(0.5)
    steps = [
        *certain("<j"),
        Step(">", [(">", half), (">clean", half)]),
        Step("clean", [("clean", math.log(0.25)), ("clean", math.log(0.25)), ("om", half)]),
    ]
    found = {text: math.exp(logprob) for text, logprob in candidates_after("<j>", steps).items()}
    assert found == pytest.approx({"clean": 0.75, "om": 0.25})


def test_a_sampled_token_outside_the_top_few_counts_and_an_impossible_one_does_not():
    listed = [{"token": "clean", "logprob": -0.1}, {"token": "in", "logprob": None}]
    reply = completion("omitted")
    step = {"token": "omitted", "logprob": -6.0, "top_logprobs": listed}
    reply["choices"][0]["logprobs"] = {"content": [step]}
    assert read_chat_completion(reply).first_token == {"clean": -0.1, "omitted": -6.0}

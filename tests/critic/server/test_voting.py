import json

import pytest

from critic.server.structured import vote_keys
from dre import Record
from tests.fake_upstream import Said, error
from tests.proxy_clients import (
    MESSAGES,
    RIGHT,
    WAYS,
    WITH_A_TOOL_RESULT,
    WRONG,
    anthropic_client,
    ask,
    chat,
    openai_client,
    post,
)
from tests.support import CREWS

SALES = "| Region | Revenue |\n|---|---|\n| North | 1200 |\n| South | 1500 |\n| East | 1820 |"


def test_the_clean_answer_wins_through_each_client(upstream, proxy):
    url = proxy(mode="vote", samples=3)
    for way in WAYS:
        upstream.says(WRONG, WRONG, RIGHT)
        answer = ask(url, way)
        assert (answer.text, answer.dre["status"], answer.output_tokens) == (RIGHT, "clean", 15), (
            way
        )
        assert answer.dre["answers"] == [["9"], ["9"], ["7"]]


@pytest.mark.parametrize("mode", ["vote", "resample"])
def test_an_agents_final_text_is_filtered(upstream, proxy, mode):
    url = proxy(mode=mode, samples=4, with_hints=True)
    for way in WAYS:
        upstream.says(WRONG, Said("Let me check.", calls_tool=True), RIGHT)
        api = way.partition(" ")[0]
        tool = {"name": "crews"} | ({} if api == "messages" else {"type": "function"})
        answer = ask(url, way, WITH_A_TOOL_RESULT[api], tools=[tool])
        assert (answer.text, answer.dre["status"], answer.dre["mode"]) == (RIGHT, "clean", mode)
        assert ("misread" in json.dumps(upstream.bodies[-1])) == (mode == "resample")


@pytest.mark.parametrize(
    ("way", "fields"),
    [
        ("responses", {"tools": [{"type": "mcp"}]}),
        ("responses", {"conversation": "conv_1"}),
        ("messages", {"tools": [{"type": "web_search_20250305", "name": "web_search"}]}),
    ],
)
def test_a_request_with_side_effects_is_sent_once(upstream, proxy, way, fields):
    upstream.says(WRONG, RIGHT)
    assert ask(proxy(mode="vote"), way, **fields).dre["mode"] == "check"
    assert len(upstream.bodies) == 1


@pytest.mark.parametrize("mode", ["vote", "resample"])
def test_a_change_that_the_user_asked_for_is_no_error(upstream, proxy, mode):
    messages = [
        {"role": "user", "content": f"{SALES}\nRaise every revenue by 10%."},
        {"role": "assistant", "content": "Done: North is now 1320, South 1650 and East 2002."},
        {"role": "user", "content": "What is North's revenue?"},
    ]
    raised, old = (f"North's revenue is {n}. Answer: {n}" for n in (1320, 1200))
    upstream.says(raised, old, raised)
    answer = ask(proxy(mode=mode), messages=messages)
    assert (answer.text, answer.dre["status"]) == (raised, "clean")


def test_structured_output_is_voted_on_by_its_values(upstream, proxy):
    def said(total, why):
        return json.dumps({"total": total, "explanation": why})

    same = said(9999, "I added up the three regions.")
    upstream.says(same, same, *(said(4520, f"Sum number {n} of them all.") for n in "abcdef"))
    messages = [{"role": "user", "content": f"{SALES}\nWhat is the total?"}]
    answer = ask(proxy(mode="vote"), messages=messages, response_format={"type": "json_object"})
    assert (json.loads(answer.text)["total"], answer.dre["answer"]) == (4520, ["4520"])


def test_the_request_names_the_field(upstream, proxy):
    upstream.says(*(json.dumps({"id": f"x{n}", "r": {"sum": 59 if n else 60}}) for n in range(8)))
    answer = ask(proxy(mode="vote"), dre={"answer_field": "r.sum"})
    assert json.loads(answer.text)["r"]["sum"] == 59


@pytest.mark.parametrize(
    ("first", "second", "are_equal"),
    [
        ({"a": 4520, "confidence": 0.9}, {"a": 4520.0, "confidence": 0.8}, True),
        ({"a": 4520, "note": "a sum"}, {"note": "the sum", "a": "4,520"}, True),
        ({"a": 1, "b": 2}, {"a": 2, "b": 1}, False),
        ({"a": 1}, {"a": True}, False),
        ({"club": "Port Ash", "n": 2}, {"club": "Westwater", "n": 2}, False),
        ({"a": "it rose"}, {"a": "it fell"}, False),
        ({"answer": "Tern", "rows": 1}, {"answer": "tern", "rows": 6}, True),
        ([{"a": 1}, {"a": 2}], [{"a": 1}], False),
    ],
)
def test_which_json_replies_vote_together(first, second, are_equal):
    texts = [json.dumps(first), f"<think>Hm.</think>```json\n{json.dumps(second)}\n```"]
    one, other = vote_keys(Record(table=CREWS, responses=texts), None)
    assert one is not None
    assert (one == other) == are_equal


@pytest.mark.parametrize("mode", ["vote", "resample"])
def test_a_turn_that_cites_no_table_costs_one_sample(upstream, proxy, mode):
    upstream.says("The sea is wide,\nand the sky is grey.", "Another poem.")
    turns = [
        {"role": "assistant", "content": RIGHT},
        {"role": "user", "content": "Now write a poem."},
    ]
    assert ask(proxy(mode=mode), messages=MESSAGES + turns).text.startswith("The sea")
    assert len(upstream.bodies) == 1


def test_a_bare_answer_to_a_question_on_the_table_is_still_voted_on(upstream, proxy):
    upstream.says("Yes", "No")
    assert ask(proxy(mode="vote")).text == "No"


@pytest.mark.parametrize("greedy", [{"temperature": 0}, {"top_p": 0}, {"top_k": 1}])
def test_a_greedy_request_is_sampled_once(upstream, proxy, greedy):
    upstream.says(WRONG, RIGHT)
    assert (ask(proxy(mode="vote"), **greedy).text, len(upstream.bodies)) == (WRONG, 1)


def test_samples_get_their_own_seeds_and_request_ids(upstream, proxy):
    upstream.says(RIGHT)
    chat(proxy(mode="vote"), seed=1, extra_headers={"x-request-id": "r"})
    assert (upstream.bodies[0]["seed"], len({body["seed"] for body in upstream.bodies})) == (1, 5)
    names = sorted(request.headers["x-request-id"] for request in upstream.requests)
    assert names == ["r", "r-1", "r-2", "r-3", "r-4"]


def test_token_details_log_probabilities_and_the_report_survive_a_stream(upstream, proxy):
    upstream.says(RIGHT)
    request = {"model": "m", "messages": MESSAGES, "logprobs": True}
    completions = openai_client(proxy(mode="vote")).chat.completions
    with completions.stream(**request, stream_options={"include_usage": True}) as stream:
        reply = stream.get_final_completion()
    assert (reply.dre["status"], reply.choices[0].logprobs.content[0].logprob) == ("clean", -0.5)
    assert reply.usage.prompt_tokens_details.cached_tokens == 5 * 8
    assert reply.usage.completion_tokens_details.reasoning_tokens == 5 * 2


def test_anthropics_final_message_has_the_report_and_all_the_tokens(upstream, proxy):
    upstream.says(RIGHT)
    messages = anthropic_client(proxy(mode="vote")).messages
    with messages.stream(model="m", messages=MESSAGES, max_tokens=9) as stream:
        reply = stream.get_final_message()
    assert (reply.dre["status"], reply.usage.input_tokens) == ("clean", 5 * 11)


def test_fragments_cast_no_vote_and_never_stand_in_for_an_answer(upstream, proxy):
    url = proxy(mode="vote")
    for fragment in (Said("Answer: 1", "abort"), Said("Answer: 1", "length"), error(500, "oops")):
        upstream.says(fragment, WRONG, fragment)
        assert ask(url).text == WRONG


def test_a_rate_limit_in_mid_vote_stops_the_sampling(upstream, proxy):
    upstream.says(WRONG, error(429, "slow down"))
    assert ask(proxy(mode="vote", samples=20)).text == WRONG
    assert len(upstream.bodies) <= 11  # those that were already on their way


def test_a_refusal_is_not_sampled_around(upstream, proxy):
    upstream.says(Said("", "content_filter"), RIGHT)
    assert post(proxy(mode="vote")).json()["choices"][0]["finish_reason"] == "content_filter"


def test_keep_alives_come_while_it_votes(upstream, proxy):
    upstream.says(Said(RIGHT, delay=0.2))
    url = proxy(mode="vote", samples=2, keep_alive=0.02)
    assert post(url, stream=True).text.startswith(": keep-alive\n\n")
    assert ask(url, "messages stream").text == RIGHT

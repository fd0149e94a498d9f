import asyncio

from hypothesis import given, settings
from hypothesis import strategies as st

import critic
from critic.voting.lazy import Candidate, lazy_vote, vote_while_sampling
from critic.voting.selection import Ballot, filtered_majority, weighted_majority
from dre.judges import Verdict
from tests.support import CREWS, dre, dre_json, read_jsonl, record, write_jsonl

statuses = st.sampled_from(["clean", "clean", "clean", "dre", "unknown"])
responses = st.lists(
    st.tuples(
        st.sampled_from(["a", "a", "b", "c", None]), st.lists(statuses, min_size=1, max_size=4)
    ),
    max_size=8,
)


class Echo:
    """Each segment's text is its verdict."""

    calls = 0

    async def judge(self, case, before, segment, last):
        self.calls += 1
        return Verdict(segment)


def full_answer(responses):
    winner = filtered_majority([Ballot(a, s.count("dre"), "unknown" in s) for a, s in responses])
    return None if winner is None else responses[winner][0]


def lazily(responses):
    judge = Echo()
    winner = asyncio.run(lazy_vote([Candidate(*each) for each in responses], judge, None))
    return None if winner is None else responses[winner][0], judge.calls


@settings(max_examples=400)
@given(responses)
def test_lazy_voting_gives_the_full_votes_answer_for_any_verdicts(responses):
    assert lazily(responses)[0] == full_answer(responses)


@settings(max_examples=400)
@given(responses)
def test_stopping_early_gives_the_answer_of_all_samples(responses):
    waiting = iter(responses)

    async def sample(count):
        return [Candidate(*next(waiting)) for _ in range(count)]

    drawn, winner = asyncio.run(vote_while_sampling(sample, len(responses), Echo(), None))
    assert (None if winner is None else drawn[winner].answer) == full_answer(responses)


def test_only_what_can_change_the_winner_is_judged():
    clean, faulty = ["clean"] * 3, ["dre", "clean", "clean"]
    assert lazily([("a", clean), ("a", faulty), (None, clean)]) == ("a", 0)
    assert lazily([("b", clean), ("a", clean), ("a", clean)]) == ("a", 3)
    assert lazily([("a", faulty), ("b", clean)]) == ("b", 4)


def test_weights_can_overturn_a_majority():
    assert (
        weighted_majority([Ballot("a", risk=0.6), Ballot("a", risk=0.7), Ballot("b", risk=0.2)])
        == 2
    )
    assert weighted_majority([Ballot("a", risk=0.4), Ballot("a", risk=0.4), Ballot("b")]) == 0


def test_the_lazy_command_reports_only_what_it_knows(tmp_path):
    lines = [
        record("Tern has 9 wins. Answer: 9", "Tern has 7 wins. Answer: 7.0", gold=["7"]),
        record("Answer: 1", "Answer: 1", "Answer: one", gold=["2"]),
    ]
    source = write_jsonl(tmp_path / "in.jsonl", lines)
    full = dre_json("vote", source, "-o", tmp_path / "full.jsonl")
    lazy = dre_json("vote", source, "-o", tmp_path / "lazy.jsonl", "--lazy")
    assert (full["judge_calls"], lazy["judge_calls"], lazy["filter"]["value"]) == (5, 2, None)
    assert all(lazy[m] == full[m] for m in ("average", "majority", "filter_majority", "oracle"))
    written = read_jsonl(tmp_path / "lazy.jsonl")
    assert [line["vote"]["answer"] for line in written] == [["7.0"], ["1"]]
    assert not any("status" in response for line in written for response in line["responses"])
    dre("vote", source, "-o", tmp_path / "x", "--lazy", "--weighted", expect=2)


def test_sample_and_vote_stops_once_the_winner_is_settled(server):
    result = critic.sample_and_vote(CREWS, "How many wins has Tern?", model=server.model)
    assert (result.vote.answer, len(result.responses), len(server.bodies)) == (["7"], 5, 5)

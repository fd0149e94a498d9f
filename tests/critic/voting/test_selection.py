import pytest

from critic.voting.selection import Ballot, filtered_majority
from tests.support import dre, dre_json, read_jsonl, record, write_jsonl


@pytest.mark.parametrize(
    ("ballots", "winner"),
    [
        ([("a", 1), ("a", 2), ("b", 0)], 2),  # the fewest faults vote
        ([(None, 0), ("a", 2), ("b", 1)], 2),  # no answer is dropped before ranking
        ([("a", 0, True), ("a", 0, True), ("b", 0)], 2),  # unknown ranks below clean
        ([("a", 1), ("a", 1), ("b", 0, True)], 2),  # but above a fault
        ([("a", 0), ("b", 0), ("b", 3)], 1),  # a tie goes to more votes overall
        ([("a", 0), ("b", 0)], 0),  # then to the earliest
        ([("a", 0, True), ("b", 0, True), ("b", 0, True)], 1),  # no judge: plain majority
        ([(None, 0)], None),
        ([], None),
    ],
)
def test_the_rule(ballots, winner):
    assert filtered_majority([Ballot(*ballot) for ballot in ballots]) == winner


def test_vote_compares_the_five_methods(tmp_path):
    wrong = "Tern has 731 points. Answer: 731"
    lines = [
        record(wrong, wrong, "Tern has 874 points. Answer: 874", "<think>cut", gold=["874"]),
        record("Answer: 5", "Answer: 1,310", "Answer: 1310.0", "Answer: 6", gold=["1310"]),
    ]
    output = tmp_path / "out.jsonl"
    summary = dre_json("vote", write_jsonl(tmp_path / "in.jsonl", lines), "-o", output)
    methods = ("average", "filter", "majority", "filter_majority", "oracle")
    assert [summary[method]["value"] for method in methods] == [0.375, 0.75, 0.5, 1, 1]
    assert summary["judge_calls"] == 8
    assert [line["vote"] for line in read_jsonl(output)] == [
        {"answer": ["874"], "correct": True},
        {"answer": ["1,310"], "correct": True},
    ]


def test_stored_verdicts_are_used_unless_a_judge_is_named(tmp_path):
    line = record("Answer: a", "Answer: b")
    line["responses"][0]["status"], line["responses"][1]["status"] = "dre", "clean"
    source = write_jsonl(tmp_path / "in.jsonl", [line])
    dre("vote", source, "-o", tmp_path / "kept.jsonl")
    dre("vote", source, "-o", tmp_path / "again.jsonl", "--judge", "cells")
    assert read_jsonl(tmp_path / "kept.jsonl")[0]["vote"] == {"answer": ["b"], "correct": None}
    assert read_jsonl(tmp_path / "again.jsonl")[0]["vote"]["answer"] == ["a"]

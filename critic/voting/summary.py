"""How the filtered vote compares with the simpler ways to pick an answer."""

from collections.abc import Iterable
from dataclasses import asdict
from statistics import fmean
from typing import Any

from critic.voting.selection import (
    answered,
    filtered_majority,
    least_faulty,
    majority,
    weighted_majority,
)
from critic.voting.stage import ballots_of, vote_for
from dre.evaluation.intervals import Proportion
from dre.records import Record

METHODS = {
    "average": "Average",
    "filter": "Filter",
    "majority": "Majority",
    "filter_majority": "Filter, then majority",
    "weighted": "Weighted by score",
    "oracle": "Oracle",
}


def summarize_votes(records: Iterable[Record]) -> dict[str, Any]:
    """Each question counts once, however many responses it has."""
    accuracies = {method: Proportion() for method in METHODS}
    counts = {"n": 0, "judge_calls": 0, "unknown": 0, "failed": 0}
    for record in records:
        counts["n"] += bool(record.responses)
        if record.vote:
            counts["judge_calls"] += record.vote.judge_calls or 0
            counts["failed"] += bool(record.vote.error)
        for response in record.responses:
            counts["judge_calls"] += len(response.segments)
            counts["unknown"] += response.status == "unknown"
            counts["failed"] += response.has_failed_call
        if any(response.correct is not None for response in record.responses):
            table = record.table.digest()
            for method, accuracy in _accuracies(record).items():
                accuracies[method].add(table, accuracy)
    return {method: asdict(rate.estimate()) for method, rate in accuracies.items()} | counts


def _accuracies(record: Record) -> dict[str, float]:
    ballots = ballots_of(record)
    right = [bool(response.correct) for response in record.responses]
    plain = majority(ballots, answered(ballots))
    without_verdicts = {
        "average": fmean(right),
        "majority": _is_right(record, plain),
        "oracle": any(right),
    }
    if record.vote and record.vote.judge_calls is not None:  # lazy: the rest cannot be known
        return without_verdicts | {"filter_majority": bool(record.vote.correct)}
    return without_verdicts | {
        "filter": fmean([right[index] for index in least_faulty(ballots)] or [0]),
        "filter_majority": _is_right(record, filtered_majority(ballots)),
        "weighted": _is_right(record, weighted_majority(ballots)),
    }


def _is_right(record: Record, winner: int | None) -> bool:
    return bool(vote_for(record, winner).correct)

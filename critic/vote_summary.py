"""How the filtered vote compares with the simpler ways to pick an answer."""

from collections.abc import Iterable
from dataclasses import asdict
from statistics import fmean
from typing import Any

from critic.vote_stage import ballots_of
from critic.voting import answered, filtered_majority, least_faulty, majority
from dre.evaluation.intervals import Proportion
from dre.records import Record

METHODS = {
    "average": "Average",
    "filter": "Filter",
    "majority": "Majority",
    "filter_majority": "Filter, then majority",
    "oracle": "Oracle",
}


def summarize_votes(records: Iterable[Record]) -> dict[str, Any]:
    """Each question counts once, however many responses it has."""
    accuracies = {method: Proportion() for method in METHODS}
    counts = {"n": 0, "judge_calls": 0, "unknown": 0, "failed": 0}
    for record in records:
        counts["n"] += bool(record.responses)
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
    plain, filtered = majority(ballots, answered(ballots)), filtered_majority(ballots)
    return {
        "average": fmean(right),
        "filter": fmean([right[index] for index in least_faulty(ballots)] or [0]),
        "majority": plain is not None and right[plain],
        "filter_majority": filtered is not None and right[filtered],
        "oracle": any(right),
    }

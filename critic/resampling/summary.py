"""Accuracy before and after resampling."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from dre.evaluation.intervals import Proportion, mean_difference
from dre.records import Record

_COUNTS = (
    *("plain_tokens", "extra_tokens", "attempts", "still_faulty", "unknown"),
    *("whole", "failed_responses"),
)


class _Comparison:
    def __init__(self) -> None:
        self._size, self._plain, self._resampled = 0, Proportion(), Proportion()
        self._gains: dict[str, list[float]] = defaultdict(list)

    def add(self, table: str, plain: bool | None, resampled: bool | None) -> None:
        self._size += 1
        if plain is not None and resampled is not None:
            self._plain.add(table, plain)
            self._resampled.add(table, resampled)
            self._gains[table].append(resampled - plain)

    def to_dict(self) -> dict[str, Any]:
        return {
            "n": self._size,
            "graded": sum(map(len, self._gains.values())),
            "plain": asdict(self._plain.estimate()),
            "resampled": asdict(self._resampled.estimate()),
            "gain": asdict(mean_difference(self._gains)),
        }


def summarize_resampling(records: Iterable[Record]) -> dict[str, Any]:
    """Compare on all questions, and on those whose plain response had a DRE."""
    everything, with_dre, counts, is_oracle = _Comparison(), _Comparison(), Counter[str](), False
    for record in records:
        response = record.responses[0]
        is_oracle |= record.judge_saw_gold
        if (plain := response.plain) is None:
            counts["failed_responses"] += 1
            continue
        counts.update(
            plain_tokens=plain.tokens.completion if plain.tokens else 0,
            extra_tokens=response.extra_tokens or 0,
            attempts=len(response.attempts),
            still_faulty=response.status == "dre",
            unknown=response.status == "unknown",
            whole="whole" in (record.method or ""),
        )
        for comparison in (everything, with_dre) if plain.status == "dre" else (everything,):
            comparison.add(
                "".join(each.digest() for each in record.tables), plain.correct, response.correct
            )
    return {
        "all": everything.to_dict(),
        "with_dre": with_dre.to_dict(),
        "oracle_judge": is_oracle,
        **{name: int(counts[name]) for name in _COUNTS},
    }

"""Name the truth that judges are measured against, and refuse a judge's own verdicts as that."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from critic.measuring.truth import Example
from dre.errors import InputError


def describe_truth(used: list[Example], available: int) -> dict[str, Any]:
    return {
        "kind": "labels" if used[0].annotator is None else "verdicts",
        "sources": dict(Counter(map(_source, used))),
        "unused": available - len(used),
    }


def refuse_own_verdicts(judges: Iterable[str], examples: list[Example]) -> None:
    authors = {author for each in examples if (author := each.annotator or each.labelled_by)}
    for judge in judges:
        if author := next((a for a in sorted(authors) if _parts(a) & _parts(judge)), None):
            raise InputError(
                f"its truth is the verdicts of {author}, so {judge} would be measured against "
                "itself. Give labels, or the output of another judge"
            )


def _source(example: Example) -> str:
    if example.annotator:
        return f"verdicts of {example.annotator}{', shown gold' * example.record.judge_saw_gold}"
    return f"labels by {example.labelled_by}" if example.labelled_by else "labels"


def _parts(judge: str) -> set[str]:
    """The rules and models that decide its verdicts. Other options do not make another."""
    if judge.startswith("cascade:"):
        return {"cells"} | _parts(judge.removeprefix("cascade:"))
    return {judge.partition("?")[0]}

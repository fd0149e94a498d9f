"""Pass or fail a run in CI, by the share of responses that the judge flagged.

A response that was not judged counts as flagged, so a broken judge or model cannot pass.
"""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from statistics import fmean
from typing import Any

from dre.errors import InputError
from dre.evaluation.differences import outcomes, paired
from dre.evaluation.groups import Group
from dre.evaluation.metrics import coverage
from dre.evaluation.outcomes import flagged


@dataclass(frozen=True)
class Gate:
    """The conditions that every group must meet. Those that are None are not checked."""

    fail_above: float | None = None
    min_coverage: float | None = None
    baseline: Sequence[Group] | None = None

    def __post_init__(self) -> None:
        for rate in (self.fail_above, self.min_coverage):
            if rate is not None and not 0 <= rate <= 1:
                raise InputError(f"a gate's rate is a fraction such as 0.05, not {rate:g}")

    def __bool__(self) -> bool:
        return (self.fail_above, self.min_coverage, self.baseline) != (None, None, None)

    def check(self, groups: Sequence[Group]) -> dict[str, Any]:
        """`gate` in `dre score --json`."""
        checks = [{"group": g.names} | check for g in groups for check in self._checks(g)]
        return {"passed": all(check["passed"] for check in checks), "checks": checks}

    def _checks(self, group: Group) -> Iterator[dict[str, Any]]:
        if all(each.state == "not_judged" for each in group.observations):
            raise InputError(f"{group.files[0]}: a gate needs verdicts; run `dre annotate` first")
        worst_case = outcomes(group, flagged, undecided=True)
        if not worst_case:
            yield {"check": "has_text", "passed": False}
            return
        undecided = sum(
            each.state not in ("judged", "empty") and not each.is_flagged
            for each in group.observations
        )
        if (limit := self.fail_above) is not None:
            value = fmean(outcome for each in worst_case.values() for outcome in each)
            figures = {"value": value, "limit": limit, "undecided": undecided}
            yield {"check": "fail_above", "passed": value <= limit, **figures}
        if (limit := self.min_coverage) is not None:
            if (share := coverage(group)) is None:
                raise InputError(f"the judge {group.key.judge!r} does not say what it could check")
            yield {
                "check": "min_coverage",
                "passed": share >= limit,
                "value": share,
                "limit": limit,
            }
        if self.baseline is not None:
            before = outcomes(_counterpart(group, self.baseline), flagged)
            if not (questions := len(before.keys() & worst_case.keys())):
                raise InputError(f"{group.files[0]}: the baseline judges none of its questions")
            rise = paired(before, worst_case)
            figures = {**asdict(rise), "questions": questions, "undecided": undecided}
            yield {"check": "baseline", "passed": rise.sign <= 0, **figures}


def _counterpart(group: Group, baseline: Sequence[Group]) -> Group:
    """Of the baseline's groups on the same questions, the one whose settings are closest."""
    questions, place = group.questions, baseline[0].files[0]
    candidates = [each for each in baseline if each.questions & questions]
    if not candidates:
        raise InputError(f"{place}: the baseline shares no question with {group.files[0]}")
    judge = group.key.judge, group.key.prompt_version
    candidates = [each for each in candidates if (each.key.judge, each.key.prompt_version) == judge]
    if not candidates:
        raise InputError(
            f"{place}: the baseline has another judge, or another version of it, so a rise might "
            f"be the judge's. Annotate it again with {group.key.judge}"
        )

    def distance(other: Group) -> list[bool]:
        return [ours != theirs for ours, theirs in zip(group.key, other.key, strict=True)]

    best, *others = sorted(candidates, key=distance)
    if others and distance(others[0]) == distance(best):
        raise InputError(
            f"{place}: several models or runs of the baseline fit {group.key.model or 'the input'} "
            "equally; give a file with one"
        )
    return best

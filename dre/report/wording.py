"""The names, notes and verdicts that every view of the scores shares."""

from collections.abc import Iterator
from typing import Any

from dre.errors import printable
from dre.evaluation.metrics import LEFT_OUT, RATES
from dre.evaluation.observations import GroupKey

Document = dict[str, Any]  # as `dre score --json` prints it
Summary = dict[str, Any]  # one of its groups

# Each rate's name, and what it means.
METRICS = {
    "accuracy": ("Accuracy", "The share of responses with a gold answer that are correct."),
    "dre_rate_corrected": (
        "DRE rate",
        "The estimated share of responses that have a DRE, corrected for the errors that the "
        "judge misses and for its false positives.",
    ),
    "dre_rate": ("Flagged", "The share of responses in which the judge reported a DRE."),
    "dre_in_incorrect": ("DRE in incorrect", "The share of incorrect responses that are flagged."),
    "correct_in_dre": ("Correct in DRE", "The share of flagged responses that are still correct."),
    "bleu": ("BLEU", "ToTTo's metric: the overlap with reference sentences."),
    "macro_f1": ("Macro-F1", "SciTab's metric: the mean F1 of its three labels."),
    "tablebench_overall": ("TableBench overall", "The mean of each question type's own metric."),
}
EFFORTS = {
    "ran_query": "Ran a query",
    "drew_chart": "Drew a chart",
    "had_error": "A step failed",
    "turns": "Turns",
    "prompt_tokens": "Tokens in",
    "completion_tokens": "Tokens out",
}
FACET_NAMES = {
    "kind": "Kind of finding",
    "type": "Type of finding",
    "row": "Position of the row",
    "column": "Position of the column",
}
_BASES = {
    "measured_errors": "the judge's recall and false-positive rate on other models. Those vary, so "
    "its interval is wide, and holds for nine models in ten; --correct-with or --labels narrows it",
    "labels": "a labelled random sample",
    "strong_judge": "a stratified random sample that {judge} labelled",
}


def percent(estimate: dict[str, Any] | None, separator: str = " ") -> str:
    if estimate is None or estimate["low"] is None:
        return "–"
    value = "–" if estimate["value"] is None else f"{100 * estimate['value']:.1f}"
    return f"{value}{separator}[{100 * estimate['low']:.1f}, {100 * estimate['high']:.1f}]"


def amount(mean: float | dict[str, Any] | None, separator: str = " ") -> str:
    """A mean count, or a change in one with its interval."""
    if not isinstance(mean, dict):
        return "–" if mean is None else f"{mean:,.{int(abs(mean) < 100)}f}"
    value, low, high = (amount(mean[x]) for x in ("value", "low", "high"))
    return value if mean["low"] is None else f"{value}{separator}[{low}, {high}]"


def words(name: str) -> str:
    return name.replace("_", " ")


def shown_metrics(document: Document) -> list[str]:
    return [name for name in RATES if any(name in group for group in document["groups"])]


def label_fields(document: Document) -> list[str]:
    """The model and dataset, and whatever else tells the groups apart."""
    groups = document["groups"]

    def varies(field: str) -> bool:
        if field == "prompt_version":
            return len({(g["judge"], g[field]) for g in groups}) > len({g["judge"] for g in groups})
        # An oracle must be named even when it stands alone.
        return len({g[field] for g in groups} | ({None} if field == "method" else set())) > 1

    return [*GroupKey._fields[:2], *filter(varies, GroupKey._fields[2:]), *document.get("by", [])]


def group_label(group: Summary, fields: list[str]) -> str:
    parts = [
        group[field]
        if field in GroupKey._fields
        else f"{field}: {'none' if group[field] is None else group[field]}"
        for field in fields
        if field in group
    ]
    return printable(" · ".join(filter(None, parts))) or "all responses"


def change_label(difference: dict[str, Any], fields: list[str]) -> str:
    field = difference["differs_in"]
    absent = "plain" if field == "method" else "unnamed"
    sides = " → ".join(difference[side][field] or absent for side in "ab")
    return group_label(difference["a"] | {field: sides}, fields)


def accuracy_verdict(difference: dict[str, Any]) -> str:
    if difference["accuracy"]["value"] is None:
        return ""
    return _real(difference["accuracy"]) if difference["real"]["accuracy"] else "could be chance"


def dre_verdict(difference: dict[str, Any]) -> str:
    flagged = difference["dre_rate"]
    if difference["real"]["dre_rate"]:
        return _real(difference["dre_rate_corrected"])
    if flagged["value"] is None:
        return ""
    is_chance = flagged["low"] <= 0 <= flagged["high"]
    return "could be chance" if is_chance else "could be the judge's error"


def _real(change: dict[str, Any]) -> str:
    return "a real rise" if change["value"] > 0 else "a real fall"


def notes(document: Document) -> Iterator[str]:
    """What a reader must know to trust the figures."""
    groups, fields = document["groups"], label_fields(document)
    yield f"Percentages, with 95% intervals clustered by table. {judged_by(document)}"
    yield from bases(document)
    for group in groups:
        if said := list(remarks(group)):
            yield f"{group_label(group, fields)}: {'; '.join(said)}."


def remarks(group: Summary) -> Iterator[str]:
    """What a group's figures leave out, and what they pool."""
    if group["left_out"]:
        causes = ", ".join(f"{group[name]:,} {words(name)}" for name in LEFT_OUT if group[name])
        yield f"{group['left_out']:,} left out of the DRE rates ({causes})"
    if unchecked := group.get("nothing_checked"):
        yield f"nothing could be checked in {unchecked:,} of {group['n']:,} responses"
    if files := group.get("pooled_files"):
        yield f"pooled from {printable(', '.join(files))}"
    if repeats := group.get("repeated_records"):
        yield f"{repeats:,} records repeat an id and are pooled; if they are other runs, set `run`"


def judged_by(document: Document) -> str:
    judges = dict.fromkeys(group["judge"] for group in document["groups"] if group["judge"])
    return printable(f"Judged by {', '.join(judges)}.") if judges else ""


def bases(document: Document) -> Iterator[str]:
    """Say what each DRE rate rests on."""
    groups, strong = document["groups"], document.get("strong_judge", {}).get("judge")
    for basis in dict.fromkeys(group.get("corrected_by") for group in groups):
        if basis:
            source = printable(_BASES[basis].format(judge=strong))
            yield f"The DRE rate corrects the share flagged by {source}."
    if any("corrected_by" not in g and g["dre_rate"]["low"] is not None for g in groups):
        yield (
            "Where there is no DRE rate, the judge's errors on those responses are not known, and "
            "Flagged is its own count; --correct-with or --labels gives one."
        )


def gate_lines(document: Document) -> Iterator[str]:
    """One sentence for each check of a gate."""
    fields = label_fields(document)
    for check in document.get("gate", {}).get("checks", []):
        match check["check"]:
            case "fail_above":
                found = f"{check['value']:.1%} flagged, and the limit is {check['limit']:.1%}"
            case "min_coverage":
                found = (
                    f"{check['value']:.1%} of values checked, and the least is {check['limit']:.1%}"
                )
            case "baseline":
                found = (
                    f"the share flagged changed by {percent(check)} points from the baseline, "
                    f"on {check['questions']:,} questions"
                )
            case _:
                found = "every response is empty"
        if undecided := check.get("undecided"):
            found += f" ({undecided:,} with no verdict count as flagged)"
        outcome = "Passed" if check["passed"] else "FAILED"
        yield f"{outcome}: {group_label(check['group'], fields)}: {found}."

"""Compare the untrained model, SFT alone, and SFT with GRPO on one test set."""

from collections import defaultdict
from dataclasses import asdict
from itertools import pairwise
from statistics import fmean
from typing import Any

from dre.evaluation.differences import paired
from training.data.card import escaped
from training.data.examples import Example
from training.export.measuring import Judged, figures_by, origins_of
from training.export.model_card import PREVALENCE, precision_at, shown

TITLES = {"base": "Untrained", "sft": "SFT alone", "grpo": "SFT and GRPO"}
# Yang et al. (2026): F1 on 3,600 segments, from three generators on three datasets.
PUBLISHED_F1 = {"Untrained": 0.695, "SFT and GRPO": 0.7816}


def compare(examples: list[Example], judged: dict[str, list[Judged]]) -> dict[str, Any]:
    """Each model's figures, and its gain in accuracy over the one before it."""

    def sources(example: Example) -> list[str]:
        return [example.source] if example.origin == "real" else []

    models = {
        name: {
            "accuracy": fmean(
                e.has_dre == j.is_flagged for e, j in zip(examples, each, strict=True)
            ),
            "by_origin": figures_by(lambda example: origins_of(example)[:1], examples, each),
            "by_source": figures_by(sources, examples, each),
        }
        for name, each in judged.items()
    }
    for earlier, later in pairwise(judged):
        models[later]["accuracy_gain"] = accuracy_gain(examples, judged[earlier], judged[later])
    return {"examples": len(examples), "models": models, "published_f1": PUBLISHED_F1}


def accuracy_gain(examples: list[Example], first: list[Judged], second: list[Judged]) -> Any:
    """The paired difference, with a 95% interval clustered by table."""
    outcomes: list[Any] = [defaultdict(list), defaultdict(list)]
    for by_question, judged in zip(outcomes, (first, second), strict=True):
        for at, (example, each) in enumerate(zip(examples, judged, strict=True)):
            by_question[example.table, str(at)].append(example.has_dre == each.is_flagged)
    return asdict(paired(*outcomes))


def to_markdown(comparison: dict[str, Any]) -> str:
    models = comparison["models"].values()
    first = next(iter(models))
    rows = {"Accuracy": [f"{each['accuracy']:.1%}" for each in models]}
    rows["Gain over the column before, in points"] = [
        "{:+.1f} ({:+.1f} to {:+.1f})".format(*(100 * gain[k] for k in ("value", "low", "high")))
        if (gain := each.get("accuracy_gain"))
        else "–"
        for each in models
    ]
    for origin, counts in first["by_origin"].items():
        figures, errors = [each["by_origin"][origin] for each in models], f"{origin} errors"
        rows[f"F1, {errors} ({counts['n']:,} segments)"] = [shown(f["f1"]) for f in figures]
        rows[f"AUROC, {errors}"] = [shown(f["auroc"]) for f in figures]
        precisions = [shown(precision_at(PREVALENCE, f)) for f in figures]
        rows[f"Precision at {PREVALENCE:.0%}, {errors}"] = precisions
        rows[f"Format failures, {errors}"] = [f"{f['format_failures']:.0%}" for f in figures]
    for source, counts in first["by_source"].items() if len(first["by_source"]) > 1 else ():
        title = f"F1, {escaped(source)} ({counts['n']:,})"
        rows[title] = [shown(each["by_source"][source]["f1"]) for each in models]
    titles = [TITLES[name] for name in comparison["models"]]
    rows["*F1 published by Yang et al., not measured here*"] = [
        f"*{PUBLISHED_F1[title]}*" if title in PUBLISHED_F1 else "–" for title in titles
    ]
    lines = [f"| | {' | '.join(titles)} |", "|---" * (len(titles) + 1) + "|"]
    lines += (f"| {title} | {' | '.join(cells)} |" for title, cells in rows.items())
    return "\n".join(lines) + (
        '\n\nHalf of the segments are faulty, so always saying "DRE" has an F1 of 0.67. Intervals '
        "are 95%, by table. An unreadable reply counts as no flag. The published figures are for "
        "the paper's Qwen3-4B critics on its own test set, which another annotator labelled.\n"
    )

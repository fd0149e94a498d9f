"""Train each check's boosted trees on labelled candidates, and score them out of fold."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import lightgbm
import numpy as np

from dre.judges.cells.candidates import Features
from dre.records import Finding
from dre.text.tokens import keys_of
from scripts.judge.corpus import FOLDS, Item, Span

_DEPTH = 6
_TREES = 400
_PARAMETERS = {
    "objective": "binary",
    "max_depth": _DEPTH,
    "num_leaves": 48,
    "extra_trees": True,
    "learning_rate": 0.12,
    "min_data_in_leaf": 15,
    "feature_fraction": 0.25,
    "lambda_l2": 8,
    "max_bin": 63,
    "num_threads": 1,
    "deterministic": True,
    "force_col_wise": True,
    "verbose": -1,
}
# More of these is never less of an error, which keeps the trees sane on text unlike their own.
_RISING = (
    "labels.lead",
    "rows.lead",
    "rival",
    "rival.weight",
    "rivals.weight",
    "rival.best",
    "hint.rival",
    "rival.odds",
    "rival.given_cell",
    "rival.row",
    "rival.column",
    "weight.margin",
    "naming",
)
_FALLING = (
    "support",
    "confidence",
    "own.given_cell",
    "follows",
    "follows.text",
    "follows.row",
    "follows.instruction",
    "follows.column",
    "follows.aggregate",
    "follows.group",
    "follows.cell",
    "hint.own",
    "own.given_size",
    "is_given",
    "missing.after",
    "weight.whole",
)
# The weights of an error: planted by a script, planted by a writer, and really made by a model.
_PLAIN = {"values": 0.8, "lists": 0.8, "claims": 1.6}
_SCRIPTED, _WRITTEN, _REAL = 0.1, 0.42, 2


@dataclass
class Example:
    """A candidate in a labelled text."""

    item: Item
    segment: int  # where that ends
    check: str
    features: Features
    finding: Finding
    score: float = 0


def matching_span(example: Example) -> Span | None:
    """The labelled error that a candidate is, if any."""
    finding, item = example.finding, example.item
    for span in item.spans:
        start, end = span.get("wrong") or (span["start"], span["end"])
        is_on = finding.start < end and start < finding.end
        if example.check == "lists":
            if span.get("kind") == finding.kind and _is_left_out(finding, span, item):
                return span
            continue
        is_wrong_value = span.get("kind") != "omitted_information"
        is_in_table = span.get("type") not in ("missing", "context", "not_checkable", "word")
        if is_on and is_in_table and (is_wrong_value or example.check != "values"):
            return span
    return None


def _is_left_out(finding: Finding, span: Span, item: Item) -> bool:
    rows = {row for row, _ in finding.cells}
    if "right" not in span:
        is_near = finding.start - 300 < span["end"] and span["start"] < finding.end + 300
        return is_near and any(row in rows for row, _ in span.get("cells", []))
    table, right = item.case.tables[finding.table], set(keys_of(span["right"]))
    return len(rows) < 3 and any(
        right.intersection(keys_of(table.rows[row][column])) for row, column in finding.cells
    )


def fit_out_of_fold(examples: Sequence[Example]) -> lightgbm.Booster:
    """Set each example's score from trees that never saw its table, and return trees of all.

    A faulty text may hold errors that nobody marked, so only clean texts give negatives. Where a
    span holds several candidates, a first model chooses the one to learn from.
    """
    names = sorted({name for example in examples for name in example.features})
    values = np.array([[e.features.get(name, 0) for name in names] for e in examples], np.float32)
    folds = np.array([example.item.fold for example in examples])
    is_clean = np.array([_is_negative(example) for example in examples])
    bags: dict[int, list[int]] = {}
    for at, example in enumerate(examples):
        if span := matching_span(example):
            bags.setdefault(id(span), []).append(at)
    weights = np.array([_weight(example) for example in examples])
    signs = [(name in _RISING) - (name in _FALLING) for name in names]

    def fit(positives: list[int], kept: np.ndarray, trees: int = _TREES) -> lightgbm.Booster:
        labels = np.zeros(len(examples), bool)
        labels[positives] = True
        used = (labels | is_clean) & kept
        data = lightgbm.Dataset(
            values[used], labels[used], weight=weights[used], feature_name=names
        )
        return lightgbm.train(_PARAMETERS | {"monotone_constraints": signs}, data, trees)

    first = fit([bag[0] for bag in bags.values() if len(bag) == 1], folds >= 0, 60)
    scores = np.asarray(first.predict(values, num_threads=1))
    chosen = [max(bag, key=scores.__getitem__) for bag in bags.values()]
    for fold in range(FOLDS):
        model = fit(chosen, folds != fold)
        scores[folds == fold] = model.predict(values[folds == fold], num_threads=1)
    for example, score in zip(examples, scores.tolist(), strict=True):
        example.score = score
    return fit(chosen, folds >= 0)


def _weight(example: Example) -> float:
    item = example.item
    if item.set == "plain":
        return _PLAIN[example.check]
    if not item.is_faulty or item.set == "summaries":
        return 1
    return {"planted": _SCRIPTED, "real": _REAL}.get(item.set, _WRITTEN)


def _is_negative(example: Example) -> bool:
    item = example.item
    if item.set != "summaries":
        return not item.is_faulty
    # People marked every error in these, so whatever stands far from a mark is right.
    start = item.text.rfind(" . ", 0, example.finding.start)
    end = item.text.find(" . ", example.finding.end) % (len(item.text) + 1)
    return not any(start < span["end"] and span["start"] < end for span in item.spans)


def export(model: lightgbm.Booster) -> dict[str, np.ndarray]:
    """As complete trees: a leaf that ends early is copied all the way down."""
    trees = [tree["tree_structure"] for tree in model.dump_model()["tree_info"]]
    splits = 2**_DEPTH - 1
    features = np.zeros((len(trees), splits), np.int16)
    thresholds = np.zeros((len(trees), splits), np.float32)
    leaves = np.zeros((len(trees), splits + 1), np.float32)

    def fill(tree: int, at: int, node: dict[str, Any]) -> None:
        if at >= splits:
            leaves[tree, at - splits] = node["leaf_value"]
            return
        features[tree, at] = node.get("split_feature", 0)
        thresholds[tree, at] = node.get("threshold", 0)
        fill(tree, 2 * at + 1, node.get("left_child", node))
        fill(tree, 2 * at + 2, node.get("right_child", node))

    for number, tree in enumerate(trees):
        fill(number, 0, tree)
    names = np.array(model.feature_name())
    return {"names": names, "features": features, "thresholds": thresholds, "leaves": leaves}

"""Calibrate the checks' out-of-fold scores on real labels, and choose the threshold."""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from scipy.special import logit
from sklearn.linear_model import LogisticRegression

from dre.judges.cells.scoring import evidence, segment_features
from scripts.judge.corpus import Item
from scripts.judge.verifier import Example

# The share of clean texts that may be flagged. Out of fold, a linker saw half the written answers,
# so the one that ships flags fewer of those.
FALSE_POSITIVES = {"real": 0.05, "business": 0.045, "voices": 0.045}


def is_real(example: Example) -> bool:
    """On a labelled error, or about the same row: only an error's first occurrence is marked."""
    rows = {row for row, _ in example.finding.cells}
    repeats = any(row in rows for span in example.item.spans for row, _ in span.get("cells", []))
    return bool(example.item.spans_at(example.finding)) or repeats


def calibrate(examples: Sequence[Example]) -> np.ndarray:
    """Platt scaling, fitted on the real responses' likelier candidates. It sets every score."""
    learned = [example for example in examples if example.features]
    segments = defaultdict(list)
    for example in learned:
        segments[id(example.item), example.segment].append(example)
    learned, adjusted = [], []
    for (_, end), own in segments.items():
        learned += own
        adjusted += evidence([(e.check, e.finding.start, logit(e.score)) for e in own], end)
    logits = np.array(adjusted)[:, None]
    used = np.array([example.item.set == "real" for example in learned]) & (logits[:, 0] > -1)
    model = LogisticRegression().fit(logits[used], np.array(list(map(is_real, learned)))[used])
    for example, score in zip(learned, model.predict_proba(logits)[:, 1].tolist(), strict=True):
        example.score = score
    return np.array([model.intercept_[0], model.coef_[0, 0]])


def strongest(items: Sequence[Item], examples: Sequence[Example]) -> np.ndarray:
    best = dict.fromkeys(map(id, items), 0.0)
    for example in examples:
        best[id(example.item)] = max(best.get(id(example.item), 0), example.score)
    return np.array([best[id(item)] for item in items])


def choose_threshold(items: Sequence[Item], examples: Sequence[Example]) -> float:
    """The lowest that keeps the false positives within bounds on every set."""
    clean = {
        name: [i for i in items if i.set == name and not i.is_faulty] for name in FALSE_POSITIVES
    }
    limits = (
        np.quantile(strongest(clean[n], examples), 1 - rate) for n, rate in FALSE_POSITIVES.items()
    )
    return math.ceil(1000 * max(limits)) / 1000


def fit_segments(
    items: Sequence[Item], examples: Sequence[Example], values: dict[int, int]
) -> np.ndarray:
    """The chance of any error, from the strongest candidate and the number of values."""
    real = [item for item in items if item.set == "real"]
    scores = strongest(real, examples)
    features = [segment_features(s, values[id(i)]) for i, s in zip(real, scores, strict=True)]
    model = LogisticRegression().fit(features, [item.is_faulty for item in real])
    return np.array([model.intercept_[0], *model.coef_[0]])

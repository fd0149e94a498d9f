"""Measure label leakage: how well a classifier that never sees the table predicts the label."""

import re
import zlib
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack
from scipy.sparse.linalg import lsqr

from training.data.examples import Example

_FEATURES, _FOLDS, _FEWEST_EXAMPLES = 1 << 16, 4, 40


def blind_auroc(examples: Sequence[Example]) -> float | None:
    """0.5 means that the label cannot be guessed. None if there are too few examples to tell."""
    if len(examples) < _FEWEST_EXAMPLES or len({each.table for each in examples}) < _FOLDS:
        return None
    return auroc(blind_scores(examples), np.array([each.has_dre for each in examples]))


def blind_scores(examples: Sequence[Example]) -> NDArray[np.float64]:
    """Ridge regression on a segment's words and shape, cross-validated by table."""
    shapes = np.array([_shape(each) for each in examples])
    shapes = (shapes - shapes.mean(axis=0)) / (shapes.std(axis=0) + 1e-9)
    features = hstack([_words(examples), csr_array(shapes)], format="csr")
    signs = np.array([1.0 if each.has_dre else -1.0 for each in examples])
    folds = np.unique([each.table for each in examples], return_inverse=True)[1] % _FOLDS
    scores = np.zeros(len(examples))
    for fold in range(_FOLDS):
        known, held = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        scores[held] = features[held] @ lsqr(features[known], signs[known], damp=1, iter_lim=100)[0]
    return scores


def auroc(scores: NDArray[np.float64], is_faulty: NDArray[np.bool_]) -> float:
    faulty, clean = scores[is_faulty], np.sort(scores[~is_faulty])
    below = clean.searchsorted(faulty, "left") + clean.searchsorted(faulty, "right")
    return float(below.mean()) / (2 * len(clean))  # a tie counts half


def _shape(example: Example) -> list[float]:
    text = example.segment
    counts = len(text), len(re.findall(r"\d[\d,.]*", text)), text.count("\n"), len(example.before)
    return [*np.log1p(counts), len(set(text.split())) / len(text.split()), example.last]


def _words(examples: Sequence[Example]) -> csr_array:
    """Hashed words and pairs of words, with each row of length one."""
    values, columns, borders = [], [], [0]
    for example in examples:
        words = re.findall(r"\w+|[^\w\s]", example.segment)
        terms = [*words, *map(" ".join, pairwise(words))]
        counts = Counter(zlib.crc32(each.encode(errors="replace")) % _FEATURES for each in terms)
        weights = np.log1p(list(counts.values()))
        values += list(weights / np.linalg.norm(weights))
        columns += list(counts)
        borders.append(len(columns))
    return csr_array((values, columns, borders), shape=(len(examples), _FEATURES))

"""Can inserted errors be found without the table? Prints a blind classifier's AUROC by kind.

Usage: python scripts/measure_tells.py ANNOTATED...
"""

import random
import sys
from itertools import islice
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer

from critic.measuring.truth import read_examples
from dre.tables.table import table_key
from training.data.synthetic.pairs import synthetic_pairs


def _shape(texts: list[str]) -> list[list[float]]:
    return [[np.log(len(t)), len(set(t.split())) / len(t.split())] for t in texts]


def blind_auroc(paths: list[Path], most_pairs: int = 2000) -> dict[str, tuple[int, float]]:
    responses = [each for path in paths for each in read_examples(path) if not each.truth.has_dre]
    clean = [(each, table_key(each.case.table)) for each in responses]
    pairs = islice(synthetic_pairs(clean, None, 4, random.Random(0)), most_pairs)
    examples = [example for pair in pairs for example in pair]
    features = make_union(
        TfidfVectorizer(ngram_range=(1, 2), token_pattern=r"\S+", lowercase=False),
        TfidfVectorizer(analyzer="char_wb", ngram_range=(1, 3), lowercase=False),
        FunctionTransformer(_shape),
    )
    truths = np.array([each.has_dre for each in examples])
    scores = cross_val_predict(
        make_pipeline(features, LogisticRegression(C=30, max_iter=500)),
        [each.segment for each in examples],
        truths,
        groups=[each.table for each in examples],
        cv=GroupKFold(4),
        method="decision_function",
    )
    origins = np.array([each.origin for each in examples])
    parts = {"all": origins != ""} | {name: origins == name for name in sorted(set(origins))}
    return {n: (int(at.sum()), roc_auc_score(truths[at], scores[at])) for n, at in parts.items()}


if __name__ == "__main__":
    for name, (count, auroc) in blind_auroc(
        list(map(Path, sys.argv[1:])) or sys.exit(__doc__)
    ).items():
        print(f"{name:<18}{count:>6,} examples   AUROC {auroc:.2f}")

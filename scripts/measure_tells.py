"""Can inserted errors be found without the table? Prints a blind classifier's AUROC by kind.

Usage: python scripts/measure_tells.py ANNOTATED...
"""

import random
import sys
from itertools import islice
from pathlib import Path

import numpy as np

from training.data.blind import auroc, blind_scores
from training.data.selection import flat
from training.data.splitting import read_responses
from training.data.synthetic.pairs import synthetic_pairs


def blind_auroc_by_kind(paths: list[Path], max_pairs: int = 2000) -> dict[str, tuple[int, float]]:
    clean = [(each, each.table) for each in read_responses(paths) if not each.truth.has_dre]
    examples = flat(list(islice(synthetic_pairs(clean, None, 4, random.Random(0)), max_pairs)))
    scores, truths = blind_scores(examples), np.array([each.has_dre for each in examples])
    origins = np.array([each.origin for each in examples])
    parts = {"all": origins != ""} | {name: origins == name for name in sorted(set(origins))}
    return {name: (int(at.sum()), auroc(scores[at], truths[at])) for name, at in parts.items()}


if __name__ == "__main__":
    files = list(map(Path, sys.argv[1:])) or sys.exit(__doc__)
    for name, (count, figure) in blind_auroc_by_kind(files).items():
        print(f"{name:<18}{count:>6,} examples   AUROC {figure:.2f}")

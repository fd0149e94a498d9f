"""Step 9: turn signs into probabilities, by a logistic model that `scripts.quality.fit` fits."""

import json
import math
from importlib.resources import files

from dre.judges.cells.suspicions import Suspicion

_WEIGHTS = json.loads(files(__package__).joinpath("weights.json").read_text())
THRESHOLD: float = _WEIGHTS["threshold"]


def probability(suspicion: Suspicion) -> float:
    """That the suspicion is a real DRE."""
    weights = _WEIGHTS["signs"]
    odds = _WEIGHTS["base"] + _WEIGHTS["checks"].get(suspicion.check, 0)
    return _logistic(odds + sum(weights.get(sign, 0) for sign in sorted(suspicion.signs)))


def segment_probability(strongest: float, values: int) -> float:
    """Beside its strongest suspicion, a segment may hold an error that no check sees."""
    unseen = _WEIGHTS["unseen"]
    hidden = _logistic(unseen["base"] + unseen["log_values"] * math.log1p(values))
    return round(1 - (1 - strongest) * (1 - hidden), 3)


def _logistic(odds: float) -> float:
    return round(1 / (1 + math.exp(-odds)), 3)

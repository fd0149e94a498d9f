from types import SimpleNamespace

import pytest

from training.export.measuring import Judged, pick_threshold


@pytest.mark.parametrize(
    ("clean", "faulty", "threshold"),
    [
        ([0.1, 0.2], [0.3, 0.4], 0.25),
        ([0.1, 0.4], [0.6, 0.9], 0.5),
        ([0.6, 0.7, None], [0.9], 0.8),
        ([None], [0.9], 0.5),
    ],
)
def test_the_threshold_parts_the_classes_best(clean, faulty, threshold):
    examples = [SimpleNamespace(has_dre=at >= len(clean)) for at in range(len(clean + faulty))]
    verdicts = [Judged("clean", score) for score in clean + faulty]
    assert pick_threshold(examples, verdicts) == pytest.approx(threshold)

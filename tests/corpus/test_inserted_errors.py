from scripts.measure_tells import blind_auroc_by_kind
from tests.support import shared


def test_inserted_errors_cannot_be_told_without_the_table():
    count, auroc = blind_auroc_by_kind([shared("corpus/labelled-qa.jsonl.gz")])["all"]
    assert count > 400
    assert abs(auroc - 0.5) < 0.05

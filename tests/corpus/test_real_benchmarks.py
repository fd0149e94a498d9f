import pytest

from dre import Response
from dre.answers import grade
from dre.benchmarks import load_benchmark
from dre.evaluation.metrics import Scores
from tests.support import shared


@pytest.mark.parametrize(
    ("name", "source", "split", "count"),
    [
        ("wtq", "wtq/WikiTableQuestions.tar.gz", None, 4344),
        ("wtq", "wtq/WikiTableQuestions.tar.gz", "train", 14152),
        ("tablebench", "tablebench", None, 886),
        ("tablebench", "tablebench/TableBench.jsonl", "exact", 493),
        ("finqa", "finqa", None, 100),
        ("finqa", "finqa/dev_200.json", None, 200),
        ("scitab", "scitab", None, 1224),
        ("tabfact", "tabfact/Table-Fact-Checking.tar.gz", None, 1998),
        ("hitab", "hitab/HiTab.tar.gz", None, 1567),
        ("hitab", "hitab/HiTab.tar.gz", "dev", 1658),
    ],
)
def test_counts_and_that_gold_matches_itself(name, source, split, count):
    records = list(load_benchmark(name, shared(f"datasets/{source}"), split))
    assert len(records) == count
    for record in records:
        record.responses = [Response(text=f"Final Answer: {', '.join(record.gold)}")]
        grade(record)
        assert record.responses[0].correct, record.gold


def bleu(records, sentences):
    for record, sentence in zip(records, sentences, strict=True):
        record.responses = [Response(text=f"Final Answer: {sentence}")]
        grade(record)
    return round(100 * Scores(records).summary()[0]["bleu"]["value"], 1)


def test_totto_bleu_equals_the_official_scripts():
    folder = shared("datasets/totto/sample")
    records = list(load_benchmark("totto", folder))
    assert bleu(records, (folder / "output_sample.txt").read_text().splitlines()) == 45.5
    assert bleu(records, [record.gold[0] for record in records]) == 100
    assert len(list(load_benchmark("totto", folder, "train"))) == 3

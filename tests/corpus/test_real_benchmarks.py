import json
import re
from collections import defaultdict
from statistics import fmean

import pytest

from dre import Response
from dre.answers import grade, is_description, tablebench_score
from dre.answers.tablebench import metric_of
from dre.benchmarks import load_benchmark
from dre.report.api import score
from tests.support import shared

OFFICIAL_NAMES = {"exact": "EM", "within_10_percent": "EM_with_error_10", "rouge_l": "ROUGE-L"}


@pytest.mark.parametrize(
    ("name", "source", "split", "count"),
    [
        ("wtq", "wtq/WikiTableQuestions.tar.gz", None, 4344),
        ("tablebench", "tablebench", None, 836),
        ("tablebench", "tablebench/TableBench.jsonl", "exact", 493),
        ("finqa", "finqa", None, 100),
        ("finqa", "finqa/dev_200.json", None, 200),
        ("scitab", "scitab", None, 1224),
        ("tabfact", "tabfact/Table-Fact-Checking.tar.gz", None, 1998),
        ("hitab", "hitab/HiTab.tar.gz", None, 1567),
    ],
)
def test_counts_and_that_gold_matches_itself(name, source, split, count):
    records = list(load_benchmark(name, shared(f"datasets/{source}"), split))
    assert len(records) == count
    for record in records[:: 1 + count // 400]:
        record.responses = [Response(text=f"Final Answer: {', '.join(record.gold)}")]
        grade(record)
        if is_description(record):
            assert tablebench_score(record, record.responses[0]) > 0.9, record.gold
        else:
            assert record.responses[0].correct, record.gold


def test_tablebench_equals_the_official_scores_of_its_example_predictions():
    folder = shared("datasets/tablebench/eval_examples")
    results = json.loads((folder / "evaluation_results/llm_eval_subtype_results.json").read_text())
    (official,) = results.values()
    scores = defaultdict(list)
    for record in load_benchmark("tablebench", next(folder.glob("parsed_results/*.jsonl"))):
        grade(record)
        metric = OFFICIAL_NAMES[metric_of(record)]
        credit = tablebench_score(record, record.responses[0])
        scores[f"{record.qtype}_{record.qsubtype}", metric].append(100 * credit)
    assert len(scores) == len(official) - 1  # all but charts
    for (name, metric), ours in scores.items():
        assert round(fmean(ours), 2) == official[name][metric], name


def test_no_marker_is_left_in_scitab():
    for record in load_benchmark("scitab", shared("datasets/scitab")):
        assert not re.search(rb"\[(BOLD|EMPTY|ITALIC|CONTINUE)|</?(bold|italic)", record.to_line())


def bleu(records, sentences):
    for record, sentence in zip(records, sentences, strict=True):
        record.responses = [Response(text=f"Final Answer: {sentence}")]
        grade(record)
    return round(100 * score(records).groups[0]["bleu"]["value"], 1)


def test_totto_bleu_equals_the_official_scripts():
    folder = shared("datasets/totto/sample")
    records = list(load_benchmark("totto", folder))
    assert bleu(records, (folder / "output_sample.txt").read_text().splitlines()) == 45.5
    assert bleu(records, [record.gold[0] for record in records]) == 100
    assert len(list(load_benchmark("totto", folder, "train"))) == 3

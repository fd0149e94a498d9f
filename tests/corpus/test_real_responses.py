"""Checks on public data that the repository does not hold."""

import json

import pytest

from dre import read_records
from tests.support import dre, dre_json, shared, write_jsonl


def test_cells_on_labelled_responses(tmp_path):
    dre("annotate", shared("corpus/labelled-qa.jsonl.gz"), "-o", tmp_path / "out.jsonl")
    flagged = {True: [], False: []}
    for record in read_records(tmp_path / "out.jsonl"):
        for response in record.responses:
            flagged[response.label["dre"]].append(response.status == "dre")
    assert sum(flagged[True]) / len(flagged[True]) >= 0.40
    assert sum(flagged[False]) / len(flagged[False]) <= 0.08


@pytest.mark.parametrize(
    ("name", "average", "majority"),
    [
        ("deepseek-r1-8b", 0.852, 0.867),
        ("deepseek-r1-32b", 0.900, 0.908),
        ("llama3.2", 0.568, 0.613),
        ("mistral", 0.607, 0.629),
    ],
)
def test_votes_match_the_reference_figures(tmp_path, name, average, majority):
    source = shared(f"corpus/responses/tabfact-{name}.jsonl.gz")
    summary = dre_json("vote", source, "-o", tmp_path / "out.jsonl")
    assert summary["average"]["value"] == pytest.approx(average, abs=0.01)
    assert summary["majority"]["value"] == pytest.approx(majority, abs=0.01)


def test_every_other_file_goes_through_every_command(tmp_path):
    voting = ("tabfact-deepseek-r1", "tabfact-llama", "tabfact-mistral", "labelled-qa")
    paths = [p for p in shared("corpus").rglob("*.jsonl.gz") if not p.name.startswith(voting)]
    source, output = tmp_path / "all.jsonl.gz", tmp_path / "out.jsonl"
    source.write_bytes(b"".join(path.read_bytes() for path in sorted(paths)))
    responses = dre_json("annotate", source, "-o", output)["responses"]
    assert sum(group["n"] for group in dre_json("score", output)["groups"]) == responses > 3000
    dre("vote", output, "-o", tmp_path / "voted.jsonl")
    dre("report", output, "-o", tmp_path / "report.html")


def test_tablebench_scores_equal_the_official_ones(tmp_path):
    folder = shared("datasets/tablebench/eval_examples")
    (predictions,) = folder.glob("parsed_results/*.jsonl")
    (official,) = json.loads(
        (folder / "evaluation_results/llm_eval_type_results.json").read_text()
    ).values()
    lines = [
        {
            "dataset": f"tablebench-{line['qtype']}",
            "question": line["question"],
            "table": line["table"],
            "gold": [line["answer"]],
            "responses": [{"text": line["prediction"]}],
        }
        for line in map(json.loads, predictions.read_bytes().splitlines())
    ]
    groups = dre_json("score", write_jsonl(tmp_path / "in.jsonl", lines))["groups"]
    ours = {group["dataset"]: round(100 * group["accuracy"]["value"], 2) for group in groups}
    for kind in ("FactChecking", "NumericalReasoning"):
        assert ours[f"tablebench-{kind}"] == official[kind]["EM"]

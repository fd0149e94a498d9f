import pytest

from dre import InputError, score
from tests.dre.evaluation.samples import FAULTY, judged, response, run
from tests.support import dre, write_jsonl


def rates(scores, field="run"):
    return [(group[field], group["dre_rate"]["value"]) for group in scores.groups]


def test_two_files_on_the_same_questions_are_two_runs(tmp_path):
    paths = [write_jsonl(tmp_path / f"{x}.jsonl", run(n, 10)) for x, n in [("old", 0), ("new", 10)]]
    scores = score(paths, compare=True)
    assert rates(scores) == [("old", 0), ("new", 1)]
    assert [(x["differs_in"], x["dre_rate"]["value"]) for x in scores["differences"]] == [
        ("run", 1)
    ]
    assert rates(score([paths[0], tmp_path / "." / "old.jsonl"])) == [(None, 0)]


def test_runs_joined_in_one_file_are_told_apart(tmp_path):
    both = write_jsonl(tmp_path / "both.jsonl", run(0, 10) + run(10, 10))
    assert rates(score(both)) == [("both #1", 0), ("both #2", 1)]
    assert rates(score(run(0, 9, run="a") + run(5, 5, run=2))) == [("a", 0), ("2", 1)]
    assert "5 records repeat an id" in score(run(0, 9) + run(5, 5)).to_markdown()


def test_pieces_of_one_run_are_pooled_and_named(tmp_path):
    records = run(5, 10)
    write_jsonl(tmp_path / "a.jsonl", records[:5])
    write_jsonl(tmp_path / "b.jsonl", records[5:])
    assert rates(score([tmp_path / "a.jsonl", tmp_path / "b.jsonl"])) == [(None, 0.5)]
    assert "pooled from a.jsonl, b.jsonl" in dre("score", "a.jsonl", "b.jsonl", cwd=tmp_path).stdout


def test_versions_of_a_judge_are_not_pooled():
    scores = score(run(0, 4, prompt_version="v1") + run(4, 4, prompt_version="v2"))
    assert rates(scores, "prompt_version") == [("v1", 0), ("v2", 1)]


def test_by_a_field_of_the_users():
    records = run(2, 6)
    for number, record in enumerate(records[:5]):
        level = "hard" if number < 3 else "easy"
        record |= {"meta": {"level": level}, "type": level, "n": level}
        record["responses"][0]["tone"] = level
    for field, key in {"meta.level": None, "type": None, "tone": None, "n": "field.n"}.items():
        assert rates(score(records, by=field), key or field) == [
            ("easy", 0),
            ("hard", 2 / 3),
            (None, 0),
        ]
    with pytest.raises(InputError, match="no record or response has the field 'levle'"):
        score(records, by="levle")


def test_a_number_with_many_values_is_cut_at_its_quartiles():
    records = [each | {"length": number + 1} for number, each in enumerate(run(10, 40))]
    assert rates(score(records, by="length"), "length") == [
        ("1 to 10", 1),
        ("11 to 20", 0),
        ("21 to 30", 0),
        ("31 to 40", 0),
    ]


def test_by_size_and_by_the_findings():
    long = {"header": ["a", "b", "c"], "rows": [[str(n), "x", "y"] for n in range(30)]}
    late = FAULTY | {"type": "wrong_row", "table": 1, "cells": [[29, 0], [99, 0]]}
    several = judged(0, response("dre", findings=[late, late]))
    several["tables"] = [several.pop("table"), long]
    records = [several, *run(0, 3)]
    assert rates(score(records, by="size"), "table.size") == [
        ("up to 50 cells", 0),
        ("51 to 200 cells", 1),
    ]
    (group,) = score(records, by=["type", "row", "finding.column"]).groups
    found = {
        (facet, level): rate["value"]
        for facet in ("type", "row", "column")
        for level, rate in group[f"by_{facet}"].items()
        if rate["value"]
    }
    assert found == dict.fromkeys(
        [("type", "wrong_row"), ("row", "last_third"), ("column", "first_third")], 0.25
    )

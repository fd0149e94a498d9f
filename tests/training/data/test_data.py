import json
import re
from collections import Counter

import pytest

from critic.model.prompt import read_reply
from dre import InputError, Table
from dre.tables.table import table_key
from tests.support import dre, dre_json, record, write_jsonl
from tests.training_samples import league
from training.data.building import build_data
from training.data.card import read_card
from training.data.lengths import Lengths
from training.data.parquet import read_held_out, read_rows
from training.recipes.recipe import load_recipe

SETS = ("sft", "grpo", "validation", "test")
ALL_FOR_SFT = ("data.grpo=0", "data.validation_tables=0", "data.test_tables=0")


def build(paths, folder, *changes):
    recipe = load_recipe("critic-4b", list(changes))
    card = build_data(paths, folder, recipe, Lengths(), overwrite=False)
    return card, {name: read_rows(folder, name) for name in SETS}


def annotated(text, status, reason=None, **fields):
    findings = [{"kind": "omitted_information", "start": 0, "end": 1}] * (status == "dre")
    segment = {
        "start": 0,
        "end": len(text),
        "status": status,
        "findings": findings,
        "reason": reason,
    }
    return record(**fields) | {
        "responses": [{"text": text, "status": status, "segments": [segment]}]
    }


@pytest.mark.parametrize("share", [0, 0.25, 1])
def test_sets_are_balanced_distinct_and_mixed_as_asked(leagues, tmp_path, share):
    card, sets = build(
        [leagues], tmp_path, "data.sft=32", "data.grpo=32", f"data.synthetic={share}"
    )
    assert [(card.sets[n].examples, card.sets[n].faulty) for n in SETS[:2]] == [(32, 16)] * 2
    training = sets["sft"] + sets["grpo"]
    assert sum(row["extra_info"]["origin"] != "real" for row in training) == 64 * share
    prompts = [json.dumps(row["prompt"]) for rows in sets.values() for row in rows]
    assert len(set(prompts)) == len(prompts)
    assert not any("GOLDEN" in prompt for prompt in prompts)
    tables = [
        {row["extra_info"]["table"] for row in rows}
        for rows in (training, sets["validation"], sets["test"])
    ]
    assert all(tables) and sum(map(len, tables)) == len(set.union(*tables))
    assert {row["extra_info"]["origin"] == "real" for row in sets["test"]} == {True, False}


def test_a_reformatted_table_keeps_its_split():
    table = league(1)["table"]
    other = {
        "header": table["header"],
        "rows": [[f" {c.upper()} ." for c in r] for r in table["rows"][::-1]],
    }
    assert (
        table_key(Table(**table))
        == table_key(Table(**other))
        != table_key(Table(**league(2)["table"]))
    )


def test_targets_have_the_reason_and_kind_but_no_word_of_gold(tmp_path):
    reason = "Tern won gold, and is left out. The gold answer is Tern, so it matters."
    records = [annotated("Heron.", "dre", reason), annotated("Marlin.", "clean", "It agrees.")]
    _, sets = build([write_jsonl(tmp_path / "in.jsonl", records)], tmp_path / "d", *ALL_FOR_SFT)
    readings = [read_reply(row["completion"][0]["content"], "reason") for row in sets["sft"]]
    assert [each[:2] for each in readings] == [
        ("omitted_information", "Tern won gold, and is left out."),
        ("clean", "It agrees."),
    ]


def test_unknown_repeated_disputed_and_long_segments_are_left_out_and_counted(tmp_path):
    half_known = annotated("Known. Not.", "dre")
    half_known["responses"][0]["segments"][0]["end"] = 7
    half_known["responses"][0]["segments"].append({"start": 7, "end": 11, "status": "unknown"})
    records = [
        half_known,
        *[annotated("Twice.", "clean")] * 2,
        *(annotated("Disputed.", status) for status in ("dre", "clean")),
        annotated("Long. " * 900, "dre"),
        annotated("Failed.", "unknown"),
    ]
    path = write_jsonl(tmp_path / "in.jsonl", records)
    card, sets = build([path], tmp_path / "d", "data.max_prompt_tokens=900", *ALL_FOR_SFT)
    segments = [
        re.search(r"<segment>\n(.*)\n", row["prompt"][1]["content"])[1] for row in sets["sft"]
    ]
    assert segments == ["Known. ", "Twice."]
    assert card.dropped == {
        "without a verdict": 1,
        "duplicates": 1,
        "judged both ways": 2,
        "too long": 1,
    }


def test_a_long_reason_keeps_an_example_from_training_but_not_from_the_test_set(leagues, tmp_path):
    card, _ = build([leagues], tmp_path, "data.max_reply_tokens=28", "data.test=8")
    assert card.sets["sft"].longest_reply_tokens <= 28 < card.sets["test"].longest_reply_tokens
    assert Counter(each.origin == "real" for each in read_held_out(tmp_path, "test")) == {
        True: 8,
        False: 8,
    }


def test_a_shortage_says_how_many_more_responses_to_sample(leagues, tmp_path):
    done = dre("train", "data", leagues, "-o", tmp_path)
    card = read_card(tmp_path, "reason")
    found = card.sets["sft"].faulty + card.sets["grpo"].faulty
    assert found + card.missing_faulty == (2000 + 5712) // 2
    assert (240 + card.more_responses) * found / 240 == pytest.approx(3856, abs=1)
    assert f"about {card.more_responses:,} more responses" in done.stderr
    assert "rower on leagues, by labels" in (tmp_path / "README.md").read_text()


def test_no_faulty_segment_is_an_error_that_points_to_synthetic_ones(tmp_path):
    path = write_jsonl(tmp_path / "in.jsonl", [annotated("Fine.", "clean")])
    assert "--synthetic" in dre("train", "data", path, "-o", tmp_path / "d", expect=2).stderr
    assert not (tmp_path / "d").exists()


def test_the_same_command_repeats_and_another_does_not_overwrite(leagues, tmp_path):
    first = dre_json("train", "data", leagues, "-o", tmp_path, "--synthetic", 0.5)
    assert dre_json("train", "data", leagues, "-o", tmp_path, "--synthetic", 0.5) == first
    with pytest.raises(InputError, match="--overwrite"):
        build([leagues], tmp_path, "seed=1")
    assert read_card(tmp_path, "reason").model_dump() == first


def test_a_readme_of_the_users_is_kept_and_nothing_is_written_beside_it(leagues, tmp_path):
    (tmp_path / "README.md").write_text("mine")
    with pytest.raises(InputError, match=r"README\.md"):
        build([leagues], tmp_path)
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("README.md", "mine")]


def test_held_out_examples_give_the_stored_prompt_and_verdict_mode_one_word(leagues, tmp_path):
    _, sets = build([leagues], tmp_path, "mode=verdict")
    examples = read_held_out(tmp_path, "test")
    assert [each.messages("verdict") for each in examples] == [
        row["prompt"] for row in sets["test"]
    ]
    assert Counter(row["completion"][0]["content"] for row in sets["sft"]).keys() == {
        "clean",
        "incorrect",
    }
    with pytest.raises(InputError, match="verdict mode"):
        read_card(tmp_path, "reason")

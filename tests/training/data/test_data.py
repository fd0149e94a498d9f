import json
import re
from collections import Counter

import pytest

from dre import InputError
from tests.support import dre, dre_json, record, write_jsonl
from tests.training_samples import league
from training.data.building import build_data
from training.data.card import read_card
from training.data.lengths import Lengths
from training.data.parquet import read_held_out, read_rows
from training.recipes.recipe import Recipe

SETS = ("sft", "grpo", "validation", "test")
ALL_FOR_SFT = ("data.grpo=0", "data.validation_tables=0", "data.test_tables=0")


def build(paths, folder, *changes):
    recipe = Recipe.load("critic-4b", list(changes))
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
    card, sets = build(
        [path], tmp_path / "d", "data.max_prompt_tokens=900", "mode=verdict", *ALL_FOR_SFT
    )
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


def test_a_pair_with_too_long_a_reason_goes_to_grpo(leagues, tmp_path):
    card, _ = build([leagues], tmp_path, "data.max_reply_tokens=5", "data.sft=8", "data.grpo=8")
    assert (card.sets["sft"].examples, card.sets["grpo"].examples, card.doubtful) == (0, 8, 8)


def test_a_few_labels_do_not_hide_the_verdicts_beside_them(tmp_path):
    records = [league(number) for number in range(12)]
    for response in (each for fields in records[2:] for each in fields["responses"]):
        label = response.pop("label")
        status = "dre" if label["dre"] else "clean"
        segment = {"start": 0, "end": len(response["text"]), "findings": label.get("spans", [])}
        response |= {"status": status, "segments": [segment | {"status": status}]}
    path = write_jsonl(tmp_path / "in.jsonl", [each | {"judge": "big"} for each in records])
    card, _ = build([path], tmp_path / "d", *ALL_FOR_SFT)
    assert card.sets["sft"].sources == {
        "rower on leagues, by labels": 4,
        "rower on leagues, by big": 20,
    }


def test_a_clean_partner_shares_the_question_and_the_count_of_numbers(leagues, tmp_path):
    card, _ = build([leagues], tmp_path)
    examples = read_held_out(tmp_path, "test")
    real = [each for each in examples if each.origin == "real"]
    for faulty, clean in zip(real[::2], real[1::2], strict=True):
        assert faulty.case.table == clean.case.table
        assert len(re.findall(r"\d+", faulty.segment)) == len(re.findall(r"\d+", clean.segment))
    # The fixture's clean responses are worded otherwise, which a blind classifier sees at once.
    assert card.blind_auroc > 0.9
    assert f"AUROC {card.blind_auroc:.2f}" in (tmp_path / "README.md").read_text()


def test_several_tables_and_earlier_turns_reach_the_prompt_and_come_back(tmp_path):
    def record_of(number):
        fields, other = league(number), league(number + 100)["table"]
        other["rows"] = [[f"Boat {number}{at}", *row[1:]] for at, row in enumerate(other["rows"])]
        history = [{"role": "user", "text": "Use the first table."}]
        return fields | {"tables": [fields.pop("table"), other], "table": None, "history": history}

    records = [{k: v for k, v in record_of(n).items() if v is not None} for n in range(12)]
    path = write_jsonl(tmp_path / "in.jsonl", records)
    _, sets = build([path], tmp_path / "d", "data.synthetic=0.5", "data.sft=8", "data.grpo=4")
    assert all("| table 1, row " in row["completion"][0]["content"] for row in sets["sft"][1::2])
    examples = read_held_out(tmp_path / "d", "test")
    assert {(len(each.case.tables), len(each.case.history)) for each in examples} == {(2, 1)}
    assert [each.messages("reason") for each in examples] == [r["prompt"] for r in sets["test"]]


def test_names_stay_text_on_the_card(tmp_path):
    records = [league(n) | {"model": "<img src=x> [a](b) | *c*"} for n in range(3)]
    build([write_jsonl(tmp_path / "<b>.jsonl", records)], tmp_path / "d")
    readme = (tmp_path / "d/README.md").read_text()
    assert "<" not in readme
    assert r"| &lt;img src=x&gt; \[a\](b) \| \*c\* on leagues" in readme


def test_a_set_that_is_not_the_cards_is_refused(leagues, tmp_path):
    build([leagues], tmp_path, "data.test=0")
    (tmp_path / "sft.parquet").write_bytes((tmp_path / "grpo.parquet").read_bytes())
    with pytest.raises(InputError, match=r"sft\.parquet: it is not the file in the card"):
        read_card(tmp_path, "reason")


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
    command = "train", "data", leagues, "-o", tmp_path, "--synthetic", 0.5, "--sft", 8, "--grpo", 8
    first = dre_json(*command, "--set", "data.test=4", "--set", "data.validation=4")
    (tmp_path / "README.md").write_text("edited")
    assert dre_json(*command, "--set", "data.test=4", "--set", "data.validation=4") == first
    assert (tmp_path / "README.md").read_text() == "edited"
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

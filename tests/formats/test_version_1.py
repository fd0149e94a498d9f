"""Files as the first release stored them. Every later release must open them, whole."""

import asyncio
import json
import shutil
import sqlite3
from pathlib import Path

import pytest

import dre as package
from critic.model.checkpoint import settings_for
from dre.llm import CallOptions, Message, Request, Session
from tests.support import dre, dre_json, read_jsonl
from training.data.card import read_card
from training.data.parquet import read_held_out
from training.export.export import Measurements
from training.recipes.recipe import Recipe
from training.stages.folder import StageFolder


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(Path(__file__).with_name("v1"), tmp_path / "v1")


def test_records_keep_every_field(stored):
    (record,) = package.read_records(stored / "records.jsonl")
    (line,) = read_jsonl(stored / "records.jsonl")
    assert json.loads(record.to_line()) == line | {"version": 2}
    assert (record.vote.answer, record.responses[0].findings[0].cells) == (["Héron"], [(0, 1)])


def test_labels_match_their_records(stored):
    (group,) = dre_json("score", stored / "records.jsonl", "--labels", stored / "labels.jsonl")[
        "groups"
    ]
    assert (group["labels"], group["dre_rate_corrected"]["value"]) == (2, 0.5)


def ask_the_cache(path):
    async def ask():
        async with Session(CallOptions(cache=path, dry_run=True)) as session:
            return await session.model("openai:small").chat(
                Request((Message("user", "Who won most?"),))
            )

    return asyncio.run(ask())


def test_the_cache_still_answers(stored):
    reply = ask_the_cache(stored / "calls.sqlite")
    assert (reply.text, reply.prompt_tokens, reply.completion_tokens) == ("Héron", 11, 5)


def test_a_critics_metadata(stored):
    settings = settings_for(str(stored / "critic"), {})
    assert (settings.mode, settings.threshold, settings.max_tokens) == ("reason", 0.42, 128)
    assert Measurements.read(stored / "critic/measurements.json").threshold == 0.42


def test_a_training_run_goes_on(stored):
    recipe = Recipe.load(str(stored / "run/recipe.yaml"), [f"output={stored / 'run'}"])
    assert read_card(recipe.data_folder, recipe.mode).sets["sft"].sha256
    assert len(read_held_out(recipe.data_folder, "test")) == 4
    stage = StageFolder(recipe, "sft")
    assert (stage.is_done, stage.changed_settings()) == (True, [])


def test_a_pack_of_lessons(stored):
    shown = dre_json("lessons", "show", stored / "pack")
    assert [(each["name"], each["body"]) for each in shown["lessons"]] == [("helps", "Look twice.")]
    assert [each["accepted"] for each in shown["proposals"]] == [False, True]
    assert shown["result"]["test"]["score"]["with"] == 1


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("records.jsonl", "score records.jsonl"),
        ("pack/helps.md", "lessons show pack"),
        ("pack/build/proposals.jsonl", "lessons show pack"),
        ("pack/build/result.json", "lessons show pack"),
        ("critic/dre_critic.json", "critic serve critic --dry-run"),
        ("run/data/card.json", "train sft critic-4b -o run --dry-run"),
        ("run/sft/state.json", "train sft critic-4b -o run --dry-run"),
    ],
)
def test_a_newer_version_is_refused_by_name(stored, name, command):
    text = (stored / name).read_text()
    (stored / name).write_text(
        text.replace('"version": 1', '"version": 9').replace("version: 1", "version: 9")
    )
    message = dre(*command.split(), cwd=stored, expect=2).stderr
    assert name in message
    assert "upgrade dre" in message


def test_a_newer_cache_is_refused(stored):
    sqlite3.connect(stored / "calls.sqlite").execute("PRAGMA user_version = 2").connection.close()
    with pytest.raises(package.InputError, match="version 2"):
        ask_the_cache(stored / "calls.sqlite")

"""Labelled records on many small tables, and a tiny model of Qwen3's architecture."""

import os
import random
import re
import subprocess
from pathlib import Path

import yaml

_NAMES = "Heron Marlin Osprey Petrel Tern Wigeon Avocet Curlew Dunlin Gannet Plover Sanderling"
_CLUBS = ["Westwater", "Port Ash", "Lowbridge", "Kingsmere", "Eastholm"]
_PHRASES = [
    *("<judgment>", "clean", "incorrect_citation", "</judgment>", " has home points of "),
    *(" | row ", ', Home points | "', '" | match', '" | mismatch', '", "', '"]\nrow ', ': ["'),
]


def league(number):
    """A question with three clean responses and a faulty one."""
    rng = random.Random(number)
    home, away = (rng.sample(range(110 + 400 * side, 500 + 400 * side), 6) for side in (0, 1))
    names = rng.sample(_NAMES.split(), 6)
    rows = [
        [n, rng.choice(_CLUBS), str(h), str(a)] for n, h, a in zip(names, home, away, strict=True)
    ]
    first, second = rng.sample(rows, 2)
    walk = "\n".join(f"{at}. {row[0]}: {row[2]}" for at, row in enumerate(rows, 1))
    clean = [
        f"{first[0]} has home points of {first[2]}. That settles it.",
        f"The club of {second[0]} is {second[1]}.\nAway points for {second[0]} are {second[3]}.",
        f"Let me list the home points of each crew:\n{walk}\nThat is all of them.",
    ]
    faulty = f"{first[0]} has home points of {second[2]}."
    cells = [[rows.index(first), 2]]
    span = {"start": 0, "end": len(faulty), "kind": "incorrect_citation", "cells": cells}
    return {
        "id": number,
        "model": "rower",
        "dataset": "leagues",
        "question": "Which crew did best?",
        "gold": ["GOLDEN"],
        "table": {"header": ["Crew", "Club", "Home points", "Away points"], "rows": rows},
        "responses": [
            *({"text": text, "label": {"dre": False}} for text in clean),
            {"text": faulty, "label": {"dre": True, "spans": [span]}},
        ],
    }


def save_tiny_qwen(folder, **changes):
    from critic.model.prompt import build_messages
    from dre import Table
    from dre.judges import Case
    from training.backends.scratch import byte_tokenizer, save_random_model

    case = Case(Table(**league(0)["table"]), league(0)["question"])
    system, user = (each.content for each in build_messages(case, "", "\0", True, "reason"))
    phrases = [system, *re.split(r"row \d.*|\0", user), *_NAMES.split(), *_CLUBS, *_PHRASES]
    architecture = {
        "model_type": "qwen3",
        "vocab_size": 0,
        "hidden_size": 48,
        "intermediate_size": 96,
        "num_hidden_layers": 2,
        "num_attention_heads": 2,
        "num_key_value_heads": 1,
        "head_dim": 16,
        "max_position_embeddings": 2048,
        "tie_word_embeddings": True,
    }
    tokenizer = byte_tokenizer(phrases)
    save_random_model(folder, architecture | changes, tokenizer, seed=0, dtype="float32")
    return folder


def write_recipe(folder, model, **sections):
    settings = {
        "model": str(model),
        "output": str(folder / "run"),
        "device": "cpu",
        "cpu_bfloat16": False,  # so that runs can be compared closely
        "data": {"sft": 48, "grpo": 16, "validation": 8, "test": 8, "max_reply_tokens": 48},
        "sft": {"batch": 4, "micro_batch": 2, "learning_rate": 0.01, "epochs": 5},
        "grpo": {"backend": "trl", "batch": 2, "rollouts": 4, "micro_batch": 4, "max_steps": 2},
    }
    for name, value in sections.items():
        settings[name] = settings.get(name, {}) | value if isinstance(value, dict) else value
    folder.mkdir(exist_ok=True)
    (folder / "recipe.yaml").write_text(yaml.safe_dump(settings))
    return folder / "recipe.yaml"


def torchrun(python, script, *arguments, **variables):
    """Run a script of `tests/real` in two processes, which talk on loopback."""
    command = [python, "-m", "torch.distributed.run", "--nproc-per-node", "2"]
    command += ["--rdzv-backend", "c10d", "--rdzv-endpoint", "127.0.0.1:0"]
    command += ["--local-addr", "127.0.0.1", Path(__file__).with_name("real") / script, *arguments]
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo"} | variables
    done = subprocess.run(command, capture_output=True, text=True, env=environment, timeout=1800)
    assert done.returncode == 0, done.stderr[-6000:]


def run_sft(recipe):
    """In this process, which saves importing torch again."""
    from training.backends.trl.sft import train
    from training.stages.folder import StageFolder

    folder = StageFolder(recipe, "sft")
    with folder.claimed(restart=False):
        train(recipe)
        folder.mark_done()
    return recipe


# The toy recipe, only large enough to learn the form of a reply.
SMALL_TOY = [
    "toy={tables: 120, hidden: 32, intermediate: 64, layers: 2, heads: 2}",
    *("data.sft=192", "data.grpo=32", "data.validation=16", "data.test=16"),
    *(
        "sft.batch=8",
        "sft.learning_rate=0.01",
        "sft.max_steps=80",
        "sft.stop_at_accuracy=null",
        "sft.validate_every=80",
        "grpo.batch=4",
        "grpo.rollouts=8",
        "grpo.micro_batch=32",
        "report_to=[]",
    ),
]

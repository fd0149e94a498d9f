import json
import os
import subprocess
import sys

import pytest

from dre.integrations.promptfoo import get_assert
from tests.support import ROOT, missing

TABLE = "| Crew | Wins |\n|---|---|\n| Heron | 9 |\n| Tern | 7 |"
PROMPT = f"{TABLE}\n\nHow many wins has Tern?"
RIGHT, WRONG = "Tern has 7 wins.", "Tern has 9 wins."
# promptfoo reports to its makers even with its telemetry off.
NO_NETWORK = """
globalThis.fetch = () => Promise.reject(new Error("no network in tests"));
require("net").Socket.prototype.connect = () => { throw new Error("no network in tests"); };
"""


@pytest.mark.parametrize(
    "context",
    [
        {"prompt": PROMPT},
        {
            "prompt": json.dumps(
                [{"role": "system", "content": TABLE}, {"role": "user", "content": "Tern?"}]
            )
        },
        {"prompt": "How many wins has Tern?", "vars": {"table": "Crew,Wins\nHeron,9\nTern,7"}},
        {"prompt": PROMPT, "vars": {"table": "crews"}},
    ],
)
def test_the_table_comes_from_the_prompt_or_a_variable(context):
    assert get_assert(RIGHT, context) == {"pass": True, "score": 1, "reason": "No DRE found."}
    result = get_assert(WRONG, context)
    assert (result["pass"], result["score"]) == (False, 0)
    assert "9" in result["reason"]
    assert "7" in result["reason"]


@pytest.mark.parametrize(
    ("output", "context", "cause"),
    [
        (RIGHT, {"prompt": "How many wins has Tern?"}, "no table"),
        (RIGHT, {"prompt": "Tern?", "vars": {"table": "crews"}}, "must hold the table's cells"),
        (" ", {"prompt": PROMPT}, "empty"),
    ],
)
def test_what_cannot_be_judged_fails(output, context, cause):
    result = get_assert(output, context)
    assert not result["pass"]
    assert result["reason"].startswith("Not judged")
    assert cause in result["reason"]


def test_an_output_with_nothing_to_check_says_so():
    result = get_assert("It is hard to say.", {"prompt": PROMPT})
    assert result["pass"]
    assert "none of the reply's values could be checked" in result["reason"]
    strict = {"prompt": PROMPT, "config": {"require_checked": True}}
    assert not get_assert("It is hard to say.", strict)["pass"]


def test_in_promptfoo(tmp_path):
    if not (promptfoo := os.environ.get("DRE_PROMPTFOO")):
        missing("promptfoo; set DRE_PROMPTFOO to its program")
    config = {
        "prompts": ["{{table}}\n\nHow many wins has Tern?"],
        "providers": ["echo"],
        "defaultTest": {"assert": [{"type": "python", "value": "file://dre_assert.py"}]},
        "tests": [{"vars": {"table": TABLE}, "providerOutput": each} for each in (RIGHT, WRONG)],
    }
    (tmp_path / "promptfooconfig.json").write_text(json.dumps(config))
    (tmp_path / "dre_assert.py").write_text("from dre.integrations.promptfoo import get_assert\n")
    (tmp_path / "offline.cjs").write_text(NO_NETWORK)
    environment = os.environ | {
        "NODE_OPTIONS": "--require ./offline.cjs",
        "PROMPTFOO_CONFIG_DIR": str(tmp_path / "state"),
        "PROMPTFOO_DISABLE_TELEMETRY": "1",
        "PROMPTFOO_DISABLE_UPDATE": "1",
        "PROMPTFOO_PYTHON": sys.executable,
        "PYTHONPATH": str(ROOT),
    }
    command = [promptfoo, "eval", "--no-cache", "--no-share", "-o", "out.json"]
    done = subprocess.run(
        command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 100, done.stdout + done.stderr  # its code for a failed test
    results = json.loads((tmp_path / "out.json").read_text())["results"]["results"]
    graded = {each["response"]["output"]: each["gradingResult"] for each in results}
    assert (graded[RIGHT]["pass"], graded[WRONG]["pass"]) == (True, False)
    assert graded[WRONG]["reason"] == get_assert(WRONG, {"prompt": PROMPT})["reason"]

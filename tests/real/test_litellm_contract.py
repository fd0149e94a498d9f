"""The guardrail route, called by LiteLLM's own code."""

import json
import os
import subprocess
from pathlib import Path

from critic.server.app import build_app
from critic.server.settings import ServerSettings
from tests.fake_upstream import in_thread
from tests.proxy_clients import MESSAGES, RIGHT, WITH_A_TOOL_RESULT, WRONG
from tests.support import missing


def test_litellm_blocks_warns_and_passes():
    python = os.environ.get("DRE_LITELLM_PYTHON") or missing(
        "LiteLLM; see scripts/install_litellm_for_checks.sh"
    )
    with (
        in_thread(build_app(ServerSettings(on_dre="block", api_key="sesame"))) as blocks,
        in_thread(build_app(ServerSettings(on_dre="warn"))) as warns,
    ):
        cases = [
            (blocks, "sesame", MESSAGES, WRONG),
            (blocks, "sesame", WITH_A_TOOL_RESULT["chat"], WRONG),
            (warns, None, MESSAGES, WRONG),
            (blocks, "sesame", MESSAGES, RIGHT),
            (blocks, "sesame", [{"role": "user", "content": "Hello"}], WRONG),
        ]
        done = subprocess.run(
            [python, Path(__file__).with_name("litellm_contract.py")],
            input=json.dumps(cases),
            env=os.environ | {"LITELLM_LOCAL_MODEL_COST_MAP": "True"},  # or it downloads prices
            capture_output=True,
            text=True,
        )
    assert done.returncode == 0, done.stderr
    blocked, from_a_tool, warned, *passed = json.loads(done.stdout.splitlines()[-1])
    assert all("Blocked: this answer may misread" in each for each in (blocked, from_a_tool))
    assert warned.startswith(f"{WRONG}\n\nWarning: this answer may misread the table")
    assert passed == [RIGHT, WRONG]

"""Our flags and requests, read by the official vLLM package's own parser and models."""

import json
import os
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from critic.model.checkpoint import CriticSettings
from critic.model.judge import Critic
from critic.server.vllm import Launch
from dre import Table
from dre.judges import Case
from dre.judges.annotator.prompt import build_request
from dre.llm import Message, Request, Sampling
from dre.llm.openai_api import OpenAIModel
from dre.llm.strings import parse_model_string
from dre.llm.vllm_engine import engine_arguments, sampling_arguments
from tests.support import CREWS, missing


@pytest.fixture(scope="module")
def read_by_vllm():
    python = os.environ.get("DRE_VLLM_PYTHON") or missing(
        "vLLM; see scripts/install_vllm_for_checks.sh"
    )
    server = OpenAIModel(
        parse_model_string("openai:m@http://127.0.0.1:1?thinking=false"), timeout=1, retries=0
    )
    segment = Case(Table(**CREWS)), "", "Text", True
    requests = {
        "generate": Request((Message("user", "Hi"),), Sampling(max_tokens=9)),
        "annotator": build_request(*segment),
        **{
            mode: Critic("c", None, CriticSettings(mode=mode)).request(*segment)
            for mode in ("reason", "verdict")
        },
    }
    continuation = server.continuation_body(replace(requests["generate"], prefix="So"), "Hi. So", 1)
    cases = {
        "flags": ("flags", Launch("org/critic", tensor_parallel=2, data_parallel=4).command()[2:]),
        "engine": ("engine", engine_arguments(parse_model_string("vllm:m?context=99"))),
        "continuation": ("body", continuation),
        "removed field": ("body", server.body(requests["generate"]) | {"guided_choice": ["a"]}),
        **{name: ("body", server.body(request)) for name, request in requests.items()},
        **{
            f"offline {name}": ("sampling", sampling_arguments(r, 99))
            for name, r in requests.items()
        },
    }
    done = subprocess.run(
        [python, Path(__file__).with_name("vllm_contract.py")],
        input=json.dumps(cases),
        env=os.environ | {"VLLM_TARGET_DEVICE": "cpu", "HF_HUB_OFFLINE": "1"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


def test_the_servers_flags(read_by_vllm):
    assert read_by_vllm["flags"] == {
        "enable_prefix_caching": True,
        "tensor_parallel_size": 2,
        "data_parallel_size": 4,
        "max_model_len": -1,
        "served_model_name": ["org/critic"],
    }


def test_vllm_ignores_no_field_that_we_send(read_by_vllm):
    ignored = {name: each["ignored"] for name, each in read_by_vllm.items() if each.get("ignored")}
    assert ignored == {"removed field": ["guided_choice"]}


@pytest.mark.parametrize("route", ["", "offline "])
def test_the_schema_and_log_probabilities_take_effect(read_by_vllm, route):
    assert read_by_vllm[f"{route}annotator"]["has_schema"]
    assert read_by_vllm[f"{route}verdict"]["logprobs"] == 20

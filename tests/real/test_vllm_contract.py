"""Our flags and requests, read by the official vLLM package's own parser and models."""

import asyncio
import json
import os
import subprocess
import tomllib
from pathlib import Path

import httpx2
import openai
import pytest
from packaging.requirements import Requirement

from critic.model.checkpoint import CriticSettings
from critic.model.judge import Critic
from critic.server.vllm import Launch
from dre import Table
from dre.judges import Case
from dre.judges.annotator.prompt import build_request
from dre.llm import CallFailed, Message, Request, Sampling
from dre.llm.continuation.continuer import Continuer
from dre.llm.continuation.probing import choose_renderer
from dre.llm.continuation.renderers import Server, VllmRenderer
from dre.llm.endings import ending
from dre.llm.endpoints import Endpoint
from dre.llm.local.vllm_engine import engine_arguments, sampling_arguments
from dre.llm.openai_api import OpenAIModel
from dre.llm.served import served_weights
from dre.llm.strings import parse_model_string
from dre.llm.transport import Transport
from dre.llm.weights import fingerprint
from tests.processes import free_port, serving
from tests.support import CREWS, missing

OFFLINE_ON_A_CPU = {
    "VLLM_TARGET_DEVICE": "cpu",
    "HF_HUB_OFFLINE": "1",
    "VLLM_NO_USAGE_STATS": "1",
    "VLLM_HOST_IP": "127.0.0.1",
}


@pytest.fixture(scope="module")
def python():
    return os.environ.get("DRE_VLLM_PYTHON") or missing(
        "vLLM; see scripts/install_vllm_for_checks.sh"
    )


@pytest.fixture(scope="module")
def read_by_vllm(python):
    string = parse_model_string("openai:m@http://127.0.0.1:1?thinking=false")
    server = OpenAIModel(string, timeout=1, retries=0)
    segment = Case(Table(**CREWS)), "", "Text", True
    requests = {
        "generate": Request((Message("user", "Hi"),), Sampling(max_tokens=9)),
        "annotator": build_request(*segment),
        **{
            mode: Critic("c", None, CriticSettings(mode=mode)).request(*segment)
            for mode in ("reason", "verdict")
        },
    }
    continuation = Continuer(string, None).body(
        requests["generate"], VllmRenderer(), "Hi. So", 3, 1
    )
    cases = {
        "flags": ("flags", Launch("org/critic", tensor_parallel=2, data_parallel=4).command()[2:]),
        "engine": ("engine", engine_arguments(parse_model_string("vllm:m?context=99"))),
        "package": ("package", None),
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
        env=os.environ | OFFLINE_ON_A_CPU,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


def test_every_version_that_the_extra_allows_is_a_patch_of_the_one_checked(read_by_vllm):
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    allowed = Requirement(project["optional-dependencies"]["vllm"][0]).specifier
    checked = read_by_vllm["package"]["version"]
    major, minor = map(int, checked.split(".")[:2])
    assert checked in allowed
    assert not list(allowed.filter([f"{major}.{minor - 1}.9", f"{major}.{minor + 1}.0"]))


def test_only_two_of_its_finish_reasons_end_a_reply(read_by_vllm):
    stop, length, *others = read_by_vllm["package"]["finish_reasons"]
    assert (ending(stop), ending(length)) == ("stop", "length")
    assert others == ["abort", "error", "repetition"]
    for reason in others:
        with pytest.raises(CallFailed):
            ending(reason)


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


@pytest.mark.parametrize("case", ["continuation", "offline generate"])
def test_special_tokens_that_mark_reasoning_are_kept(read_by_vllm, case):
    assert read_by_vllm[case]["keeps_special_tokens"]


@pytest.fixture(scope="module")
def render_url(python, local_model, tmp_path_factory):
    """vLLM's real HTTP server without an engine, with a template and an argument of its own."""
    folder, port = tmp_path_factory.mktemp("vllm"), free_port()
    (folder / "template").write_text(
        "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
        "<|im_start|>assistant\n{% if not enable_thinking %}<think></think>{% endif %}{{ style }}"
    )
    command = [python, Path(__file__).with_name("vllm_renderer.py"), local_model]
    command += ["--host", "127.0.0.1", "--port", port, "--max-model-len", 512]
    command += ["--served-model-name", "m", "--chat-template", folder / "template"]
    command += ["--default-chat-template-kwargs", '{"enable_thinking": true, "style": "Briefly:"}']
    url = f"http://127.0.0.1:{port}"
    with serving(command, f"{url}/health", folder / "log", env=os.environ | OFFLINE_ON_A_CPU):
        yield f"{url}/v1"


@pytest.mark.parametrize("options", ["", "?thinking=false"])
def test_a_raw_prompt_has_the_very_tokens_of_the_servers_chat(render_url, options):
    string = parse_model_string(f"openai:m@{render_url}{options}")
    request = Request((Message("system", "Be exact."), Message("user", "Héron  has 9 wins .")))

    async def raw_body():
        http = Transport(openai, "m", Endpoint(render_url), timeout=60, retries=0)
        server = Server(string, http)
        renderer = await choose_renderer(server, is_trusted=False)
        prompt = await renderer.render(server, request)
        size = await renderer.count(server, prompt)
        await http.close()
        return Continuer(string, http).body(request, renderer, prompt, size, 0)

    body, chat_body = (
        asyncio.run(raw_body()),
        OpenAIModel(string, timeout=1, retries=0).body(request),
    )
    chat = httpx2.post(f"{render_url}/chat/completions/render", json=chat_body, timeout=60).json()
    (raw,) = httpx2.post(f"{render_url}/completions/render", json=body, timeout=60).json()
    assert body["prompt"].endswith("\n" + "<think></think>" * bool(options) + "Briefly:")
    assert raw["token_ids"] == chat["token_ids"]
    assert raw["sampling_params"]["max_tokens"] == chat["sampling_params"]["max_tokens"]


def test_the_server_says_which_weights_it_serves(render_url, local_model):
    assert served_weights("m", Endpoint(render_url)) == fingerprint(local_model)

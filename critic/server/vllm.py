"""Start vLLM's server for a critic, wait until it is healthy, and stop it cleanly."""

import hashlib
import json
import os
import shutil
import signal
import subprocess
import sys
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path

from critic.model.checkpoint import CriticSettings, hub_commit
from critic.server.sockets import bind
from dre.errors import InputError, install_line
from dre.llm.weights import fingerprint

_STOPPING_SECONDS = 30
# vLLM's flags that load other weights, or change what the same ones write.
_DECIDING_FLAGS = (
    *("--revision", "--quantization", "-q", "--tokenizer", "--tokenizer-revision"),
    *("--chat-template", "--default-chat-template-kwargs", "--hf-overrides"),
    *("--generation-config", "--override-generation-config", "--config"),
)


@dataclass(frozen=True)
class Launch:
    model: str
    host: str = "127.0.0.1"
    port: int = 8001
    tensor_parallel: int = 1
    data_parallel: int = 1
    extra: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.model.startswith((".", "/", "~")) and not Path(self.model).is_dir():
            raise InputError(f"{self.model}: no such folder")
        for flag in (argument.partition("=")[0].replace("_", "-") for argument in self.extra):
            if flag in ("--host", "--port", "--served-model-name"):
                raise InputError(f"dre sets vLLM's {flag}; give --host and --port before the --")

    @cached_property
    def served_name(self) -> str:
        """Different for different weights, since cached verdicts are found by this name."""
        is_local = Path(self.model).exists()
        source = fingerprint(self.model) if is_local else hub_commit(self.model)
        source = source or (str(Path(self.model).resolve()) if is_local else None)
        flags = _deciding_flags(self.extra)
        if not (source or flags):
            return self.model
        mark = hashlib.sha256(json.dumps([source, flags]).encode()).hexdigest()[:12]
        return f"{'critic' if is_local else self.model}-{mark}"

    @property
    def url(self) -> str:
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.host, self.host)
        return f"http://[{host}]:{self.port}" if ":" in host else f"http://{host}:{self.port}"

    def command(self) -> list[str]:
        # By default vLLM reserves the model's whole context, which a small GPU cannot hold.
        has_length = any(
            flag.replace("_", "-").startswith("--max-model-len") for flag in self.extra
        )
        return [
            *("vllm", "serve", self.model, "--served-model-name", self.served_name),
            *("--host", self.host, "--port", str(self.port), "--enable-prefix-caching"),
            *("--tensor-parallel-size", str(self.tensor_parallel)),
            *("--data-parallel-size", str(self.data_parallel)),
            *(() if has_length else ("--max-model-len", "auto")),
            *self.extra,
        ]

    def judge_string(self, settings: CriticSettings) -> str:
        return f"critic:openai:{self.served_name}@{self.url}/v1?{settings.query()}"


def _deciding_flags(extra: tuple[str, ...]) -> list[str]:
    words = [word for argument in extra for word in argument.split("=", 1)]
    pairs = pairwise(words)
    return sorted(f"{k} {value}" for k, value in pairs if k.replace("_", "-") in _DECIDING_FLAGS)


def find_vllm(launch: Launch) -> str:
    """Its program. vLLM knows which devices its build supports, so those are not checked here."""
    folders = os.pathsep.join([os.environ.get("PATH", ""), str(Path(sys.executable).parent)])
    if program := shutil.which("vllm", path=folders):
        return program
    raise InputError(
        f"vLLM is not installed (run: {install_line('vllm')}). {_without_vllm(launch)}"
    )


def _without_vllm(launch: Launch) -> str:
    return (
        f"With no GPU, install vLLM's CPU build, use --judge critic:hf:{launch.model}, "
        "or serve the model with llama.cpp and use critic:openai:NAME@URL"
    )


@contextmanager
def running(launch: Launch, timeout: float) -> Iterator["subprocess.Popen[bytes]"]:
    """The server, once it is healthy. Its log goes to stderr."""
    program = find_vllm(launch)
    bind(launch.host, launch.port).close()  # another server there would answer our health check
    process = subprocess.Popen(
        [program, *launch.command()[1:]],
        stdout=sys.stderr,
        env={"VLLM_NO_USAGE_STATS": "1", **os.environ},
        start_new_session=True,
    )
    try:
        _wait_until_healthy(process, launch, timeout)
        yield process
    finally:
        # The whole group, or vLLM's workers would keep the GPU's memory.
        with suppress(ProcessLookupError, subprocess.TimeoutExpired):
            os.killpg(process.pid, signal.SIGTERM)
            process.wait(_STOPPING_SECONDS)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def _wait_until_healthy(process: "subprocess.Popen[bytes]", launch: Launch, timeout: float) -> None:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    deadline = time.monotonic() + timeout
    while process.poll() is None:
        with suppress(OSError), direct.open(f"{launch.url}/health", timeout=5):
            return
        if time.monotonic() > deadline:
            raise InputError(f"vLLM was not healthy after {timeout:g} s; raise --wait")
        time.sleep(0.5)
    raise InputError(
        f"vLLM exited with code {process.returncode} while starting; its log is above. "
        f"{_without_vllm(launch)}"
    )

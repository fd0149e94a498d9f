"""Start vLLM's server for a critic, wait until it is healthy, and stop it cleanly."""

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
from pathlib import Path

from critic.model.checkpoint import CriticSettings
from critic.server.listening import bind
from dre.errors import InputError, install_line

_STOPPING_SECONDS = 30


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

    @property
    def served_name(self) -> str:
        return "critic" if Path(self.model).is_dir() else self.model

    @property
    def url(self) -> str:
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.host, self.host)
        return f"http://[{host}]:{self.port}" if ":" in host else f"http://{host}:{self.port}"

    def command(self) -> list[str]:
        # By default vLLM reserves the model's whole context, which a small card cannot hold.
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


def find_vllm(launch: Launch) -> str:
    folders = os.pathsep.join([os.environ.get("PATH", ""), str(Path(sys.executable).parent)])
    program = shutil.which("vllm", path=folders)
    lacks = [f"vLLM is not installed (run: {install_line('vllm')})"] * (not program)
    lacks += ["no GPU was found"] * (not _has_gpu())
    if lacks or not program:
        raise InputError(
            f"{', and '.join(lacks)}. On a CPU, use --judge critic:hf:{launch.model}, "
            "or serve the model with llama.cpp and use critic:openai:NAME@URL"
        )
    return program


def _has_gpu() -> bool:
    for command in (["nvidia-smi", "-L"], ["rocm-smi"], ["xpu-smi", "discovery"]):
        with suppress(OSError, subprocess.SubprocessError):
            subprocess.run(command, capture_output=True, check=True, timeout=30)
            return True
    return False


@contextmanager
def running(launch: Launch, patience: float) -> Iterator["subprocess.Popen[bytes]"]:
    """The server, once it is healthy. Its log goes to stderr."""
    program = find_vllm(launch)
    bind(launch.host, launch.port).close()  # another server there would answer our health check
    process = subprocess.Popen(
        [program, *launch.command()[1:]], stdout=sys.stderr, start_new_session=True
    )
    try:
        _wait_until_healthy(process, f"{launch.url}/health", patience)
        yield process
    finally:
        # The whole group, or vLLM's workers would keep the GPU's memory.
        with suppress(ProcessLookupError, subprocess.TimeoutExpired):
            os.killpg(process.pid, signal.SIGTERM)
            process.wait(_STOPPING_SECONDS)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def _wait_until_healthy(process: "subprocess.Popen[bytes]", url: str, patience: float) -> None:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    deadline = time.monotonic() + patience
    while process.poll() is None:
        with suppress(OSError), direct.open(url, timeout=5):
            return
        if time.monotonic() > deadline:
            raise InputError(f"vLLM was not healthy after {patience:g} s; raise --wait")
        time.sleep(0.5)
    raise InputError(f"vLLM exited with code {process.returncode} while starting; its log is above")

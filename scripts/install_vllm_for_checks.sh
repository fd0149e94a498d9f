#!/bin/sh
# Install the official vLLM wheel without its GPU libraries, with uv, into the environment given.
# It cannot generate, but its argument parser, request models and renderer run, and the tests use them.
set -eu
export UV_FIND_LINKS="${UV_FIND_LINKS:-${PIP_FIND_LINKS:-}}"
[ -x "$1/bin/python" ] || uv venv --quiet --no-project --python python3 "$1"
# The newest version that the extra allows, which is the one that users get.
vllm=$("$1/bin/python" -c '
import sys, tomllib
print(tomllib.load(sys.stdin.buffer)["project"]["optional-dependencies"]["vllm"][0])
' < "$(dirname "$0")/../pyproject.toml")
uv pip install --quiet --python "$1" --no-deps --upgrade "$vllm"
# The wheel lists the libraries that every platform needs first; the GPU ones start at numba.
"$1/bin/python" -c '
from importlib.metadata import requires
from itertools import takewhile
print(*takewhile(lambda line: not line.startswith("numba"), requires("vllm")), sep="\n")
' > "$1/requirements.txt"
uv pip install --quiet --python "$1" torch==2.13.0 --requirement "$1/requirements.txt"

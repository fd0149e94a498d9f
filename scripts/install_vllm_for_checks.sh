#!/bin/sh
# Install the official vLLM wheel without its GPU libraries, into the environment given.
# It cannot generate, but its argument parser, request models and renderer run, and the tests use them.
set -eu
[ -x "$1/bin/python" ] || python3 -m venv "$1"
pip="$1/bin/python -m pip install --quiet --no-compile"
$pip torch==2.13.0
# The newest version that the extra allows, which is the one that users get.
vllm=$("$1/bin/python" -c '
import sys, tomllib
print(tomllib.load(sys.stdin.buffer)["project"]["optional-dependencies"]["vllm"][0])
' < "$(dirname "$0")/../pyproject.toml")
$pip --no-deps --upgrade "$vllm"
# The wheel lists the libraries that every platform needs first; the GPU ones start at numba.
"$1/bin/python" -c '
from importlib.metadata import requires
from itertools import takewhile
print(*takewhile(lambda line: not line.startswith("numba"), requires("vllm")), sep="\n")
' > "$1/requirements.txt"
$pip --no-warn-conflicts --requirement "$1/requirements.txt"

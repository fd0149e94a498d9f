#!/bin/sh
# Install verl and this package, without vLLM or CUDA, with uv, into the environment given.
# It cannot roll out, but its config, dataset, reward, engine and merging code run, and the tests use them.
set -eu
export UV_FIND_LINKS="${UV_FIND_LINKS:-${PIP_FIND_LINKS:-}}"
clone="$(dirname "$0")/.."
[ -x "$1/bin/python" ] || uv venv --quiet --no-project --python python3 "$1"
uv pip install --quiet --python "$1" --constraint "$clone/constraints/verl.txt" \
  torch==2.13.0 verl TransferQueue fastapi --editable "$clone"

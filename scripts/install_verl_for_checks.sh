#!/bin/sh
# Install verl and this package, without vLLM or CUDA, into the environment given.
# It cannot train, but its configuration, dataset, reward and merging code run, and the tests use them.
set -eu
[ -x "$1/bin/python" ] || python3 -m venv "$1"
"$1/bin/python" -m pip install --quiet --no-compile torch==2.13.0
"$1/bin/python" -m pip install --quiet --no-compile verl==0.9.1 TransferQueue cachetools --editable "$(dirname "$0")/.."

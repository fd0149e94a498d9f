#!/bin/sh
# Install into .venv and run the tests, on all cores. Other arguments go to pytest.
# With --all first, also install and run what is slow: training, real models and servers, the
# contracts with other tools, and the tests on public data.
set -eu
cd "$(dirname "$0")/.."
# Packages are compiled on first import. Unless that is kept, each process does it again.
unset PYTHONDONTWRITEBYTECODE
export OMP_NUM_THREADS=1

# Name a program to the tests, unless the caller has named another or it could not be installed.
offer() {
  [ -n "$(printenv "$1")" ] || [ ! -x "$2" ] || export "$1=$PWD/$2"
}

if [ "${1:-}" = --all ]; then
  shift
  sh scripts/install_for_tests.sh --all
  offer DRE_LITELLM_PYTHON .venv-litellm-checks/bin/python
  offer DRE_LLAMA_SERVER .venv-llama/bin/llama-server
  offer DRE_PROMPTFOO .venv-promptfoo/node_modules/.bin/promptfoo
  offer DRE_VERL_PYTHON .venv-verl-checks/bin/python
  offer DRE_VLLM_PYTHON .venv-vllm-checks/bin/python
else
  sh scripts/install_for_tests.sh
  set -- --ignore tests/real --ignore tests/corpus "$@"
fi
exec .venv/bin/python -m pytest -n auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder "$@"

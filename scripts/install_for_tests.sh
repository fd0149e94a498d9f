#!/bin/sh
# Install what scripts/test.sh needs, into .venv. With --all, also the training stack, and each
# other program into a folder of its own. A second run finds everything in place.
set -eu
cd "$(dirname "$0")/.."
[ -x .venv/bin/python ] || python3 -m venv .venv
[ -x .venv/bin/uv ] || .venv/bin/python -m pip install --quiet uv
export PATH="$PWD/.venv/bin:$PATH"
# uv does not read pip's settings, and this one is where a CPU build of torch may be offered.
export UV_FIND_LINKS="${UV_FIND_LINKS:-${PIP_FIND_LINKS:-}}"

if [ "${1:-}" != --all ]; then
  exec uv pip install --quiet --python .venv --editable '.[agents,dev,resample]'
fi

llama_server() {
  [ ! -x .venv-llama/bin/llama-server ] || return 0
  command -v micromamba >/dev/null || { echo "No micromamba: llama-server is not installed." >&2; return; }
  micromamba create --quiet --yes --prefix "$PWD/.venv-llama" --channel conda-forge 'llama.cpp=9222=cpu*'
}

promptfoo() {
  [ ! -x .venv-promptfoo/node_modules/.bin/promptfoo ] || return 0
  command -v npm >/dev/null || { echo "No npm: promptfoo is not installed." >&2; return; }
  # Of its optional packages, which include a browser, it needs only its database's binary.
  platform=$(node -p '[process.platform, process.arch].join("-").replace(/linux.*/, "$&-gnu")')
  npm install --prefix .venv-promptfoo --omit=optional --no-audit --no-fund --loglevel=error \
    promptfoo@0.121.20 "@libsql/$platform@0.5"
}

llama_server &
llama=$!
promptfoo &
promptfoo=$!
uv pip install --quiet --python .venv --constraint constraints/train.txt \
  --editable '.[agents,dev,inspect,local,train]'
for tool in litellm verl vllm; do
  sh "scripts/install_${tool}_for_checks.sh" ".venv-$tool-checks"
done
wait "$llama"
wait "$promptfoo"

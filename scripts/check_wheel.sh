#!/bin/sh
# Build the wheel, install it in an empty environment, and use it outside the checkout.
# With the argument "git", install the last commit from a git URL instead.
set -eu
clone=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
unset PYTHONPATH
python3 -m venv env
if [ "${1:-}" = git ]; then
  env/bin/pip install --quiet --no-compile "git+file://$clone"
else
  env/bin/pip wheel --quiet --no-deps --wheel-dir wheels "$clone"
  env/bin/pip install --quiet --no-compile wheels/dre-*.whl
fi

env/bin/python -c 'import importlib.util, sys; sys.exit(importlib.util.find_spec("torch") and "torch is in the base install")'
env/bin/dre demo >/dev/null
grep -q 'Brine Point' dre-demo/report.html
env/bin/dre train grpo critic-4b --dry-run | grep -q verl.trainer
env/bin/dre audit "$clone/data/reports/transit/report.md" --table "$clone"/data/reports/transit/*.csv -o audit.html >/dev/null
env/bin/dre generate dre-demo/demo.jsonl -o out.jsonl --model hf:any 2>&1 | grep -qF "pip install 'dre[local]=="
echo "The installed package works."

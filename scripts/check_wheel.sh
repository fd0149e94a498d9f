#!/bin/sh
# Build the wheel, install it in an empty environment, and use it outside the checkout.
# With the argument "git", install the last commit from a git URL instead. Needs uv, as .venv has it.
set -eu
clone=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
unset PYTHONPATH
PATH="$PATH:$clone/.venv/bin"
uv venv --quiet --python python3 env
if [ "${1:-}" = git ]; then
  uv pip install --quiet --python env "git+file://$clone"
else
  uv build --quiet --wheel --out-dir wheels "$clone"
  uv pip install --quiet --python env wheels/dre-*.whl
fi

# Weights, word lists, templates and recipes are as much the package as its modules are.
site=$(env/bin/python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
git -C "$clone" ls-files dre critic training >tracked
while read -r file; do
  [ -f "$site/$file" ] || { echo "$file is not in the wheel" >&2; exit 1; }
done <tracked

env/bin/python -c 'import importlib.util, sys; sys.exit(importlib.util.find_spec("torch") and "torch is in the base install")'
env/bin/dre demo >/dev/null
grep -q 'Brine Point' dre-demo/report.html
env/bin/dre train grpo critic-4b --dry-run | grep -q verl.trainer
env/bin/dre train run critic-4b --dry-run --set collect.annotator=anthropic:MODEL >/dev/null
env/bin/dre audit "$clone/data/reports/transit/report.md" --table "$clone"/data/reports/transit/*.csv -o audit.html >/dev/null
env/bin/dre generate dre-demo/demo.jsonl -o out.jsonl --model hf:any 2>&1 | grep -qF " 'dre[local]=="
env/bin/dre write Report. --table "$clone"/data/reports/transit/*.csv -o r.md --model hf:any 2>&1 | grep -qF " 'dre[agents]=="
echo "The installed package works."

#!/usr/bin/env bash
# Make the environments that a recipe needs, then start `dre train run`. Run it again to resume.
#
# Usage: ANNOTATOR=anthropic:MODEL scripts/reproduce.sh RECIPE [FLAG of `dre train run`...]
#
#   ANNOTATOR       the judge whose verdicts the critic learns
#   RESPONSES       annotated or labelled files to train on, in place of generating any
#   GENERATOR       a model string, in place of serving the recipe's generator
#   GENERATOR_GPUS  where to serve it [default: all that the run was given]
#   OTHER_GPUS      for the critic, and for an annotator named vllm:NAME [default: half of them]
#   BENCHMARK_FROM  the benchmark's folder, in place of a download
#   DRE             a dre program with the train extra, in place of installing one
set -euo pipefail
RECIPE=${1:?usage: scripts/reproduce.sh RECIPE [FLAG...]}
shift
CLONE=$(cd "$(dirname "$0")/.." && pwd)

environment() {  # EXTRA: vLLM and verl each pin a torch and a transformers of their own
  local folder=$CLONE/.venv-$1
  [ -e "$folder/installed" ] || {
    python3 -m venv "$folder" &&
      "$folder/bin/pip" install --constraint "$CLONE/constraints/$1.txt" --editable "$CLONE[$1]" &&
      touch "$folder/installed"
  } >&2 || exit
  echo "$folder/bin"
}
DRE=${DRE:-$(environment train)/dre}

CHANGES=()
change() { [ -z "$2" ] || CHANGES+=(--set "$1=$2"); }
list() { [ $# = 0 ] || python3 -c 'import json, sys; print(json.dumps(sys.argv[1:]))' "$@"; }
set -f  # dre expands the patterns
change collect.annotator "${ANNOTATOR:-}"
change collect.generator "${GENERATOR:-}"
change collect.source "${BENCHMARK_FROM:-}"
change data.train_files "$(list ${RESPONSES:-})"
change serve.generator_gpus "${GENERATOR_GPUS:+[$GENERATOR_GPUS]}"
change serve.other_gpus "${OTHER_GPUS:+[$OTHER_GPUS]}"

SETS=() PREVIOUS=
for ARGUMENT in "$@"; do
  [[ $PREVIOUS != --set && $ARGUMENT != --set=* ]] || SETS+=(--set "${ARGUMENT#--set=}")
  PREVIOUS=$ARGUMENT
done
setting() { "$DRE" train show "$RECIPE" "$1" ${SETS[@]+"${SETS[@]}"}; }
DEVICE=$(setting device)
if [ "$DEVICE" = gpu ] && [[ " $* " != *" --dry-run "* ]]; then
  DRE_VLLM_PYTHON=${DRE_VLLM_PYTHON:-$(environment vllm)/python}
  [ "$(setting grpo.backend)" = trl ] || DRE_VERL_PYTHON=${DRE_VERL_PYTHON:-$(environment verl)/python}
  export DRE_VLLM_PYTHON DRE_VERL_PYTHON
fi
exec "$DRE" train run "$RECIPE" ${CHANGES[@]+"${CHANGES[@]}"} "$@"

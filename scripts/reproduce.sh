#!/usr/bin/env bash
# From a benchmark to a trained, served and measured critic. Run it again to go on where it stopped.
#
# Usage: ANNOTATOR=anthropic:MODEL scripts/reproduce.sh RECIPE
#
#   ANNOTATOR       the judge whose verdicts the critic learns
#   RESPONSES       annotated or labelled files to train on, in place of generating any
#   GENERATOR       a model string, in place of serving the recipe's generator
#   GENERATOR_GPUS  where to serve it [default: 0]
#   OTHER_GPUS      for the critic, and for an annotator named vllm:NAME [default: 1]
#   BENCHMARK_FROM  the benchmark's folder, in place of a download
#   DRE             a dre program with the train extra, in place of installing one
set -euo pipefail
RECIPE=${1:?usage: scripts/reproduce.sh RECIPE}
CLONE=$(cd "$(dirname "$0")/.." && pwd)

environment() {  # EXTRA: vLLM and verl each pin a torch and a transformers of their own
  local folder=$CLONE/.venv-$1
  [ -e "$folder/installed" ] || {
    python3 -m venv "$folder" && "$folder/bin/pip" install --editable "$CLONE[$1]" && touch "$folder/installed"
  } >&2 || exit
  echo "$folder/bin"
}
DRE=${DRE:-$(environment train)/dre}
setting() { "$DRE" train show "$RECIPE" "$1"; }
OUT=$(setting output)
DEVICE=$(setting device)
ANNOTATOR=${ANNOTATOR:-$(setting collect.annotator)}
if [ -z "$ANNOTATOR${RESPONSES:-}" ]; then
  echo "error: name an annotator, such as ANNOTATOR=anthropic:MODEL or ANNOTATOR=openai:MODEL@URL" >&2
  exit 2
fi

SERVERS=()
stop_servers() { for id in ${SERVERS[@]+"${SERVERS[@]}"}; do kill "$id" 2>/dev/null && wait "$id" || true; done; SERVERS=(); }
trap stop_servers EXIT
serve() {  # NAME GPUS PORT MODEL [ARGUMENT...]: `dre critic serve` prints a line once vLLM is healthy
  rm -f "$OUT/$1.ready"
  CUDA_VISIBLE_DEVICES=$2 "$VLLM/dre" critic serve "$4" --port "$3" \
    --data-parallel-size "$(tr , '\n' <<<"$2" | wc -l)" "${@:5}" >"$OUT/$1.ready" 2>"$OUT/$1.log" &
  SERVERS+=($!)
  until [ -s "$OUT/$1.ready" ]; do kill -0 $! 2>/dev/null || { tail "$OUT/$1.log" >&2; exit 2; }; sleep 2; done
}
serve_generator() {
  local name; name=$(setting collect.generator)
  MODEL=${GENERATOR:-hf:$name}
  [ -z "${GENERATOR:-}" ] && [ "$DEVICE" = gpu ] || return 0
  serve generator "${GENERATOR_GPUS:-0}" 8000 "$name" -- --max-model-len 32768 "$@"
  MODEL=openai:$name@http://127.0.0.1:8000/v1
}
serve_critic() {
  CRITIC=critic:hf:$OUT/critic
  [ "$DEVICE" = gpu ] || return 0
  serve critic "$OTHER_GPUS" 8001 "$OUT/critic" -- --max-model-len 32768 "$@"
  CRITIC=$(cat "$OUT/critic.ready")
}
is_done() { [ -e "$OUT/done/$1" ]; }
stage() {  # NAME COMMAND...
  is_done "$1" && { echo "== $1: done before" >&2; return; }
  echo "== $1" >&2
  if "${@:2}" | tee "$OUT/$1.txt"; then
    touch "$OUT/done/$1"
  else  # 3 means that some calls failed: later stages allow for that, and the next run retries them
    [ "${PIPESTATUS[0]}" = 3 ] || exit 2
    [ "$1" != collect ] || touch "$OUT/done/$1"  # training starts from these verdicts, so they stay
  fi
}
load() { "$DRE" load "$(setting collect.benchmark)" ${BENCHMARK_FROM:+--from "$BENCHMARK_FROM"} "$@"; }

mkdir -p "$OUT/done"
COLLECTOR=$DRE SHARE=()
if [ "$DEVICE" = gpu ]; then
  VLLM=$(environment vllm) COLLECTOR=$VLLM/dre
  [ "$(setting grpo.backend)" = trl ] || DRE_VERL_PYTHON=${DRE_VERL_PYTHON:-$(environment verl)/python}
  export DRE_VERL_PYTHON
  # On a single card, the generator and the critic take half each.
  [ "$(nvidia-smi -L | wc -l)" -gt 1 ] || OTHER_GPUS=0 SHARE=(--gpu-memory-utilization 0.46 --max-model-len 12288)
fi
OTHER_GPUS=${OTHER_GPUS:-1}
if [[ $ANNOTATOR = vllm:* && -z ${RESPONSES:-}${GENERATOR:-} && $OTHER_GPUS = "${GENERATOR_GPUS:-0}" ]]; then
  echo "error: the generator and a vllm: annotator need a card each; name a hosted or served annotator" >&2
  exit 2
fi

if [ -z "${RESPONSES:-}" ]; then
  stage load load --split "$(setting collect.split)" -o "$OUT/questions.jsonl.gz"
  is_done collect || serve_generator
  stage collect env CUDA_VISIBLE_DEVICES="$OTHER_GPUS" "$COLLECTOR" train collect "$RECIPE" "$OUT/questions.jsonl.gz" --model "${MODEL:-}" --annotator "$ANNOTATOR"
  stop_servers
  mapfile -t INPUTS <"$OUT/collect.txt"
else
  read -ra PATTERNS <<<"$RESPONSES"
  INPUTS=(${PATTERNS[@]})
fi
stage data "$DRE" train data "${INPUTS[@]}" --recipe "$RECIPE" -o "$OUT/data" --overwrite
"$DRE" train sft "$RECIPE"
"$DRE" train grpo "$RECIPE"
"$DRE" train export "$RECIPE"

is_done resample || { serve_generator ${SHARE[@]+"${SHARE[@]}"}; serve_critic ${SHARE[@]+"${SHARE[@]}"}; }
SAMPLING=(--model "${MODEL:-}" --max-tokens "$(setting trial.max_tokens)")
stage critic-eval "$DRE" critic eval "$OUT/data/test-records.jsonl.gz" --judge "${CRITIC:-}" --judge cells
stage load-test load --limit "$(setting trial.questions)" -o "$OUT/test-questions.jsonl.gz"
stage generate "$DRE" generate "$OUT/test-questions.jsonl.gz" -o "$OUT/samples.jsonl.gz" -n "$(setting trial.samples)" "${SAMPLING[@]}"
stage vote "$DRE" vote "$OUT/samples.jsonl.gz" -o "$OUT/voted.jsonl.gz" --judge "${CRITIC:-}"
stage resample "$DRE" resample "$OUT/test-questions.jsonl.gz" -o "$OUT/resampled.jsonl.gz" --judge "${CRITIC:-}" "${SAMPLING[@]}"
echo "The critic is in $OUT/critic. Serve it with: dre critic serve $OUT/critic" >&2

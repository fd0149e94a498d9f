#!/usr/bin/env bash
# Every stage of a run, with GRPO on all the job's nodes and the rest on the first.
# From the clone, on a file system that all nodes share:
#   scripts/reproduce.sh critic-4b --until fetch      # on the login node, which has the internet
#   ANNOTATOR=vllm:NAME sbatch scripts/grpo.slurm critic-4b [FLAG of `dre train run`...]
# Submit it again to resume. The variables of reproduce.sh apply.
#SBATCH --job-name=dre-train
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=1
#SBATCH --gpus-per-node=8
#SBATCH --cpus-per-task=64
#SBATCH --time=24:00:00
set -euo pipefail
export HF_HUB_OFFLINE=${HF_HUB_OFFLINE:-1}
export RAY_USAGE_STATS_ENABLED=${RAY_USAGE_STATS_ENABLED:-0} VLLM_NO_USAGE_STATS=${VLLM_NO_USAGE_STATS:-1}
# Slurm sets this beside CUDA's variable, in each step too, and verl refuses to start with both.
unset ROCR_VISIBLE_DEVICES

wait_for() {  # WHAT COMMAND...
  local deadline=$((SECONDS + ${RAY_WAIT_SECONDS:-600}))
  until timeout 60 "${@:2}" >/dev/null 2>&1; do
    [ $SECONDS -lt $deadline ] || { echo "error: $1 did not start in time; see RAY_WAIT_SECONDS" >&2; exit 2; }
    sleep 5
  done
}

if [ "$SLURM_JOB_NUM_NODES" -gt 1 ]; then  # on one node, verl starts Ray itself
  BIN=$(dirname "${DRE_VERL_PYTHON:-$PWD/.venv-verl/bin/python}")
  HEAD=$(hostname)  # this script runs on the first node
  WORKERS=$((SLURM_JOB_NUM_NODES - 1))
  export RAY_ADDRESS=$HEAD:6379
  RAY=(env -u ROCR_VISIBLE_DEVICES "$BIN/ray" start --block)
  srun --overlap --nodes=1 --ntasks=1 --nodelist="$HEAD" "${RAY[@]}" --head --port=6379 &
  wait_for "Ray's head" "$BIN/ray" health-check
  srun --overlap --nodes=$WORKERS --ntasks=$WORKERS --exclude="$HEAD" "${RAY[@]}" --address="$RAY_ADDRESS" &
  wait_for "Ray's workers" "$BIN/python" -c "import ray; ray.init(); assert sum(n['Alive'] for n in ray.nodes()) == $SLURM_JOB_NUM_NODES"
fi
scripts/reproduce.sh "${1:-critic-4b}" --set "nodes=$SLURM_JOB_NUM_NODES" "${@:2}"

#!/usr/bin/env bash
# GRPO on several nodes. From the clone, on a file system that all nodes share, after SFT:
#   sbatch scripts/grpo.slurm critic-4b
#SBATCH --job-name=dre-grpo
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=1
#SBATCH --gpus-per-node=8
#SBATCH --cpus-per-task=64
#SBATCH --time=24:00:00
set -euo pipefail
BIN=$(dirname "${DRE_VERL_PYTHON:-$PWD/.venv-verl/bin/python}")
HEAD=$(hostname)  # this script runs on the first node
export RAY_ADDRESS=$HEAD:6379

srun --overlap --nodes=1 --ntasks=1 --nodelist="$HEAD" "$BIN/ray" start --head --port=6379 --block &
until "$BIN/ray" health-check 2>/dev/null; do sleep 5; done
WORKERS=$((SLURM_JOB_NUM_NODES - 1))
srun --overlap --nodes=$WORKERS --ntasks=$WORKERS --exclude="$HEAD" "$BIN/ray" start --address="$RAY_ADDRESS" --block &
until [ "$("$BIN/python" -c 'import ray; ray.init(); print(len(ray.nodes()))' 2>/dev/null | tail -1)" = "$SLURM_JOB_NUM_NODES" ]; do sleep 5; done

DRE_VERL_PYTHON=$BIN/python "$BIN/dre" train grpo "${1:-critic-4b}" --nodes "$SLURM_JOB_NUM_NODES"

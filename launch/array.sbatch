#!/usr/bin/env bash
# A run for each task of a job array, in RUNS/<task>. From the top of the checkout:
#   sbatch --array=1-5 launch/array.sbatch CONFIG.toml RUNS [TRAIN OPTION...]                 task N has seed N
#   sbatch --array=1-5 launch/array.sbatch CONFIG.toml RUNS --sweep FILE [TRAIN OPTION...]    task N takes row N
# A row of FILE has KEY=VALUE settings with blanks between them. Empty lines and those that start with # are no rows.
# Elsewhere than in the checkout, set MANYWING_LAUNCH to the folder of train.sbatch.
#
#SBATCH --job-name=manywing
#SBATCH --array=1-3
#SBATCH --mincpus=2
#SBATCH --time=04:00:00
#SBATCH --signal=B:USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail

if (($# < 2)) || [[ -z ${SLURM_ARRAY_TASK_ID:-} ]]; then
  echo "Usage: sbatch --array=1-N launch/array.sbatch CONFIG.toml RUNS [--sweep FILE] [TRAIN OPTION...]" >&2
  exit 2
fi
task=$SLURM_ARRAY_TASK_ID
arguments=("$1" --out "$2/$task")
shift 2

settings=("seed=$task")
if [[ ${1:-} == --sweep ]]; then
  mapfile -t rows < <(sed -E '1s/^\xEF\xBB\xBF//; s/\r$//; /^\s*(#|$)/d' "${2:?needs a file}")
  if ((task < 1 || task > ${#rows[@]})); then
    echo "$2 has the rows 1 to ${#rows[@]}, and so none for task $task." >&2
    exit 2
  fi
  read -ra settings <<<"${rows[task - 1]}"
  shift 2
fi
arguments+=("$@")
for setting in "${settings[@]}"; do arguments+=(--set "$setting"); done
exec bash "${MANYWING_LAUNCH:-$SLURM_SUBMIT_DIR/launch}/train.sbatch" "${arguments[@]}"

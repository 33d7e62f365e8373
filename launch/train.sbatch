#!/usr/bin/env bash
# Trains under Slurm, and requeues itself until the run is finished. From the top of the checkout:
#   sbatch [SLURM OPTION...] launch/train.sbatch CONFIG.toml --out RUN [TRAIN OPTION...]
# docs/guides/cluster.md explains it and these variables:
#   MANYWING            the program (default: build/manywing where it was submitted, or else on the PATH)
#   MANYWING_LAUNCHER   srun (the default) or mpirun
#
#SBATCH --job-name=manywing
#SBATCH --mincpus=2
#SBATCH --time=04:00:00
#SBATCH --signal=B:USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append
set -uo pipefail

most_idle_jobs=3

run=
arguments=("$@")
for i in "${!arguments[@]}"; do
  case ${arguments[i]} in
    --out) run=${arguments[i + 1]:-} ;;
    --out=*) run=${arguments[i]#--out=} ;;
  esac
done
if [[ -z $run || -z ${SLURM_JOB_ID:-} ]]; then
  echo "Usage: sbatch launch/train.sbatch CONFIG.toml --out RUN [TRAIN OPTION...]" >&2
  exit 2
fi

program=${MANYWING:-$SLURM_SUBMIT_DIR/build/manywing}
[[ -n ${MANYWING:-} || -x $program ]] || program=manywing

# A line "#SBATCH --ntasks" would overrule --ntasks-per-node. Without either, there is a rank for each CPU of the job.
ranks=0
# shellcheck disable=SC2153  # Slurm sets both names
for nodes in ${SLURM_TASKS_PER_NODE//,/ }; do # such as 32(x3),16
  [[ $nodes =~ ^([0-9]+)(\(x([0-9]+)\))?$ ]] && ((ranks += BASH_REMATCH[1] * ${BASH_REMATCH[3]:-1}))
done
ranks=${SLURM_NTASKS:-$ranks}
cpus=${SLURM_CPUS_PER_TASK:-1}

# A job with GPUs has a rank for each of those instead. They share the CPUs.
gpus=${SLURM_GPUS_ON_NODE:-0}
srun_spread=()
mpirun_spread=slot
if ((gpus > 0)) && [[ -z ${SLURM_NTASKS:-}${SLURM_NTASKS_PER_NODE:-} ]]; then
  ranks=$((SLURM_JOB_NUM_NODES * gpus))
  cpus=${SLURM_CPUS_PER_TASK:-$((SLURM_CPUS_ON_NODE > gpus ? SLURM_CPUS_ON_NODE / gpus : 1))}
  srun_spread=(--ntasks-per-node="$gpus")
  mpirun_spread=ppr:$gpus:node
fi

case ${MANYWING_LAUNCHER:-srun} in
  # srun does not inherit --cpus-per-task from sbatch.
  srun)
    launcher=(srun --mpi="${SLURM_MPI_TYPE:-pmix}" --kill-on-bad-exit --ntasks="$ranks" --cpus-per-task="$cpus")
    launcher+=("${srun_spread[@]}")
    ;;
  mpirun)
    launcher=(mpirun -np "$ranks")
    if [[ $(mpirun --version 2>&1) == *"Open MPI"* ]]; then
      export OMPI_MCA_orte_execute_quiet=1
      ((cpus == 1 && gpus == 0)) || launcher+=(--map-by "$mpirun_spread:PE=$cpus")
      ((EUID != 0)) || launcher+=(--allow-run-as-root)
    fi
    ;;
  *)
    echo "MANYWING_LAUNCHER must be srun or mpirun." >&2
    exit 2
    ;;
esac

# Prints the stage and the step of the newest checkpoint, which its name gives.
position() {
  local files=("$run"/checkpoints/*.h5)
  if [[ ${files[-1]} =~ /[0-9]+-([^/]+)-step([0-9]+)\.h5$ ]]; then
    echo "${BASH_REMATCH[1]} ${BASH_REMATCH[2]}"
  else
    echo "${files[-1]##*/} 0"
  fi
}
read -r stage_before step_before < <(position)

# Slurm signals only this shell, and a shell runs traps only while it has no command in the foreground.
job=
warned=0
ended=0
trap 'warned=1; kill -USR1 $job 2>/dev/null' USR1
trap 'ended=1; kill -USR1 $job 2>/dev/null' TERM
"${launcher[@]}" "$program" train "$@" &
job=$!
while kill -0 "$job" 2>/dev/null; do wait "$job"; done
wait "$job"
code=$?

# A warning that comes before the ranks are ready for it kills them. After TERM the job was cancelled, or Slurm requeues it.
if ((ended || !(code == 75 || (warned && code > 128)))); then
  ((code != 0)) || rm -f "$run/.idle-jobs"
  exit "$code"
fi

# A job that is stopped while it still loads its data makes just one step, and so would all its successors.
read -r stage step < <(position)
idle_jobs=0
if [[ $stage == "$stage_before" ]] && ((step <= step_before + 1)); then
  idle_jobs=$(($(cat "$run/.idle-jobs" 2>/dev/null || echo 0) + 1))
fi
mkdir -p "$run"
echo "$((idle_jobs % most_idle_jobs))" >"$run/.idle-jobs"
if ((idle_jobs >= most_idle_jobs)); then
  echo "Not requeued: $idle_jobs jobs in a row were stopped before they got anywhere. Give them more time." >&2
  exit 1
fi

id=${SLURM_ARRAY_JOB_ID:+${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID}
id=${id:-$SLURM_JOB_ID}
if [[ $(squeue --noheader --format=%T --jobs="$id") == RUNNING ]]; then
  echo "Requeueing job $id" >&2
  scontrol requeue "$id"
fi
exit 75

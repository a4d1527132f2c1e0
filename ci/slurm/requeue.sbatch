#!/bin/bash
# Runs a case over as many jobs as it takes. Add your site's options, and have `rheon` on PATH:
#     sbatch --ntasks=4 --gpus-per-node=4 --time=12:00:00 requeue.sbatch CASE.toml [OPTION...]
#SBATCH --job-name=rheon
#SBATCH --cpus-per-task=2
#SBATCH --requeue
#SBATCH --open-mode=append
set -u

readonly STOPPED=75 MAX_REQUEUES=${MAX_REQUEUES:-50} requeues=${SLURM_RESTART_COUNT:-0}

# In a later job, --fresh would remove what the earlier ones did.
if ((requeues > 0)); then
    for argument; do
        shift
        [[ $argument == --fresh ]] || set -- "$@" "$argument"
    done
fi

# Slurm ends a job with SIGTERM. The script must outlive it, or the ranks die in their checkpoint.
trap : TERM
# Without --kill-on-bad-exit=0, the first rank to return 75 may get the others killed, and their status reported.
srun --mpi=pmix --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}" --kill-on-bad-exit=0 --wait=60 rheon run "$@"
status=$?
((status == STOPPED)) || exit "$status"

# scancel gives 75 too, so ask Slurm. It requeues a preempted job by itself.
case $(squeue --noheader --states=all --jobs="$SLURM_JOB_ID" --format='%T %r') in
    RUNNING* | *TimeLimit) ;;
    *) exit "$status" ;;
esac
if ((requeues >= MAX_REQUEUES)); then
    echo "not requeued, as MAX_REQUEUES is $MAX_REQUEUES; submit it again to go on" >&2
    exit "$status"
fi
echo "requeue $((requeues + 1)) of at most $MAX_REQUEUES" >&2
scontrol requeue "$SLURM_JOB_ID"

#!/bin/bash
# Workers for a farm that `rheon run CASE.toml --farm URL --workers 0` has made. Add your site's options, have `rheon`
# on PATH and the password in PGPASSWORD, and give no URL that holds it, as anyone can read a job's arguments:
#     sbatch --array=1-200%50 --gpus=1 --time=4:00:00 farm.sbatch DIR [OPTION...]
# Each job leaves before its time limit, and the array's next takes its place. Those left at the end exit at once.
#SBATCH --job-name=rheon-farm
#SBATCH --cpus-per-task=2
#SBATCH --requeue
#SBATCH --open-mode=append
set -u

# Slurm ends a job with SIGTERM. The script must outlive it, so that the workers can hand in what they hold.
trap : TERM
# Each task is a worker of its own, and one that dies must not take the others with it.
srun --mpi=none --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}" --kill-on-bad-exit=0 --wait=0 rheon farm worker "$@"

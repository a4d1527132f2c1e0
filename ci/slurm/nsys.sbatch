#!/bin/bash
# Profiles a short run with Nsight Systems, leaving rheon-JOB-rank-N.nsys-rep. Have `rheon` and `nsys` on PATH:
#     sbatch --ntasks=4 --gpus-per-node=4 nsys.sbatch CASE.toml --out profile.out --fresh --wall-time 30s
#SBATCH --job-name=rheon-nsys
#SBATCH --time=10
# One core each for stepping, the writer thread and nsys.
#SBATCH --cpus-per-task=3
set -u

readonly STOPPED=75

# No rank may be killed because another ended first: it is still writing its report.
# CPU sampling is off, as it needs permissions that few clusters give. nsys expands %q{...} in each rank.
srun --mpi=pmix --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}" --kill-on-bad-exit=0 --wait=0 \
    nsys profile --trace=cuda,nvtx,mpi --mpi-impl="${MPI_IMPL:-openmpi}" --sample=none --cpuctxsw=none \
    --force-overwrite=true --output="rheon-$SLURM_JOB_ID-rank-%q{SLURM_PROCID}" rheon run "$@"
status=$?
# Stopping at --wall-time is how a profile is meant to end.
exit $((status == STOPPED ? 0 : status))

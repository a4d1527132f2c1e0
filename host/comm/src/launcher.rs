//! What `mpirun` or `srun` told this process.

/// Set by Open MPI's launcher, by MPICH's, and by `srun` (but not in the batch script around it).
const TASK_COUNTS: [&str; 3] = ["OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"];

/// How many processes the launcher started, if one did and says so.
pub fn task_count() -> Option<usize> {
    TASK_COUNTS.iter().find_map(|name| std::env::var(name).ok()?.parse().ok())
}

/// Keeps a child of a launched process from taking itself for one of the ranks.
pub fn start_alone(command: &mut std::process::Command) {
    // UCX would spend 40 ms on hooking its memory, for messages that it never sends.
    command.env(TASK_COUNTS[0], "1").env("UCX_MEM_EVENTS", "no");
}

/// Whether this is the launcher's first process, or the only one. It serves where MPI could not start.
pub fn launched_as_first() -> bool {
    let number = ["OMPI_COMM_WORLD_RANK", "PMI_RANK", "SLURM_PROCID"].iter().find_map(|name| std::env::var(name).ok());
    number.is_none_or(|number| number == "0")
}

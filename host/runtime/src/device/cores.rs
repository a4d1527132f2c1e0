//! A rank's share of its node's cores, and a thread's share of the cache.

use rheon_comm::World;

/// Each core that this rank may run on counts for 1/n, where n ranks may run on it. Collective over `node`.
pub fn share(node: &World) -> usize {
    let mine = allowed();
    let all = node.all_gather(&mine);
    let sharers = |core: usize| all.chunks(mine.len()).filter(|allowed| allowed[core] == 1).count();
    let cores = || (0..mine.len()).filter(|&core| mine[core] == 1);
    let fair = cores().map(|core| 1. / sharers(core) as f64).sum::<f64>() + 1e-9;

    // A container's quota can be lower than its cores, and is shared by all the ranks in it.
    let quota = std::thread::available_parallelism().map_or(1, usize::from);
    let threads = if quota < cores().count() { (fair as usize).min(quota / node.size()) } else { fair as usize };
    threads.max(1)
}

/// For each core, 1 if this process may run on it.
fn allowed() -> Vec<u8> {
    #[cfg(target_os = "linux")]
    if let Ok(set) = rustix::thread::sched_getaffinity(None) {
        return (0..rustix::thread::CpuSet::MAX_CPU).map(|core| set.is_set(core).into()).collect();
    }
    vec![1; std::thread::available_parallelism().map_or(1, usize::from)]
}

/// The bytes that a thread can count on keeping in cache: half its share of the last level.
pub fn cache_per_thread() -> usize {
    const BOUNDS: [usize; 2] = [2 << 20, 8 << 20];
    let read = |name: &str| std::fs::read_to_string(format!("/sys/devices/system/cpu/cpu0/cache/index3/{name}")).ok();
    let share = || {
        let kibibytes: usize = read("size")?.trim().strip_suffix('K')?.parse().ok()?;
        let cores: u32 =
            read("shared_cpu_map")?.chars().filter_map(|digit| digit.to_digit(16)).map(u32::count_ones).sum();
        (kibibytes * 1024 / 2).checked_div(cores as usize)
    };
    share().unwrap_or(0).clamp(BOUNDS[0], BOUNDS[1])
}

//! The memory and disk that a run needs, known before anything is allocated.

use crate::decomposition::{Block, Decomposition};
use crate::device::Device;
use crate::results::FRAMES_IN_FLIGHT;
use crate::{BadInput, Plan};
use anyhow::Result;
use bytesize::ByteSize;
use rheon_comm::World;

/// A generous length for a number in a CSV file.
const BYTES_PER_NUMBER: u64 = 20;
/// Two are kept while a third is written.
const CHECKPOINTS_AT_ONCE: u64 = 3;
/// The neediest rank is sought among this many of the largest blocks.
const BLOCKS_COMPARED: usize = 256;

/// One rank's bytes of memory.
#[derive(Clone, Copy, Debug)]
pub struct Needs {
    /// 0 in a run on the CPU.
    pub gpu: u64,
    /// Frames on their way to the disk; and the state, in a run on the CPU.
    pub host: u64,
}

impl Needs {
    /// For stepping one block, with its outputs and analyses.
    pub fn of(plan: &Plan, block: &Block, on_gpu: bool) -> Self {
        let state = plan.problem.memory(block, on_gpu, &plan.fields());
        let frames =
            plan.outputs.iter().map(|output| output.cut.within(&block.region).total() * output.bytes_per_sample());
        let (largest, all) = frames.fold((0, 0), |(largest, all), bytes| (bytes.max(largest), all + bytes));
        let [observed, analysed] = plan.analysis_bytes().map(|bytes| bytes * block.region.cells());
        let buffers = (all * FRAMES_IN_FLIGHT + analysed) as u64;
        if on_gpu {
            Self { gpu: state + (largest + observed) as u64, host: buffers }
        } else {
            Self { gpu: 0, host: state + buffers }
        }
    }

    /// The most that any rank needs.
    pub fn most(plan: &Plan, split: &Decomposition, on_gpu: bool) -> Self {
        let mut blocks: Vec<_> = split.blocks().collect();
        blocks.sort_by_key(|block| std::cmp::Reverse(block.region.cells()));
        let needs = blocks.iter().take(BLOCKS_COMPARED).map(|block| Self::of(plan, block, on_gpu));
        needs.fold(Self { gpu: 0, host: 0 }, |a, b| Self { gpu: a.gpu.max(b.gpu), host: a.host.max(b.host) })
    }

    /// The bytes that the results will take, for the whole run.
    pub fn disk(plan: &Plan) -> u64 {
        let clock = plan.problem.clock();
        let fields = plan.outputs.iter().map(|output| {
            ((output.cut.0.total() * output.bytes_per_sample()) as u64)
                .saturating_mul(output.schedule.count(clock.steps))
        });
        let numbers: usize = plan.problem.tables().iter().map(|table| table.rows * (table.columns.len() + 2)).sum();
        let state = plan.problem.memory(&Decomposition::whole(plan.problem.grid()), true, &[]);
        let checkpoints =
            if plan.checkpoints == crate::case::Checkpoints::Never { 0 } else { CHECKPOINTS_AT_ONCE * state };
        fields
            .chain([checkpoints])
            .fold(clock.samples.count(clock.steps) * numbers as u64 * BYTES_PER_NUMBER, u64::saturating_add)
    }

    /// The host memory that can be had now, within any limit on this process's control group.
    pub fn host_available() -> u64 {
        let Ok(mut system) = sysinfo::System::new() else { return u64::MAX };
        system.refresh_memory_specifics(sysinfo::MemoryRefreshKind::nothing().with_ram());
        let limit = sysinfo::get_current_pid().ok().and_then(|pid| {
            let only = sysinfo::ProcessesToUpdate::Some(&[pid]);
            system.refresh_processes_specifics(only, false, sysinfo::ProcessRefreshKind::nothing());
            system.process(pid)?.cgroup_limits()
        });
        // A group's page cache counts as used, but gives way; so only what its processes hold is taken off.
        system.available_memory().min(limit.map_or(u64::MAX, |limit| limit.total_memory.saturating_sub(limit.rss)))
    }

    /// Refuses a run whose ranks together need more than their node or GPU has. Collective.
    pub fn check_fit(self, device: &Device, world: &World) -> Result<()> {
        let node = world.node();
        let (identity, free) = match device {
            Device::Gpu(gpu, _) => (gpu.identity()?, gpu.free_memory()?),
            Device::Cpu(_) => ([0; 16], u64::MAX),
        };
        let (identities, needs) = (node.all_gather(&[identity]), node.all_gather(&[[self.gpu, self.host]]));
        let sharing = needs.iter().zip(identities).filter(|(_, other)| *other == identity);
        let on_gpu = [sharing.map(|([gpu, _], _)| gpu).sum(), free];
        let on_host = [needs.iter().map(|[_, host]| host).sum(), Self::host_available()];

        for (what, mine) in [("GPU memory", on_gpu), ("memory", on_host)] {
            if let Some(&[needed, free]) = world.all_gather(&[mine]).iter().find(|[needed, free]| needed > free) {
                let (needed, free) = (ByteSize(needed), ByteSize(free));
                return Err(BadInput(format!(
                    "the case needs {needed} of {what} where {free} is free; \
                     use larger cells, smaller outputs, or more nodes (`rheon check --ranks N` shows each rank's need)"
                ))
                .into());
            }
        }
        Ok(())
    }
}

//! A rank's file: its block in slabs, and then its records. Each chunk is followed by its XXH3 checksum, seeded
//! with the step and the chunk's place, so that a chunk from elsewhere fails too. All is little-endian.

use super::Header;
use crate::device::{Buffer, HostBuffer, Queue};
use crate::{Place, Record, Solver};
use anyhow::{Context, Result, ensure};
use rheon_kernels::grid::{Region, flatten, unflatten};
use std::fs::File;
use std::io::Write;
use std::os::unix::fs::FileExt;
use std::path::Path;
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// Part of the format. A slab holds one array after another, each along x first.
pub const SLAB_CELLS: usize = 1 << 17;
const CHECKSUM_BYTES: usize = size_of::<u64>();

fn file_name(rank: usize) -> String {
    format!("rank-{rank:06}.bin")
}

fn checksum(bytes: &[u8], step: u64, rank: usize, chunk: usize) -> [u8; CHECKSUM_BYTES] {
    xxh3_64_with_seed(bytes, step ^ (rank as u64) << 40 ^ (chunk as u64) << 20).to_le_bytes()
}

/// A slab's room on the device and on the host.
fn buffers(place: Place, bytes: usize) -> Result<(Buffer<u8>, HostBuffer)> {
    Ok((Buffer::zeroed(place.device, bytes)?, HostBuffer::new(place.device, bytes)?))
}

pub fn write(folder: &Path, solver: &mut dyn Solver, place: Place, step: u64) -> Result<()> {
    let (rank, cell_bytes) = (place.world.rank(), solver.state().cell_bytes());
    let slabs = Region::whole(place.block().region.size).slabs(SLAB_CELLS);
    let (on_device, on_host) = buffers(place, cell_bytes * slabs.clone().map(|slab| slab.cells()).max().unwrap_or(0))?;
    let mut file = File::create(folder.join(file_name(rank)))?;
    let mut chunk = 0;
    let mut put = |bytes: &[u8]| {
        chunk += 1;
        file.write_all(bytes).and_then(|()| file.write_all(&checksum(bytes, step, rank, chunk - 1)))
    };
    for slab in slabs {
        let bytes = cell_bytes * slab.cells();
        // SAFETY: both buffers hold the slab, and the host waits before it reads.
        unsafe {
            solver.export(slab, on_device.pointer())?;
            place.device.copy(Queue::Main, on_device.pointer(), on_host.pointer(), bytes)?;
            place.device.finish()?;
            put(&on_host.bytes()[..bytes])?;
        }
    }
    put(bytemuck::cast_slice(&solver.records()?))?;
    Ok(file.sync_all()?)
}

pub fn read(folder: &Path, header: &Header, solver: &mut dyn Solver, place: Place, grid: [usize; 3]) -> Result<()> {
    let (mine, step, state) = (place.block().region, header.progress.step, solver.state());
    ensure!(header.state == state, "it holds {:?}, where this case has {state:?}", header.state);
    let covered: usize = header.blocks().map(|block| block.intersection(mine).cells()).sum();
    ensure!(covered == mine.cells(), "its blocks do not cover the grid");

    let on_device = Buffer::<u8>::zeroed(place.device, state.cell_bytes() * SLAB_CELLS.max(grid[0]).min(mine.cells()))?;
    let (mut records, mut part_bytes) = (Vec::new(), Vec::new());
    for (rank, block) in header.blocks().enumerate().filter(|&(_, block)| touches(mine, block, grid)) {
        let name = file_name(rank);
        let file = File::open(folder.join(&name)).context(name.clone())?;
        let length = file.metadata()?.len();
        let get = |chunk: usize, offset: u64, bytes: usize| -> Result<Vec<u8>> {
            ensure!(offset + (bytes + CHECKSUM_BYTES) as u64 <= length, "{name} is cut short");
            let mut data = vec![0; bytes + CHECKSUM_BYTES];
            file.read_exact_at(&mut data, offset).context(name.clone())?;
            let stored = data.split_off(bytes);
            ensure!(stored == checksum(&data, step, rank, chunk), "{name} fails its checksum");
            Ok(data)
        };

        let (mut offset, mut chunks) = (0, 0);
        for slab in block.slabs(SLAB_CELLS) {
            let (part, bytes) = (slab.intersection(mine), state.cell_bytes() * slab.cells());
            if part.cells() > 0 {
                part_bytes.clear();
                for array in get(chunks, offset, bytes)?.chunks(state.value_bytes * slab.cells()) {
                    for first in part.with_range(0, part.start[0]..part.start[0] + 1).iter() {
                        let index = flatten(slab.relative(first), slab.size);
                        part_bytes.extend(&array[state.value_bytes * index..][..state.value_bytes * part.size[0]]);
                    }
                }
                on_device.write(place.device, &part_bytes)?;
                // SAFETY: the buffer holds the part, and the next write waits for the kernel.
                unsafe {
                    solver.import(step, Region { start: mine.relative(part.start), ..part }, on_device.pointer())?
                };
            }
            (offset, chunks) = (offset + (bytes + CHECKSUM_BYTES) as u64, chunks + 1);
        }
        let rest = length.saturating_sub(offset + CHECKSUM_BYTES as u64) as usize;
        let theirs: Vec<Record> = bytemuck::pod_collect_to_vec(&get(chunks, offset, rest)?);
        let cell_of = |record: &Record| Region { start: unflatten(record.cell as usize, grid), size: [1; 3] };
        let is_mine = |record: &Record| record.cell == Record::EVERYWHERE || touches(mine, cell_of(record), grid);
        records.extend(theirs.into_iter().filter(is_mine));
    }
    solver.resume(step, records)
}

/// Whether two regions overlap or lie side by side, across the grid's faces too.
fn touches(one: Region, other: Region, grid: [usize; 3]) -> bool {
    (0..3).all(|axis| {
        let wraps = |low: Region, high: Region| low.start[axis] == 0 && high.end(axis) == grid[axis];
        (one.start[axis] <= other.end(axis) && other.start[axis] <= one.end(axis))
            || wraps(one, other)
            || wraps(other, one)
    })
}

//! Numbering events: through the files in their order, and within a file in the order of their keys.
//!
//! An event is a key that any table of its file has, so a row with no parent gets a number like any other.

use crate::scan::{check_key, row_by_row};
use crate::store::Table;
use crate::values::{Values, each, positions};
use anyhow::{Context, Result};
use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;

const BLOCK_ROWS: usize = 1 << 16;

/// The keys of each run of rows that agree in them, and where each run starts.
fn runs(keys: &[Values]) -> (Vec<i128>, Vec<u32>) {
    let mut is_new = vec![false; keys[0].len()];
    is_new[0] = true;
    for key in keys {
        each!(integer items in key => is_new[1..].iter_mut().zip(items.array_windows()).for_each(|(is_new, [a, b])| *is_new |= a != b),
            _ => unreachable!("keys are integers"));
    }
    let starts = positions(&is_new);
    (row_by_row(&keys.iter().map(|key| key.take(&starts, 1)).collect::<Vec<_>>()), starts)
}

/// Adds the keys of a table, which are its columns, to a sorted list of distinct keys.
pub fn add_events(events: &mut Vec<i128>, table: &mut Table) -> Result<()> {
    table.columns.iter().try_for_each(check_key)?;
    let (depth, rows) = (table.columns.len(), table.rows());
    for block in (0..rows).step_by(BLOCK_ROWS).map(|start| start..rows.min(start + BLOCK_ROWS)) {
        table.load(|_| true, block.clone())?;
        events.extend(runs(&table.columns.iter().map(|column| column.get(block.clone())).collect::<Vec<_>>()).0);
    }
    let mut sorted: Vec<_> = events.chunks(depth).collect();
    sorted.sort();
    sorted.dedup();
    *events = sorted.concat();
    Ok(())
}

/// Every file's list, one after another, in a file that all ranks read. An event's number is its place there.
pub struct Events {
    pub lists: File,
    pub depth: usize,
}

impl Events {
    fn read(&self, events: Range<usize>) -> Result<Vec<i128>> {
        let mut keys = vec![0i128; events.len() * self.depth];
        let at = events.start * self.depth * size_of::<i128>();
        self.lists
            .read_exact_at(bytemuck::cast_slice_mut(&mut keys), at as u64)
            .context("cannot read the list of events back")?;
        Ok(keys)
    }

    fn place(&self, mut among: Range<usize>, key: &[i128]) -> Result<usize> {
        while among.len() > 1 {
            let middle = among.start.midpoint(among.end);
            among = if *self.read(middle..middle + 1)? <= *key { middle..among.end } else { among.start..middle };
        }
        Ok(among.start)
    }

    /// The numbers of some rows of the file whose events are `own`.
    pub fn numbers(&self, own: Range<usize>, keys: &[Values]) -> Result<Vec<i64>> {
        let (count, (keys, starts)) = (keys[0].len(), runs(keys));
        let runs = || keys.chunks(self.depth);
        let (least, greatest) = runs().min().zip(runs().max()).expect("there are rows");
        let first = self.place(own.clone(), least)?;
        let near = self.read(first..self.place(own, greatest)? + 1)?;
        let (near, mut numbers): (Vec<_>, _) = (near.chunks(self.depth).collect(), Vec::with_capacity(count));
        for (key, end) in runs().zip(starts[1..].iter().map(|&next| next as usize).chain([count])) {
            let place = near.binary_search(&key).ok().context("it changed while it was read")?;
            numbers.resize(end, (first + place) as i64);
        }
        Ok(numbers)
    }
}

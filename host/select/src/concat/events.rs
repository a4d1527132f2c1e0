//! Numbering events: through the files in their order, and within a file in the order of their keys.
//!
//! An event is a key that any table of its file has, so a row with no parent gets a number like any other.

use crate::scan::{check_key, row_by_row};
use crate::store::Table;
use crate::values::Values;
use anyhow::{Context, Result};
use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;

const BLOCK_ROWS: usize = 1 << 16;

/// Adds the keys of a table, which are its columns, to a sorted list of distinct keys.
pub fn add_events(events: &mut Vec<i128>, table: &mut Table) -> Result<()> {
    table.columns.iter().try_for_each(check_key)?;
    let (depth, rows) = (table.columns.len(), table.rows());
    for block in (0..rows).step_by(BLOCK_ROWS).map(|start| start..rows.min(start + BLOCK_ROWS)) {
        table.load(|_| true, block.clone())?;
        let keys = row_by_row(&table.columns.iter().map(|column| column.get(block.clone())).collect::<Vec<_>>());
        for key in keys.chunks(depth) {
            if !events.ends_with(key) {
                events.extend(key);
            }
        }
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
        self.lists.read_exact_at(bytemuck::cast_slice_mut(&mut keys), at as u64).context("cannot read the list of events back")?;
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
        let keys = row_by_row(keys);
        let rows = || keys.chunks(self.depth);
        let (least, greatest) = rows().min().zip(rows().max()).expect("there are rows");
        let first = self.place(own.clone(), least)?;
        let near = self.read(first..self.place(own, greatest)? + 1)?;
        let (near, mut place): (Vec<_>, _) = (near.chunks(self.depth).collect(), 0);
        let number = |key: &[i128]| {
            if near[place] != key {
                place = near.binary_search(&key).ok().context("it changed while it was read")?;
            }
            Ok((first + place) as i64)
        };
        rows().map(number).collect()
    }
}

//! A table in the order of its keys: searches in it, and a cursor that checks that order as it goes.

use crate::store::{Column, Table};
use crate::values::{Values, each};
use anyhow::{Result, bail, ensure};
use std::cmp::Ordering;
use std::ops::Range;

/// The most rows of one table that may have the same keys.
const MOST_ALIKE: usize = 1 << 28;

/// The type of an empty table's column is often arbitrary.
pub fn check_key(Column { name, kind, rows, .. }: &Column) -> Result<()> {
    let is_fit = *rows == 0 || (kind.width() == 1 && kind.element.no_values().is_integer());
    ensure!(is_fit, "the key `{name}` holds {kind}, but a key must be one integer");
    Ok(())
}

pub struct Keyed {
    pub table: Table,
    /// Among the table's columns.
    keys: Vec<usize>,
    /// The first row that may yet be needed.
    pub next: usize,
    /// The rows before this one, from where the cursor started, are in order.
    checked: usize,
    /// How many rows it takes in at once.
    pub reach: usize,
}

impl Keyed {
    pub fn new(table: Table, keys: Vec<usize>, reach: usize) -> Result<Self> {
        keys.iter().try_for_each(|&key| check_key(&table.columns[key]))?;
        Ok(Self { table, keys, next: 0, checked: 1, reach })
    }

    pub fn depth(&self) -> usize {
        self.keys.len()
    }

    pub fn start_at(&mut self, row: usize) {
        (self.next, self.checked) = (row, row + 1);
    }

    /// Of rows that are loaded.
    pub fn keys(&self, rows: Range<usize>) -> Vec<Values<'_>> {
        self.keys.iter().map(|&key| self.table.columns[key].get(rows.clone())).collect()
    }

    fn loaded_part(&self, key: usize, row: usize) -> i128 {
        each!([U8 U16 U32 U64 I8 I16 I32 I64] items in self.table.columns[self.keys[key]].get(row..row + 1) => items[0].into(),
            _ => unreachable!("keys are integers"))
    }

    fn part(&mut self, key: usize, row: usize) -> Result<i128> {
        self.table.columns[self.keys[key]].load(row..row + 1)?;
        Ok(self.loaded_part(key, row))
    }

    pub fn key(&mut self, row: usize) -> Result<Vec<i128>> {
        (0..self.depth()).map(|key| self.part(key, row)).collect()
    }

    /// As in "run 7, evt 12", for a row that is loaded.
    pub fn describe(&self, row: usize) -> String {
        let name = |key: usize| {
            let name = &self.table.columns[self.keys[key]].name;
            name.strip_prefix(&format!("{}.", self.table.name)).unwrap_or(name)
        };
        (0..self.depth())
            .map(|key| format!("{} {}", name(key), self.loaded_part(key, row)))
            .collect::<Vec<_>>()
            .join(", ")
    }

    /// By the keys that both have. It reads no more of them than it must.
    fn compare(&mut self, row: usize, sought: &[i128]) -> Result<Ordering> {
        for (key, sought) in sought.iter().enumerate().take(self.depth()) {
            match self.part(key, row)?.cmp(sought) {
                Ordering::Equal => {}
                order => return Ok(order),
            }
        }
        Ok(Ordering::Equal)
    }

    /// The first of `rows` whose order with `sought` is not `passed`, or their end.
    pub fn first_past(
        &mut self,
        mut rows: Range<usize>,
        sought: &[i128],
        passed: fn(Ordering) -> bool,
    ) -> Result<usize> {
        while !rows.is_empty() {
            let middle = rows.start.midpoint(rows.end);
            rows = if passed(self.compare(middle, sought)?) { middle + 1..rows.end } else { rows.start..middle };
        }
        Ok(rows.start)
    }

    /// The same in the whole table, working outwards from a guess so as to decompress few chunks.
    pub fn search(&mut self, guess: usize, sought: &[i128], passed: fn(Ordering) -> bool) -> Result<usize> {
        let (mut rows, mut probe, mut stride) = (0..self.table.rows(), guess, 1);
        while rows.contains(&probe) {
            if passed(self.compare(probe, sought)?) {
                (rows.start, probe) = (probe + 1, probe + stride);
            } else {
                (rows.end, probe) = (probe, probe.wrapping_sub(stride));
            }
            stride *= 4;
        }
        self.first_past(rows, sought, passed)
    }

    /// Loads the keys of the next rows, and makes sure of their order.
    pub fn look_ahead(&mut self) -> Result<Range<usize>> {
        let rows = self.next..self.table.rows().min(self.next + self.reach);
        let keys = &self.keys;
        self.table.load(|column| keys.contains(&column), rows.start.min(self.checked - 1)..rows.end)?;
        if rows.end > self.checked {
            let first = self.checked - 1;
            if let Some(row) = first_fall(&self.keys(first..rows.end)).map(|row| first + row) {
                bail!(
                    "`{}` is not in the order of its keys: row {row} has {}, and the next has {}\n\
                     help: name all the keys, the slowest first. If Rheon made this file of several, \
                     start with its sequence column, whose name ends in `.seq`",
                    self.table.name,
                    self.describe(row),
                    self.describe(row + 1)
                );
            }
            self.checked = rows.end;
        }
        Ok(rows)
    }

    /// Takes in more rows from now on, because all that were looked at belong together.
    pub fn reach_further(&mut self) -> Result<()> {
        let (name, key) = (&self.table.name, self.describe(self.next));
        ensure!(self.reach < MOST_ALIKE, "`{name}` has more than 2^28 rows for {key}; do --keys tell events apart?");
        self.reach *= 2;
        Ok(())
    }

    /// Passes over the rows before `key`.
    pub fn skip_to(&mut self, key: &[i128]) -> Result<()> {
        loop {
            let rows = self.look_ahead()?;
            self.next = self.first_past(rows.clone(), key, Ordering::is_lt)?;
            if self.next < rows.end || rows.is_empty() {
                return Ok(());
            }
        }
    }

    /// Checks the order as far as this row, from which another cursor starts.
    pub fn check_through(&mut self, row: usize) -> Result<()> {
        while self.depth() > 0 && self.checked < self.table.rows().min(row + 1) {
            self.next = self.checked;
            self.look_ahead()?;
        }
        Ok(())
    }
}

/// The first row whose keys are above those of the next.
fn first_fall(keys: &[Values]) -> Option<usize> {
    fn add<T: Ord>(items: &[T], falls: &mut [bool]) {
        for (falls, (this, next)) in falls.iter_mut().zip(items.iter().zip(&items[1..])) {
            *falls = (this > next) | ((this == next) & *falls);
        }
    }
    let mut falls = vec![false; keys.first()?.len() - 1];
    keys.iter()
        .rev()
        .for_each(|key| each!(integer items in key => add(items, &mut falls), _ => unreachable!("keys are integers")));
    bytemuck::cast_slice::<bool, u8>(&falls).contains(&1).then(|| falls.iter().take_while(|falls| !**falls).count())
}

//! One pass over a part of a file, in blocks of records with their rows of other tables.
//!
//! A part is a range of fractions of the file. Its ends move to the start of an event in the main table, and a search
//! for that event's keys finds them in the others. Neighbours so agree on their border without a word.

mod join;
mod keyed;

pub use join::{Join, NO_ROW, row_by_row};
pub use keyed::check_key;

use crate::cuts::Program;
use crate::store::{Column, Table};
use crate::values::Values;
use anyhow::Result;
use hdf5::File;
use keyed::Keyed;
use std::cmp::Ordering;
use std::ops::Range;

/// So that a block's intermediate values stay in the cache.
const BLOCK_ROWS: usize = 1 << 13;
const BLOCK_BYTES: usize = 4 << 20;
/// How many times as many rows another table may bring to a block.
const FAN_OUT: usize = 4;
/// Of a record and one of its rows, unless a single record has more.
const BLOCK_PAIRS: usize = 1 << 18;

pub struct TableUse {
    pub name: String,
    pub columns: Vec<String>,
    /// The columns after so many are opened only if a row of theirs is asked for.
    pub always_read: usize,
    /// Among the columns.
    pub keys: Vec<usize>,
    /// Whether an expression mixes its rows' values with their records'.
    pub is_paired: bool,
}

impl TableUse {
    pub fn new(name: &str) -> Self {
        Self { name: name.into(), columns: Vec::new(), always_read: 0, keys: Vec::new(), is_paired: false }
    }

    /// Returns its number.
    pub fn use_column(&mut self, name: &str) -> usize {
        self.columns.iter().position(|column| column == name).unwrap_or_else(|| {
            self.columns.push(name.into());
            self.columns.len() - 1
        })
    }

    pub fn use_keys(&mut self, keys: &[String]) {
        self.keys = keys.iter().map(|key| self.use_column(key)).collect();
    }

    fn open(&self, file: &File, most_rows: usize) -> Result<Keyed> {
        let mut table = Table::open(file, &self.name)?;
        table.add(&self.columns[..self.always_read.max(1)])?;
        let row_bytes: usize = table.columns.iter().map(|column| column.kind.row_bytes()).sum();
        Keyed::new(table, self.keys.clone(), (BLOCK_BYTES / row_bytes).clamp(2, most_rows))
    }
}

/// What is read and computed. The first table's rows are the records, and it needs keys only if there are others.
pub struct Scan {
    pub tables: Vec<TableUse>,
    pub program: Program,
    /// Records that agree in so many keys stay in one part.
    pub unbroken_keys: usize,
}

/// Some records, with their rows of the other tables.
pub struct Block<'a> {
    scan: &'a Scan,
    tables: Vec<Keyed>,
    rows: Vec<Range<usize>>,
    /// Of each table but the first.
    joins: Vec<Join>,
    /// Each table's first row that `new_rows_of` has not passed.
    claimed: Vec<usize>,
}

impl Scan {
    /// A block of no records, from which types can be learnt.
    pub fn open<'a>(&'a self, file: &File) -> Result<Block<'a>> {
        let open = |(number, table): (usize, &TableUse)| {
            table.open(file, if number == 0 { BLOCK_ROWS } else { FAN_OUT * BLOCK_ROWS })
        };
        let tables: Vec<_> = self.tables.iter().enumerate().map(open).collect::<Result<_>>()?;
        Ok(Block {
            scan: self,
            rows: vec![0..0; tables.len()],
            claimed: vec![0; tables.len()],
            joins: tables[1..].iter().map(|_| Join::default()).collect(),
            tables,
        })
    }

    /// Hands each block of a part to `visit`, with the fraction of the file that is done after it.
    pub fn run(
        &self,
        file: &File,
        part: Range<f64>,
        mut visit: impl FnMut(&mut Block, f64) -> Result<()>,
    ) -> Result<()> {
        let mut block = self.open(file)?;
        // In this order, the chunks that the search leaves loaded are the first to be needed.
        let (ends, starts) = (block.borders(part.end)?, block.borders(part.start)?);
        block.tables.iter_mut().zip(starts).for_each(|(table, start)| table.start_at(start));
        while block.tables[0].next < ends[0] {
            block.advance(ends[0])?;
            let done = block.rows[0].end as f64 / block.tables[0].table.rows() as f64;
            visit(&mut block, done)?;
        }
        // Rows with no record count too: out of order, they could hide some that have one.
        block.tables.iter_mut().zip(ends).try_for_each(|(table, end)| table.check_through(end))
    }
}

impl Block<'_> {
    pub fn records(&self) -> usize {
        self.rows[0].len()
    }

    pub fn name(&self, table: usize) -> &str {
        &self.scan.tables[table].name
    }

    pub fn join(&self, table: usize) -> &Join {
        &self.joins[table - 1]
    }

    /// These records' rows of a table, but for those that an earlier call gave.
    pub fn new_rows_of(&mut self, table: usize, records: &[u32]) -> Vec<u32> {
        let start = self.rows[table].start;
        let rows = self.join(table).rows_of(records, self.claimed[table].saturating_sub(start) as u32);
        rows.last().into_iter().for_each(|&last| self.claimed[table] = start + last as usize + 1);
        rows
    }

    pub fn empty_tables(&self) -> usize {
        self.tables.iter().filter(|keyed| keyed.table.rows() == 0).count()
    }

    /// A record's keys.
    pub fn describe(&self, record: usize) -> String {
        self.tables[0].describe(self.rows[0].start + record)
    }

    /// One that is always read.
    pub fn column(&self, table: usize, column: usize) -> (&Column, Values<'_>) {
        let column = &self.tables[table].table.columns[column];
        (column, column.get(self.rows[table].clone()))
    }

    /// Opens the rest of a table's columns.
    pub fn all_columns(&mut self, table: usize) -> Result<&mut [Column]> {
        let opened = &mut self.tables[table].table;
        opened.add(&self.scan.tables[table].columns[opened.columns.len()..])?;
        Ok(&mut opened.columns)
    }

    /// Some columns at these of the block's rows, which ascend. Chunks with none of them are mostly left unread.
    pub fn fetch(&mut self, table: usize, columns: &[usize], rows: &[u32]) -> Result<Vec<Values<'static>>> {
        self.all_columns(table)?;
        let (start, table) = (self.rows[table].start, &mut self.tables[table].table);
        let span = rows
            .first()
            .zip(rows.last())
            .map_or(0..0, |(&first, &last)| start + first as usize..start + last as usize + 1);
        table.load(|column| columns.contains(&column), span.clone())?;
        let within: Vec<_> = rows.iter().map(|row| row - rows[0]).collect();
        Ok(columns
            .iter()
            .map(|&column| &table.columns[column])
            .map(|column| column.get(span.clone()).take(&within, column.kind.width()))
            .collect())
    }

    /// The share of the file that the longest chunk covers.
    pub fn chunk_fraction(&self) -> f64 {
        let columns = self.tables.iter().flat_map(|keyed| &keyed.table.columns).filter(|column| column.rows > 0);
        columns.map(|column| column.chunk_rows as f64 / column.rows as f64).fold(0., f64::max).min(1.)
    }

    /// Each table's row at a fraction of the file.
    fn borders(&mut self, fraction: f64) -> Result<Vec<usize>> {
        let (main, others) = self.tables.split_first_mut().expect("there is a main table");
        let guess = |keyed: &Keyed| (keyed.table.rows() as f64 * fraction) as usize;
        let mut row = guess(main);
        if (1..main.table.rows()).contains(&row) && !others.is_empty() {
            let event = main.key(row - 1)?;
            row = main.search(row, &event[..self.scan.unbroken_keys], Ordering::is_le)?;
        }
        let key = (row < main.table.rows() && fraction > 0.).then(|| main.key(row)).transpose()?;
        let border = |other: &mut Keyed| match &key {
            Some(key) => other.search(guess(other), key, Ordering::is_lt),
            None => Ok(if fraction > 0. { other.table.rows() } else { 0 }),
        };
        [Ok(row)].into_iter().chain(others.iter_mut().map(border)).collect()
    }

    /// Moves on to the next records before the row `limit`.
    fn advance(&mut self, limit: usize) -> Result<()> {
        let (main, others) = self.tables.split_first_mut().expect("there is a main table");
        let mut records = main.next..limit.min(main.next + main.reach);
        self.rows.clear();
        self.joins.clear();
        if !others.is_empty() {
            main.look_ahead()?;
            for other in others.iter_mut() {
                records.end = covered(main, records.clone(), other)?;
            }
            let last = main.key(records.end - 1)?;
            for (other, used) in others.iter_mut().zip(&self.scan.tables[1..]) {
                let ahead = other.look_ahead()?;
                let rows = ahead.start..other.first_past(ahead, &last, Ordering::is_le)?;
                let join = Join::new(&main.keys(records.clone()), &other.keys(rows.clone()));
                if used.is_paired {
                    records.end = records.start + join.records_within(BLOCK_PAIRS);
                }
                self.joins.push(join);
                self.rows.push(rows);
            }
            self.joins.iter_mut().for_each(|join| join.keep_first(records.len()));
        }
        main.next = records.end;
        self.rows.insert(0, records);
        let mut tables = self.tables.iter_mut().zip(&self.scan.tables).zip(&self.rows);
        tables.try_for_each(|((keyed, used), rows)| keyed.table.load(|column| column < used.always_read, rows.clone()))
    }
}

/// The end of those `records` whose rows of `other` are all within its reach. There is at least one.
fn covered(main: &mut Keyed, records: Range<usize>, other: &mut Keyed) -> Result<usize> {
    other.skip_to(&main.key(records.start)?)?;
    loop {
        let ahead = other.look_ahead()?;
        if ahead.end == other.table.rows() {
            return Ok(records.end);
        }
        let end = main.first_past(records.clone(), &other.key(ahead.end - 1)?, Ordering::is_lt)?;
        if end > records.start {
            return Ok(end);
        }
        other.reach_further()?;
        // Many records may share those rows, and each block goes over them again.
        main.reach *= 2;
    }
}

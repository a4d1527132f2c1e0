//! Matching a block's records with the rows of another table. The keys of both are in order.

use crate::values::{Values, each};
use std::cell::OnceCell;
use std::ops::Range;

pub const NO_ROW: u32 = u32::MAX;

/// Each record's range of rows. Records with the same keys share theirs.
#[derive(Default)]
pub struct Join {
    starts: Vec<u32>,
    ends: Vec<u32>,
    pub rows: usize,
    pairs: OnceCell<Box<Pairs>>,
}

/// Each record with each of its rows.
pub struct Pairs {
    pub records: Vec<u32>,
    pub rows: Vec<u32>,
    /// Each record's range of pairs.
    pub join: Join,
}

impl Join {
    /// From columns of integers. The records may have more of them.
    pub fn new(records: &[Values], rows: &[Values]) -> Self {
        let (records, count) = (&records[..rows.len()], rows[0].len());
        if count == 0 {
            let none = vec![0; records[0].len()];
            return Self { starts: none.clone(), ends: none, ..Self::default() };
        }
        let (starts, ends) = match packed([records, rows]) {
            Some([records, rows]) => merge(&records, &rows),
            None => {
                let [records, others] = [records, rows].map(row_by_row);
                merge(&records.chunks(rows.len()).collect::<Vec<_>>(), &others.chunks(rows.len()).collect::<Vec<_>>())
            }
        };
        Self { starts, ends, rows: count, pairs: OnceCell::new() }
    }

    pub fn ranges(&self) -> impl Iterator<Item = Range<usize>> {
        self.starts.iter().zip(&self.ends).map(|(&start, &end)| start as usize..end as usize)
    }

    /// Each record's row or `NO_ROW`, or else the first record that has several.
    pub fn only_rows(&self) -> Result<Vec<u32>, usize> {
        match self.ranges().position(|rows| rows.len() > 1) {
            Some(record) => Err(record),
            None => Ok(self.ranges().map(|rows| if rows.is_empty() { NO_ROW } else { rows.start as u32 }).collect()),
        }
    }

    /// A value for each record, worked out once for those that share their rows.
    pub fn map<T: Copy>(&self, work: impl Fn(Range<usize>) -> T) -> impl Iterator<Item = T> {
        let mut last = (0..0, work(0..0));
        self.ranges().map(move |rows| {
            if rows != last.0 {
                last = (rows.clone(), work(rows));
            }
            last.1
        })
    }

    /// The rows of these records from `first` on, each once.
    pub fn rows_of(&self, records: &[u32], first: u32) -> Vec<u32> {
        let mut rows = Vec::new();
        for &record in records {
            let first_new = rows.last().map_or(first, |&last: &u32| last + 1);
            rows.extend(self.starts[record as usize].max(first_new)..self.ends[record as usize]);
        }
        rows
    }

    /// How many of the first records have no more than so many pairs, but at least one.
    pub fn records_within(&self, pairs: usize) -> usize {
        let mut total = 0;
        let fits = |rows: &Range<usize>| {
            total += rows.len();
            total <= pairs
        };
        self.ranges().take_while(fits).count().max(1)
    }

    pub fn keep_first(&mut self, records: usize) {
        self.starts.truncate(records);
        self.ends.truncate(records);
    }

    pub fn pairs(&self) -> &Pairs {
        self.pairs.get_or_init(|| {
            let (mut records, mut rows, mut join) = (Vec::new(), Vec::new(), Join::default());
            for (record, own) in (0..).zip(self.ranges()) {
                join.starts.push(rows.len() as u32);
                rows.extend(own.start as u32..own.end as u32);
                records.resize(rows.len(), record);
                join.ends.push(rows.len() as u32);
            }
            join.rows = rows.len();
            Box::new(Pairs { records, rows, join })
        })
    }
}

/// Each row's keys together.
pub fn row_by_row(keys: &[Values]) -> Vec<i128> {
    let columns: Vec<_> = keys.iter().filter_map(Values::integers).collect();
    (0..keys[0].len()).flat_map(|row| columns.iter().map(move |column| column[row])).collect()
}

/// Each row's keys in one word, if they vary by no more than 64 bits together. Within a block they nearly always do.
fn packed(tables: [&[Values]; 2]) -> Option<[Vec<u64>; 2]> {
    fn bounds<T: Copy + Ord + Into<i128>>(items: &[T]) -> Option<(i128, i128)> {
        let (low, high) =
            items.iter().fold((*items.first()?, items[0]), |(low, high), &item| (low.min(item), high.max(item)));
        Some((low.into(), high.into()))
    }
    let (mut words, mut used) = (tables.map(|keys| vec![0u64; keys[0].len()]), 0);
    for key in (0..tables[0].len()).rev() {
        let [a, b] = tables.map(|keys| each!(integer items in &keys[key] => bounds(items), _ => None));
        let (low, high) = (a?.0.min(b?.0), a?.1.max(b?.1));
        let (shift, bits) = (used, i128::BITS - (high - low).leading_zeros());
        used += bits;
        if used > u64::BITS {
            return None;
        }
        for (words, keys) in words.iter_mut().zip(tables).filter(|_| bits > 0) {
            each!([U8 U16 U32 I8 I16 I32 I64 Wide] items in &keys[key] => add_key(words, items.iter().map(|&item| item as u64), low, shift),
                Values::U64(items) => add_key(words, items.iter().copied(), low, shift),
                _ => return None);
        }
    }
    Some(words)
}

fn add_key(words: &mut [u64], keys: impl Iterator<Item = u64>, low: i128, shift: u32) {
    words.iter_mut().zip(keys).for_each(|(word, key)| *word |= key.wrapping_sub(low as u64) << shift);
}

/// How many rows come before each record, and how many do not come after it.
fn merge<K: Ord>(records: &[K], rows: &[K]) -> (Vec<u32>, Vec<u32>) {
    let (mut starts, mut ends) = (vec![0; records.len()], vec![0; records.len()]);
    let is_regular = records == rows && records.is_sorted_by(|a, b| a < b);
    if is_regular {
        return ((0..records.len() as u32).collect(), (1..=records.len() as u32).collect());
    }
    // Neither walk branches on the keys, and each fills the other's wait for memory.
    let (mut a, mut b) = ((0, 0), (0, 0));
    let advance = |(record, row): &mut (usize, usize), found: &mut [u32], is_passed: fn(&K, &K) -> bool| {
        let goes_on = *record < records.len();
        if goes_on {
            let passes = rows.get(*row).is_some_and(|key| is_passed(key, &records[*record]));
            found[*record] = *row as u32;
            (*record, *row) = (*record + usize::from(!passes), *row + usize::from(passes));
        }
        goes_on
    };
    while advance(&mut a, &mut starts, K::lt) | advance(&mut b, &mut ends, K::le) {}
    (starts, ends)
}

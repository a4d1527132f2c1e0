//! Tables of millions of rows, read a part at a time on all threads.

use std::io;
use std::ops::Range;
use std::path::Path;

use rayon::prelude::*;

use super::layout::{Layout, is_whole_number};
use super::lines::{self, Lines};
use super::number::{Marks, number};
use super::rows::{self, Row, Rows, Separator};
use super::{Allowed, Column, Fault, Table, TableError};

/// The start of a [`LongTable`], which shows its separator, its headings, its decimal mark and its first row.
pub const MAX_HEAD_BYTES: u64 = 64 << 10;
/// What one thread reads at a time.
const PART_BYTES: u64 = 256 << 10;
/// Each thread reads about this many parts before their numbers are handed on.
const PARTS_AT_ONCE: u64 = 16;

/// As a [`Table`], but of any length. It may also have blanks between its columns, one column, or no rows.
pub struct LongTable {
    lines: Lines,
    layout: Layout,
    marks: Marks,
    /// The byte at which the first row of numbers starts.
    start: u64,
}

impl LongTable {
    /// Reads the head alone.
    pub fn open(path: &Path) -> Result<Self, TableError> {
        let file = path.display().to_string();
        let unreadable = |error| TableError::unreadable(&file, error);
        let lines = Lines::open(path).map_err(unreadable)?;
        let (_, head) = lines.starting_in(0..MAX_HEAD_BYTES).map_err(unreadable)?;
        let layout = Layout::of(&file, &rows::decode(&head), head.len() as u64 == lines.length)?;
        let mut starts = [0].into_iter().chain(lines::ends(&head));
        let start = layout.head.rows.first().and_then(|row| starts.nth(row.line - 1)).unwrap_or(head.len());
        Ok(Self { lines, marks: Marks::of(&layout.head.rows), layout, start: start as u64 })
    }

    /// The first rows, with every column that has a heading or numbers.
    pub fn head(&self) -> &Table {
        &self.layout.head
    }

    /// Whether it has no rows.
    pub fn is_empty(&self) -> bool {
        self.head().rows.is_empty()
    }

    /// Whether its first rows read as two whole numbers, and as well as one with a decimal comma.
    pub fn may_have_decimal_commas(&self) -> bool {
        let Layout { head, separator, width, .. } = &self.layout;
        *width == 2 && super::layout::may_have_decimal_commas(&head.rows, *separator)
    }

    /// The columns of numbers, without the unnamed one in which pandas and R number the rows.
    pub fn numeric_columns(&self) -> &[Column] {
        &self.layout.numeric
    }

    /// Whether the head has rising whole numbers in a column, as ids are, and fractions in another.
    pub fn seems_to_count_rows(&self, column: &Column) -> bool {
        let cells =
            |column: &Column| self.head().rows.iter().map(|row| row.cell(column.number - 1)).collect::<Vec<_>>();
        let is_whole = |column: &Column| cells(column).into_iter().all(is_whole_number);
        let rises = cells(column).into_iter().map(number).is_sorted_by(|one, next| one < next);
        self.head().rows.len() > 2 && rises && is_whole(column) && !self.numeric_columns().iter().all(is_whole)
    }

    /// How many bytes the rows take.
    pub fn bytes(&self) -> u64 {
        self.lines.length - self.start
    }

    /// Reads the rows that start within a range of [`Self::bytes`]. `take` gets their numbers in `columns`, row
    /// after row, many rows at a time.
    pub fn read(
        &self,
        bytes: Range<u64>,
        columns: &[(&Column, Allowed)],
        mut take: impl FnMut(&[f64]),
    ) -> Result<(), TableError> {
        let cut = |range: Range<u64>, size: u64| {
            range.clone().step_by(size as usize).map(move |from| from..range.end.min(from + size))
        };
        let batch_bytes = PART_BYTES * PARTS_AT_ONCE * rayon::current_num_threads() as u64;
        for batch in cut(self.start + bytes.start..self.start + bytes.end, batch_bytes) {
            let parts: Vec<_> = cut(batch, PART_BYTES).collect();
            for numbers in parts.into_par_iter().map(|part| self.read_part(part, columns)).collect::<Vec<_>>() {
                take(&numbers.map_err(|failure| self.explain(failure))?);
            }
        }
        Ok(())
    }

    fn read_part(&self, part: Range<u64>, columns: &[(&Column, Allowed)]) -> Result<Vec<f64>, Failure> {
        let (start, bytes) = self.lines.starting_in(part).map_err(Failure::Reading)?;
        let text = rows::decode(&bytes);
        let (mut rows, mut numbers) = (Rows::new(&text, self.layout.separator), Vec::new());
        while let Some(row) = rows.advance() {
            self.read_row(row, columns, &mut numbers).map_err(|fault| Failure::Row { start, line: row.line, fault })?;
        }
        Ok(numbers)
    }

    fn read_row(&self, row: &Row, columns: &[(&Column, Allowed)], numbers: &mut Vec<f64>) -> Result<(), Fault> {
        // A part could not tell that it starts within such a cell.
        if row.spans_lines() {
            let problem = "opens a quotation mark and does not close it".into();
            return Err((problem, "close it, and remove any line breaks within cells"));
        }
        if row.is_comment() && !row.is_missing() {
            return Ok(());
        }
        if row.is_summary() {
            return Err((format!("starts with `{}`, so it seems to sum up the others", row.cell(0)), "remove the row"));
        }
        row.excess(self.layout.width).map_or(Ok(()), Err)?;
        for &(column, allowed) in columns {
            let cell = row.cell(column.number - 1);
            numbers.push(allowed.read(cell, column)?);
            self.marks.check(cell, column)?;
        }
        // Between blanks, a gap moves the later cells into other columns.
        match self.numeric_columns().last() {
            Some(last) if self.layout.separator == Separator::Blanks && row.width() < last.number => Err((
                format!("has {} cells, but needs {}", row.width(), last.number),
                "fill the gap, or remove the row",
            )),
            _ => Ok(()),
        }
    }

    fn explain(&self, failure: Failure) -> TableError {
        let file = &self.head().file;
        match failure {
            Failure::Reading(error) => TableError::unreadable(file, error),
            Failure::Row { start, line, fault: (problem, help) } => match self.lines.count_before(start) {
                Ok(before) => {
                    TableError { message: format!("row {} of {file} {problem}", before + line), help: None }.help(help)
                }
                Err(error) => TableError::unreadable(file, error),
            },
        }
    }
}

/// Counting the lines before a part means reading them, so it is left until one failure has been chosen.
enum Failure {
    Reading(io::Error),
    /// `line` counts from 1 within the part that begins at the byte `start`.
    Row {
        start: u64,
        line: usize,
        fault: Fault,
    },
}

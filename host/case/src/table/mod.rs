//! Columns of numbers from a CSV file, as spreadsheets and instruments save them.

mod heading;
mod layout;
mod lines;
mod long;
mod number;
mod rows;

use std::fmt;
use std::io::{self, Read};
use std::path::Path;

use crate::error::shortened;
use crate::suggest::suggestion;
use crate::{Invalid, closest};
pub use lines::{MAX_LINE_BYTES, MAX_LONG_TABLE_BYTES, MAX_UTF16_BYTES};
pub use long::{LongTable, MAX_HEAD_BYTES};
pub use number::Allowed;
use number::{Marks, number};
use rows::Row;

/// The largest file that a [`Table`] reads.
pub const MAX_TABLE_BYTES: usize = 16 << 20;

/// What is wrong with a row, and what helps.
type Fault = (String, &'static str);

/// Rows of two or more numbers, under any titles, headings and units.
pub struct Table {
    file: String,
    columns: Vec<Column>,
    titles: Vec<Row>,
    rows: Vec<Row>,
}

/// A column's place in its file, and what it is called there.
#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    /// Counted from 1.
    pub number: usize,
    /// Empty if it has none.
    pub heading: String,
    /// The heading without its unit.
    pub name: String,
    /// From the heading or the row below it, in lower case and as `m3/s` for `m^3 / s`.
    pub unit: Option<String>,
}

/// What is wrong with a table, with its file and row.
#[derive(Debug)]
pub struct TableError {
    message: String,
    help: Option<String>,
}

impl fmt::Display for TableError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.message)?;
        self.help.iter().try_for_each(|help| write!(f, "\nhelp: {help}"))
    }
}

impl std::error::Error for TableError {}

impl TableError {
    fn unreadable(file: &str, error: io::Error) -> Self {
        Self { message: format!("cannot read {file}: {error}"), help: None }
    }

    /// Adds the likely fix.
    #[must_use]
    pub fn help(self, text: impl Into<String>) -> Self {
        Self { help: Some(text.into()), ..self }
    }

    /// Blames a key of the case.
    pub fn at(self, key: impl Into<String>) -> Invalid {
        Invalid::new(key, self.message).maybe_help(self.help)
    }
}

impl Table {
    /// Reads the whole file, of at most [`MAX_TABLE_BYTES`].
    pub fn read(path: &Path) -> Result<Self, TableError> {
        let (file, mut bytes) = (path.display().to_string(), Vec::new());
        std::fs::File::open(path)
            .and_then(|opened| opened.take(MAX_TABLE_BYTES as u64 + 1).read_to_end(&mut bytes))
            .map_err(|error| TableError::unreadable(&file, error))?;
        Self::from_bytes(&file, &bytes)
    }

    /// `file` names it in messages.
    pub fn from_bytes(file: &str, bytes: &[u8]) -> Result<Self, TableError> {
        let mut table = Self::empty(file);
        if bytes.len() > MAX_TABLE_BYTES {
            return Err(table.error(format!("is larger than {} MiB", MAX_TABLE_BYTES >> 20)).help("keep fewer rows"));
        }
        let Some((mut above, rows)) = rows::split(&rows::decode(bytes)) else {
            return Err(table
                .error("has no row of two or more numbers")
                .help("save it as CSV in UTF-8, with commas, semicolons or tabs between the columns"));
        };
        let width = rows.iter().map(Row::width).max().unwrap_or(0);
        let mut filled = vec![false; width];
        // A column of numbers with slips in them still counts, so that another is not taken for it.
        let is_numeric = |cell: &str| cell.contains(|letter: char| letter.is_numeric()) || number(cell).is_some();
        rows.iter().flat_map(Row::filled).for_each(|(index, cell)| filled[index] |= is_numeric(cell));
        let (names, units) = heading::take_rows(&mut above);
        table.columns = (0..width).filter(|&index| filled[index]).map(|n| heading::column(n, &names, &units)).collect();
        (table.titles, table.rows) = (above, rows);

        let expected = names.as_ref().unwrap_or(&table.rows[0]).width();
        match table.rows.iter().enumerate().find_map(|(index, row)| Some((index, row.excess(expected)?))) {
            None => Ok(table),
            Some((row, (problem, help))) => Err(table.error_in(row, problem).help(help)),
        }
    }

    fn empty(file: &str) -> Self {
        Self { file: file.into(), columns: Vec::new(), titles: Vec::new(), rows: Vec::new() }
    }

    /// Those that hold more than words.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The column with this heading, or this heading and a unit, or this number. Letter case is ignored.
    pub fn column(&self, wanted: &str) -> Result<&Column, TableError> {
        let plain = |text: &str| text.to_lowercase().replace('_', " ").split_whitespace().collect::<Vec<_>>().join(" ");
        let labels: [fn(&Column) -> String; 3] =
            [|column| column.heading.clone(), |column| column.name.clone(), |column| column.number.to_string()];
        for label in labels {
            match self.columns.iter().filter(|column| plain(&label(column)) == plain(wanted)).collect::<Vec<_>>()[..] {
                [] => {}
                [column] => return Ok(column),
                [a, b, ..] => {
                    let message = format!("has columns {} and {} called `{}`", a.number, b.number, shortened(wanted));
                    return Err(self.error(message).help("give the number of the one that you mean"));
                }
            }
        }
        let names: Vec<_> = self.columns.iter().map(|column| column.name.as_str()).collect();
        let help = match closest(wanted, names.iter().copied()) {
            Some(_) => suggestion(wanted, &names, "columns"),
            None => format!("the columns are {}", self.list_columns()),
        };
        Err(self.error(format!("has no column of numbers called `{}`", shortened(wanted))).help(help))
    }

    /// The first few, for a message.
    pub fn list_columns(&self) -> String {
        let more = (self.columns.len() > 12).then(|| "...".to_owned());
        self.columns.iter().take(12).map(Column::label).chain(more).collect::<Vec<_>>().join(", ")
    }

    /// The first of `units` that a title mentions as a word.
    pub fn unit_in_titles<'a>(&self, units: &[&'a str]) -> Option<&'a str> {
        let cells = self.titles.iter().flat_map(Row::filled);
        let mut words = cells.flat_map(|(_, cell)| cell.split(|letter: char| !letter.is_alphanumeric()));
        words.find_map(|word| units.iter().copied().find(|unit| unit.eq_ignore_ascii_case(word)))
    }

    /// A finite number for each row.
    pub fn numbers(&self, column: &Column) -> Result<Vec<f64>, TableError> {
        let cells = || self.rows.iter().map(|row| row.cell(column.number - 1)).enumerate();
        let blame = |row: usize| move |(problem, help)| self.error_in(row, problem).help(help);
        let numbers = cells().map(|(row, cell)| Allowed::Finite.read(cell, column).map_err(blame(row)));
        let numbers = numbers.collect::<Result<_, _>>()?;
        let marks = Marks::of(&self.rows);
        cells().try_for_each(|(row, cell)| marks.check(cell, column).map_err(blame(row)))?;
        Ok(numbers)
    }

    /// `problem` is said of the file.
    pub fn error(&self, problem: impl AsRef<str>) -> TableError {
        TableError { message: format!("{} {}", self.file, problem.as_ref()), help: None }
    }

    /// `problem` is said of the row that gave item `index` of [`Self::numbers`].
    pub fn error_in(&self, index: usize, problem: impl AsRef<str>) -> TableError {
        TableError {
            message: format!("row {} of {} {}", self.rows[index].line, self.file, problem.as_ref()),
            help: None,
        }
    }
}

impl Column {
    /// What a message calls it.
    pub fn label(&self) -> String {
        if self.heading.is_empty() { self.number.to_string() } else { format!("`{}`", shortened(&self.heading)) }
    }
}

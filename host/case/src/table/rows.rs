//! From text to rows of cells.

use std::borrow::Cow;

use csv::StringRecord;

use super::Fault;
use super::number::number;

/// What stands between the cells of a row.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Separator {
    Mark(u8),
    /// Any run of spaces and tabs.
    Blanks,
}

/// A comma comes last, as it may be the decimal mark of a file that has one of the others.
pub(super) const SEPARATORS: [Separator; 4] =
    [Separator::Mark(b'\t'), Separator::Mark(b';'), Separator::Blanks, Separator::Mark(b',')];

#[derive(Clone, Default)]
pub(super) struct Row {
    /// Counted from 1, as an editor does.
    pub line: usize,
    cells: StringRecord,
}

impl Row {
    #[inline]
    pub fn cell(&self, index: usize) -> &str {
        self.cells.get(index).map_or("", trimmed)
    }

    /// The cells that are not empty, with their indices.
    pub fn filled(&self) -> impl Iterator<Item = (usize, &str)> {
        self.cells.iter().map(trimmed).enumerate().filter(|(_, cell)| !cell.is_empty())
    }

    pub fn width(&self) -> usize {
        (0..self.cells.len()).rfind(|&index| !self.cell(index).is_empty()).map_or(0, |index| index + 1)
    }

    pub fn numbers(&self) -> usize {
        self.filled().filter(|(_, cell)| number(cell).is_some()).count()
    }

    pub fn is_comment(&self) -> bool {
        let first = self.cell(0);
        first.starts_with('#') && (first.starts_with("# ") || self.numbers() == 0)
    }

    /// Whether it only holds what R, spreadsheets and databases write for NaN.
    pub fn is_missing(&self) -> bool {
        let is_mark = |cell: &str| ["NA", "N/A", "#N/A", "NULL", "None"].iter().any(|it| it.eq_ignore_ascii_case(cell));
        self.filled().all(|(_, cell)| is_mark(cell))
    }

    /// Whether it is labelled as spreadsheets label their sums.
    pub fn is_summary(&self) -> bool {
        let label = self.cell(0).trim_end_matches(':');
        ["total", "totals", "grand total", "sum", "mean", "average"].iter().any(|it| it.eq_ignore_ascii_case(label))
    }

    pub fn spans_lines(&self) -> bool {
        memchr::memchr(b'\n', self.cells.as_slice().as_bytes()).is_some()
    }

    /// What is wrong, and what helps, if it has numbers beyond the table's `width`.
    pub fn excess(&self, width: usize) -> Option<Fault> {
        // Decimal commas between commas show as rows that are too long, or of changing length.
        (width..self.cells.len()).any(|index| number(self.cell(index)).is_some()).then(|| {
            let help = "give each column a heading; with decimal commas, put semicolons between the columns";
            (format!("has {} cells, but the table has {width} columns", self.width()), help)
        })
    }

    fn split_at_blanks(&mut self, line: &str) {
        self.cells.clear();
        let mut words = line.split_ascii_whitespace().skip_while(|&word| word == "%").peekable();
        while let Some(word) = words.next() {
            // A heading keeps the `#` before it and the unit after it.
            if word == "#" && self.cells.is_empty() {
                let name = words.next().unwrap_or_default();
                let unit = words.next_if(|unit| unit.starts_with(['(', '['])).unwrap_or_default();
                self.cells.push_field(&format!("# {name} {unit}"));
            } else if word == "#" {
                break;
            } else if let Some(unit) = words.next_if(|unit| unit.starts_with(['(', '['])) {
                self.cells.push_field(&format!("{word} {unit}"));
            } else {
                self.cells.push_field(word);
            }
        }
    }
}

#[inline]
fn trimmed(cell: &str) -> &str {
    // Nearly every cell is a bare number, and there are millions.
    if let [b'-' | b'0'..=b'9', .., b'0'..=b'9'] = cell.as_bytes() {
        return cell;
    }
    cell.trim_matches(|letter: char| letter.is_whitespace() || matches!(letter, '"' | '\u{feff}'))
}

/// The text with a line feed ending each line. It is UTF-8 unless a byte order mark says otherwise.
pub(super) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let text = encoding_rs::UTF_8.decode(bytes).0;
    if memchr::memchr(b'\r', bytes).is_some() { text.replace("\r\n", "\n").replace('\r', "\n").into() } else { text }
}

/// The rows above the numbers, and those of the numbers. Empty rows are left out.
pub(super) fn split(text: &str) -> Option<(Vec<Row>, Vec<Row>)> {
    let marks = SEPARATORS.into_iter().filter(|&separator| separator != Separator::Blanks);
    let (separator, _) = likeliest(text, marks, |row, _| row.numbers() >= 2)?;
    divide(all(text, separator), 2, Row::is_comment)
}

/// The first of `separators` that gives more than half as many sound rows as any other, and how many it gives.
pub(super) fn likeliest(
    text: &str,
    separators: impl Iterator<Item = Separator>,
    is_sound: impl Fn(&Row, Separator) -> bool,
) -> Option<(Separator, usize)> {
    let count = |separator| {
        let (mut rows, mut count) = (Rows::new(text, separator), 0);
        while let Some(row) = rows.advance() {
            count += usize::from(is_sound(row, separator));
        }
        (separator, count)
    };
    let counts: Vec<_> = separators.map(count).collect();
    let most = counts.iter().map(|&(_, count)| count).max()?;
    counts.into_iter().find(|(_, count)| 2 * count > most)
}

/// Parts the rows where those with `fewest` numbers or more begin.
pub(super) fn divide(
    mut above: Vec<Row>,
    fewest: usize,
    is_title: impl Fn(&Row) -> bool,
) -> Option<(Vec<Row>, Vec<Row>)> {
    // A first row with a gap or a slip in it must not pass for a heading.
    let sound = above.iter().position(|row| row.numbers() >= fewest && !is_title(row))?;
    let first = above[..sound].iter().rposition(|row| row.numbers() == 0 || is_title(row)).map_or(0, |row| row + 1);
    let mut numbers = above.split_off(first);
    numbers.retain(|row| !row.is_comment());
    Some((above, numbers))
}

pub(super) fn all(text: &str, separator: Separator) -> Vec<Row> {
    let mut rows = Rows::new(text, separator);
    std::iter::from_fn(|| rows.advance().cloned()).collect()
}

/// The rows of a decoded text that are not empty, each in the place of the one before.
pub(super) struct Rows<'a> {
    text: &'a str,
    cutter: Cutter<'a>,
    row: Row,
}

enum Cutter<'a> {
    Marks(Box<csv::Reader<&'a [u8]>>),
    Blanks(std::str::Lines<'a>),
}

impl<'a> Rows<'a> {
    pub fn new(text: &'a str, separator: Separator) -> Self {
        let cutter = match separator {
            Separator::Blanks => Cutter::Blanks(text.lines()),
            Separator::Mark(mark) => Cutter::Marks(Box::new(
                csv::ReaderBuilder::new()
                    .delimiter(mark)
                    .has_headers(false)
                    .flexible(true)
                    .from_reader(text.as_bytes()),
            )),
        };
        Self { text, cutter, row: Row::default() }
    }

    pub fn advance(&mut self) -> Option<&Row> {
        loop {
            match &mut self.cutter {
                Cutter::Blanks(lines) => {
                    self.row.split_at_blanks(lines.next()?);
                    self.row.line += 1;
                }
                Cutter::Marks(reader) => {
                    // Text in memory, in rows of any length, gives no errors.
                    reader.read_record(&mut self.row.cells).ok().filter(|&found| found)?;
                    // A record's position is that of the empty lines before it.
                    let start = self.row.cells.position().expect("it was read");
                    let rest = self.text.as_bytes()[start.byte() as usize..].iter();
                    self.row.line = start.line() as usize + rest.take_while(|&&byte| byte == b'\n').count();
                }
            }
            if self.row.width() > 0 {
                return Some(&self.row);
            }
        }
    }
}

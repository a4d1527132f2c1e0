//! From text to rows of cells, and from a cell to a number.

/// A comma comes last, as it may be the decimal mark of a file that has one of the others.
const SEPARATORS: [u8; 3] = *b"\t;,";

pub(super) struct Row {
    /// Counted from 1, as an editor does.
    pub line: usize,
    cells: Vec<Box<str>>,
}

impl Row {
    pub fn cell(&self, index: usize) -> &str {
        self.cells.get(index).map_or("", |cell| cell)
    }

    /// The cells that are not empty, with their indices.
    pub fn filled(&self) -> impl Iterator<Item = (usize, &str)> {
        self.cells.iter().map(|cell| &**cell).enumerate().filter(|(_, cell)| !cell.is_empty())
    }

    pub fn width(&self) -> usize {
        self.filled().last().map_or(0, |(index, _)| index + 1)
    }

    fn numbers(&self) -> usize {
        self.filled().filter(|(_, cell)| number(cell).is_some()).count()
    }

    fn is_comment(&self) -> bool {
        self.cell(0).starts_with('#') && self.numbers() == 0 || self.cell(0).starts_with("# ")
    }
}

/// The rows above the numbers, and those of the numbers. Empty rows are left out.
pub(super) fn split(text: &str) -> Option<(Vec<Row>, Vec<Row>)> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let counts = SEPARATORS.map(|separator| rows(&text, separator).filter(|row| row.numbers() >= 2).count());
    let most = counts.into_iter().max()?;
    let mut above: Vec<_> = rows(&text, SEPARATORS[counts.iter().position(|count| 2 * count > most)?]).collect();

    // A first row with a gap or a slip in it must not pass for a heading.
    let sound = above.iter().position(|row| row.numbers() >= 2 && !row.is_comment())?;
    let first = above[..sound].iter().rposition(|row| row.numbers() == 0 || row.is_comment()).map_or(0, |row| row + 1);
    let mut numbers = above.split_off(first);
    numbers.retain(|row| !row.is_comment());
    Some((above, numbers))
}

fn rows(text: &str, separator: u8) -> impl Iterator<Item = Row> {
    let reader =
        csv::ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(text.as_bytes());
    let row = |record: csv::StringRecord| {
        // A record's position is that of the empty lines before it.
        let start = record.position().expect("it was read");
        let skipped = text.as_bytes()[start.byte() as usize..].iter().take_while(|&&byte| byte == b'\n').count();
        let cell = |cell: &str| {
            cell.trim_matches(|letter: char| letter.is_whitespace() || "\"\u{feff}".contains(letter)).into()
        };
        Row { line: start.line() as usize + skipped, cells: record.iter().map(cell).collect() }
    };
    // Text in memory, in rows of any length, gives no errors.
    reader.into_records().flatten().map(row).filter(|row| row.width() > 0)
}

/// With a decimal point or a decimal comma. It may be NaN or infinite.
pub(super) fn number(cell: &str) -> Option<f64> {
    cell.parse().or_else(|_| cell.replace(',', ".").replace('\u{2212}', "-").parse()).ok()
}

/// Whether it looks like 1,250 or 1.250.
pub(super) fn may_be_grouped(cell: &str) -> bool {
    cell.trim_start_matches(['-', '+', '\u{2212}']).split_once([',', '.']).is_some_and(|(whole, part)| {
        let digits = part.len() == 3 && part.bytes().all(|byte| byte.is_ascii_digit());
        digits && (1..=3).contains(&whole.len()) && !whole.starts_with('0')
    })
}

//! What the first lines of a long table tell of all its rows.

use super::number::number;
use super::rows::{self, Row, SEPARATORS, Separator};
use super::{Column, MAX_HEAD_BYTES, Table, TableError, heading};

pub(super) struct Layout {
    /// The first rows, with every column that has a heading or numbers.
    pub head: Table,
    pub separator: Separator,
    /// The columns that hold numbers.
    pub numeric: Vec<Column>,
    /// No row may have numbers beyond this many cells.
    pub width: usize,
}

impl Layout {
    /// `text` is the start of a file, or if `is_whole` all of it.
    pub fn of(file: &str, text: &str, is_whole: bool) -> Result<Self, TableError> {
        let mut head = Table::empty(file);
        let Some((separator, mut above, mut rows)) = with_numbers(text).or_else(|| without_numbers(text, is_whole))
        else {
            let reach = if is_whole { String::new() } else { format!(" in its first {} KiB", MAX_HEAD_BYTES >> 10) };
            return Err(head
                .error(format!("has no row of numbers{reach}"))
                .help("save it as text in UTF-8, with commas, semicolons, tabs or spaces between plain numbers"));
        };
        while let Some(missing) = above.pop_if(|row| row.is_missing()) {
            rows.insert(0, missing);
        }
        if rows.len() > 1 && numbers_its_cells(&rows[0], 1) && rows[0].cell(0).is_empty() {
            above.push(rows.remove(0));
        } else if above.is_empty() && may_start_with_heading(&rows) {
            return Err(head
                .error(format!("has 0, 1, ... in row {}, which may be numbers or pandas' headings", rows[0].line))
                .help("put headings such as x, y, z in its place, or above it if it is a row"));
        }

        let mut is_numeric = vec![false; rows.iter().map(Row::width).max().unwrap_or(0)];
        // A column of numbers with slips in them still counts, so that another is not taken for it.
        let looks_numeric = |cell: &str| {
            number(cell).is_some() || cell.trim_start_matches(['-', '+', '.', '(', '[']).starts_with(char::is_numeric)
        };
        rows.iter().flat_map(Row::filled).for_each(|(index, cell)| is_numeric[index] |= looks_numeric(cell));
        let (names, units) = take_heading(&mut above, &rows, separator);
        let width = names.as_ref().or(rows.iter().find(|row| !row.is_missing())).map_or(0, Row::width);
        let has_numbers = |column: &Column| rows.is_empty() || is_numeric.get(column.number - 1) == Some(&true);
        let columns = (0..width).map(|index| heading::column(index, &names, &units));
        head.columns = columns.filter(|column| has_numbers(column) || !column.heading.is_empty()).collect();
        // Beside headings, a first column with none only numbers the rows.
        let is_index = |column: &Column| {
            column.number == 1 && names.is_some() && matches!(&*column.heading, "" | "Unnamed: 0") && width > 1
        };
        let numeric = head.columns.iter().filter(|column| has_numbers(column) && !is_index(column)).cloned().collect();
        (head.titles, head.rows) = (above, rows);
        Ok(Self { head, separator, numeric, width })
    }
}

/// The separator, the rows above the numbers, and those of the numbers.
type Parts = (Separator, Vec<Row>, Vec<Row>);

fn with_numbers(text: &str) -> Option<Parts> {
    // In `1, 2` and in `a,b 1 2` it is not the blanks that separate.
    let is_word = |(_, cell): (usize, &str)| {
        !cell.contains([',', ';']) || number(cell).is_some() && cell.trim_matches(',') == cell
    };
    let likeliest = |fewest| {
        let is_sound = |row: &Row, separator| {
            (separator != Separator::Blanks || row.filled().all(is_word))
                && row.numbers() >= fewest
                && !row.is_comment()
        };
        rows::likeliest(text, SEPARATORS.into_iter(), is_sound)
    };
    let (narrow, count) = likeliest(1)?;
    let (separator, fewest) = likeliest(2).filter(|wide| 2 * wide.1 >= count).map_or((narrow, 1), |wide| (wide.0, 2));

    let all = rows::all(text, separator);
    let words = |row: &Row| row.filled().count() - row.numbers();
    let usual = all.iter().rfind(|row| row.numbers() >= fewest && !row.is_comment()).map_or(0, words);
    // Blanks cut a title such as `Run 7 of 12` into cells.
    let is_prose =
        |row: &Row| separator == Separator::Blanks && words(row) > usual.max(1) && number(row.cell(0)).is_none();
    let (above, rows) = rows::divide(all, fewest, |row| row.is_comment() || is_prose(row))?;
    Some((separator, above, rows))
}

/// A file of nothing but comments, titles and a heading.
fn without_numbers(text: &str, is_whole: bool) -> Option<Parts> {
    let by = |separator| (separator, rows::all(text, separator));
    let mut tried = b"\t;,".iter().map(|&mark| by(Separator::Mark(mark)));
    let (separator, above) =
        tried.find(|(_, rows)| rows.last().is_some_and(|row| row.width() > 1)).unwrap_or_else(|| by(Separator::Blanks));
    let mut rest: Vec<_> = above.iter().filter(|row| !row.is_comment()).cloned().collect();
    let is_words =
        |row: &Row| row.filled().all(|(_, cell)| cell.trim_start_matches('/').starts_with(char::is_alphabetic));
    let is_heading = match heading::take_rows(&mut rest).0.or_else(|| rest.pop()) {
        Some(names) => is_words(&names) && !names.is_missing() && (rest.is_empty() || names_x(&names)),
        None => true,
    };
    (is_whole && is_heading && !text.contains('\0')).then_some((separator, above, Vec::new()))
}

/// Whether the cells from `first` on are 0, 1 and so on, as pandas heads columns that have no names.
fn numbers_its_cells(row: &Row, first: usize) -> bool {
    (first..row.width()).all(|index| row.cell(index) == (index - first).to_string())
}

fn may_start_with_heading(rows: &[Row]) -> bool {
    matches!(rows, [first, _, ..] if first.width() > 1 && numbers_its_cells(first, 0))
        && !rows[1..].iter().flat_map(Row::filled).any(|(_, cell)| is_whole_number(cell))
}

pub(super) fn is_whole_number(cell: &str) -> bool {
    cell.parse::<i64>().is_ok()
}

/// Whether two columns could as well be one.
pub(super) fn may_have_decimal_commas(rows: &[Row], separator: Separator) -> bool {
    separator == Separator::Mark(b',')
        && rows.iter().all(|row| row.width() <= 2 && row.filled().all(|(_, cell)| is_whole_number(cell)))
}

fn names_x(row: &Row) -> bool {
    let names = Some(row.clone());
    (0..row.width()).any(|index| heading::column(index, &names, &None).name.eq_ignore_ascii_case("x"))
}

/// As [`heading::take_rows`], where comments and titles may have many cells, and a heading only one.
fn take_heading(above: &mut Vec<Row>, rows: &[Row], separator: Separator) -> (Option<Row>, Option<Row>) {
    let width = rows.first().map(Row::width);
    let fits = |row: &Row| width.is_none_or(|width| row.width() == width) || row.width() > 1 && names_x(row);
    if let Some(last) = above.iter().rposition(|row| !row.is_comment()).filter(|&last| fits(&above[last])) {
        above.truncate(last + 1);
    }
    // NumPy writes the heading that it is given, whatever the separator.
    if let Some(last) = above.last_mut().filter(|last| last.width() == 1 && width > Some(1)) {
        let mut cut = SEPARATORS.into_iter().filter_map(|separator| rows::all(last.cell(0), separator).pop());
        if let Some(names) = cut.find(|names| Some(names.width()) == width && (names.is_comment() || names_x(names))) {
            *last = names;
        }
    }
    let mut titles = above.clone();
    let (names, units) = heading::take_rows(&mut titles);
    let may_be_title = |row: &Row| row.is_comment() || separator == Separator::Blanks;
    if names.as_ref().is_some_and(|names| fits(names) || !may_be_title(names)) {
        *above = titles;
        return (names, units);
    }
    // Below one word, `1,5` is one number and not two.
    let has_decimal_commas = may_have_decimal_commas(rows, separator);
    let is_one_word = |row: &Row| row.width() == 1 && !row.cell(0).contains(' ');
    let is_heading =
        |row: &mut Row| fits(row) && !(rows.is_empty() && row.is_comment()) || has_decimal_commas && is_one_word(row);
    (above.pop_if(is_heading), None)
}

//! From a cell to a number.

use super::rows::Row;
use super::{Column, Fault};
use crate::error::shortened;

/// Which numbers a column may hold.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Allowed {
    /// Neither NaN nor infinities.
    Finite,
    /// Infinities too.
    NotNan,
    /// NaN too, if it is written out.
    Any,
}

impl Allowed {
    /// Whether it is among them.
    #[inline]
    pub fn admits(self, value: f64) -> bool {
        match self {
            Self::Finite => value.is_finite(),
            Self::NotNan => !value.is_nan(),
            Self::Any => true,
        }
    }

    #[inline]
    pub(super) fn read(self, cell: &str, column: &Column) -> Result<f64, Fault> {
        number(cell).filter(|&value| self.admits(value)).ok_or_else(|| {
            let problem = match self {
                _ if cell.is_empty() => format!("has nothing in column {}", column.label()),
                Self::Finite => complaint(cell, column, "is not a finite number"),
                _ => complaint(cell, column, "is not a number"),
            };
            (problem, "write a plain number there, or remove the row")
        })
    }
}

/// The decimal marks that a table is seen to use. Only they tell whether 1,250 is more than a thousand.
#[derive(Clone, Copy)]
pub(super) struct Marks {
    commas: bool,
    points: bool,
}

impl Marks {
    pub fn of(rows: &[Row]) -> Self {
        let all = || rows.iter().flat_map(Row::filled).map(|(_, cell)| cell);
        let is_decimal = |cell: &str, mark| cell.contains(mark) && !may_be_grouped(cell) && number(cell).is_some();
        let [commas, points] = [',', '.'].map(|mark| all().any(|cell| is_decimal(cell, mark)));
        Self { commas, points }
    }

    #[inline]
    pub fn check(self, cell: &str, column: &Column) -> Result<(), Fault> {
        let is_doubtful = match cell.as_bytes() {
            [.., b',', _, _, _] => !self.commas,
            [.., b'.', _, _, _] => self.commas && !self.points,
            _ => false,
        };
        if is_doubtful && may_be_grouped(cell) {
            let problem = complaint(cell, column, "may have a decimal mark or a separator of thousands");
            return Err((problem, "save the numbers with decimal points, and without separators of thousands"));
        }
        Ok(())
    }
}

fn complaint(cell: &str, column: &Column, problem: &str) -> String {
    format!("has `{}` in column {}, which {problem}", shortened(cell), column.label())
}

/// With a decimal point or a decimal comma. It may be NaN or infinite.
pub(super) fn number(cell: &str) -> Option<f64> {
    cell.parse().or_else(|_| cell.replace(',', ".").replace('\u{2212}', "-").parse()).ok()
}

/// Whether it looks like 1,250 or 1.250.
fn may_be_grouped(cell: &str) -> bool {
    cell.trim_start_matches(['-', '+', '\u{2212}']).split_once([',', '.']).is_some_and(|(whole, part)| {
        let digits = part.len() == 3 && part.bytes().all(|byte| byte.is_ascii_digit());
        digits && (1..=3).contains(&whole.len()) && !whole.starts_with('0')
    })
}

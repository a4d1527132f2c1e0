//! The names and units of columns.

use super::Column;
use super::rows::Row;

/// Words that begin a unit even with no brackets around it, as in `time_ms`.
const UNIT_WORDS: &str = "s sec secs second seconds ms msec millis millisecond milliseconds us usec microseconds ns \
    min mins minute minutes h hr hour hours days m cm mm um km ft mph kph kmh knots m2 cm2 mm2 m3 dm3 cm3 mm3 ft3 cc \
    ccm l dl cl ml mls ul nl litre litres liter liters lpm slpm sccm gpm cfm gal kg g pa hpa kpa mpa bar mbar atm psi \
    torr mmhg cmh2o mmh2o dyn percent";

/// Removes the row of headings and the row of units from the end of `above`, if they are there.
pub(super) fn take_rows(above: &mut Vec<Row>) -> (Option<Row>, Option<Row>) {
    let is_unit = |(_, cell): (usize, &str)| split(cell).0.is_empty();
    let has_units = matches!(&above[..], [.., names, units]
        if units.filled().any(is_unit) && names.filled().count() >= units.filled().count().max(2));
    let units = above.pop_if(|_| has_units);
    (above.pop_if(|names| names.filled().count() >= 2), units)
}

pub(super) fn column(index: usize, names: &Option<Row>, units: &Option<Row>) -> Column {
    let [heading, below] = [names, units].map(|row| row.as_ref().map_or("", |row| row.cell(index)));
    let heading = heading.trim_start_matches(['#', ' ']);
    let (name, unit) = split(heading);
    let unit = [below, unit].into_iter().map(plain_unit).find(|unit| !unit.is_empty());
    Column { number: index + 1, heading: heading.into(), name: name.into(), unit }
}

/// A heading's name and unit. Either may be empty.
fn split(heading: &str) -> (&str, &str) {
    // `Q(t)` has no unit.
    let bracket = heading.rfind(['(', '[', '{']).filter(|&at| &heading[at..] != "(t)");
    let is_letter = |letter: char| letter.is_alphanumeric() || letter == char::REPLACEMENT_CHARACTER;
    let begins_unit = |&(at, letter): &(usize, char)| {
        let before = heading[..at].chars().next_back();
        let begins_word =
            before.is_none_or(|before| !is_letter(before) || (before.is_lowercase() && letter.is_uppercase()));
        begins_word && {
            let word = heading[at..].split(|letter| !is_letter(letter)).next().unwrap_or_default().to_lowercase();
            let word = word.replace('³', "3").replace('²', "2");
            "%µμ\u{fffd}".contains(letter) || UNIT_WORDS.split(' ').any(|unit| unit == word)
        }
    };
    let word = heading.char_indices().take(200).find(begins_unit).map(|(at, _)| at);
    let (name, unit) = heading.split_at(bracket.or(word).or(heading.find('/')).unwrap_or(heading.len()));
    let name = name.trim_end_matches([' ', '_', '-', '.', ',', ':', '/']);
    (name.strip_suffix(" in").filter(|_| bracket.is_none()).unwrap_or(name), unit)
}

fn plain_unit(unit: &str) -> String {
    let unit = unit.to_lowercase().replace("per", "/").replace("/cent", "%");
    let unit = unit.replace(['µ', 'μ'], "u").replace('³', "3").replace('²', "2");
    let words = unit.split(['(', ')', '[', ']', '{', '}', '/', '_']).map(|word| word.replace([' ', '^'], ""));
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("/")
}

//! Which columns of a table hold the coordinates.

use rheon_case::{Column, LongTable, TableError};

const AXES: [&str; 3] = ["x", "y", "z"];
/// Words that may stand before or after the name of an axis.
const POSITION_WORDS: &str = "position pos coordinate coordinates coord coords point points centre center centroid";
/// Words in the heading of a column that holds no coordinate.
const LABEL_WORDS: &str = "id ids index idx no nr number label cluster row step frame time t timestamp date";
const ADD_HEADINGS: &str = "head the columns of the coordinates x, y and, in 3-D, z";

/// One, two or three, in the order x, y, z. `values` are the columns that were asked for by name.
pub fn find<'a>(table: &'a LongTable, values: &[&Column]) -> Result<Vec<&'a Column>, TableError> {
    let head = table.head();
    let axes = match headed(table)? {
        [Some(x), Some(y), z] => [x, y].into_iter().chain(z).collect(),
        [Some(x), None, None] if table.numeric_columns().len() == 1 => vec![x],
        [None, None, None] => return unheaded(table, values),
        some => {
            let [found, missing] =
                [true, false].map(|is| AXES[some.iter().position(|it| it.is_some() == is).unwrap_or(0)]);
            return Err(head.error(format!("has a column for {found}, but none for {missing}")).help(ADD_HEADINGS));
        }
    };
    let mut units = axes.iter().filter_map(|axis| axis.unit.as_deref());
    match units.next().and_then(|first| Some((first, units.find(|&unit| unit != first)?))) {
        None => Ok(axes),
        Some((one, other)) => {
            Err(head.error(format!("has coordinates in `{one}` and in `{other}`")).help("convert them to one unit"))
        }
    }
}

/// Plain x, y and z come before names such as `position_x`.
fn headed(table: &LongTable) -> Result<[Option<&Column>; 3], TableError> {
    let mut found = [None; 3];
    for word in [""].into_iter().chain(POSITION_WORDS.split(' ')) {
        for column in table.head().columns() {
            // CloudCompare starts its heading with `//`, which reads as the start of a unit.
            let name = if column.heading.starts_with("//") { &column.heading } else { &column.name };
            let name: String = name.to_lowercase().chars().filter(|letter| letter.is_alphanumeric()).collect();
            let rest = name.strip_prefix(word).or(name.strip_suffix(word));
            let is_named =
                |axis: &usize| rest == Some(AXES[*axis]) || word == "points" && name == format!("points{axis}");
            let Some(axis) = (0..3).find(is_named) else { continue };
            if let Some(Column { number, .. }) = found[axis].replace(column) {
                let problem = format!("has columns {number} and {} for {}", column.number, AXES[axis]);
                return Err(table.head().error(problem).help("rename or remove one of them"));
            }
        }
        if found.iter().any(Option::is_some) {
            break;
        }
    }
    Ok(found)
}

fn unheaded<'a>(table: &'a LongTable, values: &[&Column]) -> Result<Vec<&'a Column>, TableError> {
    let mut columns: Vec<_> = table.numeric_columns().iter().collect();
    if columns.len() > 3 {
        columns.retain(|column| !values.contains(column));
    }
    let refuse = |problem: String| Err(table.head().error(problem).help(ADD_HEADINGS));
    if !(2..=3).contains(&columns.len()) {
        let count = if columns.len() == 1 { "one column".into() } else { format!("{} columns", columns.len()) };
        return refuse(format!("has {count} of numbers and no headings x and y, so its coordinates are unknown"));
    }
    let has_label_word = |column: &&&Column| {
        let name = column.name.replace("ID", " id").replace("Id", " id").to_lowercase();
        name.split(|letter: char| !letter.is_alphabetic()).any(|word| LABEL_WORDS.split(' ').any(|label| label == word))
    };
    let counter = columns.first().filter(|first| !first.heading.is_empty() && table.seems_to_count_rows(first));
    match columns.iter().find(has_label_word).or(counter) {
        Some(column) => {
            refuse(format!("has no headings x and y, and column {} seems to be no coordinate", column.label()))
        }
        None => Ok(columns),
    }
}

//! Which column a name means. Tables and columns both have dots in their names, so each split is tried.

use super::Definitions;
use super::syntax::{Name, Term};
use crate::store::{column_names, full_name, table_names};
use anyhow::{Result, bail};
use hdf5::{File, LocationType};
use std::collections::HashSet;

const NEAREST: usize = 3;
/// Longer names are nobody's, and comparing them takes long.
const LONGEST_NAME: usize = 256;

pub fn is_table(file: &File, name: &str) -> bool {
    matches!(file.loc_type_by_name(name), Ok(LocationType::Group))
}

/// The table and the column. One of the `main` table's may go without its table's name.
pub fn find_column<'a>(file: &File, main: &'a str, name: &'a Name) -> Result<Option<(&'a str, &'a str)>> {
    let text = name.text.as_str();
    let splits =
        text.match_indices('.').map(|(at, _)| at).filter(|&at| name.table_length.is_none_or(|length| length == at));
    let candidates = splits
        .take(LONGEST_NAME)
        .map(|at| (&text[..at], &text[at + 1..]))
        .chain(name.table_length.is_none().then_some((main, text)));
    let exists = |(table, column): &(&str, &str)| {
        !column.contains('/')
            && file.link_exists(table)
            && matches!(file.loc_type_by_name(&format!("{table}/{column}")), Ok(LocationType::Dataset))
    };
    match candidates.filter(exists).collect::<Vec<_>>()[..] {
        [(a, b), (c, d), ..] => {
            bail!("`{text}` could be \"{a}\".\"{b}\" or \"{c}\".\"{d}\"; write one of these, with its quotes")
        }
        ref found => Ok(found.first().copied()),
    }
}

/// The table of the first column that a term names outside any reduction, through its variables.
pub fn first_table(file: &File, main: &str, definitions: &Definitions, term: &Term) -> Result<Option<String>> {
    let (mut waiting, mut expanded) = (vec![term], HashSet::new());
    while let Some(term) = waiting.pop() {
        match term {
            Term::Apply(_, operands) => waiting.extend(operands.iter().rev()),
            Term::Name(name, _) if definitions.contains_key(&name.text) && expanded.insert(&name.text) => {
                waiting.push(&definitions[&name.text])
            }
            Term::Name(name, _) if let Some((table, _)) = find_column(file, main, name)? => {
                return Ok(Some(table.into()));
            }
            _ => {}
        }
    }
    Ok(None)
}

/// Each choice is a name, and a shorter form that may be what was typed.
fn nearest<'a>(name: &str, choices: impl Iterator<Item = (String, &'a str)>) -> String {
    let typed: String = name.to_lowercase().chars().take(LONGEST_NAME).collect();
    let slips = |choice: &str| strsim::osa_distance(&typed, &choice.to_lowercase());
    let mut ranked: Vec<_> = choices.map(|(full, short)| (slips(&full).min(slips(short)), full)).collect();
    ranked.sort_by_key(|(slips, _)| *slips);
    let shown: Vec<_> = ranked.iter().take(NEAREST).map(|(_, name)| format!("`{name}`")).collect();
    let listing = "`rheon select describe FILE` lists all";
    if shown.is_empty() {
        "help: the file has none".into()
    } else {
        format!("help: the nearest are {}; {listing}", shown.join(", "))
    }
}

/// Refuses a name that is no table's, with the nearest that are.
pub fn check_table(file: &File, name: &str) -> Result<()> {
    if is_table(file, name) {
        return Ok(());
    }
    let tables = table_names(file)?;
    let choices = tables[1..].iter().map(|table| (table.clone(), table.rsplit(['.', '/']).next().unwrap_or(table)));
    bail!("there is no table `{name}`\n{}", nearest(name, choices))
}

/// The nearest are sought in one table, or in all and among the `defined` names.
pub fn no_such_column<'a>(
    file: &File,
    name: &str,
    within: Option<&str>,
    defined: impl Iterator<Item = &'a str>,
) -> Result<String> {
    let tables = within.map_or_else(|| table_names(file), |table| Ok(vec![table.into()]))?;
    let columns = tables.iter().map(|table| column_names(file, table)).collect::<Result<Vec<_>>>()?;
    let stored = tables
        .iter()
        .zip(&columns)
        .flat_map(|(table, columns)| columns.iter().map(|column| (full_name(table, column), column.as_str())));
    let choices: Vec<_> = defined.map(|name| (name.to_owned(), name as &str)).collect();
    Ok(format!("there is no column `{name}`\n{}", nearest(name, choices.into_iter().chain(stored))))
}

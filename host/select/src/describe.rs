//! What files hold.

use crate::Files;
use crate::cuts::check_table;
use crate::request::table_name;
use crate::store::{Listed, list, list_table, with_file};
use anyhow::Result;
use hdf5::File;
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};

/// A group that has datasets.
#[derive(Serialize)]
pub struct TableDescription {
    /// Its path, with no slash in front.
    pub name: String,
    /// In all the files. None if its columns differ in length.
    pub rows: Option<usize>,
    /// In the order of their names.
    pub columns: Vec<ColumnDescription>,
}

/// A dataset, as the first file with it has it.
#[derive(Serialize)]
pub struct ColumnDescription {
    /// Without its table's.
    pub name: String,
    /// As numpy names it. None if Rheon cannot read it as a column.
    #[serde(rename = "type")]
    pub element: Option<String>,
    /// The values in a row.
    pub width: Option<usize>,
    /// In all the files.
    pub rows: usize,
}

/// Every table, or those named.
pub(crate) fn list_some(file: &File, only: &[String]) -> Result<Vec<(String, Vec<Listed>)>> {
    let one = |name: String| {
        check_table(file, &name)?;
        Ok((name.clone(), list_table(file, &name)?))
    };
    let names: BTreeSet<_> = only.iter().map(|name| table_name(name)).collect();
    if only.is_empty() { list(file) } else { names.into_iter().map(one).collect() }
}

/// The tables of all the files, or `only` some.
pub fn describe(files: &Files, only: &[String]) -> Result<Vec<TableDescription>> {
    let mut tables = BTreeMap::<_, BTreeMap<_, ColumnDescription>>::new();
    for path in files.paths() {
        for (table, listed) in with_file(path, |file| list_some(file, only))? {
            let columns = tables.entry(table).or_default();
            for Listed { name, rows, kind } in listed {
                let (element, width) = kind.map(|kind| (kind.element.to_string(), kind.width())).unzip();
                let column = columns.entry(name.clone()).or_insert(ColumnDescription { name, element, width, rows: 0 });
                column.rows = column.rows.saturating_add(rows.unwrap_or(0));
            }
        }
    }
    let table = |(name, columns): (String, BTreeMap<_, ColumnDescription>)| {
        let mut lengths = columns.values().filter(|column| column.element.is_some()).map(|column| column.rows);
        let rows = lengths.next().filter(|&first| lengths.all(|rows| rows == first));
        TableDescription { name, rows, columns: columns.into_values().collect() }
    };
    Ok(tables.into_iter().map(table).collect())
}

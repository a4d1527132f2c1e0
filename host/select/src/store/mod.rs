//! HDF5 files of tables: a group is a table, and a dataset a column.

mod chunks;
mod column;
mod ffi;
mod kind;
mod listing;
mod writer;

pub use column::Column;
pub use kind::{Element, Kind, Schema};
pub use listing::{Listed, column_names, link_names, list, list_table, table_names};
pub use writer::{Packed, TableWriter, rows_per_batch, written_by};

use anyhow::{Context, Result, anyhow, ensure};
use hdf5::{File, Group};
use rayon::prelude::*;
use std::ops::Range;
use std::path::Path;

/// The name of the table that a file's own datasets make.
pub const ROOT: &str = "/";

pub fn full_name(table: &str, column: &str) -> String {
    if table == ROOT { column.into() } else { format!("{table}.{column}") }
}

trait Explained<T> {
    /// With the innermost of HDF5's messages, which is the one that names the cause.
    fn explained(self) -> Result<T>;
}

impl<T> Explained<T> for hdf5::Result<T> {
    fn explained(self) -> Result<T> {
        self.map_err(|error| {
            let innermost = error.stack().and_then(|stack| Some(stack.last()?.desc().to_owned()));
            anyhow!(
                innermost
                    .unwrap_or_else(|| error.to_string())
                    .replace("filter returned failure during read", "a chunk is damaged")
            )
        })
    }
}

/// Does `work` on an input file. What goes wrong, short of a failure to write, is laid at that file's door.
pub fn with_file<R>(path: &Path, work: impl FnOnce(&File) -> Result<R>) -> Result<R> {
    let file = File::open(path).explained().context("it is damaged, in use, or not an HDF5 file");
    file.and_then(|file| work(&file)).map_err(|error| match error.is::<std::io::Error>() {
        true => error,
        false => crate::bad_input(format!("{}: {error:#}", path.display())),
    })
}

/// Some columns of a table, all of one length.
pub struct Table {
    pub name: String,
    pub columns: Vec<Column>,
    group: Group,
}

impl Table {
    pub fn open(file: &File, name: &str) -> Result<Self> {
        let group = file.group(name);
        ensure!(group.is_ok() || file.link_exists(name), "it has no table `{name}`");
        let group = group.explained().with_context(|| format!("cannot open the table `{name}`"))?;
        Ok(Self { name: name.into(), columns: Vec::new(), group })
    }

    pub fn has(&self, column: &str) -> bool {
        self.group.link_exists(column)
    }

    pub fn add(&mut self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<()> {
        for name in names {
            let column = Column::open(&self.group, &self.name, name.as_ref())?;
            if let Some(first) = self.columns.first() {
                let (a, b) = (first, &column);
                ensure!(a.rows == b.rows, "`{}` has {} rows, but `{}` has {}", a.name, a.rows, b.name, b.rows);
            }
            self.columns.push(column);
        }
        Ok(())
    }

    /// It must have a column.
    pub fn rows(&self) -> usize {
        self.columns[0].rows
    }

    /// Moves the windows of some columns over these rows, on whatever threads are idle.
    pub fn load(&mut self, is_wanted: impl Fn(usize) -> bool, rows: Range<usize>) -> Result<()> {
        /// Fewer rows are not worth waking a thread for.
        const SHARED_ROWS: usize = 1 << 14;
        let is_large = self.rows() >= SHARED_ROWS;
        let mut behind: Vec<_> = self
            .columns
            .iter_mut()
            .enumerate()
            .filter(|(number, column)| !column.holds(&rows) && is_wanted(*number))
            .collect();
        if !is_large {
            return behind.iter_mut().try_for_each(|(_, column)| column.load(rows.clone()));
        }
        let loaded: Vec<_> =
            behind.par_iter_mut().with_max_len(1).map(|(_, column)| column.load(rows.clone())).collect();
        loaded.into_iter().collect()
    }
}

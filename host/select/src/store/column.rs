//! A dataset, read through a window that moves over its rows.

use super::chunks::Deflated;
use super::{Element, Explained, Kind, ffi};
use crate::values::Values;
use anyhow::{Context, Result, ensure};
use hdf5::dataset::{DatasetCreate, Layout};
use hdf5::{Dataset, Datatype, File, Group};
use std::ops::Range;
use std::path::{Path, PathBuf};

const MOST_ROW_BYTES: usize = 16 << 20;
const MOST_CHUNK_BYTES: usize = 1 << 30;
const MOST_ROWS: usize = 1 << 44;
/// The least that is read at once.
const READ_BYTES: usize = 256 << 10;

pub struct Column {
    /// With its table's.
    pub name: String,
    pub kind: Kind,
    pub rows: usize,
    /// The window starts and ends on multiples of this.
    pub chunk_rows: usize,
    dataset: Dataset,
    deflated: Option<Deflated>,
    held: Range<usize>,
    values: Values<'static>,
}

/// A dataset's rows and what they hold, if Rheon can read that. None for a scalar, which is no column.
pub fn measure(dataset: &Dataset, stored: &Datatype) -> hdf5::Result<Option<(usize, Option<Kind>)>> {
    let shape = dataset.get_shape()?;
    let kind = |row_shape: &[usize]| Some(Kind { element: ffi::element_of(stored)?, row_shape: row_shape.into() });
    Ok(shape.split_first().map(|(&rows, row_shape)| (rows, kind(row_shape).filter(|kind| kind.width() > 0))))
}

/// HDF5 gives fill values for the part of a source that is gone.
fn check_sources(dataset: &Dataset, layout: &DatasetCreate) -> Result<()> {
    let own = PathBuf::from(dataset.filename());
    // A name with `%b` stands for as many files as there are.
    for [holder, source] in
        ffi::virtual_sources(layout).explained()?.iter().filter(|names| !names.concat().contains("%b"))
    {
        let named = if holder == "." { &own } else { Path::new(holder) };
        let places = [
            own.with_file_name("").join(named),
            named.into(),
            own.with_file_name(named.file_name().unwrap_or_default()),
        ];
        let is_there = places.iter().any(|path| File::open(path).is_ok_and(|file| file.dataset(source).is_ok()));
        ensure!(is_there, "its source `{source}` in {} is gone or damaged", named.display());
    }
    Ok(())
}

impl Column {
    pub fn open(group: &Group, table: &str, column: &str) -> Result<Self> {
        let name = super::full_name(table, column);
        let opened = hdf5::sync::sync(|| -> hdf5::Result<_> {
            let dataset = group.dataset(column)?;
            let (stored, layout) = (dataset.dtype()?, dataset.dcpl()?);
            Ok((measure(&dataset, &stored)?, layout.get_chunk()?, layout, stored, dataset))
        });
        ensure!(opened.is_ok() || group.link_exists(column), "it has no column `{name}`");
        let (measured, chunk, layout, stored, dataset) =
            opened.explained().with_context(|| format!("cannot open `{name}`"))?;
        let (rows, kind) = measured.with_context(|| format!("`{name}` is one value, not a column"))?;
        let kind = kind.with_context(|| format!("`{name}` holds neither numbers nor text"))?;

        if chunk.is_none() && layout.layout() == Layout::Virtual {
            check_sources(&dataset, &layout).with_context(|| format!("`{name}` is a virtual dataset"))?;
        }
        let chunk = chunk.unwrap_or_else(|| vec![1]);
        let (row_bytes, chunk_rows) =
            (kind.width().saturating_mul(stored.size().max(kind.element.bytes())), chunk[0].max(1));
        let chunk_bytes = chunk.iter().fold(stored.size(), |bytes, &side| bytes.saturating_mul(side));
        ensure!(rows <= MOST_ROWS, "`{name}` claims {rows} rows, and the limit is 2^44");
        ensure!(row_bytes <= MOST_ROW_BYTES, "`{name}` has rows of {row_bytes} bytes, and the limit is 16 MiB");
        ensure!(
            chunk_bytes.max(chunk_rows.min(rows).saturating_mul(row_bytes)) <= MOST_CHUNK_BYTES,
            "`{name}` has chunks of {chunk_rows} rows, which pass the limit of 1 GiB; h5repack can cut them smaller"
        );
        let is_native = kind.element != Element::Text && chunk_bytes > 0 && stored == ffi::native_type(kind.element)?;
        let deflated =
            layout.get_filters().ok().filter(|_| is_native).and_then(|filters| Deflated::of(&chunk, &filters));
        Ok(Self { values: kind.element.no_values(), name, kind, rows, chunk_rows, dataset, deflated, held: 0..0 })
    }

    pub fn holds(&self, rows: &Range<usize>) -> bool {
        rows.is_empty() || (self.held.start <= rows.start && rows.end <= self.held.end)
    }

    /// Moves the window over these rows. It is cheapest to go forward.
    pub fn load(&mut self, rows: Range<usize>) -> Result<()> {
        if self.holds(&rows) {
            return Ok(());
        }
        let width = self.kind.width();
        let first_new =
            if self.held.contains(&rows.start) { self.held.end } else { rows.start - rows.start % self.chunk_rows };
        let start = rows.start.min(first_new);
        self.values.drop_first((self.held.len() - (first_new - start)) * width);

        let end = rows.end.max(first_new + READ_BYTES / self.kind.row_bytes());
        let new = first_new..end.next_multiple_of(self.chunk_rows).min(self.rows);
        self.held = start..new.end;
        let read = if let Values::Text(texts) = &mut self.values {
            ffi::read_texts(&self.dataset, &self.kind, new.clone()).map(|read| texts.to_mut().extend(read))
        } else {
            let bytes = self.values.grow(new.len() * width);
            match &self.deflated {
                Some(chunks) if chunks.read(&self.dataset, &self.kind, new.clone(), bytes) => Ok(()),
                Some(chunks) if !chunks.is_index_sound(&self.dataset, &self.kind, new.clone()) => {
                    Err("its index of chunks is damaged".into())
                }
                // The library knows every layout, filter and fill value.
                _ => ffi::read_numbers(&self.dataset, &self.kind, new.clone(), bytes),
            }
        };
        read.explained()
            .with_context(|| format!("cannot read rows {} to {} of `{}`", new.start, new.end - 1, self.name))
    }

    /// Rows that the window holds.
    pub fn get(&self, rows: Range<usize>) -> Values<'_> {
        let at = |row: usize| if rows.is_empty() { 0 } else { (row - self.held.start) * self.kind.width() };
        self.values.slice(at(rows.start)..at(rows.end))
    }

    /// Refuses a column that differs from the one of its name in another file.
    pub fn check_kind(&self, kind: &Kind) -> Result<()> {
        ensure!(self.kind == *kind, "`{}` holds {} here, but {kind} in another file", self.name, self.kind);
        Ok(())
    }
}

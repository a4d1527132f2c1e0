//! One frame's file: a table of its points, and the table `frame` with one row.

use super::OWN_COLUMNS;
use crate::error::Cause;
use crate::format::{LAYOUT_VERSION, VERSION_ATTRIBUTE};
use crate::{Element, PointDataset, PointFrame};
use hdf5::types::VarLenUnicode;
use hdf5::{File, Group, H5Type, Location};
use std::path::Path;

const CHUNK_ROWS: usize = 1 << 17;

/// The version of HDF5, if it is built in.
pub fn hdf5_version() -> Option<String> {
    let (major, minor, release) = hdf5::library_version();
    Some(format!("{major}.{minor}.{release}"))
}

pub fn write(path: &Path, dataset: &PointDataset, frame: &PointFrame) -> Result<(), Cause> {
    let file = File::create(path)?;
    file.new_attr::<i32>().create(VERSION_ATTRIBUTE)?.write_scalar(&LAYOUT_VERSION)?;
    dataset.attributes.iter().try_for_each(|(name, text)| annotate(&file, name, text))?;
    let stamped = |name: &str, rows: usize| -> Result<Table, Cause> {
        let table = Table { group: file.create_group(name)?, compress: dataset.compress && rows > 1 };
        table.add("step", "", std::iter::repeat_n(frame.step, rows))?;
        table.add("time", "s", std::iter::repeat_n(frame.time, rows))?;
        Ok(table)
    };
    stamped("frame", 1)?;

    let (table, order, [id, axes @ ..]) = (stamped(&dataset.set, frame.ids.len())?, frame.order(), OWN_COLUMNS);
    table.add(id, "", order.iter().map(|&point| frame.ids[point]))?;
    for (axis, name) in axes.iter().enumerate() {
        table.add(name, "m", order.iter().map(|&point| frame.positions[point][axis]))?;
    }
    for (column, array) in dataset.arrays.iter().enumerate() {
        let values = order.iter().map(|point| frame.values[point * dataset.arrays.len() + column]);
        match array.element {
            Element::F32 => table.add(&array.name, &array.unit, values.map(|value| value as f32))?,
            Element::F64 => table.add(&array.name, &array.unit, values)?,
            Element::I32 => table.add(&array.name, &array.unit, values.map(|value| value as i32))?,
        }
    }
    // Dropping the file would hide a full disk.
    drop(table);
    Ok(file.flush().and_then(|()| file.close())?)
}

struct Table {
    group: Group,
    compress: bool,
}

impl Table {
    fn add<T: H5Type>(&self, name: &str, unit: &str, values: impl Iterator<Item = T>) -> Result<(), Cause> {
        let (values, mut builder): (Vec<_>, _) = (values.collect(), self.group.new_dataset_builder());
        if self.compress {
            builder = builder.chunk(values.len().min(CHUNK_ROWS)).shuffle().deflate(1);
        }
        let column = builder.obj_track_times(false).with_data(&values).create(name)?;
        if unit.is_empty() { Ok(()) } else { annotate(&column, "units", unit) }
    }
}

fn annotate(owner: &Location, name: &str, text: &str) -> Result<(), Cause> {
    Ok(owner.new_attr::<VarLenUnicode>().create(name)?.write_scalar(&text.parse::<VarLenUnicode>()?)?)
}

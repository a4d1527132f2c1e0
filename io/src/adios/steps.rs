//! A dataset as ADIOS2's variables and attributes, which are the same in a file and in a stream.

use super::compressor::Compressor;
use super::ffi::{Failure, Output, Values};
use super::schema;
use super::settings::{COMPRESSION_ATTRIBUTE, compression_name};
use crate::format::{LAYOUT_VERSION, VERSION_ATTRIBUTE};
use crate::{Dataset, Frame, Piece, Stamp};

/// `compressors` has one for each array, or none.
pub fn define(
    output: &mut Output,
    dataset: &Dataset,
    compressors: &[Compressor],
    is_root: bool,
) -> Result<(), Failure> {
    for (number, array) in dataset.arrays.iter().enumerate() {
        output.define_array(&array.name, array.element, dataset.points, compressors.get(number).copied())?;
    }
    if is_root {
        output.define_scalar::<f64>("time")?;
        output.define_scalar::<u64>("step")?;
    }
    Ok(())
}

/// Has the next step carry the attributes.
pub fn describe(output: &mut Output, dataset: &Dataset) -> Result<(), Failure> {
    output.clear_attributes()?;
    output.set_numbers(VERSION_ATTRIBUTE, &[LAYOUT_VERSION])?;
    output.set_text(COMPRESSION_ATTRIBUTE, compression_name(&dataset.settings))?;
    output.set_numbers("origin", &dataset.origin)?;
    output.set_numbers("spacing", &[dataset.spacing])?;
    output.set_text("vtk.xml", &schema::vtx(dataset))?;
    output.set_text("fides/schema", &schema::fides(dataset))?;
    output.set_text("time/units", "s")?;
    for array in &dataset.arrays {
        output.set_text(&format!("{}/units", array.name), &array.unit)?;
    }
    dataset.attributes.iter().try_for_each(|(name, text)| output.set_text(name, text))
}

/// Writes one of a rank's own pieces of a frame. Collective.
pub fn write_own(
    output: &mut Output,
    dataset: &Dataset,
    frame: &Frame,
    number: usize,
    is_last: bool,
) -> Result<(), Failure> {
    let piece = Some(dataset.pieces[number]);
    let arrays = dataset.arrays.iter().zip(frame.arrays);
    let stamp = Stamp { step: frame.step, time: frame.time };
    write(
        output,
        arrays.map(|(array, bytes)| Values { name: &array.name, piece, bytes }),
        (number == 0).then_some(&stamp),
        is_last,
    )
}

/// Writes pieces of arrays, the last of which end a step. The stamp comes with one of them.
pub fn write<'a>(
    output: &mut Output,
    pieces: impl Iterator<Item = Values<'a>>,
    stamp: Option<&'a Stamp>,
    is_last: bool,
) -> Result<(), Failure> {
    let mut values: Vec<_> = pieces.filter(|values| !values.piece.as_ref().is_some_and(Piece::is_empty)).collect();
    if let Some(Stamp { step, time }) = stamp {
        let scalars = [("time", bytemuck::bytes_of(time)), ("step", bytemuck::bytes_of(step))];
        values.extend(scalars.map(|(name, bytes)| Values { name, piece: None, bytes }));
    }
    output.write(&values, is_last)
}

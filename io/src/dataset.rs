//! What is written, whatever the format. Triples are in x, y, z order.

use crate::{Format, Settings};
use rheon_comm::World;
use std::collections::HashSet;
use std::ops::Range;

/// The type of an array's values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Element {
    /// IEEE 754 single precision.
    F32,
    /// IEEE 754 double precision.
    F64,
    /// Signed whole numbers of 32 bits.
    I32,
}

impl Element {
    /// Of one value.
    #[inline]
    pub fn bytes(self) -> usize {
        match self {
            Self::F32 | Self::I32 => 4,
            Self::F64 => 8,
        }
    }

    /// Converts values in native byte order.
    #[inline]
    pub fn widen(self, bytes: &[u8], values: &mut [f64]) {
        fn each<const N: usize>(bytes: &[u8], values: &mut [f64], widen: impl Fn([u8; N]) -> f64) {
            values.iter_mut().zip(bytes.as_chunks().0).for_each(|(value, bytes)| *value = widen(*bytes));
        }
        match self {
            Self::F32 => each(bytes, values, |bytes| f32::from_ne_bytes(bytes).into()),
            Self::F64 => each(bytes, values, f64::from_ne_bytes),
            Self::I32 => each(bytes, values, |bytes| i32::from_ne_bytes(bytes).into()),
        }
    }

    /// The inverse of `widen`.
    pub(crate) fn narrow(self, values: impl Iterator<Item = f64>) -> Vec<u8> {
        match self {
            Self::F32 => values.flat_map(|value| (value as f32).to_ne_bytes()).collect(),
            Self::F64 => values.flat_map(f64::to_ne_bytes).collect(),
            Self::I32 => values.flat_map(|value| (value as i32).to_ne_bytes()).collect(),
        }
    }
}

/// One value at each point. A vector is three arrays: `NAME_x`, `NAME_y` and `NAME_z`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Array {
    /// Unique in its dataset, and none of [`Self::RESERVED`].
    pub name: String,
    /// Empty for a pure number.
    pub unit: String,
    /// The type that it is stored in.
    pub element: Element,
}

impl Array {
    /// The names that a frame's time and step take, in the files or in ParaView's readers.
    pub const RESERVED: [&str; 3] = ["time", "TIME", "step"];
}

/// A box of points that one rank holds. It may be empty.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Piece {
    /// Its lowest point in the grid.
    pub start: [usize; 3],
    /// In points, along each axis.
    pub size: [usize; 3],
}

impl Piece {
    /// The number of points.
    pub fn len(&self) -> usize {
        self.size.iter().product()
    }

    /// Whether it has no point.
    pub fn is_empty(&self) -> bool {
        self.size.contains(&0)
    }

    pub(crate) fn whole(points: [usize; 3]) -> Self {
        Self { start: [0; 3], size: points }
    }

    pub(crate) fn overlap(&self, other: &Self) -> Self {
        let start = [0, 1, 2].map(|axis| self.start[axis].max(other.start[axis]));
        let end = |piece: &Self, axis: usize| piece.start[axis] + piece.size[axis];
        Self { start, size: [0, 1, 2].map(|axis| end(self, axis).min(end(other, axis)).saturating_sub(start[axis])) }
    }

    /// Where a point of the grid lies among this piece's values.
    pub(crate) fn index_of(&self, point: [usize; 3]) -> usize {
        (0..3).rev().fold(0, |index, axis| index * self.size[axis] + point[axis] - self.start[axis])
    }

    pub(crate) fn lies_within(&self, points: [usize; 3]) -> bool {
        self.is_empty() || (0..3).all(|axis| self.start[axis].saturating_add(self.size[axis]) <= points[axis])
    }
}

/// A series of frames on one uniform grid. Every rank gives the same description.
#[derive(Clone, Debug, PartialEq)]
pub struct Dataset {
    /// Of its files, without an ending or a folder.
    pub name: String,
    /// BP5, SST or VTK.
    pub format: Format,
    /// A 2-D grid has one point along z.
    pub points: [usize; 3],
    /// Where point (0, 0, 0) lies. Points are the centres of cells.
    pub origin: [f64; 3],
    /// Between points along every axis, in metres.
    pub spacing: f64,
    /// At least one, in the order in which a frame gives them.
    pub arrays: Vec<Array>,
    /// One for each rank, or any number for a lone process that writes a file. Together they tile the grid.
    pub pieces: Vec<Piece>,
    /// Names and texts, stored once.
    pub attributes: Vec<(String, String)>,
    /// They must suit the format.
    pub settings: Settings,
}

/// One piece of one state.
#[derive(Clone, Copy, Debug)]
pub struct Frame<'a> {
    /// How many the solver had taken.
    pub step: u64,
    /// Simulated, in seconds.
    pub time: f64,
    /// That piece of each of the dataset's arrays, x fastest, in native byte order.
    pub arrays: &'a [&'a [u8]],
}

impl Dataset {
    pub(crate) fn check(&self, ranks: usize) -> Result<(), String> {
        let Self { name, points, origin, spacing, arrays, pieces, .. } = self;
        check_names(name, arrays, &[])?;
        if !(*spacing > 0.0 && spacing.is_finite() && origin.iter().all(|x| x.is_finite())) {
            return Err(format!("a grid cannot have origin {origin:?} and spacing {spacing}"));
        }
        let bytes = points.iter().try_fold(Element::F64.bytes(), |bytes, &count| bytes.checked_mul(count));
        if matches!(bytes, None | Some(0)) {
            return Err(format!("a grid cannot have {points:?} points"));
        }
        let is_compressed_whole = self.format == Format::Bp5 && self.settings.compression.is_some();
        let may_take_turns = ranks == 1 && !pieces.is_empty() && self.format != Format::Sst && !is_compressed_whole;
        if pieces.len() != ranks && !may_take_turns {
            return Err(format!("there are {} pieces for {ranks} ranks", pieces.len()));
        }
        if !pieces.iter().all(|piece| piece.lies_within(*points))
            || pieces.iter().map(Piece::len).sum::<usize>() != points.iter().product::<usize>()
        {
            return Err(format!("the ranks' pieces do not tile the grid of {points:?} points"));
        }
        if arrays.is_empty() {
            return Err("there are no arrays".into());
        }
        Ok(())
    }

    /// The numbers of the pieces that a rank writes, one after another.
    pub(crate) fn pieces_of(&self, world: &World) -> Range<usize> {
        if world.size() == 1 { 0..self.pieces.len() } else { world.rank()..world.rank() + 1 }
    }

    pub(crate) fn check_frame(&self, frame: &Frame, piece: usize) -> Result<(), String> {
        if frame.arrays.len() != self.arrays.len() {
            return Err(format!("the frame has {} arrays, not {}", frame.arrays.len(), self.arrays.len()));
        }
        for (array, bytes) in self.arrays.iter().zip(frame.arrays) {
            let expected = self.pieces[piece].len() * array.element.bytes();
            if bytes.len() != expected {
                return Err(format!("the array {:?} has {} bytes, not {expected}", array.name, bytes.len()));
            }
        }
        Ok(())
    }
}

/// Checks the names of a dataset and of its arrays, which must leave the `reserved` ones too.
pub(crate) fn check_names(name: &str, arrays: &[Array], reserved: &[&str]) -> Result<(), String> {
    if name.is_empty() || name.contains(std::path::is_separator) {
        return Err(format!("{name:?} is not a plain file name"));
    }
    let mut taken: HashSet<_> = [""].iter().chain(&Array::RESERVED).chain(reserved).copied().collect();
    match arrays.iter().find(|array| !taken.insert(&array.name)) {
        Some(array) => Err(format!("the array name {:?} is reserved or used twice", array.name)),
        None => Ok(()),
    }
}

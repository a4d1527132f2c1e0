//! A model's values in a SEG-Y, npy or raw file.

use super::ModelGrid;
use super::grid::spread;
use memmap2::Mmap;
use rheon_case::Invalid;
use rheon_geometry::Npy;
use rheon_runtime::case::positive;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

/// A property of the earth, from a file.
#[derive(Clone, Default, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FileTable {
    /// SEG-Y, `.npy`, or raw floats of 4 or 8 bytes.
    pub file: PathBuf,
    /// The samples along each axis, with depth last. A raw file needs it.
    shape: Option<Vec<usize>>,
    /// A raw file needs it, and so does a `.npy` whose shape does not tell.
    order: Option<Order>,
    /// That of its samples in metres, to have them interpolated. By default the cell size.
    spacing: Option<f64>,
    /// Multiplies the values. Default 1.
    scale: Option<f64>,
    /// For a raw file. Default `false`.
    big_endian: Option<bool>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Order {
    /// `[x, y, depth]`.
    #[serde(alias = "depth_fastest")]
    #[schemars(extend("aliases" = ["depth_fastest"]))]
    DepthFastest,
    /// `[depth, y, x]`.
    #[serde(alias = "x_fastest")]
    #[schemars(extend("aliases" = ["x_fastest"]))]
    XFastest,
}

pub struct ModelFile {
    pub path: PathBuf,
    values: Values,
    pub size: [usize; 3],
    /// Along each axis, in values; or, for the first two of a SEG-Y file, in traces.
    strides: [usize; 3],
    pub spacing: Option<f64>,
    scale: f64,
}

enum Values {
    Segy(rheon_segy::Reader),
    Npy(Npy),
    /// With the bytes of a value, and how to read one.
    Raw(Mmap, usize, fn(&[u8]) -> f64),
}

pub fn has_extension(path: &Path, any_of: &[&str]) -> bool {
    path.extension().is_some_and(|found| any_of.iter().any(|wanted| found.eq_ignore_ascii_case(wanted)))
}

pub const SEGY: [&str; 3] = ["sgy", "segy", "seg"];

impl Order {
    fn strides(self, [x, y, z]: [usize; 3]) -> [usize; 3] {
        match self {
            Self::DepthFastest => [y * z, z, 1],
            Self::XFastest => [1, x, x * y],
        }
    }
}

impl FileTable {
    pub fn named(file: &str) -> Self {
        Self { file: file.into(), ..Self::default() }
    }

    pub fn open(&self, key: &str, folder: &Path, grid: &ModelGrid) -> Result<ModelFile, Invalid> {
        let path = folder.join(&self.file);
        let shape = match &self.shape {
            Some(shape) if shape.len() != grid.axes || shape.contains(&0) => {
                let names = grid.own(["nx", "ny", "nz"]).join(", ");
                return Err(Invalid::new(format!("{key}.shape"), format!("must be [{names}], each at least 1")));
            }
            shape => shape.as_deref().map(|shape| spread(shape, 1)),
        };
        let is_raw = !has_extension(&path, &SEGY) && !has_extension(&path, &["npy"]);
        let (values, size, strides) = if is_raw {
            self.raw(key, &path, shape, grid)?
        } else if self.big_endian.is_some() {
            return Err(Invalid::new(format!("{key}.big_endian"), "is only for raw files"));
        } else if has_extension(&path, &SEGY) {
            self.segy(key, &path, shape, grid)?
        } else {
            self.npy(key, &path, shape, grid)?
        };
        if let Some(shape) = shape.filter(|&shape| shape != size) {
            let [found, given] = [size, shape].map(|size| grid.describe(size));
            return Err(Invalid::new(
                format!("{key}.shape"),
                format!("is {given}, but {} holds {found}", path.display()),
            ));
        }
        let spacing = self.spacing.map(|spacing| positive(format!("{key}.spacing"), spacing)).transpose()?;
        Ok(ModelFile {
            path,
            values,
            size,
            strides,
            spacing,
            scale: positive(format!("{key}.scale"), self.scale.unwrap_or(1.))?,
        })
    }

    fn raw(&self, key: &str, path: &Path, shape: Option<[usize; 3]>, grid: &ModelGrid) -> Result<Opened, Invalid> {
        let unreadable = |error| Invalid::new(key, format!("cannot read {}: {error}", path.display()));
        let file = std::fs::File::open(path).map_err(unreadable)?;
        let Some((size, order)) = shape.zip(self.order) else {
            let (name, shape) = (self.file.display().to_string(), grid.own(grid.size));
            return Err(Invalid::new(key, "a raw file needs `shape` and `order`").help(format!(
                r#"write {{ file = {name:?}, shape = {shape:?}, order = "depth-fastest" }}, or "x-fastest""#
            )));
        };
        // SAFETY: the file must be left as it is while a run reads it, as the manual says.
        let bytes = unsafe { Mmap::map(&file) }.map_err(unreadable)?;
        let count = size.iter().fold(1usize, |count, &along| count.saturating_mul(along));
        let width = [4, 8].into_iter().find(|&width| count.saturating_mul(width) == bytes.len()).ok_or_else(|| {
            let (length, shape) = (bytes.len(), grid.describe(size));
            Invalid::new(key, format!("{} has {length} bytes, which is not {shape} floats of 4 or 8", path.display()))
        })?;
        let value: fn(&[u8]) -> f64 = match (width, self.big_endian == Some(true)) {
            (4, false) => |bytes| f32::from_le_bytes(bytes.as_chunks().0[0]).into(),
            (4, true) => |bytes| f32::from_be_bytes(bytes.as_chunks().0[0]).into(),
            (_, false) => |bytes| f64::from_le_bytes(bytes.as_chunks().0[0]),
            (_, true) => |bytes| f64::from_be_bytes(bytes.as_chunks().0[0]),
        };
        Ok((Values::Raw(bytes, width, value), size, order.strides(size)))
    }

    /// `order` says which axis is the array's last, however NumPy stores it. Otherwise the shape must tell.
    fn npy(&self, key: &str, path: &Path, shape: Option<[usize; 3]>, grid: &ModelGrid) -> Result<Opened, Invalid> {
        let array = Npy::open(path).map_err(|error| Invalid::new(key, error.to_string()))?;
        if array.shape().len() != grid.axes || array.shape().contains(&0) {
            return Err(Invalid::new(
                key,
                format!("{} has shape {:?}, in a {}-D case", path.display(), array.shape(), grid.axes),
            ));
        }
        let listed = spread(array.shape(), 1);
        let reversed = [listed[2], listed[1], listed[0]];
        let fits = |size: [usize; 3]| shape.map_or(self.spacing.is_none() && spans(size, grid), |shape| shape == size);
        let order = match (self.order, fits(listed), fits(reversed)) {
            (Some(order), ..) => order,
            (None, false, true) => Order::XFastest,
            (None, true, false) => Order::DepthFastest,
            (None, false, false) if self.spacing.is_none() => Order::DepthFastest,
            _ => {
                return Err(Invalid::new(key, format!("the shape of {} does not tell which axis is depth", path.display())).help(format!(
                    r#"write {{ file = {:?}, order = "depth-fastest" }} if it is the last, or "x-fastest" if the first"#,
                    self.file.display().to_string()
                )));
            }
        };
        let size = if order == Order::DepthFastest { listed } else { reversed };
        let stored =
            if (order == Order::DepthFastest) != array.is_fortran() { Order::DepthFastest } else { Order::XFastest };
        Ok((Values::Npy(array), size, stored.strides(size)))
    }

    /// A trace is a column. Inlines are numbered along x, and without line numbers y varies faster.
    fn segy(&self, key: &str, path: &Path, shape: Option<[usize; 3]>, grid: &ModelGrid) -> Result<Opened, Invalid> {
        if self.order == Some(Order::XFastest) {
            return Err(Invalid::new(format!("{key}.order"), "a SEG-Y file's traces always run down"));
        }
        let file = rheon_segy::Reader::open(path).map_err(|error| Invalid::new(key, error.to_string()))?;
        let traces = file.traces();
        let run = |line: usize| (0..traces).take_while(|&trace| file.lines(trace)[line] == file.lines(0)[line]).count();
        let (rows, is_x_faster) = match [run(0), run(1)] {
            _ if grid.axes == 2 => (1, false),
            [inline, 1] if inline > 1 => (inline, false),
            [1, crossline] if crossline > 1 => (traces / crossline, true),
            _ if self.spacing.is_some() && shape.is_none() => {
                return Err(Invalid::new(
                    key,
                    format!("{} has no line numbers (bytes 189 and 193), so it needs `shape`", path.display()),
                ));
            }
            _ => {
                let [x, y, _] = shape.unwrap_or(grid.size);
                (if shape.is_none() && traces == (x + 1) * (y + 1) { y + 1 } else { y }, false)
            }
        };
        if traces == 0 || !traces.is_multiple_of(rows) {
            return Err(Invalid::new(
                key,
                format!("the {traces} traces of {} do not make lines of {rows}", path.display()),
            ));
        }
        let size = [traces / rows, rows, file.samples()];
        let strides = if is_x_faster { [1, size[0], 1] } else { [rows, 1, 1] };
        let lines = |x: usize, y: usize| file.lines(x * strides[0] + y * strides[1]);
        let is_regular = |(x, y): (usize, usize)| {
            let rises =
                (x == 0 || lines(x - 1, 0)[0] < lines(x, 0)[0]) && (y == 0 || lines(0, y - 1)[1] < lines(0, y)[1]);
            rises && lines(x, y) == [lines(x, 0)[0], lines(0, y)[1]]
        };
        let is_numbered = grid.axes == 3 && lines(0, 0)[0] != lines(size[0] - 1, 0)[0];
        let mut columns = (0..size[0]).flat_map(|x| (0..rows).map(move |y| (x, y)));
        if let Some((x, y)) = columns.find(|&column| is_numbered && !is_regular(column)) {
            let trace = x * strides[0] + y * strides[1] + 1;
            return Err(Invalid::new(
                key,
                format!("the lines of {} are no full grid of rising numbers, from trace {trace}", path.display()),
            ));
        }
        Ok((Values::Segy(file), size, strides))
    }
}

/// The values, their size, and their strides.
type Opened = (Values, [usize; 3], [usize; 3]);

/// Whether so many samples are one for each cell of the grid, or also one at its far faces.
pub fn spans(size: [usize; 3], grid: &ModelGrid) -> bool {
    [0, 1].iter().any(|more| grid.each_axis().all(|axis| size[axis] == grid.size[axis] + more))
}

impl ModelFile {
    /// The values downwards from a sample.
    pub fn read_column(&self, [x, y, z]: [usize; 3], column: &mut [f32]) {
        let first = x * self.strides[0] + y * self.strides[1];
        let (bytes, width, value) = match &self.values {
            Values::Segy(file) => {
                file.read(first, z, column);
                return column.iter_mut().for_each(|value| *value = (f64::from(*value) * self.scale) as f32);
            }
            Values::Npy(array) => (array.body(), array.number().bytes, array.number().value),
            Values::Raw(bytes, width, value) => (&bytes[..], *width, *value),
        };
        for (depth, place) in (z..).zip(column) {
            *place = (value(&bytes[(first + depth * self.strides[2]) * width..]) * self.scale) as f32;
        }
    }
}

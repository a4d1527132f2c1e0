//! A reader for Rheon's VTK output that shares no code with its writer.

use rheon_kernels::grid::{Region, flatten};
use roxmltree::{Document, Node};
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

#[derive(Default)]
pub struct Frame {
    pub time: f64,
    pub size: [usize; 3],
    /// The lower corner of the first sample's cell.
    pub corner: [f64; 3],
    pub spacing: f64,
    pub arrays: BTreeMap<String, Vec<f64>>,
}

impl Frame {
    pub fn at(&self, array: &str, cell: [usize; 3]) -> f64 {
        self.arrays[array][flatten(cell, self.size)]
    }

    pub fn centre(&self, cell: [usize; 3]) -> [f64; 3] {
        std::array::from_fn(|axis| self.corner[axis] + (cell[axis] as f64 + 0.5) * self.spacing)
    }

    /// The centre and value of each fluid cell.
    pub fn fluid(&self, array: &str) -> Vec<([f64; 3], f64)> {
        let cells = Region::whole(self.size).iter().filter(|&cell| self.at("cell_type", cell) == 0.);
        cells.map(|cell| (self.centre(cell), self.at(array, cell))).collect()
    }

    /// The relative error in the 2-norm.
    pub fn error(&self, array: &str, exact: impl Fn([f64; 3]) -> f64) -> f64 {
        let squares = self.fluid(array).into_iter().map(|(at, value)| ((value - exact(at)).powi(2), exact(at).powi(2)));
        let (error, norm) = squares.fold((0., 0.), |sums, (error, norm)| (sums.0 + error, sums.1 + norm));
        (error / norm).sqrt()
    }

    #[track_caller]
    pub fn assert_same_bits(&self, other: &Self, what: &str) {
        assert_eq!((self.time, self.size), (other.time, other.size), "{what}");
        for (name, values) in &self.arrays {
            let differing = values.iter().zip(&other.arrays[name]).position(|(a, b)| a.to_bits() != b.to_bits());
            if let Some(index) = differing {
                let cell = Region::whole(self.size).cell(index);
                panic!("{name} at {cell:?} is {} against {}: {what}", other.arrays[name][index], values[index]);
            }
        }
    }
}

/// A frame of an output of points. A vector is the arrays `NAME_x`, `NAME_y` and `NAME_z`, as in a [`Frame`].
#[derive(Debug, Default, PartialEq)]
pub struct PointFrame {
    pub time: f64,
    pub ids: Vec<u64>,
    pub positions: Vec<[f64; 3]>,
    pub arrays: BTreeMap<String, Vec<f64>>,
}

pub fn read_all(index: &Path) -> Vec<Frame> {
    let read = |(time, path): (f64, PathBuf)| {
        let mut frame = Frame { time, ..Frame::default() };
        read_into(&mut frame, &path);
        frame
    };
    listed(index).into_iter().map(read).collect()
}

pub fn read_points(index: &Path) -> Vec<PointFrame> {
    let read = |(time, path): (f64, PathBuf)| {
        let ((header, data), mut frame) = (split(&path), PointFrame { time, ..PointFrame::default() });
        let document = Document::parse(&header).unwrap();
        for array in document.descendants().filter(|node| node.has_attribute("offset")) {
            match (array.parent().unwrap().tag_name().name(), array.attribute("Name").unwrap()) {
                ("Points", _) => frame.positions = bytemuck::pod_collect_to_vec(bytes(array, &data)),
                ("PointData", "id") => frame.ids = bytemuck::pod_collect_to_vec(bytes(array, &data)),
                ("PointData", name) => {
                    let (values, is_vector) =
                        (values(array, &data), array.attribute("NumberOfComponents") == Some("3"));
                    let suffixes: &[_] = if is_vector { &["_x", "_y", "_z"] } else { &[""] };
                    for (number, suffix) in suffixes.iter().enumerate() {
                        let component = values.iter().skip(number).step_by(suffixes.len());
                        frame.arrays.insert(format!("{name}{suffix}"), component.copied().collect());
                    }
                }
                _ => {}
            }
        }
        frame
    };
    listed(index).into_iter().map(read).collect()
}

/// The time and file of each frame.
fn listed(index: &Path) -> Vec<(f64, PathBuf)> {
    let text = fs::read_to_string(index).unwrap();
    let document = Document::parse(&text).unwrap();
    let entry = |node: Node| (numbers(node, "timestep")[0], index.with_file_name(node.attribute("file").unwrap()));
    document.descendants().filter(|node| node.has_tag_name("DataSet")).map(entry).collect()
}

/// A file's XML, and the data appended to it.
fn split(path: &Path) -> (String, Vec<u8>) {
    const MARKER: &[u8] = b"<AppendedData encoding=\"raw\">_";
    let bytes = fs::read(path).unwrap();
    let (header, data) = match bytes.windows(MARKER.len()).position(|window| window == MARKER) {
        Some(at) => ([&bytes[..at], b"</VTKFile>"].concat(), bytes[at + MARKER.len()..].into()),
        None => (bytes, Vec::new()),
    };
    (String::from_utf8(header).unwrap(), data)
}

fn bytes<'a>(array: Node, data: &'a [u8]) -> &'a [u8] {
    let (length, rest) = data[numbers(array, "offset")[0] as usize..].split_at(8);
    &rest[..bytemuck::pod_read_unaligned::<u64>(length) as usize]
}

fn values(array: Node, data: &[u8]) -> Vec<f64> {
    match array.attribute("type").unwrap() {
        "Float32" => widen::<f32>(bytes(array, data)),
        "Int32" => widen::<i32>(bytes(array, data)),
        _ => widen::<f64>(bytes(array, data)),
    }
}

fn read_into(frame: &mut Frame, path: &Path) {
    let (header, data) = split(path);
    let document = Document::parse(&header).unwrap();
    let image = document.root_element().children().find(|node| node.has_attribute("WholeExtent")).unwrap();
    if frame.spacing == 0. {
        frame.size = extent(image, "WholeExtent").size;
        frame.corner = numbers(image, "Origin").try_into().unwrap();
        frame.spacing = numbers(image, "Spacing")[0];
    }
    for piece in image.children().filter(|node| node.has_tag_name("Piece")) {
        if let Some(source) = piece.attribute("Source") {
            read_into(frame, &path.with_file_name(source));
        }
        for array in piece.descendants().filter(|node| node.has_attribute("offset")) {
            let whole = frame.arrays.entry(array.attribute("Name").unwrap().into());
            let whole = whole.or_insert_with(|| vec![f64::NAN; frame.size.iter().product()]);
            extent(piece, "Extent")
                .iter()
                .zip(values(array, &data))
                .for_each(|(cell, value)| whole[flatten(cell, frame.size)] = value);
        }
    }
}

fn widen<V: bytemuck::Pod + Into<f64>>(bytes: &[u8]) -> Vec<f64> {
    bytemuck::pod_collect_to_vec::<u8, V>(bytes).into_iter().map(Into::into).collect()
}

fn numbers(node: Node, attribute: &str) -> Vec<f64> {
    node.attribute(attribute).unwrap().split(' ').map(|word| word.parse().unwrap()).collect()
}

fn extent(node: Node, attribute: &str) -> Region {
    let ends = numbers(node, attribute);
    (0..3).fold(Region::default(), |region, axis| {
        region.with_range(axis, ends[2 * axis] as usize..ends[2 * axis + 1] as usize)
    })
}

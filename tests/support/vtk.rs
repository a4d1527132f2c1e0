//! A reader for Rheon's VTK output that shares no code with its writer.

use rheon_kernels::grid::{Region, flatten};
use roxmltree::{Document, Node};
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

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

pub fn read_all(index: &Path) -> Vec<Frame> {
    let text = fs::read_to_string(index).unwrap();
    let document = Document::parse(&text).unwrap();
    let read = |entry: Node| {
        let mut frame = Frame { time: numbers(entry, "timestep")[0], ..Frame::default() };
        read_into(&mut frame, &index.with_file_name(entry.attribute("file").unwrap()));
        frame
    };
    document.descendants().filter(|node| node.has_tag_name("DataSet")).map(read).collect()
}

fn read_into(frame: &mut Frame, path: &Path) {
    const MARKER: &[u8] = b"<AppendedData encoding=\"raw\">_";
    let bytes = fs::read(path).unwrap();
    let (header, data) = match bytes.windows(MARKER.len()).position(|window| window == MARKER) {
        Some(at) => ([&bytes[..at], b"</VTKFile>"].concat(), &bytes[at + MARKER.len()..]),
        None => (bytes.clone(), &[][..]),
    };
    let document = Document::parse(str::from_utf8(&header).unwrap()).unwrap();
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
            let (length, rest) = data[numbers(array, "offset")[0] as usize..].split_at(8);
            let bytes = &rest[..bytemuck::pod_read_unaligned::<u64>(length) as usize];
            let values = match array.attribute("type").unwrap() {
                "Float32" => widen::<f32>(bytes),
                "Int32" => widen::<i32>(bytes),
                _ => widen::<f64>(bytes),
            };
            let whole = frame.arrays.entry(array.attribute("Name").unwrap().into());
            let whole = whole.or_insert_with(|| vec![f64::NAN; frame.size.iter().product()]);
            extent(piece, "Extent")
                .iter()
                .zip(values)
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

//! The vertices of a PLY file as a cloud of points.

use super::body::{Body, text_of};
use super::{AXES, VERTEX, header, position};
use crate::error::{Cause, refuse};
use crate::mapped::map;
use crate::{Error, Point};
use memmap2::Mmap;
use ply_rs_bw::ply::{ElementDef, Encoding, Header, PropertyType, ScalarType};
use std::ops::Range;
use std::path::{Path, PathBuf};

/// A mapped PLY file, whose faces need not be read. It must be left as it is while this lives.
pub struct PlyVertices {
    path: PathBuf,
    file: Mmap,
    header: Header,
}

impl PlyVertices {
    /// Reads the header alone.
    pub fn open(path: &Path) -> Result<Self, Error> {
        let open = || -> Result<_, Cause> {
            let file = map(path)?;
            let header = header(&file)?;
            let has = |axis: &str| header.elements.get(VERTEX).is_some_and(|it| it.properties.contains_key(axis));
            if !(has("x") && has("y")) {
                refuse!("the header has no element \"{VERTEX}\" with the properties x and y");
            }
            Ok(Self { path: path.into(), file, header })
        };
        open().map_err(|cause| Error::new(path, cause))
    }

    fn element(&self) -> &ElementDef {
        &self.header.elements[VERTEX]
    }

    /// How many vertices there are.
    pub fn count(&self) -> usize {
        self.element().count
    }

    /// Whether the file is a mesh.
    pub fn has_faces(&self) -> bool {
        self.header.elements.get("face").is_some_and(|faces| faces.count > 0)
    }

    /// 2 if the vertices have no z.
    pub fn dimensions(&self) -> usize {
        2 + usize::from(self.element().properties.contains_key("z"))
    }

    /// Whether the coordinates are stored as the bits of 32-bit floats.
    pub fn is_single(&self) -> bool {
        let mut axes = AXES.iter().filter_map(|&axis| self.element().properties.get(axis));
        self.header.encoding != Encoding::Ascii
            && axes.all(|axis| axis.data_type == PropertyType::Scalar(ScalarType::Float))
    }

    /// The names of the properties that are single numbers, in lower case.
    pub fn properties(&self) -> Vec<&str> {
        self.scalars().map(|(_, name)| name).collect()
    }

    fn scalars(&self) -> impl Iterator<Item = (usize, &str)> {
        let all = self.element().properties.values().enumerate();
        all.filter(|(_, it)| matches!(it.data_type, PropertyType::Scalar(_))).map(|(index, it)| (index, &*it.name))
    }

    /// Gives `visit` each vertex in `rows`, with its values of `properties`, which index [`Self::properties`].
    pub fn read(
        &self,
        rows: Range<usize>,
        properties: &[usize],
        visit: impl FnMut(Point, &[f64]),
    ) -> Result<(), Error> {
        self.visit(rows, properties, visit).map_err(|cause| Error::new(&self.path, cause))
    }

    fn visit(
        &self,
        rows: Range<usize>,
        properties: &[usize],
        mut visit: impl FnMut(Point, &[f64]),
    ) -> Result<(), Cause> {
        let (element, scalars) = (self.element(), self.scalars().collect::<Vec<_>>());
        let axes = &AXES.map(|axis| element.properties.get_index_of(axis))[..self.dimensions()];
        let properties: Vec<_> = properties.iter().map(|&property| scalars[property].0).collect();
        let wanted: Vec<_> = axes.iter().flatten().chain(&properties).copied().collect();

        let text = text_of(&self.header, &self.file);
        let mut body = Body::new(&self.header, &self.file, &text)?;
        let mut elements = self.header.elements.values();
        elements.by_ref().take_while(|it| it.name != VERTEX).try_for_each(|it| body.skip(it, it.count))?;
        body.skip(element, rows.start)?;
        let mut values = vec![0.; properties.len()];
        for index in rows.clone() {
            let row = body.row(element, &wanted)?;
            values.iter_mut().zip(&properties).for_each(|(value, &property)| *value = row.numbers[property]);
            visit(position(index, row, axes)?, &values);
        }
        // Lines are cheap to count, and only their number shows a wrong count of vertices.
        if rows.end == element.count && self.header.encoding == Encoding::Ascii {
            elements.try_for_each(|later| body.skip(later, later.count))?;
            body.finish()?;
        }
        Ok(())
    }
}

//! The vertices of a PLY file.

use crate::share::Share;
use crate::{Coordinates, Error, Points, Request, names};
use rheon_geometry::PlyVertices;
use std::path::Path;

pub fn points(path: &Path, request: &Request, share: Share) -> Result<Points, Error> {
    let file = PlyVertices::open(path)?;
    let available = file.properties();
    let selected = names::select(path, request.columns, &available)?;
    let (is_single, mut singles, mut doubles, mut values) = (file.is_single(), Vec::new(), Vec::new(), Vec::new());
    file.read(share.of_rows(file.count())?, &selected, |point, own| {
        if is_single {
            singles.push(point.map(|at| at as f32))
        } else {
            doubles.push(point)
        }
        values.extend(own);
    })?;
    let coordinates = if is_single { Coordinates::F32(singles.into()) } else { Coordinates::F64(doubles.into()) };
    Ok(Points { dimensions: file.dimensions(), coordinates, values, names: names::at(&selected, &available) })
}

//! Rheon's outputs of points that lie on no grid.

use crate::share::Share;
use crate::{Coordinates, Error, Points, Request, names};
use rheon_io::PointReader;
use std::path::Path;

pub fn points(path: &Path, reader: &PointReader, request: &Request, share: Share) -> Result<Points, Error> {
    let (available, rows) = (reader.arrays(), share.of_rows(reader.count())?);
    let names = names::at(&names::select(path, request.columns, &available)?, &available);
    let coordinates = Coordinates::F64(reader.positions(rows.clone())?.into());
    coordinates.check_finite(path, rows.start)?;
    let mut values = vec![0.; rows.len() * names.len()];
    for (column, name) in names.iter().enumerate() {
        let places = values.iter_mut().skip(column).step_by(names.len());
        places.zip(reader.read(name, rows.clone())?).for_each(|(place, value)| *place = value);
    }
    Ok(Points { dimensions: 3, coordinates, values, names })
}

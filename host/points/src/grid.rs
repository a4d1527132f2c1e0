//! The centres of the fluid cells in Rheon's outputs on a grid.

use crate::share::Share;
use crate::{Coordinates, Error, Points, Request, names};
use rheon_io::{Piece, Reader};
use std::array::from_fn;
use std::path::Path;

const CELL_TYPE: &str = "cell_type";
/// The most cells that are read at a time.
const SLAB_CELLS: usize = 1 << 20;

pub fn points(path: &Path, request: &Request, share: Share) -> Result<Points, Error> {
    let mut reader = Reader::open(path)?;
    let available: Vec<_> = reader.arrays().iter().map(|array| array.name.as_str()).collect();
    let names = names::at(&names::select(path, request.columns, &available)?, &available);
    let last = reader.frames().map_or(0, |frames| frames - 1);
    let frame = request.time.map_or(Ok(last), |time| reader.nearest(time))?;
    reader.seek(frame)?;
    let (size, origin, spacing) = (reader.points(), reader.origin(), reader.spacing());

    let mut rows = share.of_rows(size.into_iter().fold(1, usize::saturating_mul))?;
    // Equal shares of the cells would not be equal shares of the fluid.
    let mut counts = Vec::new();
    if !share.is_all() {
        counts = slabs(size).map(|slab| Ok(fluid(&mut reader, slab)?.len())).collect::<Result<_, Error>>()?;
        rows = share.of_rows(counts.iter().sum())?;
    }
    let (mut centres, mut values, mut passed) = (Vec::new(), Vec::new(), 0);
    for (number, slab) in slabs(size).enumerate() {
        if let Some(count) = counts.get(number).filter(|&count| passed + count <= rows.start || passed >= rows.end) {
            passed += count;
            continue;
        }
        let all = fluid(&mut reader, slab)?;
        let [first, end] = [rows.start, rows.end].map(|row| row.saturating_sub(passed).min(all.len()));
        passed += all.len();
        let arrays = names.iter().map(|name| reader.read(name, slab)).collect::<Result<Vec<_>, _>>()?;
        let [width, height, _] = slab.size;
        for &cell in &all[first..end] {
            let within = [cell % width, cell / width % height, cell / (width * height)];
            centres.push(from_fn(|axis| origin[axis] + (slab.start[axis] + within[axis]) as f64 * spacing));
            values.extend(arrays.iter().map(|array| array[cell]));
        }
    }
    let coordinates = Coordinates::F64(centres.into());
    coordinates.check_finite(path, rows.start)?;
    Ok(Points { dimensions: 3, coordinates, values, names })
}

/// Boxes whose cells, one box after another, are those of the grid with x fastest.
fn slabs([width, height, depth]: [usize; 3]) -> impl Iterator<Item = Piece> {
    let cuts = |count: usize, cells_each: usize| {
        let step = (SLAB_CELLS / cells_each).max(1);
        (0..count).step_by(step).map(move |start| (start, step.min(count - start)))
    };
    cuts(depth, width * height).flat_map(move |z| {
        cuts(height, width)
            .flat_map(move |y| cuts(width, 1).map(move |x| Piece { start: [x.0, y.0, z.0], size: [x.1, y.1, z.1] }))
    })
}

/// The indices of a slab's fluid cells.
fn fluid(reader: &mut Reader, slab: Piece) -> Result<Vec<usize>, Error> {
    let types = reader.read(CELL_TYPE, slab)?;
    Ok((0..types.len()).filter(|&cell| types[cell] == 0.).collect())
}

//! `[[body]]`: the solids in the flow.

use rheon_case::Invalid;
use rheon_geometry::{Bounds, Cuboid, Cylinder, Point, Shape, Sphere};
use rheon_kernels::grid::Region;
use rheon_runtime::case::{Grid, check_count, check_names, positive};
use serde::{Deserialize, Serialize};
use std::array::from_fn;

/// Cells name their solid in 16 bits.
const MOST_SOLIDS: usize = u16::MAX as usize;
/// Half the depth, in cells, of what a 2-D case draws in its plane.
const ENDLESS: f64 = 1e3;

#[derive(Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct BodyTable {
    name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    sphere: Option<SphereTable>,
    #[serde(rename = "box", skip_serializing_if = "Option::is_none")]
    cuboid: Option<BoxTable>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cylinder: Option<CylinderTable>,
    reference_area: Option<f64>,
}

#[derive(Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct SphereTable {
    #[serde(alias = "centre")]
    center: Vec<f64>,
    radius: f64,
}

#[derive(Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct BoxTable {
    min: Vec<f64>,
    max: Vec<f64>,
}

#[derive(Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct CylinderTable {
    from: Vec<f64>,
    to: Vec<f64>,
    radius: f64,
}

pub struct Body {
    pub name: String,
    /// Its extent across, in metres, which sets the Reynolds number.
    pub size: f64,
    pub table: BodyTable,
}

/// A body, or one of its periodic images.
pub struct Solid {
    pub body: usize,
    pub shape: Box<dyn Shape>,
}

pub fn check(tables: &[BodyTable], grid: &Grid) -> Result<(Vec<Body>, Vec<Solid>), Invalid> {
    check_count("body", tables.len(), MOST_SOLIDS)?;
    let name = |(number, table): (usize, &BodyTable)| table.name.clone().unwrap_or(format!("body{}", number + 1));
    let names: Vec<_> = tables.iter().enumerate().map(name).collect();
    check_names("body", names.iter().map(String::as_str))?;

    let (mut bodies, mut solids) = (Vec::new(), Vec::new());
    for (number, (table, name)) in tables.iter().zip(names).enumerate() {
        let key = format!("body[{number}]");
        table.reference_area.map(|area| positive(format!("{key}.reference_area"), area)).transpose()?;
        let bounds = table.shape(&key, grid, [0.; 3])?.bounds();
        let shifts = if table.cuboid.is_some() { vec![[0.; 3]] } else { periodic_shifts(&bounds, grid) };
        if bounds.cells_around(Region::whole(grid.cells)).cells() == 0 {
            return Err(Invalid::new(key, "lies outside the domain").help("positions are in metres, from `domain.origin`"));
        }
        for shift in shifts {
            solids.push(Solid { body: number, shape: table.shape(&key, grid, shift)? });
        }
        check_count("body", solids.len(), MOST_SOLIDS)?;
        bodies.push(Body { name, size: size_across(&bounds, grid), table: table.clone() });
    }
    Ok((bodies, solids))
}

/// The least extent of a body, leaving out those that a cell does not resolve, such as a sheet's thickness.
fn size_across(bounds: &Bounds, grid: &Grid) -> f64 {
    let extents = (0..grid.dimensions).map(|axis| bounds.max[axis] - bounds.min[axis]);
    extents.filter(|&cells| cells >= 2.).reduce(f64::min).unwrap_or(2.) * grid.cell_size
}

/// A round body that sticks out of one periodic face comes in at the other.
fn periodic_shifts(bounds: &Bounds, grid: &Grid) -> Vec<Point> {
    (0..grid.dimensions).filter(|&axis| grid.periodic[axis]).fold(vec![[0.; 3]], |mut shifts, axis| {
        let cells = grid.cells[axis] as f64;
        let shift = match (bounds.min[axis] < -0.501, bounds.max[axis] > cells - 0.499) {
            (true, false) => cells,
            (false, true) => -cells,
            _ => return shifts,
        };
        shifts.extend(shifts.clone().into_iter().map(|old| from_fn(|a| if a == axis { shift } else { old[a] })));
        shifts
    })
}

impl BodyTable {
    /// The shape in cells, moved by `shift`.
    fn shape(&self, key: &str, grid: &Grid, shift: Point) -> Result<Box<dyn Shape>, Invalid> {
        let flat = grid.dimensions == 2;
        let point = |name: &str, values: &[f64]| -> Result<Point, Invalid> {
            let metres = grid.vector(&format!("{key}.{name}"), values)?;
            Ok(from_fn(|axis| if axis < grid.dimensions { grid.place(axis, metres[axis]) + shift[axis] } else { 0. }))
        };
        let radius = |name: &str, metres| positive(format!("{key}.{name}.radius"), metres).map(|r| r / grid.cell_size);
        match (&self.sphere, &self.cuboid, &self.cylinder) {
            (Some(sphere), None, None) => Ok(Box::new(Sphere {
                centre: point("sphere.center", &sphere.center)?,
                radius: radius("sphere", sphere.radius)?,
            })),
            (None, Some(cuboid), None) => {
                let (mut min, mut max) = (point("box.min", &cuboid.min)?, point("box.max", &cuboid.max)?);
                if (0..3).any(|axis| min[axis] > max[axis]) {
                    return Err(Invalid::new(format!("{key}.box"), "`min` is above `max` along an axis"));
                }
                if flat {
                    (min[2], max[2]) = (-ENDLESS, ENDLESS);
                }
                Ok(Box::new(Cuboid(Bounds { min, max })))
            }
            (None, None, Some(cylinder)) => {
                let (from, to) = (point("cylinder.from", &cylinder.from)?, point("cylinder.to", &cylinder.to)?);
                let radius = radius("cylinder", cylinder.radius)?;
                match (from == to, flat) {
                    (true, true) => Ok(Box::new(Sphere { centre: from, radius })),
                    (true, false) => Err(Invalid::new(format!("{key}.cylinder.to"), "is the same point as `from`")),
                    (false, _) => Ok(Box::new(Cylinder { from, to, radius })),
                }
            }
            _ => Err(Invalid::new(key, "needs exactly one shape").help("give one of `sphere`, `box` and `cylinder`")),
        }
    }
}

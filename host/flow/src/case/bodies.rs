//! `[[body]]`: the solids in the flow.

use super::Fluid;
use super::immersed::{Immersed, Method, MotionTable};
use super::shapes::{BoxTable, Canvas, CylinderTable, Drawn, SphereTable, VoxelsTable, draw_mesh};
use rheon_case::Invalid;
use rheon_geometry::{Bounds, Inverted, Point, Shape};
use rheon_kernels::flow::{BodyMotion, cross};
use rheon_runtime::case::{Grid, MeshTable, check_count, check_names, positive, rounded};
use rheon_search::{Aabb, Bvh};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::array::from_fn;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// Cells name their solid in 16 bits.
const MOST_SOLIDS: usize = u16::MAX as usize;

/// An obstacle, a container or a porous sample. It has exactly one shape.
#[derive(Clone, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BodyTable {
    /// Its label in `forces.csv`. Default `body1`, `body2` and so on.
    name: Option<String>,
    /// A sphere, or a disc in 2-D.
    sphere: Option<SphereTable>,
    /// A box, which may have no thickness.
    #[serde(rename = "box")]
    cuboid: Option<BoxTable>,
    /// A cylinder. In 2-D, one along z is a disc.
    cylinder: Option<CylinderTable>,
    /// A surface of triangles. A 2-D case takes its section at z = 0.
    mesh: Option<MeshTable>,
    /// An image of solid and fluid voxels.
    voxels: Option<VoxelsTable>,
    /// Whether the fluid is inside the shape. Default `false`.
    #[serde(default)]
    pub container: bool,
    /// Default `interpolated`; `halfway` for voxels, and `immersed` with `motion` or `density`.
    pub walls: Option<WallKind>,
    /// A prescribed path through the grid.
    pub(super) motion: Option<MotionTable>,
    /// In kg/m^3. It makes the body free.
    pub(super) density: Option<f64>,
    /// Of its surface, in m/s. The shape stays in place unless it is immersed. Default 0.
    velocity: Option<Vec<f64>>,
    /// Of its surface, in rad/s. Default 0.
    angular_velocity: Option<[f64; 3]>,
    /// What it turns about, and torques are taken about, in metres. By default the middle of its bounds.
    #[serde(alias = "centre")]
    #[schemars(extend("aliases" = ["centre"]))]
    pub(super) center: Option<Vec<f64>>,
    /// For the force coefficients, in m^2, or m in 2-D. By default its frontal area along the flow.
    reference_area: Option<f64>,
    /// For the Reynolds and Strouhal numbers, in metres. By default its least extent.
    reference_length: Option<f64>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum WallKind {
    /// At the surface's true distance from each cell.
    Interpolated,
    /// Halfway between cells.
    Halfway,
    /// Carried by markers, so that it can move through the grid.
    Immersed,
}

pub struct Body {
    pub name: String,
    pub table: BodyTable,
    /// Of its shape, in cells.
    pub bounds: Bounds,
    /// What it turns about, and torques are taken about; in cells.
    pub centre: Point,
    /// In m/s and rad/s.
    pub velocity: Point,
    pub spin: Point,
    /// The area that it hides, seen along the flow: in m^2, or m in 2-D.
    pub frontal_area: f64,
    pub reference_area: f64,
    /// By default its least extent.
    pub reference_length: f64,
    /// A mesh's triangles and open edges.
    pub mesh: Option<[usize; 2]>,
    /// Of its file, so that a run does not go on with another.
    pub checksum: Option<String>,
    /// Such a body has no `Solid`.
    pub immersed: Option<Immersed>,
}

/// A body, or one of its periodic images.
pub struct Solid {
    pub body: usize,
    pub shape: Box<dyn Shape>,
    /// From the body, in cells.
    pub shift: Point,
}

pub struct Bodies {
    pub list: Vec<Body>,
    pub solids: Vec<Solid>,
    /// Over the solids.
    pub tree: Bvh,
}

impl Bodies {
    pub fn check(
        tables: &[BodyTable],
        grid: &Grid,
        folder: &Path,
        flow_axis: usize,
        fluid: &Fluid,
        method: Method,
    ) -> Result<Self, Invalid> {
        check_count("body", tables.len(), MOST_SOLIDS)?;
        let name = |(number, table): (usize, &BodyTable)| table.name.clone().unwrap_or(format!("body{}", number + 1));
        let names: Vec<_> = tables.iter().enumerate().map(name).collect();
        check_names("body", names.iter().map(String::as_str))?;

        let (mut list, mut solids) = (Vec::new(), Vec::new());
        for (number, (table, name)) in tables.iter().zip(names).enumerate() {
            let canvas = Canvas { key: &format!("body[{number}]"), grid, folder, flow_axis, shift: [0.; 3] };
            let drawn = table.draw(canvas)?;
            let mut body = table.describe(name, &drawn, canvas)?;
            if body.table.walls == Some(WallKind::Immersed) {
                let immersed = Immersed::new(&body, &*drawn.shape, canvas, fluid, method)?;
                if immersed.is_free() {
                    body.centre = immersed.markers.centroid;
                }
                list.push(Body { immersed: Some(immersed), ..body });
                continue;
            }
            let shape = if table.container { Box::new(Inverted(drawn.shape)) } else { drawn.shape };
            solids.push(Solid { body: number, shape, shift: [0.; 3] });
            if table.wraps() {
                for shift in periodic_shifts(&body.bounds, grid).into_iter().skip(1) {
                    solids.push(Solid { body: number, shape: table.draw(Canvas { shift, ..canvas })?.shape, shift });
                }
            }
            check_count("body", solids.len(), MOST_SOLIDS)?;
            list.push(body);
        }
        let boxes: Vec<_> =
            solids.iter().map(|solid| solid.shape.bounds()).map(|Bounds { min, max }| Aabb { min, max }).collect();
        Ok(Self { list, solids, tree: Bvh::new(&boxes) })
    }

    pub fn has_halfway_walls(&self, solid: usize) -> bool {
        self.list[self.solids[solid].body].table.walls == Some(WallKind::Halfway)
    }

    /// Each immersed body, with its number.
    pub fn immersed(&self) -> impl Iterator<Item = (usize, &Body, &Immersed)> {
        self.list.iter().enumerate().filter_map(|(number, body)| Some((number, body, body.immersed.as_ref()?)))
    }

    /// A solid's motion in lattice units, where a step is `dt` and a cell `dx`.
    pub fn motion(&self, solid: usize, dt: f64, dx: f64) -> BodyMotion {
        let Solid { body: number, shift, .. } = self.solids[solid];
        let body = &self.list[number];
        let spin = body.spin.map(|part| part * dt);
        let turning = cross(spin, from_fn(|axis| body.centre[axis] + shift[axis]));
        BodyMotion {
            velocity: from_fn(|axis| body.velocity[axis] * dt / dx - turning[axis]),
            spin,
            body: number as i32 + 1,
        }
    }
}

/// Of a file, or of the files in a folder.
fn checksum(path: &Path) -> std::io::Result<String> {
    let listed = || std::fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<BTreeSet<_>>>();
    let mut hasher = xxhash_rust::xxh3::Xxh3::new();
    let is_slice =
        |file: &&PathBuf| *file == path || file.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("png"));
    for file in if path.is_dir() { listed()? } else { [path.into()].into() }.iter().filter(is_slice) {
        std::io::copy(&mut std::fs::File::open(file)?, &mut hasher)?;
    }
    Ok(format!("{:016x}", hasher.digest()))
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
    fn wraps(&self) -> bool {
        !self.container && (self.sphere.is_some() || self.cylinder.is_some())
    }

    fn wall_kind(&self, key: &str) -> Result<WallKind, Invalid> {
        match (self.walls, self.motion.is_some() || self.density.is_some()) {
            (Some(WallKind::Immersed), _) | (None, true) => Ok(WallKind::Immersed),
            (Some(_), true) => {
                Err(Invalid::new(format!("{key}.walls"), "only immersed walls can move through the grid")
                    .help("remove this"))
            }
            _ if self.is_voxels() => Ok(WallKind::Halfway),
            (given, _) => Ok(given.unwrap_or(WallKind::Interpolated)),
        }
    }

    pub fn is_voxels(&self) -> bool {
        self.voxels.is_some()
    }

    /// The file that holds its shape, from the case file's folder.
    fn file(&self) -> Option<&Path> {
        self.mesh.as_ref().map(MeshTable::path).or(self.voxels.as_ref().map(VoxelsTable::path))
    }

    fn draw(&self, canvas: Canvas) -> Result<Drawn, Invalid> {
        let key = |name: &str| format!("{}.{name}", canvas.key);
        match (&self.sphere, &self.cuboid, &self.cylinder, &self.mesh, &self.voxels) {
            (Some(table), None, None, None, None) => table.draw(Canvas { key: &key("sphere"), ..canvas }),
            (None, Some(table), None, None, None) => table.draw(Canvas { key: &key("box"), ..canvas }),
            (None, None, Some(table), None, None) => table.draw(Canvas { key: &key("cylinder"), ..canvas }),
            (None, None, None, Some(table), None) => draw_mesh(table, Canvas { key: &key("mesh"), ..canvas }),
            (None, None, None, None, Some(table)) => table.draw(Canvas { key: &key("voxels"), ..canvas }),
            _ => Err(Invalid::new(canvas.key, "needs exactly one shape")
                .help("give one of `sphere`, `box`, `cylinder`, `mesh` and `voxels`")),
        }
    }

    fn describe(&self, name: String, drawn: &Drawn, canvas: Canvas) -> Result<Body, Invalid> {
        let Canvas { key, grid, flow_axis, .. } = canvas;
        let bounds = drawn.shape.bounds();
        let seen = Bounds {
            min: bounds.min.map(|at| at.max(-0.5)),
            max: from_fn(|axis| bounds.max[axis].min(grid.cells[axis] as f64 - 0.5)),
        };
        let extent = |bounds: &Bounds, axis: usize| bounds.max[axis] - bounds.min[axis];
        let axes = || 0..grid.dimensions;
        let misplaced = |problem: &str| {
            let hint = if self.mesh.is_some() {
                "; check the mesh's `unit` and `translate`"
            } else {
                ", and lengths are in metres"
            };
            let domain = Bounds { min: [-0.5; 3], max: grid.cells.map(|cells| cells as f64 - 0.5) };
            Invalid::new(key, format!("{problem}: it spans {}", describe_span(&bounds, grid)))
                .help(format!("the domain spans {}{hint}", describe_span(&domain, grid)))
        };
        if (0..3).any(|axis| extent(&seen, axis) < 0.) {
            return Err(misplaced("misses the domain"));
        } else if axes().all(|axis| extent(&bounds, axis) < 1.) {
            return Err(misplaced("is smaller than a cell"));
        }

        // What a cell does not resolve, such as a sheet's thickness, or what the domain cuts off, is no size.
        let resolved = axes().map(|axis| extent(&bounds, axis)).filter(|&cells| cells >= 2. && cells.is_finite());
        let size = resolved.reduce(f64::min).unwrap_or(2.) * grid.cell_size;
        let felt = |axis: usize| match self.wraps() && grid.periodic[axis] {
            true => extent(&bounds, axis).min(grid.cells[axis] as f64),
            false => extent(&seen, axis),
        };
        let section: f64 = axes().filter(|&axis| axis != flow_axis).map(|axis| felt(axis) * grid.cell_size).product();
        let frontal_area = section * if grid.dimensions == 3 { drawn.fill } else { 1. };
        let or_given = |name: &str, given: Option<f64>, default: f64| {
            given.map_or(Ok(default), |value| positive(format!("{key}.{name}"), value))
        };
        // A plate seen edge on hides next to nothing, so its size stands in.
        let least_area = grid.cell_size * size.powi(grid.dimensions as i32 - 2);
        let area = if frontal_area < 0.5 * least_area { size.powi(grid.dimensions as i32 - 1) } else { frontal_area };

        let velocity = grid.vector(&format!("{key}.velocity"), self.velocity.as_deref().unwrap_or(&[0.; 3]))?;
        let spin = self.angular_velocity.unwrap_or_default();
        if grid.dimensions == 2 && [velocity[2], spin[0], spin[1]] != [0.; 3] {
            return Err(Invalid::new(key, "moves out of the plane of a 2-D flow")
                .help("it turns with angular_velocity = [0, 0, w]"));
        }
        let middle = from_fn(|axis| {
            if axis < grid.dimensions && extent(&bounds, axis).is_finite() { &bounds } else { &seen }.centre()[axis]
        });
        Ok(Body {
            name,
            table: Self { walls: Some(self.wall_kind(key)?), ..self.clone() },
            bounds,
            centre: self.center.as_ref().map_or(Ok(middle), |centre| canvas.point("center", centre))?,
            velocity,
            spin,
            frontal_area,
            reference_area: or_given("reference_area", self.reference_area, area)?,
            reference_length: or_given("reference_length", self.reference_length, size)?,
            mesh: drawn.mesh,
            immersed: None,
            checksum: self
                .file()
                .map(|file| checksum(&canvas.folder.join(file)))
                .transpose()
                .map_err(|error| Invalid::new(key, error.to_string()))?,
        })
    }
}

impl Body {
    /// About the fastest that its surface moves, in m/s.
    pub fn top_speed(&self, grid: &Grid) -> f64 {
        let length = |vector: Point| vector.into_iter().map(|part| part * part).sum::<f64>().sqrt();
        let rim = |axis: usize| {
            let [min, max] =
                [self.bounds.min[axis], self.bounds.max[axis]].map(|at| at.clamp(-0.5, grid.cells[axis] as f64));
            let reach = (self.centre[axis] - min).max(max - self.centre[axis]) * grid.cell_size;
            length(cross(self.spin, from_fn(|a| if a == axis { reach } else { 0. })))
        };
        length(self.velocity) + (0..grid.dimensions).map(rim).fold(0., f64::max)
    }
}

/// As in "0.1 to 0.3, 0 to 0.41 m".
pub fn describe_span(bounds: &Bounds, grid: &Grid) -> String {
    // A shape's bounds have a margin, which would show as noise about 0.
    let metres = |axis: usize, place: f64| rounded(grid.coordinate(axis, (place * 1e4).round() / 1e4), 4);
    let spans = (0..grid.dimensions)
        .map(|axis| format!("{} to {}", metres(axis, bounds.min[axis]), metres(axis, bounds.max[axis])));
    spans.collect::<Vec<_>>().join(", ") + " m"
}

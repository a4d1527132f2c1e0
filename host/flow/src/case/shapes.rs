//! The shapes that a body can have, from metres to cells.

use rheon_case::Invalid;
use rheon_geometry::{Bounds, Cuboid, Cylinder, Mesh, Point, Shape, Solid, Sphere, VoxelOptions, Voxels};
use rheon_runtime::case::{Grid, MeshTable, positive};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::array::from_fn;
use std::f64::consts::PI;
use std::path::{Path, PathBuf};

/// Half the depth, in cells, of what a 2-D case draws in its plane.
const ENDLESS: f64 = 1e3;

/// A sphere, or a disc in 2-D.
#[derive(Clone, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SphereTable {
    /// In metres.
    #[serde(alias = "centre")]
    #[schemars(extend("aliases" = ["centre"]))]
    center: Vec<f64>,
    /// In metres.
    radius: f64,
}

/// A box along the axes.
#[derive(Clone, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BoxTable {
    /// The lower corner, in metres.
    min: Vec<f64>,
    /// The upper corner, in metres.
    max: Vec<f64>,
}

/// A cylinder with flat ends.
#[derive(Clone, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CylinderTable {
    /// The centre of one end, in metres.
    from: Vec<f64>,
    /// The centre of the other, in metres.
    to: Vec<f64>,
    /// In metres.
    radius: f64,
}

/// An image. By default its voxels that are not zero are solid, or the dark ones of a single PNG.
#[derive(Clone, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct VoxelsTable {
    /// A `.npy`, a file of raw bytes, a PNG, or a folder of PNG slices.
    file: PathBuf,
    /// In metres. By default the cell's.
    voxel_size: Option<f64>,
    /// Its lower corner, in metres. By default the domain's.
    origin: Option<Vec<f64>>,
    /// The voxels along x, y and z, which a raw file needs.
    shape: Option<Vec<usize>>,
    /// Voxels of this value are solid.
    solid: Option<f64>,
    /// Voxels above this value are solid, in place of `solid`.
    solid_above: Option<f64>,
    /// Voxels below this value are solid, in place of `solid`.
    solid_below: Option<f64>,
}

/// A shape in cells, and what a plan says of it.
pub struct Drawn {
    pub shape: Box<dyn Shape>,
    /// The share of its bounding box that it hides, seen along the flow.
    pub fill: f64,
    /// A mesh's triangles and open edges.
    pub mesh: Option<[usize; 2]>,
}

/// Where and how shapes are drawn.
#[derive(Clone, Copy)]
pub struct Canvas<'a> {
    /// The key of the shape's table.
    pub key: &'a str,
    pub grid: &'a Grid,
    /// That of the case file.
    pub folder: &'a Path,
    pub flow_axis: usize,
    /// In cells, for a periodic image.
    pub shift: Point,
}

impl Canvas<'_> {
    fn invalid(&self, name: &str, message: impl Into<String>) -> Invalid {
        Invalid::new(format!("{}.{name}", self.key), message)
    }

    /// A 2-D case ignores z.
    pub fn point(&self, name: &str, metres: &[f64]) -> Result<Point, Invalid> {
        let (grid, metres) = (self.grid, self.grid.vector(&format!("{}.{name}", self.key), metres)?);
        Ok(from_fn(|axis| if axis < grid.dimensions { grid.place(axis, metres[axis]) + self.shift[axis] } else { 0. }))
    }

    fn length(&self, name: &str, metres: f64) -> Result<f64, Invalid> {
        Ok(positive(format!("{}.{name}", self.key), metres)? / self.grid.cell_size)
    }
}

impl SphereTable {
    pub fn draw(&self, canvas: Canvas) -> Result<Drawn, Invalid> {
        let sphere =
            Sphere { centre: canvas.point("center", &self.center)?, radius: canvas.length("radius", self.radius)? };
        Ok(Drawn { shape: Box::new(sphere), fill: PI / 4., mesh: None })
    }
}

impl BoxTable {
    pub fn corners(&self, canvas: Canvas) -> Result<Bounds, Invalid> {
        let (min, max) = (canvas.point("min", &self.min)?, canvas.point("max", &self.max)?);
        match (0..3).any(|axis| min[axis] > max[axis]) {
            true => Err(canvas.invalid("min", "is above `max` along an axis")),
            false => Ok(Bounds { min, max }),
        }
    }

    pub fn draw(&self, canvas: Canvas) -> Result<Drawn, Invalid> {
        let Bounds { mut min, mut max } = self.corners(canvas)?;
        if canvas.grid.dimensions == 2 {
            (min[2], max[2]) = (-ENDLESS, ENDLESS);
        }
        Ok(Drawn { shape: Box::new(Cuboid(Bounds { min, max })), fill: 1., mesh: None })
    }
}

impl CylinderTable {
    pub fn draw(&self, canvas: Canvas) -> Result<Drawn, Invalid> {
        let (from, to) = (canvas.point("from", &self.from)?, canvas.point("to", &self.to)?);
        let radius = canvas.length("radius", self.radius)?;
        if from == to && canvas.grid.dimensions == 2 {
            return SphereTable { center: self.from.clone(), radius: self.radius }.draw(canvas);
        } else if from == to {
            return Err(canvas.invalid("to", "is the same point as `from`"));
        }
        let cylinder = Cylinder { from, to, radius };
        let [along, first, second] = [0, 1, 2].map(|turn| (canvas.flow_axis + turn) % 3);
        let (span, Bounds { min, max }) = (|axis: usize| to[axis] - from[axis], cylinder.bounds());
        let across = span(first).hypot(span(second));
        let hidden = 2. * radius * across + PI * radius * radius * span(along).abs() / across.hypot(span(along));
        let fill = hidden / ((max[first] - min[first]) * (max[second] - min[second]));
        Ok(Drawn { shape: Box::new(cylinder), fill, mesh: None })
    }
}

pub fn draw_mesh(table: &MeshTable, canvas: Canvas) -> Result<Drawn, Invalid> {
    let placed = table.placement(canvas.key, canvas.grid)?;
    let mesh =
        Mesh::read(canvas.folder.join(table.path())).map_err(|error| canvas.invalid("file", error.to_string()))?;
    let mesh = mesh.transformed(|point| {
        let metres = placed(point);
        from_fn(|axis| canvas.grid.place(axis, metres[axis]))
    });
    let (fill, counts) = (mesh.silhouette(canvas.flow_axis), [mesh.triangles(), mesh.open_edges()]);
    Ok(Drawn { shape: Box::new(mesh.into_shape()), fill, mesh: Some(counts) })
}

impl VoxelsTable {
    pub fn path(&self) -> &Path {
        &self.file
    }

    pub fn draw(&self, canvas: Canvas) -> Result<Drawn, Invalid> {
        let grid = canvas.grid;
        let rules =
            [self.solid.map(Solid::Value), self.solid_above.map(Solid::Above), self.solid_below.map(Solid::Below)];
        let mut rules = rules.into_iter().flatten();
        let (solid, None) = (rules.next(), rules.next()) else {
            return Err(Invalid::new(canvas.key, "has more than one of `solid`, `solid_above` and `solid_below`"));
        };
        let shape = match self.shape.as_deref() {
            None => None,
            Some(&[x, y]) => Some([x, y, 1]),
            Some(&[x, y, z]) => Some([x, y, z]),
            Some(_) => return Err(canvas.invalid("shape", "needs the number of voxels along x, y and z")),
        };
        let voxels = Voxels::open(canvas.folder.join(&self.file), &VoxelOptions { shape, solid });
        let voxels = voxels.map_err(|error| canvas.invalid("file", error.to_string()))?;
        let size = canvas.length("voxel_size", self.voxel_size.unwrap_or(grid.cell_size))?;
        let mut corner = self.origin.as_ref().map_or(Ok([-0.5; 3]), |origin| canvas.point("origin", origin))?;
        if grid.dimensions == 2 {
            corner[2] = -0.5 * size;
        }
        Ok(Drawn { shape: Box::new(voxels.into_shape(corner, size)), fill: 1., mesh: None })
    }
}

//! `[[sample]]`: fields at the vertices of a mesh, or at a cloud of points.

use crate::sampler::Sampler;
use rheon_case::Invalid;
use rheon_runtime::case::{Grid, MeshTable, PointOutput, find_fields};
use rheon_runtime::{Analysis, Analyst, Field, Place, Problem};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use std::array::from_fn;
use std::path::Path;

/// Fields at the vertices of a mesh, or at a cloud of points.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SampleTable {
    /// The stem of its files.
    name: String,
    /// The surface to sample.
    mesh: Option<MeshTable>,
    /// The points to sample, in place of `mesh`.
    points: Option<MeshTable>,
    /// By default those of an output.
    fields: Option<Vec<String>>,
    /// Seconds between frames.
    every: Option<f64>,
    /// Steps between frames, in place of `every`.
    every_steps: Option<u64>,
    /// Compresses without loss. Default `false`.
    #[serde(default)]
    compress: bool,
}

pub struct Samples {
    pub grid: Grid,
    /// In metres.
    pub positions: Vec<[f64; 3]>,
    triangles: Vec<[u32; 3]>,
    /// The last is the cell type.
    pub observed: Vec<Field>,
}

impl SampleTable {
    pub(crate) fn check(&self, key: &str, problem: &dyn Problem, folder: &Path) -> Result<PointOutput, Invalid> {
        let (grid, (known, cell_type)) = (problem.grid(), crate::grid_fields(problem));
        let (mesh, mesh_key) = match (&self.mesh, &self.points) {
            (Some(mesh), None) => (mesh, format!("{key}.mesh")),
            (None, Some(points)) => (points, format!("{key}.points")),
            _ => {
                return Err(
                    Invalid::new(key, "needs one of `mesh` and `points`").help(r#"as in mesh = { file = "part.stl" }"#)
                );
            }
        };
        let fields = match &self.fields {
            Some(names) => find_fields(&format!("{key}.fields"), names.iter().map(String::as_str), &known)?,
            None => known.into_iter().filter(|field| field.by_default).collect(),
        };
        if fields.is_empty() {
            return Err(Invalid::new(format!("{key}.fields"), "names no field"));
        }
        let placed = mesh.placement(&mesh_key, grid)?;
        let refuse = |why: String| Invalid::new(format!("{mesh_key}.file"), why);
        let surface =
            rheon_points::read_surface(&folder.join(mesh.path())).map_err(|error| refuse(error.to_string()))?;
        if surface.dimensions < grid.dimensions {
            return Err(refuse(format!(
                "its points have {} coordinates, in a {}-D case",
                surface.dimensions, grid.dimensions
            )));
        }
        let (positions, observed) =
            (surface.vertices.into_iter().map(placed).collect(), [&fields[..], &[cell_type]].concat());
        let samples = Samples { grid: grid.clone(), positions, triangles: surface.triangles, observed };
        if samples.places().all(|place| place.is_none()) {
            return Err(refuse(format!("none of its {} points lies in the domain", samples.positions.len()))
                .help("check `unit` and `translate`, and that they are the body's"));
        }
        let schedule = problem.clock().schedule(key, self.every, self.every_steps)?;
        Ok(PointOutput { compress: self.compress, ..crate::output(&self.name, "sample", fields, schedule, samples) })
    }
}

impl Samples {
    /// In cells, for the points in the domain or one of its periodic images. A 2-D case ignores z.
    pub fn places(&self) -> impl Iterator<Item = Option<[f64; 3]>> {
        let grid = &self.grid;
        self.positions.iter().map(move |at| {
            let place = from_fn(|axis| if axis < grid.dimensions { grid.place(axis, at[axis]) } else { 0. });
            let is_inside = |axis: usize| match grid.periodic[axis] {
                true => place[axis].abs() < 1e15,
                false => grid.contains(axis, at[axis]),
            };
            (0..grid.dimensions).all(is_inside).then_some(place)
        })
    }
}

impl Analysis for Samples {
    fn settings(&self) -> Value {
        let checksum = xxhash_rust::xxh3::xxh3_64(bytemuck::cast_slice(&self.positions));
        json!({ "points": self.positions.len(), "triangles": self.triangles.len(), "checksum": format!("{checksum:016x}") })
    }

    fn observes(&self) -> &[Field] {
        &self.observed
    }

    fn is_catalogue(&self) -> bool {
        false
    }

    fn triangles(&self) -> &[[u32; 3]] {
        &self.triangles
    }

    fn start<'a>(&'a self, place: Place<'a>) -> Analyst<'a> {
        let mut sampler = None;
        Box::new(move |solver| {
            match &mut sampler {
                Some(sampler) => sampler,
                none => none.insert(Sampler::new(self, place, solver)?),
            }
            .take(solver)
        })
    }
}

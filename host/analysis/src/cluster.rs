//! `[[cluster]]`: connected cells above a threshold, such as vortices, or dense groups of points.

use crate::catalogue::{Members, Summary, summarise};
use anyhow::Result;
use rayon::prelude::*;
use rheon_case::Invalid;
use rheon_io::{Element, Format};
use rheon_kernels::grid::{Samples, flatten};
use rheon_runtime::case::{Grid, PointOutput, find_field, find_fields, positive};
use rheon_runtime::{Analysis, Analyst, Field, Observed, Place, PointSet, Points, Problem, Shape, Solver};
use rheon_search::Spread;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use std::array::from_fn;
use std::f64::consts::PI;

/// Cells that share a corner are this near, and no others.
const TOUCHING: f64 = 1.8;
const DEFAULT_MIN_POINTS: usize = 5;

/// A catalogue of connected cells above a threshold, such as vortices, or of dense groups of points.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ClusterTable {
    /// The stem of its files.
    name: String,
    /// The field that `above` is for, with one component. Default `q_criterion`.
    field: Option<String>,
    /// A cluster is fluid cells above this value that touch, if only at a corner.
    above: Option<f64>,
    /// A set to cluster by DBSCAN in place of cells, such as `tracers`.
    points: Option<String>,
    /// For `points`: those this many metres apart are neighbours.
    eps: Option<f64>,
    /// For `points`: how many within `eps` make a point a core point. Default 5.
    min_points: Option<u32>,
    /// Clusters with fewer cells or points are left out. Default 1.
    min_count: Option<u64>,
    /// Their means over each cluster are listed. Default `vorticity` for vortices, and `velocity` for points.
    fields: Option<Vec<String>>,
    /// Seconds between catalogues.
    every: Option<f64>,
    /// Steps between catalogues, in place of `every`.
    every_steps: Option<u64>,
    /// `vtk`, the default, or `hdf5`.
    #[schemars(with = "Option<String>", extend("enum" = ["vtk", "hdf5"]))]
    format: Option<Format>,
}

struct Clusters {
    grid: Grid,
    source: Source,
    min_count: u64,
}

enum Source {
    /// The first field is the one with the threshold, the last the cell type, and the others are averaged.
    Cells { observed: Vec<Field>, above: f64 },
    /// `averaged` are among the set's arrays.
    Points { set: &'static str, averaged: Vec<usize>, eps: f64, min_points: usize },
}

impl ClusterTable {
    pub(crate) fn check(&self, key: &str, problem: &dyn Problem) -> Result<PointOutput, Invalid> {
        let grid = problem.grid();
        let number = |name, unit: &str| Field::new(name, unit, Shape::Scalar, Element::F64, true);
        let mut fields = vec![Field { element: Element::I32, ..number("count", "") }, number("radius", "m")];
        let (source, averaged) = match &self.points {
            None => self.check_cells(key, problem)?,
            Some(set) => self.check_points(key, PointSet::find(key, set, problem)?)?,
        };
        let volume = format!("m^{}", grid.dimensions);
        match &source {
            Source::Cells { observed, .. } => {
                let unit = &observed[0].unit;
                fields.extend([
                    number("volume", &volume),
                    number("strength", &format!("{volume} * {unit}")),
                    number("peak", unit),
                ]);
            }
            Source::Points { .. } => fields.push(number("strength", &format!("1/{volume}"))),
        }
        fields.extend(averaged.into_iter().map(|field| Field { element: Element::F64, ..field }));
        let clusters = Clusters { grid: grid.clone(), source, min_count: self.min_count.unwrap_or(1) };
        let schedule = problem.clock().schedule(key, self.every, self.every_steps)?;
        crate::output(&self.name, "cluster", fields, schedule, clusters).written_as(key, self.format)
    }

    fn check_cells(&self, key: &str, problem: &dyn Problem) -> Result<(Source, Vec<Field>), Invalid> {
        refuse_given(key, [("eps", self.eps.is_some()), ("min_points", self.min_points.is_some())], "is for `points`")?;
        let above = self.above.ok_or_else(|| {
            Invalid::new(key, "needs `above` or `points`").help(
                r#"vortices are cells with a Q-criterion `above` a number; points = "tracers" finds groups of those"#,
            )
        })?;
        let ((known, cell_type), field_key) = (crate::grid_fields(problem), format!("{key}.field"));
        let name = self.field.as_deref().unwrap_or("q_criterion");
        let field = find_field(&field_key, name, &known)?.clone();
        if field.components() > 1 {
            return Err(Invalid::new(field_key, format!("`{name}` has several components, and a threshold needs one")));
        }
        let averaged = self.averaged(key, &known, if self.field.is_none() { "vorticity" } else { "" })?;
        Ok((Source::Cells { observed: [&[field], &averaged[..], &[cell_type]].concat(), above }, averaged))
    }

    fn check_points(&self, key: &str, set: PointSet) -> Result<(Source, Vec<Field>), Invalid> {
        refuse_given(
            key,
            [("field", self.field.is_some()), ("above", self.above.is_some())],
            "is for cells, not `points`",
        )?;
        let eps = self
            .eps
            .ok_or_else(|| Invalid::new(key, "needs `eps`").help("points this many metres apart are neighbours"))?;
        let min_points = self.min_points.map_or(DEFAULT_MIN_POINTS, |points| points as usize);
        rheon_search::check_dbscan(0., min_points)
            .map_err(|error| Invalid::new(format!("{key}.min_points"), error.to_string()))?;
        let (fields, all) = (self.averaged(key, &set.fields, "velocity")?, set.fields.iter().flat_map(Field::arrays));
        let all: Vec<_> = all.collect();
        let averaged =
            fields.iter().flat_map(Field::arrays).filter_map(|name| all.iter().position(|known| *known == name));
        let eps = positive(format!("{key}.eps"), eps)?;
        Ok((Source::Points { set: set.name, averaged: averaged.collect(), eps, min_points }, fields))
    }

    fn averaged(&self, key: &str, known: &[Field], by_default: &str) -> Result<Vec<Field>, Invalid> {
        match &self.fields {
            Some(names) => find_fields(&format!("{key}.fields"), names.iter().map(String::as_str), known),
            None => Ok(known.iter().filter(|field| field.name == by_default).cloned().collect()),
        }
    }
}

fn refuse_given(key: &str, keys: [(&str, bool); 2], why: &str) -> Result<(), Invalid> {
    match keys.into_iter().find(|(_, given)| *given) {
        Some((name, _)) => Err(Invalid::new(format!("{key}.{name}"), why).help("remove it")),
        None => Ok(()),
    }
}

impl Analysis for Clusters {
    fn settings(&self) -> Value {
        match &self.source {
            Source::Cells { observed, above } => {
                json!({ "field": observed[0].name, "above": above, "min_count": self.min_count })
            }
            Source::Points { set, eps, min_points, .. } => {
                json!({ "points": set, "eps": eps, "min_points": min_points, "min_count": self.min_count })
            }
        }
    }

    fn observes(&self) -> &[Field] {
        if let Source::Cells { observed, .. } = &self.source { observed } else { &[] }
    }

    fn is_catalogue(&self) -> bool {
        true
    }

    fn triangles(&self) -> &[[u32; 3]] {
        &[]
    }

    fn start<'a>(&'a self, place: Place<'a>) -> Analyst<'a> {
        Box::new(move |solver| self.find(place, solver))
    }
}

impl Clusters {
    fn find(&self, place: Place, solver: &mut dyn Solver) -> Result<Points> {
        let (_span, sides) = (tracing::debug_span!("clusters").entered(), crate::sides(&self.grid));
        let (members, eps, min_points) = match &self.source {
            Source::Cells { observed, above } => (self.cells(place, solver, observed, *above)?, TOUCHING, 1),
            Source::Points { set, averaged, eps, min_points } => {
                (self.points(solver.points(set)?, averaged), eps / self.grid.cell_size, *min_points)
            }
        };
        let labels = Spread::new(place.world, place.device, &members.places, Some(&members.ids), sides)?
            .dbscan(eps, min_points)?;
        let mut catalogue = Points::default();
        for summary in
            summarise(place.world, &members, &labels, sides).iter().filter(|it| it.count >= self.min_count as f64)
        {
            catalogue.ids.push(catalogue.ids.len() as u64);
            catalogue.positions.push(self.grid.wrapped_point(summary.centre));
            catalogue.values.extend(self.row(summary));
        }
        Ok(catalogue)
    }

    fn cells(&self, place: Place, solver: &mut dyn Solver, fields: &[Field], above: f64) -> Result<Members> {
        // A solver fills one array of each name.
        let mut distinct = fields.to_vec();
        let own = fields[1..].iter().position(|field| *field == fields[0]).map(|other| {
            distinct.remove(0);
            distinct[..other].iter().map(Field::components).sum::<usize>()
        });
        let block = place.block().region;
        let observed =
            Observed::new(solver, place.device, &distinct, Samples { first: [0; 3], count: block.size, stride: 1 })?;
        let (threshold, cell_type) = (own.unwrap_or(0), observed.arrays() - 1);
        let arrays: Vec<_> = own.into_iter().chain(0..cell_type).collect();
        let is_member =
            |&cell: &usize| observed.value(threshold, cell) > above && observed.value(cell_type, cell) == 0.;
        let cells: Vec<_> =
            place.device.host().install(|| (0..block.cells()).into_par_iter().filter(is_member).collect());
        Ok(Members {
            ids: cells.iter().map(|&cell| flatten(block.cell(cell), self.grid.cells) as u64).collect(),
            places: cells.iter().map(|&cell| block.cell(cell).map(|at| at as f64)).collect(),
            values: cells
                .iter()
                .flat_map(|&cell| arrays.iter().map(move |&array| (array, cell)))
                .map(|(array, cell)| observed.value(array, cell))
                .collect(),
            width: arrays.len(),
        })
    }

    fn points(&self, points: Points, averaged: &[usize]) -> Members {
        let place = |at: &[f64; 3]| {
            from_fn(|axis| if axis < self.grid.dimensions { self.grid.place(axis, at[axis]) } else { 0. })
        };
        let each = points.values.chunks((points.values.len() / points.ids.len().max(1)).max(1));
        let values = each.flat_map(|values| averaged.iter().map(|&array| values[array])).collect();
        Members { places: points.positions.iter().map(place).collect(), values, width: averaged.len(), ids: points.ids }
    }

    fn row(&self, Summary { count, radius, peak, means, .. }: &Summary) -> Vec<f64> {
        let (dimensions, radius) = (self.grid.dimensions as f64, radius * self.grid.cell_size);
        match self.source {
            Source::Cells { .. } => {
                let volume = count * self.grid.cell_size.powf(dimensions);
                [&[*count, radius, volume, volume * means[0], *peak], &means[1..]].concat()
            }
            Source::Points { eps, .. } => {
                // The even ball that has this root mean square radius.
                let reach = (radius * (1. + 2. / dimensions).sqrt()).max(eps);
                let volume = [2., PI, 4. / 3. * PI][self.grid.dimensions - 1] * reach.powf(dimensions);
                [&[*count, radius, count / volume], &means[..]].concat()
            }
        }
    }
}

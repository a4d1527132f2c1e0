//! A picture of an output's first field, on the middle plane across its thinnest axis.

use super::Observed;
use crate::case::{AXES, Cut, Grid, Output, rounded};
use crate::{Place, Shape, Solver};
use anyhow::Result;
use rheon_io::picture::{Heatmap, Orientation, Panel, Series, save_plot};
use rheon_kernels::grid::{Region, Samples, flatten};
use std::path::Path;

/// Larger planes are thinned out, so that the root never holds much of the grid.
const MOST_SAMPLES_ALONG: usize = 2048;

pub fn label(name: &str, unit: &str) -> String {
    let name = name.replace('_', " ");
    if unit.is_empty() { name } else { format!("{name} ({unit})") }
}

/// Writes `NAME.png`. Collective.
pub fn draw_state(
    output: &Output,
    solver: &mut dyn Solver,
    place: Place,
    grid: &Grid,
    time: f64,
    folder: &Path,
) -> Result<()> {
    let normal = (0..3).rev().min_by_key(|&axis| output.cut.0.count[axis]).expect("three axes");
    let plane = middle_plane(output.cut.0, normal);
    let (field, cell_type) = (&output.fields[0], output.fields.last().expect("the cell type"));

    let samples = plane.within(&place.block().region);
    let observed = Observed::new(solver, place.device, &[field.clone(), cell_type.clone()], samples)?;
    let pixel = |sample: usize| {
        let component = |number| observed.value(number, sample);
        let value = match field.shape {
            Shape::Scalar => component(0),
            Shape::Axial => component(normal),
            Shape::Vector => (0..3).map(|number| component(number).powi(2)).sum::<f64>().sqrt(),
            Shape::Tensor => (0..3).map(component).sum(),
        };
        [value as f32, component(field.components()) as f32]
    };
    let mine: Vec<_> = (0..samples.total()).map(pixel).collect();

    let parts = place.world.gather(&mine);
    if !place.world.is_root() {
        return Ok(());
    }
    let Samples { first, count, stride } = plane.0;
    let (mut values, mut solid) = (vec![0.; plane.0.total()], vec![false; plane.0.total()]);
    for (rank, part) in parts.into_iter().enumerate() {
        let piece = plane.piece(&place.decomposition.block(rank).region);
        for (sample, [value, owner]) in (Region { start: piece.start, size: piece.size }).iter().zip(part) {
            (values[flatten(sample, count)], solid[flatten(sample, count)]) = (value, owner != 0.);
        }
    }

    let shown = [[1, 2], [0, 2], [0, 1]][normal];
    let edge = |axis: usize, samples: usize| {
        grid.coordinate(axis, first[axis] as f64 + (samples as f64 - 0.5) * stride as f64)
    };
    let name = match field.shape {
        Shape::Scalar => field.name.clone(),
        Shape::Axial => format!("{} {}", field.name, AXES[normal]),
        Shape::Vector => format!("{} magnitude", field.name),
        Shape::Tensor => format!("{} trace", field.name),
    };
    let mut title = format!("{}: t = {} s", output.name, rounded(time, 4));
    if grid.dimensions == 3 {
        title += &format!(", {} = {} m", AXES[normal], rounded(grid.centre(first)[normal], 4));
    }
    let path = folder.join(format!("{}.png", output.name));
    if grid.dimensions == 1 {
        let points = (first[0]..)
            .step_by(stride)
            .zip(values)
            .map(|(cell, value)| (grid.coordinate(0, cell as f64), value.into()));
        let panel =
            Panel { label: &label(&name, &field.unit), series: vec![Series { name: "", points: points.collect() }] };
        return Ok(save_plot(&path, &title, &label("x", "m"), &[panel])?);
    }
    let axes = shown.map(|axis| label(AXES[axis], "m"));
    let picture = Heatmap {
        orientation: Orientation::Upright,
        title: &title,
        label: &label(&name, &field.unit),
        axes: [&axes[0], &axes[1]],
        min: shown.map(|axis| edge(axis, 0)),
        max: shown.map(|axis| edge(axis, count[axis])),
        size: shown.map(|axis| count[axis]),
        values: &values,
        solid: &solid,
        diverging: field.shape == Shape::Axial,
    };
    Ok(picture.save(&path)?)
}

fn middle_plane(mut samples: Samples, normal: usize) -> Cut {
    samples.first[normal] += samples.count[normal] / 2 * samples.stride;
    samples.count[normal] = 1;
    let thinning = samples.count.iter().max().map_or(1, |most| most.div_ceil(MOST_SAMPLES_ALONG));
    Cut(Samples {
        count: samples.count.map(|count| count.div_ceil(thinning)),
        stride: samples.stride * thinning,
        ..samples
    })
}

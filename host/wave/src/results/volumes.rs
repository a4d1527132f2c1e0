//! A value for each of the model's samples, as SEG-Y, npy and a picture.

use super::Results;
use crate::case::ModelGrid;
use anyhow::Result;
use rheon_io::picture::{Heatmap, Orientation};
use rheon_kernels::grid::flatten;
use rheon_kernels::wave::DEPTH;
use rheon_runtime::case::rounded;
use rheon_segy::{Axis, TraceHeader, Writer};
use std::io::Write;

pub struct Quantity {
    pub name: &'static str,
    pub title: &'static str,
    pub label: &'static str,
    pub is_signed: bool,
}

impl Quantity {
    pub fn files(&self) -> [String; 3] {
        ["sgy", "npy", "png"].map(|extension| format!("{}.{extension}", self.name))
    }
}

impl ModelGrid {
    /// The greatest size of a coordinate in the domain.
    pub(super) fn reach(&self) -> f64 {
        self.origin.into_iter().chain(self.point(self.size)).fold(0., |most, at| at.abs().max(most))
    }
}

impl Results<'_> {
    /// `values` run along x first; in both files depth is the fastest, and then y.
    pub(super) fn volume(&self, grid: &ModelGrid, quantity: &Quantity, values: &[f32]) -> Result<()> {
        let ([segy, npy, picture], [width, rows, planes]) = (quantity.files(), grid.size);
        let column = |x: usize, y: usize| {
            Vec::from_iter(values[flatten([x, y, 0], grid.size)..].iter().step_by(width * rows).copied())
        };
        let mut columns = (0..width).flat_map(|x| (0..rows).map(move |y| (x, y)));
        self.stream(&segy, |file| {
            let description = [
                format!("Rheon: {}", quantity.label),
                format!("Depth from {} m, every {} m", grid.origin[DEPTH], grid.spacing),
            ];
            let mut writer =
                Writer::new(file, Axis::Depth { interval: grid.spacing }, planes, 1, grid.reach(), &description)?;
            for (x, y) in columns.clone() {
                let ([east, north, _], lines) = (grid.point([x, y, 0]), [x, y].map(|line| line as i32 + 1));
                writer.write(
                    &TraceHeader { is_live: true, midpoint: [east, north], lines, ..TraceHeader::default() },
                    &column(x, y),
                )?;
            }
            Ok(writer.finish().map(drop)?)
        })?;
        self.stream(&npy, |file| {
            file.write_all(&rheon_points::npy_header::<f32>(&grid.own(grid.size.map(|count| count as u64))))?;
            Ok(columns.try_for_each(|(x, y)| file.write_all(bytemuck::cast_slice(&column(x, y))))?)
        })?;

        let section = Vec::from_iter(values.chunks(width).skip(rows / 2).step_by(rows).flatten().copied());
        let place = (grid.axes == 3).then(|| format!(" at y = {} m", rounded(grid.point([0, rows / 2, 0])[1], 6)));
        let [min, max] =
            [[0; 3], grid.size].map(|corner| [0, DEPTH].map(|axis| grid.point(corner)[axis] - grid.spacing / 2.));
        let heatmap = Heatmap {
            title: &format!("{}{}", quantity.title, place.unwrap_or_default()),
            label: quantity.label,
            axes: ["x (m)", "depth (m)"],
            orientation: Orientation::Section,
            min,
            max,
            size: [width, planes],
            values: &section,
            solid: &[],
            diverging: quantity.is_signed,
        };
        self.publish(&picture, |path| Ok(heatmap.save(path)?))
    }
}

//! PNG pictures of a field and of time series. They need no font or library from the system.

use crate::Error;
use crate::error::Writing;
use std::path::Path;

pub struct Heatmap<'a> {
    pub title: &'a str,
    pub label: &'a str,
    pub axes: [&'a str; 2],
    pub min: [f64; 2],
    pub max: [f64; 2],
    pub size: [usize; 2],
    pub values: &'a [f32],
    pub solid: &'a [bool],
    pub diverging: bool,
}

impl Heatmap<'_> {
    pub fn save(&self, path: &Path) -> Result<(), Error> {
        Err("pictures are not drawn yet").writing(path)
    }
}

pub struct Series<'a> {
    pub name: &'a str,
    pub points: Vec<(f64, f64)>,
}

pub struct Panel<'a> {
    pub label: &'a str,
    pub series: Vec<Series<'a>>,
}

pub fn save_plot(path: &Path, _title: &str, _x_label: &str, _panels: &[Panel]) -> Result<(), Error> {
    Err("pictures are not drawn yet").writing(path)
}

//! The tables of a survey, and what their keys mean.

use super::{Component, Layout, Signal, Station};
use crate::case::ModelGrid;
use crate::case::places::{Count, MOST_PLACES, places};
use crate::case::wavelet::{Wavelet, WaveletTable};
use rheon_case::{Invalid, Written};
use rheon_kernels::wave::DEPTH;
use rheon_runtime::case::positive;
use schemars::JsonSchema;
use serde::Deserialize;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Shots: one `at` a point, or `count` of them between `from` and `to`. With no place, those of the observed file.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SourceTable {
    /// A point, in metres.
    pub at: Option<Vec<f64>>,
    /// The start of a line, or a corner of a level patch, in metres.
    pub from: Option<Vec<f64>>,
    /// The end of the line, or the corner opposite, in metres.
    pub to: Option<Vec<f64>>,
    /// The points on the line, or along x and y of the patch.
    pub count: Option<Count>,
    /// The peak frequency of a Ricker wavelet, in Hz.
    pub ricker: Option<f64>,
    /// A file of the signal, in place of `ricker`.
    pub wavelet: Option<Written<WaveletTable>>,
    /// Makes an elastic source a force, in N, or N/m in 2-D. By default it is an explosion.
    pub force: Option<Vec<f64>>,
}

/// Where every shot is recorded: `at` a point, or at `count` points between `from` and `to`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReceiverTable {
    /// A point, in metres.
    pub at: Option<Vec<f64>>,
    /// The start of a line, or a corner of a level patch, in metres.
    pub from: Option<Vec<f64>>,
    /// The end of the line, or the corner opposite, in metres.
    pub to: Option<Vec<f64>>,
    /// The points on the line, or along x and y of the patch.
    pub count: Option<Count>,
    /// What is recorded. Default `pressure`, which is all that acoustic waves have.
    pub components: Option<Vec<ComponentName>>,
}

/// Receivers that move from shot to shot, in place of `[[source]]` and `[[receiver]]`.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SurveyTable {
    /// A CSV or SEG-Y file with the places of each trace. By default the observed file.
    pub file: Option<PathBuf>,
    /// The peak frequency of a Ricker wavelet, in Hz.
    pub ricker: Option<f64>,
    /// A file of the signal, in place of `ricker`.
    pub wavelet: Option<Written<WaveletTable>>,
    /// Makes elastic sources a force, in N, or N/m in 2-D. By default they are explosions.
    pub force: Option<Vec<f64>>,
    /// What the receivers of a CSV file record. Default `pressure`.
    pub components: Option<Vec<ComponentName>>,
    /// In metres, in place of the file's.
    pub source_depth: Option<f64>,
    /// In metres, in place of the file's.
    pub receiver_depth: Option<f64>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ComponentName {
    /// Minus the mean of the normal stresses.
    #[serde(alias = "p")]
    #[schemars(extend("aliases" = ["p"]))]
    Pressure,
    /// The velocity along x.
    #[serde(alias = "velocity_x")]
    #[schemars(extend("aliases" = ["velocity_x"]))]
    Vx,
    /// The velocity along y, which is down in 2-D.
    #[serde(alias = "velocity_y")]
    #[schemars(extend("aliases" = ["velocity_y"]))]
    Vy,
    /// The velocity downwards.
    #[serde(alias = "velocity_z")]
    #[schemars(extend("aliases" = ["velocity_z"]))]
    Vz,
}

/// What the rest of the case says.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub grid: &'a ModelGrid,
    pub folder: &'a Path,
    pub is_elastic: bool,
    pub observed: Option<&'a Path>,
}

impl Setting<'_> {
    /// Why a source and a receiver, as on a map, cannot be in a 2-D case.
    pub(super) fn aside(&self, [source, receiver]: [[f64; 3]; 2]) -> Option<String> {
        let [along, aside] = [0, 1].map(|axis| (receiver[axis] - source[axis]).abs());
        (self.grid.axes == 2 && aside > self.grid.spacing.max(0.1 * along))
            .then(|| format!("is {aside} m to the side, and a 2-D line runs along x"))
    }

    pub(super) fn components(&self, key: &str, names: &Option<Vec<ComponentName>>) -> Result<Vec<Component>, Invalid> {
        let component = |name: &ComponentName| match name {
            ComponentName::Pressure => Component::Pressure,
            ComponentName::Vx => Component::Velocity(0),
            ComponentName::Vy if self.grid.axes == 3 => Component::Velocity(1),
            ComponentName::Vy | ComponentName::Vz => Component::Velocity(DEPTH),
        };
        let all = Vec::from_iter(names.as_deref().unwrap_or(&[ComponentName::Pressure]).iter().map(component));
        let invalid = |problem: &str| Invalid::new(format!("{key}.components"), problem);
        if all.is_empty() || (1..all.len()).any(|later| all[..later].contains(&all[later])) {
            Err(invalid("must name one or more, each once").help("in 2-D, vy and vz both point down"))
        } else if !self.is_elastic && all != [Component::Pressure] {
            Err(invalid("acoustic traces are pressure").help(r#"for velocities, set physics = "elastic" with vs = 0"#))
        } else {
            Ok(all)
        }
    }

    /// `known` keeps each file from being read for every source.
    pub(super) fn signal(
        &self,
        key: &str,
        (ricker, wavelet, force): (Option<f64>, &Option<Written<WaveletTable>>, &Option<Vec<f64>>),
        known: &mut Vec<(WaveletTable, Arc<Wavelet>)>,
    ) -> Result<Signal, Invalid> {
        let wavelet = match (ricker, wavelet) {
            (Some(peak), None) => Wavelet::ricker(positive(format!("{key}.ricker"), peak)?).into(),
            (None, Some(Written(table))) => match known.iter().find(|(other, _)| other == table) {
                Some((_, wavelet)) => wavelet.clone(),
                None => known
                    .push_mut((table.clone(), Wavelet::read(table, &format!("{key}.wavelet"), self.folder)?.into()))
                    .1
                    .clone(),
            },
            _ => {
                return Err(Invalid::new(key, "needs either `ricker` or `wavelet`")
                    .help("add the peak frequency in Hz, as in ricker = 10"));
            }
        };
        let key = format!("{key}.force");
        match force.as_ref().map(|force| self.grid.vector(&key, force)).transpose()? {
            Some(_) if !self.is_elastic => Err(Invalid::new(key, r#"needs physics = "elastic""#)),
            Some([0., 0., 0.]) => Err(Invalid::new(key, "is zero")),
            force => Ok(Signal { wavelet, force }),
        }
    }
}

/// Each receiver's components follow each other.
pub fn spread(tables: &[ReceiverTable], setting: Setting) -> Result<Arc<[Station]>, Invalid> {
    let mut all = Vec::new();
    for (number, table) in tables.iter().enumerate() {
        let key = &format!("receiver[{number}]");
        let components = setting.components(key, &table.components)?;
        let points = places!(table).points_inside(key, setting.grid, (MOST_PLACES - all.len()) / components.len())?;
        all.extend(
            points.into_iter().flat_map(|at| components.iter().map(move |&component| Station { at, component })),
        );
    }
    Ok(all.into())
}

/// Sources that have places must be the shots', in order.
pub fn check_sources(
    placed: &[(Option<[f64; 3]>, Signal)],
    layouts: &[Layout],
    grid: &ModelGrid,
) -> Result<(), Invalid> {
    let points = Vec::from_iter(placed.iter().filter_map(|(at, _)| *at));
    let is_near = |(at, layout): (&[f64; 3], &Layout)| {
        (0..3).all(|axis| (at[axis] - layout.source[axis]).abs() < grid.spacing / 2.)
    };
    if points.is_empty() || (points.len() == layouts.len() && points.iter().zip(layouts).all(is_near)) {
        return Ok(());
    }
    Err(Invalid::new(
        "source",
        format!("these {} are not the {} shots of the observed file", points.len(), layouts.len()),
    )
    .help("keep one [[source]] with no place, and the file's headers give those"))
}

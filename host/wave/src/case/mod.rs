//! A case with a `[wave]` table.

mod attenuation;
mod boundary;
mod earth;
mod electromagnetic;
mod grid;
mod inversion;
mod model_file;
mod places;
mod property;
mod scan;
mod seismic;
mod survey;
mod timing;
mod wavelet;

pub use boundary::{Boundary, Kind as FaceKind, MARGIN};
pub use earth::{Earth, MOST_VS_OVER_VP};
pub use electromagnetic::Electromagnetic;
pub use grid::ModelGrid;
pub use inversion::Inversion;
pub use property::Property;
pub use seismic::{Precision, Seismic, Task};
pub use survey::{Component, Layout, Shot, Station};
pub use wavelet::Wavelet;

use earth::Physics;
use rheon_case::{CaseError, Invalid, Source, TopTable};
use serde_json::Value;
use std::path::Path;

/// A checked case. It holds nothing of the model's size.
pub struct Wave(pub(crate) Kind);

pub(crate) enum Kind {
    Seismic(Box<Seismic>),
    Electromagnetic(Box<Electromagnetic>),
}

impl Wave {
    /// All that a seismic case may have.
    pub const SEISMIC_TABLES: &[TopTable] = &Seismic::TABLES;
    /// All that an electromagnetic case may have.
    pub const ELECTROMAGNETIC_TABLES: &[TopTable] = &Electromagnetic::TABLES;

    /// Reads all of the model once, and the headers of a survey.
    pub fn read(source: &Source) -> Result<Self, CaseError> {
        let missing = || {
            Invalid::new("wave", "`physics` is missing")
                .help(r#"add physics = "acoustic", "elastic", "viscoelastic" or "electromagnetic""#)
        };
        let physics: Physics = source.optional("wave.physics")?.ok_or_else(|| source.locate(missing()))?;
        let grid = ModelGrid::new(&source.required("domain")?).map_err(|invalid| source.locate(invalid))?;
        Ok(Self(match physics {
            Physics::Electromagnetic => Kind::Electromagnetic(Electromagnetic::read(source, grid)?.into()),
            _ => Kind::Seismic(Seismic::read(source, grid)?.into()),
        }))
    }

    /// The case with every default filled in, and with fingerprints of its model and its survey.
    pub fn resolved(&self) -> Value {
        rheon_runtime::without_nulls(match &self.0 {
            Kind::Seismic(case) => case.resolved.clone(),
            Kind::Electromagnetic(case) => case.resolved.clone(),
        })
    }

    /// A resolved case without the keys that may change when its run goes on.
    pub fn essence(resolved: &Value) -> Value {
        let mut essence = resolved.clone();
        for (table, key) in [
            ("inversion", "frequencies"),
            ("inversion", "iterations"),
            ("wave", "skip_bad_shots"),
            ("wave", "most_iterations"),
        ] {
            essence.get_mut(table).and_then(Value::as_object_mut).map(|table| table.shift_remove(key));
        }
        essence
    }

    /// The files of models and traces that it reads as it runs.
    pub fn inputs(&self) -> Vec<&Path> {
        match &self.0 {
            Kind::Seismic(case) => {
                let Earth { vp, vs, density, q } = &case.earth;
                [vp, vs, density, q, &case.mask]
                    .into_iter()
                    .filter_map(Property::path)
                    .chain(case.survey.paths())
                    .collect()
            }
            Kind::Electromagnetic(case) => case.properties.iter().filter_map(Property::path).collect(),
        }
    }

    pub(crate) fn skips_bad_shots(&self) -> bool {
        match &self.0 {
            Kind::Seismic(case) => case.skips_bad_shots,
            Kind::Electromagnetic(case) => case.skips_bad_shots,
        }
    }

    /// How many there are. An electromagnetic source is one at each frequency.
    pub fn shots(&self) -> usize {
        match &self.0 {
            Kind::Seismic(case) => case.survey.shots.len(),
            Kind::Electromagnetic(case) => case.sources.len() * case.frequencies.len(),
        }
    }

    /// The number by which users know a shot.
    pub(crate) fn number(&self, shot: usize) -> i64 {
        match &self.0 {
            Kind::Seismic(case) => case.survey.shots[shot].layout.number.into(),
            Kind::Electromagnetic(case) => (shot / case.frequencies.len() + 1) as i64,
        }
    }

    /// Why a shot cannot be modelled, if the case shows that.
    pub(crate) fn fault(&self, shot: usize) -> Option<String> {
        match &self.0 {
            Kind::Seismic(case) => case.survey.shots[shot].layout.fault.clone(),
            Kind::Electromagnetic(case) => case.fault(shot / case.frequencies.len()),
        }
    }

    pub(crate) fn good_shots(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.shots()).filter(|&shot| self.fault(shot).is_none())
    }

    pub(crate) fn grid(&self) -> &ModelGrid {
        match &self.0 {
            Kind::Seismic(case) => &case.grid,
            Kind::Electromagnetic(case) => &case.grid,
        }
    }
}

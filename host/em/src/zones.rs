//! Sorts the receivers by their distance from the source: those too near for the cell size get finer meshes.

use crate::mesh::Mesh;
use crate::survey::Survey;
use crate::{Earth, Error};

/// A mesh is accurate from this many cells away from the source.
const RESOLVED_CELLS: f64 = 9.5;
/// Each zone has cells that are smaller by this factor. It is whole, so the user's nodes stay nodes.
const REFINEMENT: f64 = 3.0;
const ZONES: usize = 7;

/// Receivers that share a mesh.
pub(crate) struct Zone<'a> {
    /// With this zone's cell size.
    pub earth: Earth<'a>,
    pub survey: Survey,
    pub mesh: Mesh,
    /// Where its receivers are among all.
    pub indices: Vec<usize>,
}

/// The zones that have receivers, from the farthest to the nearest.
pub(crate) fn split<'a>(mut earth: Earth<'a>, survey: &Survey) -> Result<Vec<Zone<'a>>, Error> {
    let (mut zones, mut rest) = (Vec::new(), Vec::from_iter(0..survey.receivers.len()));
    for zone in 1..=ZONES {
        let nearest = if zone == ZONES { 0.0 } else { RESOLVED_CELLS * earth.cell_size };
        let indices: Vec<_> = rest.extract_if(.., |&mut i| survey.distance(survey.receivers[i]) >= nearest).collect();
        if !indices.is_empty() {
            let survey = survey.with_receivers(indices.iter().map(|&i| survey.receivers[i]).collect());
            zones.push(Zone { mesh: Mesh::new(&earth, &survey)?, earth, survey, indices });
        }
        earth.cell_size /= REFINEMENT;
    }
    Ok(zones)
}

//! Sharpens the field at receivers that are too near the source for the mesh.
//!
//! The mesh's error there comes from the source's singularity, which only feels the layers around the source. Those
//! are cheap to solve, so their field on the mesh is exchanged for their field on a finer one.

use crate::anomaly::Anomaly;
use crate::earth::alike;
use crate::experiment::Experiment;
use crate::mesh::Mesh;
use crate::modes::Modes;
use crate::survey::Survey;
use crate::{Complex64, Earth, Error};
use rheon_comm::World;

/// A mesh is accurate from this many cells away from the source.
const RESOLVED_CELLS: f64 = 9.5;
/// Each finer mesh has cells that are smaller by this factor.
const REFINEMENT: f64 = 3.0;
const FINER_MESHES: usize = 6;

/// Corrects the `fields` that were found on `mesh`. Collective.
pub(crate) fn sharpen(
    earth: &Earth,
    survey: &Survey,
    mesh: &Mesh,
    modes: &[Modes; 2],
    world: &World,
    fields: &mut [[Complex64; 6]],
) -> Result<(), Error> {
    let [x, y, _] = survey.dipole.at;
    let under_source = |[_, _, z]: [f64; 3]| earth.at([x, y, z]);
    let coarse = Earth { conductivity: &under_source, ..*earth };
    // Where the floor slopes, a receiver's stand-in moves to the nearest depth that has its material.
    let stand_in = |&[x, y, z]: &[f64; 3]| {
        let above = |earth: &Earth, z: f64| earth.at([x, y, z - 2.0 * earth.slack()]);
        let depths = mesh.nodes[2].iter().copied().filter(|depth| (depth - z).abs() < 2.0 * earth.cell_size);
        let fitting = depths.chain([z]).filter(|&depth| alike(above(&coarse, depth), above(earth, z)));
        fitting.min_by(|a, b| (a - z).abs().total_cmp(&(b - z).abs())).map(|depth| [x, y, depth])
    };
    let stand_ins = survey.receivers.iter().enumerate().filter_map(|(index, at)| Some((index, stand_in(at)?)));
    let stand_ins: Vec<_> = stand_ins.collect();

    let mut fine = coarse;
    for finer in 1..=FINER_MESHES {
        let farthest = RESOLVED_CELLS * fine.cell_size;
        fine.cell_size /= REFINEMENT;
        let nearest = if finer == FINER_MESHES { 0.0 } else { RESOLVED_CELLS * fine.cell_size };
        let (indices, receivers): (Vec<_>, Vec<_>) = stand_ins.iter().copied()
            .filter(|&(_, at)| (nearest..farthest).contains(&survey.distance(at)))
            .unzip();
        if receivers.is_empty() {
            continue;
        }
        let near = survey.with_receivers(&receivers);
        let fine_mesh = Mesh::new(&fine, &near)?;
        let sharp = in_layers(&fine, &near, &fine_mesh, &Modes::of(&fine_mesh), world);
        let blunt = in_layers(&coarse, &near, mesh, modes, world);
        for ((index, sharp), blunt) in indices.into_iter().zip(sharp).zip(blunt) {
            fields[index] = std::array::from_fn(|i| fields[index][i] - blunt[i] + sharp[i]);
        }
    }
    Ok(())
}

fn in_layers(
    flat: &Earth,
    survey: &Survey,
    mesh: &Mesh,
    modes: &[Modes; 2],
    world: &World,
) -> Vec<[Complex64; 6]> {
    let layers = (0..mesh.cells()[2]).map(|k| mesh.conductivity(flat, [0, 0, k]));
    let experiment = Experiment::new(flat, survey, mesh, modes, layers);
    experiment.fields(&experiment.green(&Anomaly::default(), world), None, world)
}

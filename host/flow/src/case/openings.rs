//! What inlets and outlets need from the geometry: their open area, and the velocity that gives a flow rate.

use super::{Bodies, Boundary, Face, FaceKind, Fluid};
use crate::voxelise::Scenery;
use rheon_case::{Expr, Invalid};
use rheon_runtime::case::{AXES, Grid};
use std::array::from_fn;

/// Measures each opening, and turns flow rates, ramps and weight into plain velocities and pressures.
pub fn resolve(boundary: &mut Boundary, grid: &Grid, bodies: &Bodies, fluid: &Fluid) -> Result<(), Invalid> {
    // A ramped pressure starts from that of a face that is not ramped, or else from the last face's.
    let level = boundary.faces().filter(|face| face.pressure().is_some()).max_by_key(|face| face.ramp.is_none());
    let outlet = level.and_then(Face::pressure).cloned().unwrap_or(0.0.into());
    let curves: Vec<_> = boundary.faces().flat_map(|face| &face.waveform).map(|form| form.curve.clone()).collect();
    for (axis, side) in (0..3).flat_map(|axis| [(axis, 0), (axis, 1)]) {
        let (scenery, face) = (Scenery { grid, boundary, bodies, lattice: fluid.lattice }, &boundary.0[axis][side]);
        let open_cells = if face.is_opening() { scenery.fluid_cells(face.layer(grid)) } else { 0 };
        if face.is_opening() && open_cells == 0 {
            return Err(Invalid::new(&face.key, format!("no fluid cell touches the face {}", face.name()))
                .help("a container must reach through the face, and an obstacle must leave some of it open"));
        }
        let per_flow = face.flow_rate.as_ref().map(|rate| scaling(rate, carried(scenery, face), face)).transpose()?;

        let face = &mut boundary.0[axis][side];
        face.open_area = open_cells as f64 * grid.cell_size.powi(grid.dimensions as i32 - 1);
        // Its slope and curvature are zero at both ends, so it starts no sound.
        let ramp = face
            .ramp
            .map(|time| format!("(min(t / {time:?}, 1) - (t < {time:?}) * sin(2 * pi * t / {time:?}) / (2 * pi))"));
        let rewrite = |text: String| {
            Expr::with_curves(&text, &curves).map_err(|error| Invalid::new(&face.key, error.to_string()))
        };
        match (&mut face.kind, ramp) {
            (FaceKind::Wall { velocity } | FaceKind::Inlet { velocity }, ramp) => {
                for factor in [per_flow, ramp].into_iter().flatten() {
                    for part in velocity.iter_mut().filter(|part| part.as_constant() != Some(0.)) {
                        *part = rewrite(format!("({part}) * {factor}"))?;
                    }
                }
            }
            (FaceKind::Outlet { pressure, .. }, Some(ramp)) => {
                *pressure = rewrite(format!("({outlet}) + (({pressure}) - ({outlet})) * {ramp}"))?;
            }
            _ => {}
        }
        // A uniform pressure is that of the face's middle, and the fluid's weight does the rest.
        if let FaceKind::Outlet { pressure, .. } = &mut face.kind
            && (0..3).all(|along| !pressure.uses_axis(along))
        {
            for along in (0..grid.dimensions).filter(|&along| along != axis && !grid.periodic[along]) {
                let (weight, middle) = (&fluid.acceleration[along], grid.origin[along] + 0.5 * grid.length(along));
                if weight.as_constant() != Some(0.) {
                    *pressure = rewrite(format!(
                        "({pressure}) + {:?} * ({weight}) * ({} - ({middle:?}))",
                        fluid.density, AXES[along]
                    ))?;
                }
            }
        }
    }
    Ok(())
}

/// The factor that scales a profile which carries `carried` to the rate that is wanted.
fn scaling(rate: &Expr, carried: f64, face: &Face) -> Result<String, Invalid> {
    match carried > 0. && carried.is_finite() {
        true => Ok(format!("(({rate}) / {carried:?})")),
        false => Err(Invalid::new(format!("{}.velocity", face.key), "carries no flow into the domain")
            .help("beside `flow_rate` it gives the profile's shape, and must point inwards")),
    }
}

/// The volume a second that an inlet's velocity really brings in, link by link.
fn carried(scenery: Scenery, face: &Face) -> f64 {
    let (grid, layer) = (scenery.grid, face.layer(scenery.grid));
    let (voxels, normal) = (scenery.voxelise(layer), &face.velocity().expect("an inlet")[face.axis]);
    let inward = if face.side == 0 { 1 } else { -1 };
    let mut flow = 0.;
    for cell in layer.iter() {
        let local = from_fn(|axis| cell[axis] - layer.start[axis]);
        let cut = if voxels.is_fluid(local) { voxels.cut_at(local) } else { u32::MAX };
        for (arriving, (c, weight)) in scenery.lattice.velocities().iter().zip(scenery.lattice.weights()).enumerate() {
            if c[face.axis] == inward && cut >> arriving & 1 == 0 {
                let middle = from_fn(|axis| grid.coordinate(axis, cell[axis] as f64 - 0.5 * c[axis] as f64));
                flow += 6. * weight * inward as f64 * normal.eval(middle, 0.);
            }
        }
    }
    flow * grid.cell_size.powi(grid.dimensions as i32 - 1)
}

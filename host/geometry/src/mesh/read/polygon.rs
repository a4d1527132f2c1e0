//! Cutting polygons into triangles.

use crate::Point;
use crate::error::{Cause, refuse};
use crate::mesh::Triangle;
use crate::vector::{cross, dot, minus};

pub fn triangulate(corners: &[Point], triangles: &mut Vec<Triangle>) -> Result<(), Cause> {
    split(corners, |face| triangles.push(face.map(|corner| corners[corner])))
}

/// Gives `add` each triangle as three indices of `corners`.
pub fn split(corners: &[Point], add: impl FnMut([usize; 3])) -> Result<(), Cause> {
    if corners.len() < 3 {
        refuse!("a face has {} corners and needs at least 3; is the file cut short?", corners.len());
    }
    let fan = (2..corners.len()).map(|last| [0, last - 1, last]);
    let normals =
        fan.clone().map(|face| face.map(|corner| corners[corner])).map(|[a, b, c]| cross(minus(b, a), minus(c, a)));
    // Where a fan folds back it covers ground outside the polygon, which would block the flow.
    let unfolded = normals.clone().zip(normals.skip(1)).all(|(one, next)| dot(one, next) > 0.);

    let mut flat = Vec::new();
    if unfolded || !earcut::utils3d::project3d_to_2d(corners, corners.len(), &mut flat) {
        fan.for_each(add);
    } else {
        let mut indices: Vec<usize> = Vec::new();
        earcut::Earcut::new().earcut(flat, &[], &mut indices);
        indices.as_chunks().0.iter().copied().for_each(add);
    }
    Ok(())
}

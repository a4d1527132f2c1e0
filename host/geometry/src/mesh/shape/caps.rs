//! Closing holes, and telling sheets from solids.

use super::area;
use super::shells::{Rim, Shell};
use crate::Point;
use crate::mesh::Mesh;
use crate::vector::{along, length, minus};

/// A shell is a sheet if its largest hole exceeds the next by this share of its area. That is 1 for a flat sheet, 0.5
/// for a hemisphere, 0.2 for a cube without its floor, and 0 for a tube.
const SHEET_OPENNESS: f64 = 0.3;

/// Adds a fan of faces over each rim of a solid, and takes the weight from each sheet.
pub fn close(mesh: &mut Mesh, shells: &mut [Shell], shell_of: &mut Vec<u32>, rims: &[Rim]) {
    let caps: Vec<_> = rims.iter().map(|rim| Cap::over(rim, mesh, shell_of)).collect();
    let mut largest_holes = vec![[0f64; 2]; shells.len()];
    for cap in &caps {
        let [largest, next] = &mut largest_holes[cap.shell as usize];
        (*largest, *next) = (largest.max(cap.area), next.max(largest.min(cap.area)));
    }
    for (shell, [largest, next]) in shells.iter_mut().zip(largest_holes) {
        shell.weight = i32::from(largest - next < SHEET_OPENNESS * shell.area);
    }

    for (cap, rim) in caps.iter().zip(rims).filter(|(cap, _)| shells[cap.shell as usize].weight != 0) {
        let centre = mesh.vertices.len() as u32;
        mesh.vertices.push(cap.centre);
        mesh.faces.extend(rim.iter().map(|side| [side.ends[0], side.ends[1], centre]));
        shell_of.resize(mesh.faces.len(), cap.shell);
    }
}

/// Where the rim is not convex the fan overlaps itself, which leaves the parity of crossings right.
struct Cap {
    shell: u32,
    centre: Point,
    area: f64,
}

impl Cap {
    fn over(rim: &Rim, mesh: &Mesh, shell_of: &[u32]) -> Self {
        let edges = rim.iter().map(|side| side.ends.map(|vertex| mesh.vertices[vertex as usize]));
        let (moment, perimeter) = edges.clone().fold(([0.; 3], 0.), |(moment, perimeter), [from, to]| {
            let span = minus(to, from);
            (along(moment, along(from, span, 0.5), length(span)), perimeter + length(span))
        });
        let centre = moment.map(|part| part / perimeter);
        let area = edges.map(|[from, to]| area([from, to, centre])).sum();
        Self { shell: shell_of[rim[0].face()], centre, area }
    }
}

//! Which faces meet at each edge.

use super::Face;
use rayon::prelude::*;

/// An edge, as one face has it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Side {
    pub ends: [u32; 2],
    face: u32,
}

impl Side {
    pub fn face(&self) -> usize {
        self.face as usize
    }
}

pub struct Edges(Vec<Side>);

impl Edges {
    /// The vertices of each face must be in rising order.
    pub fn of(faces: &[Face]) -> Self {
        let sides_of =
            |(face, &[a, b, c]): (usize, &Face)| [[a, b], [a, c], [b, c]].map(|ends| Side { ends, face: face as u32 });
        let mut sides = faces.par_iter().enumerate().map(sides_of).collect::<Vec<_>>().into_flattened();
        sides.par_sort_unstable_by_key(|side| (u64::from(side.ends[0]) << 32 | u64::from(side.ends[1]), side.face));
        Self(sides)
    }

    /// The sides of each edge.
    pub fn iter(&self) -> impl Iterator<Item = &[Side]> {
        self.0.chunk_by(|a, b| a.ends == b.ends)
    }
}

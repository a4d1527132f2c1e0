//! What a rank shares with the ranks around it.

use crate::decomposition::Decomposition;
use rheon_kernels::grid::Region;
use std::array::from_fn;
use std::collections::BTreeMap;

/// A box of values in one array.
#[derive(Clone, Copy, Debug)]
pub struct Piece {
    /// Its number in the allocation.
    pub array: usize,
    /// Counted from the block's first cell, so ghosts lie at -1 and at its size.
    pub start: [isize; 3],
    /// In cells, along each axis.
    pub size: [usize; 3],
}

/// What a rank shares with another. Each one's `ghosts` are the other's `owned`, in the same order.
#[derive(Debug)]
pub struct Neighbour {
    /// The other's.
    pub rank: usize,
    /// This rank's copies of the other's values.
    pub ghosts: Vec<Piece>,
    /// This rank's values, of which the other has copies.
    pub owned: Vec<Piece>,
}

impl Neighbour {
    /// `depth` layers of cells across each face, edge and corner that has another rank behind it. `pieces` is given the
    /// way from the layer's holder to its owner and the layer's cells, and says which values of them are shared.
    /// No block may be thinner than that.
    pub fn deep(
        split: &Decomposition,
        rank: usize,
        depth: usize,
        pieces: impl Fn([isize; 3], Piece) -> Vec<Piece>,
    ) -> Vec<Self> {
        let block = split.block(rank).region.size;
        let mut all = BTreeMap::new();
        for way in
            Region::whole([3; 3]).iter().map(|way| way.map(|part| part as isize - 1)).filter(|&way| way != [0; 3])
        {
            let size = from_fn(|axis| if way[axis] == 0 { block[axis] } else { depth });
            // What one rank holds as ghosts on one side, the other owns on the opposite side.
            for (ghosts, towards) in [(true, way), (false, way.map(|part| -part))] {
                let edge = |axis: usize| if towards[axis] > 0 { block[axis] as isize - depth as isize } else { 0 };
                let start = from_fn(|axis| edge(axis) + if ghosts { towards[axis] * depth as isize } else { 0 });
                let shared = pieces(way, Piece { array: 0, start, size });
                if let Some(rank) = split.neighbour(rank, towards).filter(|_| !shared.is_empty()) {
                    let neighbour = all.entry(rank).or_insert(Self { rank, ghosts: Vec::new(), owned: Vec::new() });
                    if ghosts { &mut neighbour.ghosts } else { &mut neighbour.owned }.extend(shared);
                }
            }
        }
        all.into_values().collect()
    }

    /// The same with one layer.
    pub fn around(split: &Decomposition, rank: usize, pieces: impl Fn([isize; 3], Piece) -> Vec<Piece>) -> Vec<Self> {
        Self::deep(split, rank, 1, pieces)
    }

    /// One layer of every array, across the faces alone.
    pub fn across_faces(split: &Decomposition, rank: usize, arrays: usize) -> Vec<Self> {
        Self::around(split, rank, |way, layer| {
            let is_face = way.iter().filter(|&&part| part != 0).count() == 1;
            (0..arrays).filter(|_| is_face).map(|array| Piece { array, ..layer }).collect()
        })
    }
}

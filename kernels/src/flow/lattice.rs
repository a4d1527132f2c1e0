//! The velocity sets. Direction 0 is rest, and each odd direction is followed by its opposite.

/// The most directions of any lattice. A cell's values are always an array of this length, whose unused end the
/// compiler removes.
pub const MAX_Q: usize = 27;

/// A set of velocities and their weights, known at compile time.
pub trait Lattice: Copy + Send + Sync + 'static {
    /// Its word in the names of PTX entry points.
    const NAME: &str;
    /// 2 or 3.
    const DIMENSIONS: usize;
    /// How many directions it has, rest included.
    const Q: usize;
    /// The velocity of each direction.
    const C: [[isize; 3]; MAX_Q];
    /// Rest weights, by the number of axes along which a direction moves.
    const SHELL_WEIGHTS: [f64; 4];
    /// The rest weight of each direction.
    const W: [f64; MAX_Q] = weights::<Self>();
}

/// Rest, and the eight neighbours in a plane.
#[derive(Clone, Copy)]
pub struct D2Q9;

/// Rest, and the neighbours across a cell's faces and edges.
#[derive(Clone, Copy)]
pub struct D3Q19;

/// Rest, and all 26 neighbours.
#[derive(Clone, Copy)]
pub struct D3Q27;

impl Lattice for D2Q9 {
    const NAME: &str = "d2q9";
    const DIMENSIONS: usize = 2;
    const Q: usize = 9;
    const C: [[isize; 3]; MAX_Q] = with_opposites(&[[1, 0, 0], [0, 1, 0], [1, 1, 0], [1, -1, 0]]);
    const SHELL_WEIGHTS: [f64; 4] = [4. / 9., 1. / 9., 1. / 36., 0.];
}

impl Lattice for D3Q19 {
    const NAME: &str = "d3q19";
    const DIMENSIONS: usize = 3;
    const Q: usize = 19;
    const C: [[isize; 3]; MAX_Q] = D3Q27::C;
    const SHELL_WEIGHTS: [f64; 4] = [1. / 3., 1. / 18., 1. / 36., 0.];
}

impl Lattice for D3Q27 {
    const NAME: &str = "d3q27";
    const DIMENSIONS: usize = 3;
    const Q: usize = 27;
    #[rustfmt::skip]
    const C: [[isize; 3]; MAX_Q] = with_opposites(&[
        [1, 0, 0], [0, 1, 0], [0, 0, 1],
        [1, 1, 0], [1, -1, 0], [1, 0, 1], [1, 0, -1], [0, 1, 1], [0, 1, -1],
        [1, 1, 1], [1, 1, -1], [1, -1, 1], [1, -1, -1],
    ]);
    const SHELL_WEIGHTS: [f64; 4] = [8. / 27., 2. / 27., 1. / 54., 1. / 216.];
}

/// The direction with the negated velocity, in any lattice.
#[inline(always)]
pub const fn opposite(direction: usize) -> usize {
    if direction == 0 { 0 } else { ((direction - 1) ^ 1) + 1 }
}

/// The direction of `L` that has velocity `c`.
pub const fn direction<L: Lattice>(c: [isize; 3]) -> Option<usize> {
    let mut i = 0;
    while i < L::Q {
        if L::C[i][0] == c[0] && L::C[i][1] == c[1] && L::C[i][2] == c[2] {
            return Some(i);
        }
        i += 1;
    }
    None
}

const fn with_opposites(half: &[[isize; 3]]) -> [[isize; 3]; MAX_Q] {
    let mut all = [[0; 3]; MAX_Q];
    let mut pair = 0;
    while pair < half.len() {
        let [x, y, z] = half[pair];
        (all[2 * pair + 1], all[2 * pair + 2]) = ([x, y, z], [-x, -y, -z]);
        pair += 1;
    }
    all
}

const fn weights<L: Lattice>() -> [f64; MAX_Q] {
    let mut weights = [0.; MAX_Q];
    let mut i = 0;
    while i < L::Q {
        let [x, y, z] = L::C[i];
        weights[i] = L::SHELL_WEIGHTS[(x * x + y * y + z * z) as usize];
        i += 1;
    }
    weights
}

/// The set bits of a mask of directions, lowest first.
#[inline(always)]
pub fn directions_in(mut mask: u32) -> impl Iterator<Item = usize> {
    core::iter::from_fn(move || {
        let lowest = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lowest
    })
}

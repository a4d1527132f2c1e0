//! A set of a block's cells and ghosts, a bit each, that numbers its members.

use rheon_kernels::grid::{flatten, unflatten};

/// The block's own cells come first, plane by plane.
pub struct CellSet {
    /// With the ghosts.
    size: [usize; 3],
    /// The axes, from the one that is counted first.
    axes: [usize; 3],
    words: Vec<u64>,
    /// How many members come before each word.
    before: Vec<usize>,
}

impl CellSet {
    pub fn new(size: [usize; 3], by_columns: bool) -> Self {
        let (size, axes) = (size.map(|cells| cells + 2), if by_columns { [1, 0, 2] } else { [0, 1, 2] });
        Self { size, axes, words: vec![0; (2 * size.iter().product::<usize>()).div_ceil(64)], before: Vec::new() }
    }

    pub fn is_ghost(&self, cell: [i32; 3]) -> bool {
        (0..3).any(|axis| cell[axis] as usize >= self.size[axis] - 2)
    }

    /// Doing this twice changes nothing.
    fn turned(&self, values: [usize; 3]) -> [usize; 3] {
        self.axes.map(|axis| values[axis])
    }

    fn place(&self, cell: [i32; 3]) -> (usize, u64) {
        let [x, y, z] = cell.map(|at| (at + 1) as usize);
        let bit =
            flatten(self.turned([x, y, z + usize::from(self.is_ghost(cell)) * self.size[2]]), self.turned(self.size));
        (bit / 64, 1 << (bit % 64))
    }

    pub fn insert(&mut self, cell: [i32; 3]) {
        let (word, bit) = self.place(cell);
        self.words[word] |= bit;
    }

    pub fn contains(&self, cell: [i32; 3]) -> bool {
        let (word, bit) = self.place(cell);
        self.words[word] & bit != 0
    }

    /// Makes `index` work, after the last insertion.
    pub fn number(&mut self) {
        let count = |total: &mut usize, word: &u64| Some(std::mem::replace(total, *total + word.count_ones() as usize));
        self.before = self.words.iter().scan(0, count).collect();
    }

    pub fn index(&self, cell: [i32; 3]) -> usize {
        let (word, bit) = self.place(cell);
        assert!(self.words[word] & bit != 0);
        self.before[word] + (self.words[word] & (bit - 1)).count_ones() as usize
    }

    pub fn iter(&self) -> impl Iterator<Item = [i32; 3]> {
        let used = self.words.iter().enumerate().filter(|&(_, &word)| word != 0);
        let bits = used.flat_map(|(number, word)| {
            (0..64).filter(move |bit| word >> bit & 1 == 1).map(move |bit| 64 * number + bit)
        });
        let places = bits.map(|bit| self.turned(unflatten(bit, self.turned(self.size))));
        places.map(|[x, y, z]| [x, y, z % self.size[2]].map(|at| at as i32 - 1))
    }
}

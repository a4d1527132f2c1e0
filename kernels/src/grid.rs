//! Boxes of cells, and where cells lie in memory.

/// The cells from `start` up to, but not including, `start + size`.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Region {
    /// The lowest cell.
    pub start: [usize; 3],
    /// In cells, along each axis.
    pub size: [usize; 3],
}

impl Region {
    /// From cell zero.
    pub fn whole(size: [usize; 3]) -> Self {
        Self { start: [0; 3], size }
    }

    /// How many it holds.
    #[inline(always)]
    pub fn cells(&self) -> usize {
        self.size[0] * self.size[1] * self.size[2]
    }

    /// One past its last cell along an axis.
    #[inline(always)]
    pub fn end(&self, axis: usize) -> usize {
        self.start[axis] + self.size[axis]
    }

    /// The places of its cells along an axis.
    #[inline]
    pub fn range(&self, axis: usize) -> core::ops::Range<usize> {
        self.start[axis]..self.end(axis)
    }

    /// The cell must be counted from where `start` is.
    #[inline]
    pub fn contains(&self, cell: [usize; 3]) -> bool {
        (0..3).all(|axis| self.range(axis).contains(&cell[axis]))
    }

    /// The same region, but for its extent along one axis.
    #[inline]
    pub fn with_range(mut self, axis: usize, range: core::ops::Range<usize>) -> Self {
        (self.start[axis], self.size[axis]) = (range.start, range.len());
        self
    }

    /// A cell's place, counted from the region's first.
    #[inline(always)]
    pub fn relative(&self, cell: [usize; 3]) -> [usize; 3] {
        triple!(AXIS => cell[AXIS] - self.start[AXIS])
    }

    /// The cells that both hold.
    #[inline(always)]
    pub fn intersection(self, other: Self) -> Self {
        let start = triple!(A => self.start[A].max(other.start[A]));
        Self { start, size: triple!(A => self.end(A).min(other.end(A)).saturating_sub(start[A])) }
    }

    /// The smallest region that holds both.
    pub fn hull(self, other: Self) -> Self {
        (0..3)
            .fold(self, |both, a| both.with_range(a, self.start[a].min(other.start[a])..self.end(a).max(other.end(a))))
    }

    /// The region's cell number `index`, counting along x first.
    #[inline(always)]
    pub fn cell(&self, index: usize) -> [usize; 3] {
        let place = unflatten(index, self.size);
        triple!(AXIS => self.start[AXIS] + place[AXIS])
    }

    /// Parts of whole rows, in order, each of about `cells` cells or else one row.
    pub fn slabs(self, cells: usize) -> impl Iterator<Item = Self> + Clone {
        let rows = (cells / self.size[0].max(1)).max(1);
        let planes = (rows / self.size[1].max(1)).max(1);
        self.range(2).step_by(planes).flat_map(move |z| {
            let slab = self.with_range(2, z..self.end(2).min(z + planes));
            self.range(1).step_by(rows).map(move |y| slab.with_range(1, y..self.end(1).min(y + rows)))
        })
    }

    /// Every cell, along x first.
    pub fn iter(self) -> impl Iterator<Item = [usize; 3]> {
        self.range(2).flat_map(move |z| self.range(1).flat_map(move |y| self.range(0).map(move |x| [x, y, z])))
    }
}

/// The place of number `index` in a box of `size`, counting along x first.
#[inline(always)]
pub fn unflatten(index: usize, size: [usize; 3]) -> [usize; 3] {
    // `max` spares the GPU a check for division by zero.
    let row = index / size[0].max(1);
    let z = row / size[1].max(1);
    [index - row * size[0], row - z * size[1], z]
}

/// The number of `place` in a box of `size`.
#[inline(always)]
pub fn flatten(place: [usize; 3], size: [usize; 3]) -> usize {
    place[0] + size[0] * (place[1] + size[1] * place[2])
}

/// Where the values of a block lie in one allocation, which holds several arrays and their ghost cells.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    /// The block's cells, ghosts aside.
    pub size: [usize; 3],
    /// The index of the first cell in the first array.
    pub origin: usize,
    /// In values, from a cell to the next along y.
    pub row_stride: usize,
    /// The same along z.
    pub plane_stride: usize,
    /// The same from one array to the next.
    pub array_stride: usize,
    /// Values in the whole allocation.
    pub length: usize,
}

impl Layout {
    /// Of a cell of the block, in the first array.
    #[inline(always)]
    pub fn index(&self, cell: [usize; 3]) -> usize {
        self.origin + cell[0] + cell[1] * self.row_stride + cell[2] * self.plane_stride
    }

    /// One array of the allocation that starts at `values`.
    #[inline(always)]
    pub fn cells<T>(&self, values: *mut T, array: usize) -> Cells<T> {
        let first = values.wrapping_add(self.origin + array * self.array_stride);
        Cells { first, strides: [self.row_stride as isize, self.plane_stride as isize] }
    }

    /// From a cell in the first array to the one `shift` away in `array`.
    #[inline(always)]
    pub fn offset(&self, array: usize, shift: [isize; 3]) -> isize {
        (array * self.array_stride) as isize
            + shift[0]
            + shift[1] * self.row_stride as isize
            + shift[2] * self.plane_stride as isize
    }
}

/// Samples taken at every `stride`th cell of a block, from `first`.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Samples {
    /// Counted from the block's first cell.
    pub first: [usize; 3],
    /// Along each axis.
    pub count: [usize; 3],
    /// The same along every axis.
    pub stride: usize,
}

impl Samples {
    /// How many there are.
    #[inline(always)]
    pub fn total(&self) -> usize {
        self.count[0] * self.count[1] * self.count[2]
    }

    /// That of sample number `index`, counting along x first.
    #[inline(always)]
    pub fn cell(&self, index: usize) -> [usize; 3] {
        let place = unflatten(index, self.count);
        triple!(AXIS => self.first[AXIS] + self.stride * place[AXIS])
    }
}

/// A cell of a block, in the type that can also name ghost cells.
#[inline(always)]
pub fn signed(cell: [usize; 3]) -> [i32; 3] {
    triple!(AXIS => cell[AXIS] as i32)
}

/// One value for each cell of a box, and perhaps for the cells around it.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Cells<T> {
    /// The first cell's; or null if there is no such array.
    pub first: *mut T,
    /// Between rows, and between planes.
    pub strides: [isize; 2],
}

impl<T> Cells<T> {
    /// Stands for an array that a case does not have.
    pub const NONE: Self = Self { first: core::ptr::null_mut(), strides: [0; 2] };

    /// With no gaps, for a box of `size`.
    pub fn packed(first: *mut T, size: [usize; 3]) -> Self {
        Self { first, strides: [size[0] as isize, (size[0] * size[1]) as isize] }
    }

    /// Whether it is not [`Self::NONE`].
    #[inline(always)]
    pub fn exists(&self) -> bool {
        !self.first.is_null()
    }

    /// A cell's address, which is not checked. Ghosts below the box have negative places.
    #[inline(always)]
    pub fn at(&self, [x, y, z]: [i32; 3]) -> *mut T {
        self.first.wrapping_offset(x as isize + y as isize * self.strides[0] + z as isize * self.strides[1])
    }

    /// The same array, counted from another cell.
    #[inline(always)]
    pub fn from(&self, cell: [i32; 3]) -> Self {
        if self.exists() { Self { first: self.at(cell), strides: self.strides } } else { Self::NONE }
    }

    /// The values of `R::LANES` cells along a row, or `otherwise` if there is no array.
    ///
    /// # Safety
    /// An array must hold those cells.
    #[inline(always)]
    pub unsafe fn load_or<R: crate::Real<Scalar = T>>(&self, cell: [i32; 3], otherwise: T) -> R {
        // SAFETY: the caller's promise.
        if self.exists() { unsafe { R::load(self.at(cell)) } } else { R::splat(otherwise) }
    }
}

/// The largest whole number that is not above a place.
#[inline(always)]
pub fn floor(place: f64) -> i32 {
    let whole = place as i32;
    whole.wrapping_sub(i32::from(f64::from(whole) > place))
}

//! Where a cell finds its populations.
//!
//! Streaming is in place, in the AA pattern (Bailey et al. 2009). In any step a cell owns one slot per direction:
//! it reads the arriving population there, and overwrites it with the one that leaves the opposite way. A table,
//! made on the host, gives each slot's offset from the cell for even and odd steps. Periodic faces, flat walls and
//! mirrors are only other offsets, so the stepping kernel needs no flags and no branches.

use super::{Lattice, MAX_Q};
use crate::Real;
use crate::grid::Layout;
use crate::strides::prefetch_line;

/// Cells are classed by which of their block's six faces they touch.
pub const CLASSES: usize = 64;

/// From a cell's index to the slot of each arriving direction.
pub type Offsets = [isize; MAX_Q];

/// The room for a class in a [`Site`]. The cells of a skin have many more classes than those of a block.
const CLASS_BITS: u32 = 28;

/// The PTX module's constant copy of a block's table.
pub const SLOT_TABLE: &core::ffi::CStr = c"slot_table";

/// A cell's index and class.
#[repr(transparent)]
#[derive(Clone, Copy, Debug)]
pub struct Site(usize);

impl Site {
    /// For a cell of the block, classed by the faces that it touches.
    #[inline(always)]
    pub fn new(layout: &Layout, cell: [usize; 3]) -> Self {
        let [x, y, z] = triple!(A => usize::from(cell[A] == 0) + 2 * usize::from(cell[A] + 1 == layout.size[A]));
        Self::of_class(layout.index(cell), x + 4 * y + 16 * z)
    }

    /// For a class that is not that of a block's faces, as in a skin.
    #[inline(always)]
    pub fn of_class(index: usize, class: usize) -> Self {
        Self(index << CLASS_BITS | class)
    }

    /// Whether cells of `class` touch the lower and the upper face along `axis`.
    pub fn touches(class: usize, axis: usize) -> [bool; 2] {
        [0, 1].map(|side| class >> (2 * axis + side) & 1 == 1)
    }

    /// The same cell, as if its row had no ends.
    #[inline(always)]
    pub fn mid_row(self) -> Self {
        Self(self.0 & !3)
    }

    /// Its place in the first array, from which its slots' offsets count.
    #[inline(always)]
    pub fn index(self) -> usize {
        self.0 >> CLASS_BITS
    }

    /// Which offsets it takes in an odd step.
    #[inline(always)]
    pub fn class(self) -> usize {
        self.0 % (1 << CLASS_BITS)
    }
}

/// A block's populations, as one step sees them.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Populations<T> {
    /// The allocation that sites index; null if there are only moments.
    pub values: *mut T,
    /// The offsets in an even step, and then those of each class in an odd one.
    pub table: *const Offsets,
    /// 0 in an even step, and 1 in an odd one.
    pub parity: usize,
}

impl<T> Populations<T> {
    /// Of a state that has none.
    pub const NONE: Self = Self { values: core::ptr::null_mut(), table: core::ptr::null(), parity: 0 };

    #[inline(always)]
    fn row(&self, site: Site) -> usize {
        self.parity * (1 + site.class())
    }

    /// The populations of the directions in a mask, and zero for the rest.
    ///
    /// # Safety
    /// As for [`Self::slot`].
    #[inline(always)]
    pub unsafe fn chosen<L: Lattice>(&self, site: Site, mask: u32) -> [T; MAX_Q]
    where
        T: crate::Scalar,
    {
        let mut f = [T::of(0.); MAX_Q];
        each_direction!(I in L, {
            if mask >> I & 1 == 1 {
                // SAFETY: the caller's promise.
                f[I] = unsafe { *self.slot(site, I) };
            }
        });
        f
    }

    /// # Safety
    /// The site must be a cell of the block, and the table live.
    #[inline(always)]
    pub unsafe fn slot(&self, site: Site, arriving: usize) -> *mut T {
        // SAFETY: the caller's promise; the table's offsets stay within the allocation.
        unsafe {
            let offset = *self.table.add(self.row(site)).cast::<isize>().add(arriving);
            self.values.add(site.index()).offset(offset)
        }
    }

    /// Every slot of a cell of a block that stores populations.
    ///
    /// # Safety
    /// As for [`Self::slot`].
    #[inline(always)]
    pub unsafe fn slots<L: Lattice>(&self, site: Site) -> [*mut T; MAX_Q] {
        let mut slots = [self.values; MAX_Q];
        each_direction!(I in L, {
            // SAFETY: the caller's promise.
            slots[I] = unsafe {
                cfg_select! {
                    target_arch = "nvptx64" => {
                        self.values.add(site.index()).offset(constant_offset::<I>(self.row(site)))
                    }
                    _ => { self.slot(site, I) }
                }
            };
        });
        slots
    }
}

impl<T: Copy> Populations<T> {
    /// The slots from which a CPU reads a row as vectors.
    ///
    /// Vectors take every cell to be in mid-row, and so reach one slot past each end. The real slots of the end
    /// cells lend their values to those spare places.
    ///
    /// # Safety
    /// The row must be the block's, and its slots be written by nothing else.
    #[inline(always)]
    pub(super) unsafe fn open_row<L: Lattice>(&self, layout: &Layout, y: usize, z: usize) -> [*mut T; MAX_Q] {
        // SAFETY: the caller's promise.
        unsafe {
            let slots = self.slots::<L>(Site::new(layout, [0, y, z]).mid_row());
            self.lend::<L>(layout, [y, z], &slots, false);
            slots
        }
    }

    #[inline(always)]
    pub(super) unsafe fn lend<L: Lattice>(
        &self,
        layout: &Layout,
        [y, z]: [usize; 2],
        slots: &[*mut T; MAX_Q],
        back: bool,
    ) {
        if self.parity == 0 {
            return;
        }
        let last = layout.size[0] - 1;
        let ends = [Site::new(layout, [0, y, z]), Site::new(layout, [last, y, z])];
        each_direction!(I in L, {
            if const { L::C[I][0] != 0 } {
                let (end, x) = if const { L::C[I][0] > 0 } { (ends[0], 0) } else { (ends[1], last) };
                // SAFETY: as for `open_row`.
                unsafe {
                    let (real, spare) = (self.slot(end, I), slots[I].add(x));
                    if back { *real = *spare } else { *spare = *real }
                }
            }
        });
    }
}

/// Reads the slots that lie `shift` cells along the row from `slots`.
///
/// # Safety
/// `R::LANES` values must be readable at each.
#[inline(always)]
pub(super) unsafe fn load<L: Lattice, R: Real>(slots: &[*mut R::Scalar; MAX_Q], shift: usize) -> [R; MAX_Q] {
    let mut f = [R::of(0.); MAX_Q];
    each_direction!(I in L, {
        // SAFETY: the caller's promise.
        f[I] = unsafe { R::load(slots[I].add(shift)) };
    });
    f
}

/// Asks for the slots that lie `shift` cells on. No CPU follows this many streams by itself.
#[inline(always)]
pub(super) fn prefetch<L: Lattice, T>(slots: &[*mut T; MAX_Q], shift: usize) {
    each_direction!(I in L, { prefetch_line::<false, T>(slots[I].wrapping_add(shift)) });
}

#[cfg(target_arch = "nvptx64")]
core::arch::global_asm!(
    ".visible .const .align 8 .b8 slot_table[{bytes}];",
    bytes = const size_of::<[Offsets; 1 + CLASSES]>(),
);

/// Constant memory serves a warp's one offset without a trip through the memory system.
#[cfg(target_arch = "nvptx64")]
#[inline(always)]
unsafe fn constant_offset<const ARRIVING: usize>(row: usize) -> isize {
    let (table, offset): (usize, isize);
    // SAFETY: the caller names a row of the table, which no kernel writes.
    unsafe {
        core::arch::asm!("mov.u64 {}, slot_table;", out(reg64) table, options(pure, nomem, nostack));
        core::arch::asm!(
            "ld.const.b64 {}, [{}+{bytes}];",
            out(reg64) offset,
            in(reg64) table + row * size_of::<Offsets>(),
            bytes = const ARRIVING * size_of::<isize>(),
            options(pure, nomem, nostack),
        );
    }
    offset
}

//! What a CPU's tile and a GPU's launch have in common.

use super::Volume;
use crate::pair::Pair;
use crate::{Kernel, Real, Scalar};
use core::ops::Range;

/// An update of some fields from others, which it reads within `REACH`. A step has one or two.
///
/// Its methods take vectors of the block's cells, at multiples of their lanes, and are otherwise as safe as
/// [`Kernel::run`]. Without `LAYERS` no cell may be in an absorbing layer, and without `SURFACE` none near a free surface.
#[expect(clippy::missing_safety_doc, reason = "the trait's documentation has it")]
pub trait Stage: Copy {
    /// The precision that it computes in.
    type Scalar: Scalar;
    /// The first word of its PTX entry points' names.
    const NAME: &str;
    /// 2, for x and the depth; or 3.
    const AXES: usize;
    /// How many independent parts it has, up to four. A CPU takes them in turn, so that it follows few arrays at once.
    const PARTS: usize;

    /// The arrays that it reads and writes.
    fn volume(&self) -> &Volume<Self::Scalar>;

    /// `damping` is what a sponge leaves of these cells' waves.
    unsafe fn update<R: Real<Scalar = Self::Scalar>, const LAYERS: bool, const SURFACE: bool>(
        &self,
        part: usize,
        cell: [usize; 3],
        damping: R,
    );

    /// Downwards, as a GPU's thread goes.
    #[inline(always)]
    unsafe fn march<R: Real<Scalar = Self::Scalar>, const LAYERS: bool>(
        &self,
        x: usize,
        y: usize,
        depths: Range<usize>,
    ) {
        for z in depths {
            // SAFETY: the caller's promise.
            unsafe {
                let damping = self.volume().damping(x, self.volume().row_damping(y, z));
                up_to!(PART < Self::PARTS, { self.update::<R, LAYERS, true>(PART, [x, y, z], damping) });
            }
        }
    }

    /// Whole rows, as a CPU goes. Two vectors that make a line of its cache go together.
    #[inline(always)]
    unsafe fn tile<R: Real<Scalar = Self::Scalar>>(&self, width: usize, ys: Range<usize>, zs: Range<usize>) {
        up_to!(PART < Self::PARTS, {
            for z in zs.clone() {
                // SAFETY: the caller's promise.
                unsafe {
                    if const { R::LANES * size_of::<Self::Scalar>() == 32 } {
                        self.plane::<Pair<R>>(PART, width, ys.clone(), z)
                    } else {
                        self.plane::<R>(PART, width, ys.clone(), z)
                    }
                }
            }
        });
    }

    /// Most cells need no test for an edge, and get a loop of their own.
    #[inline(always)]
    unsafe fn plane<R: Real<Scalar = Self::Scalar>>(&self, part: usize, width: usize, ys: Range<usize>, z: usize) {
        let volume = self.volume();
        for y in ys {
            let [first, end] = volume.plain(y, z);
            // SAFETY: the caller's promise.
            unsafe {
                let damping = volume.row_damping(y, z);
                for x in (first..end).step_by(R::LANES) {
                    self.update::<R, false, false>(part, [x, y, z], volume.damping(x, damping));
                }
                for edge in (0..width - (end - first)).step_by(R::LANES) {
                    let x = if edge < first { edge } else { edge + (end - first) };
                    self.update::<R, true, true>(part, [x, y, z], volume.damping(x, damping));
                }
            }
        }
    }
}

/// A stage on a GPU. An item is 16 bytes of cells along x, at some depths.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Columns<S, const LAYERS: bool> {
    stage: S,
    size: [u32; 3],
    /// Along x and y.
    patches: [u32; 2],
    /// The depths of an item.
    length: u32,
}

/// About as many threads as a large GPU holds at once.
const THREADS: usize = 1 << 16;
/// An item reads `2 * REACH` planes more than it updates.
const LONGEST: usize = 64;

impl<S: Stage, const LAYERS: bool> Columns<S, LAYERS> {
    /// The items along x and y that a GPU's block takes, so that their neighbours are in its cache.
    const PATCH: [u32; 2] = if S::AXES == 3 { [8, 16] } else { [32, 1] };
    const LANES: u32 = 16 / size_of::<S::Scalar>() as u32;

    /// For a block of `size` cells. Columns are short where that is needed to fill the GPU.
    pub fn new(stage: S, size: [usize; 3]) -> Self {
        let length = (size.iter().product::<usize>() / Self::LANES as usize / THREADS).clamp(1, LONGEST);
        let length = size[2].div_ceil(size[2].div_ceil(length)) as u32;
        let size = size.map(|cells| cells as u32);
        let patches = [size[0].div_ceil(Self::LANES * Self::PATCH[0]), size[1].div_ceil(Self::PATCH[1])];
        Self { stage, size, patches, length }
    }

    /// How many to launch, some of which lie beyond the block and do nothing.
    pub fn items(&self) -> usize {
        let (patch, patches) = (Self::PATCH, self.patches);
        [patch[0], patch[1], patches[0], patches[1], self.size[2].div_ceil(self.length)]
            .map(|n| n as usize)
            .iter()
            .product()
    }
}

impl<S: Stage, const LAYERS: bool> Kernel for Columns<S, LAYERS> {
    type Scalar = S::Scalar;
    const NAME: &[&str] = &[
        S::NAME,
        if LAYERS { "layered" } else { "plain" },
        if S::AXES == 3 { "space" } else { "plane" },
        S::Scalar::NAME,
    ];

    #[inline(always)]
    unsafe fn run(&self, item: usize) {
        let [width, height] = Self::PATCH;
        let (patch, within) = ((item / (width * height) as usize) as u32, item as u32 % (width * height));
        // `max` spares the GPU a check for division by zero.
        let row = patch / self.patches[0].max(1);
        let level = row / self.patches[1].max(1);
        let x = Self::LANES * ((patch - row * self.patches[0]) * width + within % width);
        let y = (row - level * self.patches[1]) * height + within / width;
        let depths = (level * self.length) as usize..((level + 1) * self.length).min(self.size[2]) as usize;
        if x < self.size[0] && y < self.size[1] {
            // SAFETY: the caller's promise.
            unsafe {
                if const { Self::LANES == 4 } {
                    self.stage.march::<Pair<Pair<S::Scalar>>, LAYERS>(x as usize, y as usize, depths)
                } else {
                    self.stage.march::<Pair<S::Scalar>, LAYERS>(x as usize, y as usize, depths)
                }
            }
        }
    }
}
